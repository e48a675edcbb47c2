"""The metadata of every live object in a namespace or cluster, for the commands without Git."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Generic, TypeVar

from msgspec import Struct

from undrift.cluster.base import Cluster
from undrift.cluster.errors import ApiError
from undrift.cluster.live import Live
from undrift.cluster.resources import NAMESPACES, Resource
from undrift.cluster.saved import HOW_TO_SAVE
from undrift.model.errors import ClusterError, InputError
from undrift.model.objects import Ref, group_of
from undrift.model.report import Failure
from undrift.scan.selection import Selection

T = TypeVar("T")

REQUESTS_AT_ONCE = 8


class Inventory(Struct, Generic[T], frozen=True):
    """What was found among `count` objects. `errors` name the kinds that could not be listed."""

    found: list[T]
    count: int
    errors: list[Failure]


class _Kind(Struct, Generic[T], frozen=True):
    resource: Resource
    found: list[T]
    count: int = 0
    recorded: bool = False
    error: ClusterError | None = None


def is_snapshot(cluster: Cluster) -> bool:
    return cluster.version() is None


def take_inventory(
    cluster: Cluster,
    namespace: str | None,
    selection: Selection,
    sift: Callable[[Resource, list[Live]], list[T]],
) -> Inventory[T]:
    """Lists the metadata of every kind, and gathers what `sift` finds in each.

    `sift` is called from any thread. Cluster-scoped kinds are listed only if `namespace` is None.
    Raises UndriftError if there is nothing to go by, as for a misspelt namespace.
    """

    def look(resource: Resource) -> _Kind[T]:
        try:
            listed = cluster.list(resource, namespace, metadata_only=True).items
            refs = ((Ref(resource.group, resource.kind, x.namespace, x.name), x) for x in listed)
            items = [live for ref, live in refs if selection.wants(ref, resource)]
            recorded = any(live.managed_fields() for live in items)
            return _Kind(resource, sift(resource, items), len(items), recorded)
        except ClusterError as error:
            return _Kind(resource, [], error=error)

    with ThreadPoolExecutor(REQUESTS_AT_ONCE) as pool:
        kinds = list(pool.map(look, _resources(cluster, namespace, selection)))
    count = sum(kind.count for kind in kinds)
    messages = [*_list_failures(kinds), *_discovery_failures(cluster, selection)]
    if not count and not messages:
        _require_something(cluster, namespace, selection)
        if selection.exclude:
            raise InputError("nothing was examined: --exclude leaves no object")
    if count and is_snapshot(cluster) and not any(kind.recorded for kind in kinds):
        raise InputError(f"the snapshot has no managedFields: save it with `{HOW_TO_SAVE}`")
    errors = [Failure(message=message, cluster=cluster.name) for message in messages]
    return Inventory([item for kind in kinds for item in kind.found], count, errors)


def _resources(cluster: Cluster, namespace: str | None, selection: Selection) -> list[Resource]:
    """The kinds to list. Nobody edits an Event, or a kind that cannot be written."""
    verbs = {"list"} if is_snapshot(cluster) else {"list", "patch"}
    return [
        resource
        for resource in cluster.discovery().preferred()
        if verbs <= resource.verbs
        and (resource.namespaced or namespace is None)
        and (resource.kind, resource.group) not in (("Event", ""), ("Event", "events.k8s.io"))
        and selection.wants_kind(resource)
    ]


def _list_failures(kinds: list[_Kind[T]]) -> list[str]:
    """Says which kinds could not be listed, with one message for all that are forbidden."""
    failed = [(f"--exclude {kind.resource.kind}", kind.error) for kind in kinds if kind.error]
    denied = [(flag, e) for flag, e in failed if isinstance(e, ApiError) and e.status == 403]
    causes = [(flag, str(e)) for flag, e in failed if (flag, e) not in denied]
    if denied:
        more = f" (and {len(denied) - 1} more like it)" if len(denied) > 1 else ""
        causes.append((" ".join(sorted(flag for flag, _ in denied)), f"{denied[0][1]}{more}"))
    return [f"{cause}; to go on without, pass {flags}" for flags, cause in causes]


def _discovery_failures(cluster: Cluster, selection: Selection) -> list[str]:
    return [
        f"cannot discover {version}: {cause}; to go on without, pass --exclude {group_of(version)}"
        for version, cause in cluster.discovery().failures.items()
        if group_of(version) not in selection.exclude
    ]


def _require_something(cluster: Cluster, namespace: str | None, selection: Selection) -> None:
    if selection.only:
        raise InputError("--only matches no live object: run without it to see them all")
    if namespace is None:
        return
    if is_snapshot(cluster):
        raise InputError(f'the snapshot holds nothing in "{namespace}": pass -n NS, or -A')
    reading = cluster.read(NAMESPACES, [("", namespace)])
    if not reading.objects and not reading.failures:
        raise InputError(f'there is no namespace "{namespace}": check -n, or pass -A')
