"""`undrift hold`."""

from collections.abc import Iterator, Sequence
from datetime import timedelta

import click
from msgspec import Struct
from msgspec.structs import replace

from undrift.cli.console import painter, progress, show, show_json
from undrift.cli.heal_text import held_lines, hold_list_lines
from undrift.cli.options import DurationType, request_options, typed_arguments
from undrift.cluster.connect import Clusters
from undrift.heal import hold as holding
from undrift.heal.brakes import standing
from undrift.model.errors import InputError
from undrift.scan.request import Request
from undrift.scan.results import Compared
from undrift.scan.scanning import scanning
from undrift.scan.selection import is_finding_id
from undrift.sources.options import Sources
from undrift.sources.session import Session

_SOURCE_FLAGS = [name for name in Sources.__struct_fields__ if name != "argocd_namespace"]


class _Terms(Struct, frozen=True):
    span: timedelta
    reason: str


@click.command()
@click.argument("names", metavar="[KIND/NAME[:PATH] | FINDING-ID...]", nargs=-1)
@click.option("--for", "span", type=DurationType(), help="How long, such as 30m, 2h or 3d.")
@click.option("--reason", metavar="TEXT", help="Why. Everyone who sees the drift sees this.")
@click.option("--path", metavar="PATH", help="Only this field, as a finding spells it.")
@click.option("--release", is_flag=True, help="End its holds and brakes, or those on --path.")
@click.option("--list", "listing", is_flag=True, help="Show the holds and brakes that stand.")
@click.option("-A", "--all-namespaces", is_flag=True, help="With --list: the whole cluster.")
@click.option(
    "-o", "--output", type=click.Choice(["text", "json"]), default="text", help="For --list."
)
@request_options
def hold(
    names: tuple[str, ...],
    span: timedelta | None,
    reason: str | None,
    path: str | None,
    release: bool,
    listing: bool,
    all_namespaces: bool,
    output: str,
    request: Request,
) -> int:
    """Let an incident fix stand for a while.

    Held findings are shown, but are neither healed nor counted in the exit code.
    A finding's id needs the sources that `diff` found it with. A path that ends in [order] holds
    only the order of a list, and one that ends in [=VALUE] only that member of a set.

    \b
    Examples:
      undrift hold deploy/web -n shop --for 2h --reason "incident 7"
      undrift hold deploy/web -n shop --for 1d --path spec.replicas --reason "sale"
      undrift hold 4f96004740 --app shop --for 2h --reason "incident 7"
      undrift hold deploy/web -n shop --release
      undrift hold --list -A
    """
    if listing:
        if names:
            raise click.UsageError("--list takes no name: narrow it with -n or --only")
        _refuse("--list", "span", "reason", "path", "release")
        return _list(request, all_namespaces, output)
    _refuse("a hold or a release", "all_namespaces", "output", "only", "exclude")
    if release:
        _refuse("--release", "span", "reason")
    elif span is None or reason is None:
        raise click.UsageError('a hold needs a length and a reason: --for 2h --reason "incident 7"')
    terms = None if span is None or reason is None else _Terms(span, reason)
    if names and all(map(is_finding_id, names)):
        _refuse("a finding's id", "path")
        changed = _by_id(request, names, terms)
    elif len(names) == 1:
        _refuse("an object's name", *_SOURCE_FLAGS)
        changed = _by_name(request, names[0], path, terms)
    else:
        raise click.UsageError("name one object, such as deploy/web, or the ids of findings")
    for held in changed:
        show(held_lines(held, painter(), released=release))
    return 0


def _refuse(what: str, *fields: str) -> None:
    """Raises a usage error if one of these flags was typed, since it would have no effect."""
    if typed := typed_arguments(*fields):
        raise click.UsageError(f"{typed[0]} does not go with {what}")


def _by_name(
    request: Request, name: str, path: str | None, terms: _Terms | None
) -> Iterator[holding.Held]:
    with Clusters(request.cluster) as clusters:
        if terms is None:
            yield holding.release(clusters.current(), name, path=path)
        else:
            sources = Sources(argocd_namespace=request.sources.argocd_namespace)
            session = Session(sources, clusters, request.policy)
            yield holding.hold(session, name, span=terms.span, reason=terms.reason, path=path)


def _by_id(request: Request, ids: Sequence[str], terms: _Terms | None) -> Iterator[holding.Held]:
    with scanning(replace(request, selection=replace(request.selection, only=tuple(ids)))) as scan:
        compared = (result for result in scan.checked if isinstance(result, Compared))
        found = {
            drift.finding.id: (result, drift) for result in compared for drift in result.drifts
        }
        for lacking in (each for each in ids if each not in found):
            raise InputError(
                f"the finding {lacking} is not among what could be checked, so nothing was "
                "written: see undrift diff, or name its object"
            )
        done = set[str]()
        for result, drift in found.values():
            if drift.finding.id in done:
                continue
            done.update(drift.finding.linked)
            if terms is None:
                yield holding.release_result(result, drift)
            else:
                yield holding.hold_result(result, request.policy, terms.span, terms.reason, drift)


def _list(request: Request, all_namespaces: bool, output: str) -> int:
    with progress() as tell:
        if typed_arguments(*_SOURCE_FLAGS):
            _refuse("sources", "all_namespaces")
            with scanning(request, progress=tell) as scan:
                found = standing.in_scan(scan)
        else:
            tell("looking for holds")
            with Clusters(request.cluster) as clusters:
                cluster = clusters.current()
                namespace = None if all_namespaces else cluster.namespace
                found = standing.in_cluster(cluster, namespace, request.selection, request.policy)
    if output == "json":
        show_json(found)
    else:
        show(hold_list_lines(found, painter()))
    return 2 if found.errors else 0
