"""`undrift undo`."""

import click

from undrift.cli import prompts
from undrift.cli.console import painter, show, show_json
from undrift.cli.heal_text import journal_lines, plan_lines, result_lines
from undrift.cli.options import cluster_options, needs_real_cluster, text_or_json_option
from undrift.cluster.options import ClusterOptions
from undrift.heal.journal import Journal
from undrift.heal.listing import summaries
from undrift.heal.undo.run import undoing
from undrift.model.errors import InputError
from undrift.model.policy import Policy


@needs_real_cluster
@click.command()
@click.argument("heal_id", metavar="[ID]", required=False)
@cluster_options
@click.option("--list", "listing", is_flag=True, help="Show the journal, the newest heal first.")
@click.option("--only", multiple=True, metavar="KIND/NAME", help="Take back just this object.")
@click.option("-y", "--yes", is_flag=True, help="Do not ask.")
@click.option("--dry-run", is_flag=True, help="Have the server validate the undo; write nothing.")
@text_or_json_option
def undo(
    heal_id: str | None,
    cluster: ClusterOptions,
    policy: Policy,
    listing: bool,
    only: tuple[str, ...],
    yes: bool,
    dry_run: bool,
    output: str,
) -> int:
    """Take a heal back, by default the last.

    It finds the cluster that was healed, and leaves alone whatever has changed again since.

    Exit codes: 0 all is taken back, 2 something was not.

    \b
    Examples:
      undrift undo
      undrift undo --list
      undrift undo 20260302-091407-3f9a1 --yes
    """
    paint, journal = painter(), Journal()
    if listing:
        heals = [heal for heal in summaries(journal) if heal_id in (None, heal.id)]
        if output == "json":
            show_json({"version": 1, "heals": heals})
        else:
            show(journal_lines(heals, paint))
        return 0
    with undoing(heal_id, journal, cluster, policy, only) as taking_back:
        shown = taking_back.run("preview").outcomes
        asks = not (yes or dry_run) and any(outcome.state == "planned" for outcome in shown)
        what = f"{'reveal' if taking_back.is_reveal else 'heal'} {taking_back.id}"
        again = f"{what.capitalize()} is undone already: undrift undo --list shows the others."
        title = f"Taking back {what}." if shown else again
        lines = [title, "", *plan_lines(shown, paint, undo=True)]
        if output == "text":
            show(lines)
        elif asks:
            click.echo("\n".join(lines), err=True)
        if asks and not prompts.confirm("undo", "Undo all this?"):
            raise InputError("the plan was declined, so nothing was written")
        agreed = yes or asks
        result = taking_back.run("dry-run" if dry_run else "write" if agreed else "preview")
    if output == "json":
        show_json(result)
    else:
        show(result_lines(result, shown, paint))
    return result.exit_code()
