"""`undrift history`."""

import click

from undrift.cli.console import painter, show, show_document, show_json
from undrift.cli.options import request_options
from undrift.daemon.archive import read_history
from undrift.model.history import HistoryQuery, parse_instant
from undrift.model.scrub.output import scrubbed
from undrift.model.times import now
from undrift.report.history import history_csv, history_text
from undrift.scan.request import Request


@click.command()
@request_options
@click.option("--since", metavar="TIME", help="From this time on, such as 90d or 2026-01-01.")
@click.option("--until", metavar="TIME", help="Up to this time.")
@click.option(
    "--manager", "by_managers", multiple=True, metavar="GLOB", help="Only by this manager."
)
@click.option("--user", "by_users", multiple=True, metavar="GLOB", help="Only by this user.")
@click.option(
    "-o", "--output", type=click.Choice(["text", "json", "csv"]), default="text", help="The format."
)
def history(
    request: Request,
    since: str | None,
    until: str | None,
    by_managers: tuple[str, ...],
    by_users: tuple[str, ...],
    output: str,
) -> int:
    """List past findings, and the times when nobody was watching.

    It reads what `undrift watch` has kept on this machine: with the same sources that daemon's
    history, and with none every daemon's.

    \b
    Examples:
      undrift history --since 90d
      undrift history -f manifests/ -n shop --user 'alice@*'
      undrift history --project shop --since 2026-01-01 --until 2026-04-01 -o csv
    """
    moment = now()
    query = HistoryQuery(
        since=parse_instant(since, moment) if since else None,
        until=parse_instant(until, moment) if until else None,
        managers=by_managers,
        users=by_users,
    )
    found = scrubbed(read_history(request, query))
    if output == "json":
        show_json(found)
    elif output == "csv":
        show_document(history_csv(found))
    else:
        show(history_text(found, painter(), moment))
    return 0
