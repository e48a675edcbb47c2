"""`undrift diff`."""

import click

from undrift.cli.console import painter, progress, show, show_json
from undrift.cli.options import request_arguments, request_options
from undrift.model.report import SEVERITIES, Severity
from undrift.model.times import now
from undrift.scan.run import Request, scanning


@click.command()
@request_options
@click.option(
    "-o", "--output", type=click.Choice(["text", "json"]), default="text", help="The format."
)
@click.option(
    "--explain", is_flag=True, help="Also list the differences that are no drift, and why."
)
@click.option(
    "--fail-on",
    type=click.Choice(SEVERITIES),
    default="low",
    help="The least severity that exits 1.",
)
def diff(request: Request, output: str, explain: bool, fail_on: Severity) -> int:
    """Report drift, and who made it. Never writes.

    Exit codes: 0 no drift, 1 drift, 2 something could not be checked.

    \b
    Examples:
      undrift diff -f manifests/ -n shop
      undrift diff --all-apps --fail-on high
      helm template shop ./chart | undrift diff -f - -o json
    """
    with progress() as tell, scanning(request, explain=explain, progress=tell) as scan:
        report = scan.report
    if output == "json":
        show_json(report)
    else:
        from undrift.report.text import text_report

        arguments = None if request.cluster.live else request_arguments()
        show(text_report(report, painter(), now(), arguments))
    return report.exit_code(fail_on)
