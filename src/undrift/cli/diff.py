"""`undrift diff`."""

import shlex
from typing import TYPE_CHECKING

import click

from undrift.cli.console import painter, progress, show
from undrift.cli.options import audit_option, finding_options, request_arguments, typed_arguments
from undrift.cli.outcomes import outcome_options, show_for_programs
from undrift.cli.tuning import favour_throughput
from undrift.model.report import Severity
from undrift.model.times import now
from undrift.report.baseline import Baseline
from undrift.scan.request import Request
from undrift.scan.scanning import scanning

if TYPE_CHECKING:
    from undrift.report.outcome import Outcome

# A report of more lines has scrolled off the screen, so it ends by pointing to `--summary`.
_LONG = 40


@click.command()
@finding_options
@audit_option
@outcome_options
@click.option(
    "--explain", is_flag=True, help="Also list the differences that are no drift, and why."
)
@click.option("--summary", is_flag=True, help="One line for each writer and kind of path.")
@click.option("--new-only", is_flag=True, help="Leave out what --baseline knows.")
def diff(
    request: Request,
    output: str,
    explain: bool,
    fail_on: Severity,
    baseline: str | None,
    summary: bool,
    new_only: bool,
) -> int:
    """Report drift, and who made it. Changes nothing.

    Exit codes: 0 no drift, 1 drift, 2 something could not be checked.

    \b
    Examples:
      undrift diff -f manifests/ -n shop
      undrift diff --all-apps --summary
      undrift diff --all-apps --fail-on high
      undrift diff --all-apps --baseline known.json -o markdown
      helm template shop ./chart | undrift diff -f - -o json
    """
    if new_only and baseline is None:
        raise click.UsageError("--new-only needs --baseline, the report that says what is known")
    if summary and (output != "text" or explain):
        raise click.UsageError("--summary is a format of its own: drop -o and --explain")
    favour_throughput()
    known = None if baseline is None else Baseline.load(baseline)
    with (
        progress() as tell,
        scanning(request, explain=explain, progress=tell, remember=True) as scan,
    ):
        from undrift.report.outcome import Outcome

        outcome = Outcome.of(scan, fail_on, known)
    if new_only:
        outcome = outcome.new_only()
    if output != "text":
        show_for_programs(outcome, output)
    elif summary:
        _show_summary(outcome)
    else:
        _show_text(outcome, request, new_only=new_only)
    click.get_current_context().ensure_object(list).append(scan)  # See `main`.
    return outcome.exit_code()


def _show_summary(outcome: "Outcome") -> None:
    from undrift.report.causes import causes, summary_lines
    from undrift.report.news import news
    from undrift.report.text import closing_lines

    paint = painter()
    show([*summary_lines(causes(outcome), paint), *closing_lines(outcome.report, paint)])
    show(news(outcome, paint, listed=False))


def _show_text(outcome: "Outcome", request: Request, *, new_only: bool) -> None:
    from undrift.report.news import news
    from undrift.report.text import text_report

    paint, arguments = painter(), request_arguments()
    # A heal knows no baseline, so it would revert more than `--new-only` has shown.
    offered = None if request.cluster.live or new_only else arguments
    lines = [
        *text_report(outcome.report, paint, now(), offered),
        *news(outcome, paint, listed=not new_only),
    ]
    if len(lines) > _LONG and len(outcome.items) > 1:
        words = ["undrift", "diff", *arguments, *typed_arguments("baseline", "new_only")]
        lines.append(paint(f"For the causes: {shlex.join(words)} --summary"))
    show(lines)
