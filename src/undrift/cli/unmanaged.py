"""`undrift unmanaged`."""

import click

from undrift.cli.console import painter, progress, show
from undrift.cli.options import audit_option, request_options
from undrift.cli.outcomes import outcome_options, show_for_programs
from undrift.cli.tuning import favour_throughput
from undrift.model.report import Severity
from undrift.model.times import now
from undrift.report.baseline import Baseline
from undrift.report.news import news
from undrift.report.outcome import Outcome
from undrift.report.unmanaged import unmanaged_text
from undrift.scan.request import Request
from undrift.scan.unmanaged.run import find_unmanaged


@click.command()
@request_options
@audit_option
@click.option(
    "-A", "--all-namespaces", is_flag=True, help="Every namespace, and cluster-scoped objects."
)
@outcome_options
@click.option("--new-only", is_flag=True, help="Leave out what --baseline knows.")
def unmanaged(
    request: Request,
    all_namespaces: bool,
    output: str,
    fail_on: Severity,
    baseline: str | None,
    new_only: bool,
) -> int:
    """List the objects that no source, deployer or controller accounts for. Never writes.

    The apps of Argo CD, Flux and Helm need not be named. Name the files that kubectl deploys.

    Exit codes: 0 none, 1 some, 2 something could not be checked.

    \b
    Examples:
      undrift unmanaged -A
      undrift unmanaged -f manifests/ -n shop
      undrift unmanaged -A --baseline known.json --fail-on high
    """
    if new_only and baseline is None:
        raise click.UsageError("--new-only needs --baseline, the report that says what is known")
    favour_throughput()
    known = None if baseline is None else Baseline.load(baseline)
    with progress() as tell:
        found = find_unmanaged(request, all_namespaces=all_namespaces, progress=tell)
        outcome = Outcome.of(found, fail_on, known)
    if new_only:
        outcome = outcome.new_only()
    if output == "text":
        show(unmanaged_text(outcome.report, painter(), now()))
        show(news(outcome, painter(), listed=not new_only))
    else:
        show_for_programs(outcome, output)
    return outcome.exit_code()
