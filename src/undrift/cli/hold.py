"""`undrift hold`."""

from datetime import timedelta

import click

from undrift.cli.console import painter, show
from undrift.cli.options import DurationType, cluster_options
from undrift.cluster.connect import Clusters
from undrift.cluster.options import ClusterOptions
from undrift.heal import hold as holding
from undrift.model.policy import Policy
from undrift.sources.options import Sources
from undrift.sources.session import Session


@click.command()
@click.argument("name", metavar="KIND/NAME[:PATH]")
@click.option("--for", "span", type=DurationType(), help="How long, such as 30m, 2h or 3d.")
@click.option("--reason", metavar="TEXT", help="Why. Everyone who sees the drift sees this.")
@click.option("--path", metavar="PATH", help="Only this field, as a finding spells it.")
@click.option("--release", is_flag=True, help="End its holds and brakes, or those on --path.")
@click.option("--argocd-namespace", default="argocd", metavar="NS", help="Where Argo CD runs.")
@cluster_options
def hold(
    name: str,
    span: timedelta | None,
    reason: str | None,
    path: str | None,
    release: bool,
    argocd_namespace: str,
    cluster: ClusterOptions,
    policy: Policy,
) -> int:
    """Let an incident fix stand for a while.

    Held findings are shown, but are neither healed nor counted in the exit code.

    \b
    Examples:
      undrift hold deploy/web -n shop --for 2h --reason "incident 7"
      undrift hold deploy/web -n shop --for 1d --path spec.replicas --reason "sale"
      undrift hold deploy/web -n shop --release
    """
    if release and (span is not None or reason is not None):
        raise click.UsageError("--release takes neither --for nor --reason")
    if not release and (span is None or reason is None):
        raise click.UsageError('a hold needs a length and a reason: --for 2h --reason "incident 7"')
    with Clusters(cluster) as clusters:
        if span is None or reason is None:
            held = holding.release(clusters.current(), name, path=path)
        else:
            session = Session(Sources(argocd_namespace=argocd_namespace), clusters, policy)
            held = holding.hold(session, name, span=span, reason=reason, path=path)
    paint, lines = painter(), []
    for each in held.holds:
        what = f"{held.ref}:{each.path}" if each.path else str(held.ref)
        lines.append(f"Released {what}." if release else f"Held {what} until {each.until}.")
    lines += [f"Lifted the brakes on {held.ref}."] * held.unbraked
    show(map(paint, lines or [f"{held.ref} has no hold."]))
    show(paint(f"warning: {warning}", "yellow") for warning in held.warnings)
    return 0
