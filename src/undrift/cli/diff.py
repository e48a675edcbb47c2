"""`undrift diff`."""

import gc

import click

from undrift.cli.console import painter, progress, show
from undrift.cli.options import audit_option, finding_options, request_arguments
from undrift.cli.outcomes import outcome_options, show_for_programs
from undrift.model.report import Severity
from undrift.model.times import now
from undrift.report.baseline import Baseline
from undrift.report.outcome import Outcome
from undrift.scan.run import Request, scanning


@click.command()
@finding_options
@audit_option
@outcome_options
@click.option(
    "--explain", is_flag=True, help="Also list the differences that are no drift, and why."
)
def diff(
    request: Request, output: str, explain: bool, fail_on: Severity, baseline: str | None
) -> int:
    """Report drift, and who made it. Never writes.

    Exit codes: 0 no drift, 1 drift, 2 something could not be checked.

    \b
    Examples:
      undrift diff -f manifests/ -n shop
      undrift diff --all-apps --fail-on high
      undrift diff --all-apps --baseline known.json -o markdown
      helm template shop ./chart | undrift diff -f - -o json
    """
    # The run is short and makes no cycles worth finding, and looking for them costs a tenth of it.
    gc.disable()
    known = None if baseline is None else Baseline.load(baseline)
    with progress() as tell, scanning(request, explain=explain, progress=tell) as scan:
        outcome = Outcome.of(scan, fail_on, known)
    _show(outcome, output, request)
    click.get_current_context().ensure_object(list).append(scan)  # See `main`.
    return outcome.exit_code()


def _show(outcome: Outcome, output: str, request: Request) -> None:
    if output != "text":
        show_for_programs(outcome, output)
        return
    from undrift.report.news import news
    from undrift.report.text import text_report

    arguments = None if request.cluster.live else request_arguments()
    show(text_report(outcome.report, painter(), now(), arguments))
    show(news(outcome, painter()))
