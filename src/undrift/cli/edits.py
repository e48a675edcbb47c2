"""`undrift edits`."""

from datetime import timedelta

import click

from undrift.cli.console import painter, progress, show, show_json
from undrift.cli.options import DurationType, audit_option, cluster_options, text_or_json_option
from undrift.cluster.connect import Clusters
from undrift.cluster.options import ClusterOptions
from undrift.model.policy import Policy
from undrift.model.times import now
from undrift.report.edits import edits_text
from undrift.scan.edits import EditSearch
from undrift.scan.selection import Selection


@click.command()
@cluster_options
@audit_option
@click.option(
    "-A", "--all-namespaces", is_flag=True, help="Every namespace, and cluster-scoped objects."
)
@click.option("--since", type=DurationType(), help="Only edits as recent as this, such as 24h.")
@click.option(
    "--exclude", multiple=True, metavar="KIND[/NAME]", help="Leave this kind or object out."
)
@text_or_json_option
def edits(
    cluster: ClusterOptions,
    policy: Policy,
    all_namespaces: bool,
    since: timedelta | None,
    exclude: tuple[str, ...],
    output: str,
    audit_logs: tuple[str, ...],
) -> int:
    """List hand edits of objects that a deployer manages. Needs no Git.

    Exit codes: 0 no edits, 1 edits, 2 something could not be checked.

    \b
    Examples:
      undrift edits -n shop
      undrift edits -A --since 24h
    """
    with progress() as tell, Clusters(cluster) as clusters:
        tell("looking for edits")
        current, start = clusters.current(), None if since is None else now() - since
        search = EditSearch(
            current, policy, Selection(exclude=exclude), start, audit_logs=audit_logs
        )
        report = search.run(None if all_namespaces else current.namespace)
    if output == "json":
        show_json(report)
    else:
        show(edits_text(report, painter(), now()))
    return report.exit_code()
