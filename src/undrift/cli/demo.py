"""`undrift demo`."""

import threading

import click
from click.core import ParameterSource

from undrift.cli.console import painter, show, show_json
from undrift.cli.options import text_or_json_option
from undrift.demo.recording import demo_scan, demo_scan_by_app
from undrift.model.errors import InputError
from undrift.model.times import now
from undrift.report.text import text_report


@click.command()
@text_or_json_option
@click.option(
    "--explain", is_flag=True, help="Also list the differences that are no drift, and why."
)
@click.option("--web", is_flag=True, help="Serve the web page, until Ctrl-C.")
@click.option(
    "--listen",
    default="127.0.0.1:8080",
    show_default=True,
    metavar="HOST:PORT",
    help="The page's loopback address. Port 0 is any free one.",
)
def demo(output: str, explain: bool, web: bool, listen: str) -> int:
    """Try undrift on a recording of a real cluster. Needs no cluster and no network.

    \b
    Examples:
      undrift demo
      undrift demo --explain
      undrift demo --web
    """
    if web:
        return _serve(listen)
    if click.get_current_context().get_parameter_source("listen") != ParameterSource.DEFAULT:
        raise InputError("--listen is the address of the web page: add --web")
    report = demo_scan(explain=explain).report
    if output == "json":
        show_json(report)
    else:
        show(text_report(report, painter(), now()))
        show(["On your own cluster: undrift diff -f manifests/, or undrift diff --all-apps"])
    return 0


def _serve(listen: str) -> int:
    try:
        from undrift.web.server import serving
    except ModuleNotFoundError as error:
        raise InputError(
            f"the web page needs {error.name}: in undrift's clone, run `pip install '.[server]'`"
        ) from None
    from undrift.demo.view import RecordedView

    view = RecordedView(demo_scan_by_app())
    with serving(view, listen=listen, token=None, arguments=()) as url:
        show([f"The demo is at {url} (Ctrl-C stops it)"])
        threading.Event().wait()
    return 0
