"""Finds the API versions in the sources or the live objects, and whether each is current."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor

from msgspec import Struct
from msgspec.structs import asdict, replace

from undrift.cluster.base import Cluster
from undrift.cluster.connect import Clusters
from undrift.cluster.live import Live
from undrift.cluster.resources import CRDS, Resource
from undrift.compare.attribution import actor_named
from undrift.compare.ownership import ANCIENT_CHANGES, BEFORE_FIRST_APPLY, Entry, Ownership
from undrift.compare.patterns import any_glob
from undrift.model.errors import ClusterError, InputError
from undrift.model.manifest_files import locate
from undrift.model.objects import Object, Origin
from undrift.model.policy import Policy
from undrift.model.report import Failure
from undrift.scan.app_scope import in_scope
from undrift.scan.deprecations import Release
from undrift.scan.handwritten import last_applied
from undrift.scan.inventory import REQUESTS_AT_ONCE, take_inventory
from undrift.scan.lifecycle import Lifecycle, Lifecycles
from undrift.scan.placement import planned_kinds, resolve
from undrift.scan.request import Request
from undrift.scan.selection import Selection
from undrift.sources import registry
from undrift.sources.load import check_flags, load
from undrift.sources.target import Target

# These managers are upgraded with the cluster, so the versions that they write need no action.
_CONTROL_PLANE = (
    "kube-apiserver",
    "kube-controller-manager",
    "kube-scheduler",
    "kubelet",
    "cloud-controller-manager",
    "clusterrole-aggregation-controller",
    "api-priority-and-fairness-config-*",
    "k3s",
    BEFORE_FIRST_APPLY,
    ANCIENT_CHANGES,
)
_LAST_APPLIED = "last-applied"


class Use(Struct, frozen=True, kw_only=True):
    """One object that uses a version. One in Git has `app` and `origin`, a live one `managers`."""

    namespace: str | None
    name: str
    app: str | None = None
    origin: Origin | None = None
    managers: tuple[str, ...] = ()


class Api(Lifecycle, frozen=True, kw_only=True):
    cluster: str
    api_version: str
    kind: str
    uses: tuple[Use, ...]


class ApisReport(Struct, frozen=True, rename="camel", kw_only=True):
    version: int = 1
    target_version: str | None = None
    errors: tuple[Failure, ...] = ()
    apis: tuple[Api, ...] = ()
    notes: tuple[str, ...] = ()

    def exit_code(self) -> int:
        statuses = {api.status for api in self.apis}
        return 2 if self.errors or "unknown" in statuses else int(bool(statuses - {"current"}))


# An apiVersion, a kind, and one use of them.
_Found = tuple[str, str, Use]


def apis_of(request: Request, target: Release | None, *, all_namespaces: bool) -> ApisReport:
    """Reports on the sources, or on the live objects if no source is named.

    `target` is the Kubernetes release that the user wants to upgrade to.
    """
    label = target and f"{target[0]}.{target[1]}"
    with Clusters(request.cluster) as clusters:
        if not registry.named(request.sources):
            check_flags(request.sources)
            cluster = clusters.current()
            namespace = None if all_namespaces else cluster.namespace
            inventory = take_inventory(cluster, namespace, request.selection, _live_uses)
            apis = _judged(cluster, inventory.found, target, [])
            return ApisReport(target_version=label, errors=tuple(inventory.errors), apis=apis)
        if all_namespaces:
            raise InputError("-A is for live objects: drop it, or name no source")
        loaded = load(request.sources, clusters, request.policy)
        apis, errors = (), list(loaded.errors)
        for cluster in dict.fromkeys(each.cluster for each in loaded.targets):
            targets = [each for each in loaded.targets if each.cluster is cluster]
            crds = [
                d.manifest for t in targets for d in t.objects if d.manifest["kind"] == CRDS.kind
            ]
            try:
                apis += _judged(cluster, _git_uses(targets, request.selection), target, crds)
            except ClusterError as error:
                errors.append(Failure(message=str(error), cluster=cluster.name))
    if not apis and not errors:
        raise InputError("nothing to check: the sources, as narrowed, hold no object")
    return ApisReport(target_version=label, errors=tuple(errors), apis=apis, notes=loaded.notes)


def _git_uses(targets: list[Target], selection: Selection) -> Iterator[_Found]:
    planned = planned_kinds(targets)
    for target in targets:
        with_hooks = replace(target, objects=(*target.objects, *target.hooks))
        for item in resolve(with_hooks, target.cluster.discovery(), planned):
            if selection.wants(item.ref, item.resource) and in_scope(target, item.ref, selection):
                use = Use(
                    namespace=item.ref.namespace or None,
                    name=item.ref.name,
                    app=target.report.name if target.report else None,
                    origin=locate(item.source.origin, ("apiVersion",)),
                )
                yield item.source.manifest["apiVersion"], item.ref.kind, use


def _live_uses(resource: Resource, items: list[Live]) -> list[_Found]:
    return [
        (version, resource.kind, Use(namespace=live.namespace or None, name=live.name, managers=by))
        for live in items
        for version, by in _writers(live).items()
    ]


def _writers(live: Live) -> dict[str, tuple[str, ...]]:
    """The managers of an object, by the apiVersion that each last wrote in."""
    writers: dict[str, dict[str, None]] = {}
    ownership = Ownership(live.managed_fields())
    # A server-side deploy leaves an earlier client-side apply's entry and annotation for good.
    deployed = max(
        (e.time or "" for e in ownership.entries if _is_server_side_deploy(e)), default=""
    )
    for entry in ownership.entries:
        former = ownership.owns_last_applied(entry) and (entry.time or "") < deployed
        if entry.api_version and not (former or any_glob(_CONTROL_PLANE, entry.manager)):
            writers.setdefault(entry.api_version, {})[entry.manager] = None
    applied = (last_applied(live.body()) or {}).get("apiVersion")
    if isinstance(applied, str) and applied and not deployed:
        writers.setdefault(applied, {_LAST_APPLIED: None})
    return {version: tuple(managers) for version, managers in writers.items()}


def _is_server_side_deploy(entry: Entry) -> bool:
    is_apply = entry.operation == "Apply" and not entry.subresource
    return is_apply and actor_named(entry.manager, Policy()) in ("deployer", "person")


def _judged(
    cluster: Cluster, found: Iterable[_Found], target: Release | None, crds: list[Object]
) -> tuple[Api, ...]:
    uses: dict[tuple[str, str], list[Use]] = {}
    for api_version, kind, use in found:
        uses.setdefault((api_version, kind), []).append(use)
    lifecycles = Lifecycles(cluster, target, crds)

    def judge(key: tuple[str, str]) -> Api:
        (api_version, kind), first = key, uses[key][0]
        lifecycle = lifecycles.of(api_version, kind, (first.namespace or "", first.name))
        return Api(
            **asdict(lifecycle),
            cluster=cluster.name,
            api_version=api_version,
            kind=kind,
            uses=tuple(uses[key]),
        )

    with ThreadPoolExecutor(REQUESTS_AT_ONCE) as pool:
        return tuple(pool.map(judge, sorted(uses)))
