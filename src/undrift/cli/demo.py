"""`undrift demo`."""

import click

from undrift.cli.console import painter, show, show_json
from undrift.demo.recording import demo_scan
from undrift.model.times import now
from undrift.report.text import text_report


@click.command()
@click.option(
    "-o", "--output", type=click.Choice(["text", "json"]), default="text", help="The format."
)
@click.option(
    "--explain", is_flag=True, help="Also list the differences that are no drift, and why."
)
def demo(output: str, explain: bool) -> int:
    """Try undrift on a recording of a real cluster. Needs no cluster and no network.

    \b
    Examples:
      undrift demo
      undrift demo --explain
    """
    report = demo_scan(explain=explain).report
    if output == "json":
        show_json(report)
    else:
        show(text_report(report, painter(), now()))
        show(["On your own cluster: undrift diff -f manifests/, or undrift diff --all-apps"])
    return 0
