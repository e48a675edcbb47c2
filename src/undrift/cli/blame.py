"""`undrift blame`."""

import click

from undrift.cli.console import painter, show, show_json
from undrift.cli.options import audit_option, cluster_options, text_or_json_option
from undrift.cluster.connect import Clusters
from undrift.cluster.options import ClusterOptions
from undrift.model.policy import Policy
from undrift.model.times import now
from undrift.report.blame import blame_of, blame_text


def _kind_and_name(_ctx: click.Context, _param: click.Parameter, words: list[str]) -> list[str]:
    parts = "/".join(words).split("/")
    if len(parts) != 2 or not all(parts):
        raise click.BadParameter("name one object, like deploy/web or deploy web")
    return parts


@click.command()
@click.argument("target", metavar="KIND/NAME", nargs=-1, required=True, callback=_kind_and_name)
@cluster_options
@audit_option
@text_or_json_option
def blame(
    cluster: ClusterOptions,
    policy: Policy,
    target: list[str],
    output: str,
    audit_logs: tuple[str, ...],
) -> int:
    """Show who wrote each line of a live object, and when. Needs no Git.

    \b
    Examples:
      undrift blame deploy/web -n shop
      undrift blame cm settings -o json
    """
    kind, name = target
    with Clusters(cluster) as clusters:
        found = blame_of(clusters.current(), kind, name, policy, audit_logs)
    if output == "json":
        show_json(found)
    else:
        show(blame_text(found, painter(), now()))
    return 0
