"""`undrift reveal`."""

from functools import partial

import click

from undrift.cli.heal import carry_out
from undrift.cli.options import finding_options, needs_real_cluster, text_or_json_option
from undrift.heal.plan import plan
from undrift.model.errors import InputError
from undrift.scan.request import Request


@needs_real_cluster
@click.command()
@finding_options
@click.option("-y", "--yes", is_flag=True, help="Do not ask.")
@click.option("--dry-run", is_flag=True, help="Have the server validate the plan; write nothing.")
@text_or_json_option
def reveal(request: Request, yes: bool, dry_run: bool, output: str) -> int:
    """Make Argo CD show added fields, and remove them at its next sync.

    It changes only metadata, and restarts nothing. It shows its plan and asks first.
    `undrift undo` hides the fields again.

    Exit codes: 0 all that was planned is done, 2 something was not.

    \b
    Examples:
      undrift reveal --app shop
      undrift reveal --all-apps --manager 'kubectl*' --yes
    """
    require_applications(request)
    planner = partial(plan, reveal=True)
    return carry_out("reveal", request, planner, yes=yes, dry_run=dry_run, output=output)


def require_applications(request: Request) -> None:
    if not request.sources.names_applications:
        raise InputError("only Argo CD can show a revealed field: pass --app NAME or --all-apps")
