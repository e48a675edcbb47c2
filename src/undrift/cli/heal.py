"""`undrift heal`."""

import contextlib
from collections.abc import Callable
from datetime import timedelta
from functools import partial

import click
from msgspec.structs import replace

from undrift.cli import prompts
from undrift.cli.console import painter, progress, show, show_json
from undrift.cli.heal_text import outcome_lines, plan_lines, result_lines, undo_lines
from undrift.cli.options import (
    DurationType,
    finding_options,
    needs_real_cluster,
    text_or_json_option,
)
from undrift.heal.journal import Journal
from undrift.heal.plan import Plan, plan
from undrift.heal.write import run
from undrift.heal.write.batches import Pace
from undrift.model.errors import InputError
from undrift.report.text import remark_lines
from undrift.scan.request import Request
from undrift.scan.run import Scan
from undrift.scan.scanning import scanning


@needs_real_cluster
@click.command()
@finding_options
@click.option("-y", "--yes", is_flag=True, help="Do not ask.")
@click.option("--dry-run", is_flag=True, help="Have the server validate the plan; write nothing.")
@click.option("--prune", is_flag=True, help="Also delete what is tracked, but gone from Git.")
@click.option("--wait", is_flag=True, help="Wait until restarted workloads are ready.")
@click.option(
    "--batch", type=click.IntRange(min=1), metavar="N", help="Restart N at a time, and --wait."
)
@click.option("--timeout", type=DurationType(), help="For each batch: 5m by default.")
@text_or_json_option
def heal(
    request: Request,
    yes: bool,
    dry_run: bool,
    prune: bool,
    wait: bool,
    batch: int | None,
    timeout: timedelta | None,
    output: str,
) -> int:
    """Make the cluster match Git, touching only what drifted.

    It shows its plan and asks first. `undrift undo` takes it back.

    Exit codes: 0 all that was planned is done, 2 something was not.

    \b
    Examples:
      undrift heal -f manifests/ -n shop
      undrift heal --app shop --only Deployment/web:spec.replicas --yes
      undrift heal --all-apps --prune --dry-run
      undrift heal --all-apps --manager kubectl-set --batch 3 --wait
    """
    waits = wait or batch is not None
    if timeout is not None and not waits:
        raise click.UsageError("--timeout is how long to wait: pass --wait too")
    pace = Pace(batch, Pace().timeout if timeout is None else timeout) if waits else None
    planner = partial(plan, prune=prune)
    return carry_out("heal", request, planner, yes=yes, dry_run=dry_run, output=output, pace=pace)


def carry_out(
    verb: str,
    request: Request,
    planner: Callable[[Scan], Plan],
    *,
    yes: bool,
    dry_run: bool,
    output: str,
    pace: Pace | None = None,
) -> int:
    """Shows the plan, asks, writes, and gives the exit code."""
    paint, asks = painter(), not (yes or dry_run)
    with contextlib.ExitStack() as connected:
        with progress() as tell:
            scan = connected.enter_context(scanning(request, progress=tell))
            planned = planner(scan)
        shown = planned.outcomes
        lines = [*remark_lines(scan.report, paint), *plan_lines(shown, paint)]
        if output == "text":
            show(lines)
        elif asks and planned.steps:
            click.echo("\n".join(lines), err=True)
        if asks and planned.steps:
            planned = _agreed(verb, planned)
        journal = Journal(kubeconfig=request.cluster.kubeconfig)
        with progress() as tell:
            tell(f"{verb}ing")
            pace = pace and replace(pace, progress=tell)
            result = run.heal(planned, journal=journal, dry_run=dry_run, pace=pace)
    if output == "json":
        show_json(result)
    else:
        show(result_lines(result, shown, paint))
        show(undo_lines(result))
    return result.exit_code()


def _agreed(verb: str, planned: Plan) -> Plan:
    answer = prompts.confirm_or_pick(verb, f"{verb.capitalize()} all this?")
    if answer == "no":
        raise InputError("the plan was declined, so nothing was written")
    if answer == "yes":
        return planned
    picker, paint = prompts.Picker(verb), painter()
    return planned.narrowed(lambda outcome: picker.wants(outcome_lines(outcome, paint)))
