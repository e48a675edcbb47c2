"""The flags and the formats that `diff` and `unmanaged` share."""

from typing import TYPE_CHECKING

import click

from undrift.cli.console import painter, show, show_document, show_json
from undrift.cli.options import Command, with_options
from undrift.model.report import SEVERITIES
from undrift.model.times import now

if TYPE_CHECKING:
    from undrift.report.outcome import Outcome

_FORMATS = ("text", "json", "diff", "markdown", "html", "junit", "sarif")
_OPTIONS = (
    click.option("-o", "--output", type=click.Choice(_FORMATS), default="text", help="The format."),
    click.option(
        "--fail-on",
        type=click.Choice(SEVERITIES),
        default="low",
        help="The least severity that exits 1.",
    ),
    click.option(
        "--baseline",
        type=click.Path(readable=False),
        metavar="REPORT.json",
        help="An earlier -o json report: only what is not in it exits 1.",
    ),
)


def outcome_options(command: Command) -> Command:
    """Adds `-o`, `--fail-on` and `--baseline`."""
    return with_options(_OPTIONS, command)


def show_for_programs(outcome: "Outcome", output: str) -> None:
    """Prints any format except `text`, which each command prints in its own way."""
    match output:
        case "json":
            show_json(outcome.for_json())
        case "diff":
            from undrift.report.unified import unified

            show(unified(outcome, painter()))
        case "markdown":
            from undrift.report.markdown import markdown

            show_document(markdown(outcome))
        case "html":
            from undrift.report.page import page

            show_document(page(outcome, now()))
        case "junit":
            from undrift.report.junit import junit

            show_document(junit(outcome, now()))
        case "sarif":
            from undrift.report.sarif import sarif

            show_json(sarif(outcome))
