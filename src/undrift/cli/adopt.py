"""`undrift adopt`."""

import contextlib

import click

from undrift.adopt.commit import commit as commit_edits
from undrift.adopt.commit import require_clean, require_new_branch
from undrift.adopt.files import write
from undrift.adopt.patches import Patch
from undrift.adopt.plan import Plan
from undrift.adopt.run import Adoption, adopting
from undrift.adopt.whole import WholeAdoption, adopting_whole
from undrift.cli import prompts
from undrift.cli.adopt_text import diff_lines, item_lines, plan_lines, remark_lines, result_line
from undrift.cli.console import painter, progress, show, show_bytes
from undrift.cli.options import finding_options
from undrift.heal.hold import await_sync
from undrift.model.errors import InputError
from undrift.model.report import by_change
from undrift.report.terminal import Paint
from undrift.scan.request import Request


@click.command()
@finding_options
@click.option("-y", "--yes", is_flag=True, help="Do not ask.")
@click.option("--dry-run", is_flag=True, help="Print a patch for `git apply`; write nothing.")
@click.option("--commit", is_flag=True, help="Commit the changed files. It never pushes.")
@click.option("--branch", metavar="NAME", help="Commit them on this new branch.")
@click.option("--hold", is_flag=True, help="Let no heal revert them until they are deployed.")
@click.option(
    "--values-file", type=click.Path(), metavar="FILE", help="Where an app's Helm values go."
)
@click.option(
    "--into", type=click.Path(), metavar="DIR", help="Write whole objects, named by --only, here."
)
def adopt(
    request: Request,
    yes: bool,
    dry_run: bool,
    commit: bool,
    branch: str | None,
    hold: bool,
    values_file: str | None,
    into: str | None,
) -> int:
    """Write live changes into the files in Git. Only --hold writes to the cluster.

    Each edit is proven by rendering again. It shows the diff and asks first.

    Exit codes: 0 every finding is adopted, 2 some could not be.

    \b
    Examples:
      undrift adopt -f manifests/ -n shop
      undrift adopt -k overlays/prod --only Deployment/web:spec.replicas --yes --commit
      undrift adopt --app shop --checkout . --dry-run > hotfix.patch
      undrift adopt --app shop --checkout . --branch hotfix --hold
      undrift adopt --only CronJob/dump -n shop --into manifests/
    """
    commit = commit or branch is not None
    if dry_run and (commit or hold):
        raise click.UsageError(
            "--dry-run writes nothing, so there is nothing for --commit, --branch or --hold"
        )
    if hold and (into is not None or request.cluster.live):
        raise click.UsageError("--hold is for findings in a cluster: drop it, or --into and --live")
    if into is not None and values_file:
        raise click.UsageError(
            "--into writes plain manifests, so there is nothing for --values-file"
        )
    with contextlib.ExitStack() as stack:
        with progress() as tell:
            adoption: Adoption | WholeAdoption
            if into is None:
                adoption = stack.enter_context(adopting(request, values_file, tell))
            else:
                adoption = stack.enter_context(adopting_whole(request, into))
            plan = adoption.plan(progress=tell)
        if dry_run:
            _print_patch(plan)
            return plan.exit_code
        _show(plan)
        if commit:
            require_clean(plan.edits)
        if branch is not None:
            require_new_branch(plan.edits, branch)
        if plan.edits and not yes:
            plan = _agreed(adoption, plan)
        # Before the files, so that a run which cannot hold can simply be repeated.
        if hold and isinstance(adoption, Adoption):
            _hold(adoption, plan, request)
    write(plan.edits)
    revision = commit_edits(plan.edits, plan.adopted, branch) if commit and plan.edits else None
    show([result_line(plan, revision, painter())])
    return plan.exit_code


def _hold(adoption: Adoption, plan: Plan, request: Request) -> None:
    paint = painter()
    for result, drifts in adoption.results(plan):
        warnings = await_sync(result, [drift.finding.path for drift in drifts], request.policy)
        show([paint(f"No heal will revert what is adopted of {result.ref} until it is deployed.")])
        show(paint(f"warning: {warning}", "yellow") for warning in warnings)


def _show(plan: Plan) -> None:
    show(plan_lines(plan, painter()))
    for line in remark_lines(plan, Paint()):
        click.echo(line, err=True)


def _print_patch(plan: Plan) -> None:
    """Standard output is the patch alone."""
    lines = []
    for edit in plan.edits:
        patch = Patch(edit, plan.secrets)
        show_bytes(patch.for_git())
        if not patch.is_readable:
            why = "text would show a password, or the file is UTF-16"
            lines += [
                Paint()(f"note: the patch of {edit.file.name} is binary ({why}). It does this:")
            ]
            lines += diff_lines(patch, Paint())
    for line in (*lines, *remark_lines(plan, Paint())):
        click.echo(line, err=True)


def _agreed(adoption: Adoption | WholeAdoption, plan: Plan) -> Plan:
    answer = prompts.confirm_or_pick("adopt", "Write all this?")
    if answer == "yes":
        return plan
    if answer == "pick":
        picker, paint = prompts.Picker("adopt"), painter()
        items = {item.finding.id: item for item in plan.adopted}
        ids = [
            change[0].id
            for change in by_change(item.finding for item in plan.adopted)
            if picker.wants(line for each in change for line in item_lines(items[each.id], paint))
        ]
        with progress() as tell:
            picked = adoption.plan(ids, tell)
        _show(picked)
        if not picked.edits or prompts.confirm("adopt", "Write this?"):
            return picked
    raise InputError("the edit was declined, so nothing was written")
