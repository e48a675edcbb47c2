"""The live objects that a deletion would hurt: those that use an object, and those that it owns."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

from msgspec import Struct

from undrift.cluster.base import Cluster
from undrift.cluster.errors import ApiError
from undrift.cluster.live import Live
from undrift.cluster.resources import Discovery, Resource
from undrift.compare.patterns import any_glob
from undrift.heal.evidence.cache import Cache
from undrift.heal.evidence.references import ACROSS_NAMESPACES, REFERABLE, is_idle, references
from undrift.heal.kinds import STATEFUL, is_custom
from undrift.model.errors import ClusterError
from undrift.model.objects import Ref

_REQUESTS_AT_ONCE = 8


class Neighbour(Struct, frozen=True):
    ref: Ref
    uid: str
    # The uids of its owners.
    owners: tuple[str, ...] = ()


class _Owned(Struct, frozen=True):
    by_owner: dict[str, list[Neighbour]]
    by_uid: dict[str, Neighbour]
    # The kinds that could not be listed, and why.
    denied: dict[Resource, ApiError]


# One kind's objects by the kind and name that they refer to, each with the namespace of that.
_Referrers = dict[tuple[str, str], list[tuple[str, Neighbour]]]


def undiscovered(discovery: Discovery) -> dict[str, str]:
    """The API versions that are down, and why. Metrics are left out, since they store nothing."""
    failures = discovery.failures.items()
    return {version: why for version, why in failures if "metrics.k8s.io/" not in version}


def list_all(
    cluster: Cluster, resource: Resource, namespace: str | None, *, metadata_only: bool = False
) -> tuple[Live, ...]:
    """Lists a kind. Discovery still shows one for a moment after its CRD is gone."""
    try:
        return cluster.list(resource, namespace, metadata_only=metadata_only).items
    except ApiError as error:
        if error.status not in (404, 405):
            raise
        return ()


class Neighbours:
    """Finds users and dependents. A method raises ClusterError if it cannot tell.

    Each kind is listed once for each namespace.
    """

    def __init__(self, cluster: Cluster) -> None:
        self._cluster, self._cache = cluster, Cache()

    def users(self, ref: Ref, *, named: bool) -> Iterator[Neighbour]:
        """The objects that refer to `ref` and are at work.

        The kinds of its namespace must be readable, or only the built-in ones if it is `named`.
        Other namespaces count as far as RBAC shows them, or only an administrator could prune.
        """
        referable, hidden = REFERABLE.get(ref.kind), None
        if referable is None and not is_custom(ref.group):
            return
        for resource in self._kinds():
            custom = is_custom(resource.group)
            if not (custom or (referable and (resource.group, resource.kind) in referable.by)):
                continue
            found = self._referrers_in_reach(resource, ref)
            if isinstance(found, ApiError):
                is_near = resource.namespaced or not ref.namespace
                if is_near and not custom:
                    raise found
                if is_near and not named:
                    hidden = found
                continue
            for namespace, user in found.get((ref.kind, ref.name), ()):
                if ref.namespace in ("", namespace) and user.ref != ref:
                    yield user
        if hidden:
            raise ClusterError(f"{hidden}; or name it with --only")

    def dependents(self, ref: Ref, uid: str) -> list[Neighbour]:
        """All that the garbage collector would delete with it, the nearest first.

        An operator may give a custom resource dependents of any kind, so for one of those every
        kind must be readable. For the rest, the kinds that may hold data must be.
        """
        owned, custom = self._owned(ref.namespace), is_custom(ref.group)
        for resource, error in owned.denied.items():
            if custom or is_custom(resource.group) or resource.kind in STATEFUL:
                raise error
        if custom:
            for version, cause in undiscovered(self._cluster.discovery()).items():
                raise ClusterError(f"cannot discover {version}: {cause}")
        found, owners = dict[str, Neighbour](), [uid]
        while owners:
            children = (c for c in owned.by_owner.get(owners.pop(0), ()) if c.uid not in found)
            for child in children:
                found[child.uid] = child
                owners.append(child.uid)
        return list(found.values())

    def ancestors(self, neighbour: Neighbour) -> set[str]:
        """The uids of its owners, and of theirs."""
        found, waiting = set[str](), list(neighbour.owners)
        while waiting:
            uid = waiting.pop()
            owner = self._owned(neighbour.ref.namespace).by_uid.get(uid)
            waiting += owner.owners if owner and uid not in found else ()
            found.add(uid)
        return found

    def _kinds(self) -> Sequence[Resource]:
        def kinds() -> list[Resource]:
            served = self._cluster.discovery().preferred()
            return [r for r in served if {"list", "delete"} <= r.verbs and r.kind != "Event"]

        return self._cache.get("kinds", kinds)

    def _referrers_in_reach(self, resource: Resource, ref: Ref) -> _Referrers | ApiError:
        """Looks in every namespace if the kind may refer across them. Gives RBAC's denial."""
        near = ref.namespace if resource.namespaced else ""
        akin = resource.group == ref.group and is_custom(ref.group)
        if akin or any_glob(ACROSS_NAMESPACES, resource.group):
            found = self._referrers_if_allowed(resource, "")
            if not isinstance(found, ApiError):
                return found
        return self._referrers_if_allowed(resource, near)

    def _referrers_if_allowed(self, resource: Resource, namespace: str) -> _Referrers | ApiError:
        try:
            return self._referrers(resource, namespace)
        except ApiError as error:
            if error.status != 403:
                raise
            return error

    def _referrers(self, resource: Resource, namespace: str) -> _Referrers:
        def read() -> _Referrers:
            found = defaultdict(list)
            for live in list_all(self._cluster, resource, namespace or None):
                if not is_idle(obj := live.whole()):
                    for kind, where, name in references(obj, live.namespace):
                        found[kind, name].append((where, _neighbour(resource, live)))
            return found

        return self._cache.get((resource, namespace), read)

    def _owned(self, namespace: str) -> _Owned:
        def listed(resource: Resource) -> list[Neighbour] | ApiError:
            try:
                items = list_all(self._cluster, resource, namespace or None, metadata_only=True)
            except ApiError as error:
                if error.status != 403:
                    raise
                return error
            return [each for live in items if (each := _neighbour(resource, live)).owners]

        def read() -> _Owned:
            kinds = [r for r in self._kinds() if r.namespaced or not namespace]
            with ThreadPoolExecutor(_REQUESTS_AT_ONCE) as pool:
                lists = list(pool.map(listed, kinds))
            owned = [each for found in lists if isinstance(found, list) for each in found]
            by_owner = defaultdict(list)
            for each in owned:
                for owner in each.owners:
                    by_owner[owner].append(each)
            denied = {r: e for r, e in zip(kinds, lists, strict=True) if isinstance(e, ApiError)}
            return _Owned(by_owner, {each.uid: each for each in owned}, denied)

        return self._cache.get(("owned", namespace), read)


def _neighbour(resource: Resource, live: Live) -> Neighbour:
    owners = live.body()["metadata"].get("ownerReferences") or ()
    ref = Ref(resource.group, resource.kind, live.namespace, live.name)
    return Neighbour(ref, live.uid, tuple(owner["uid"] for owner in owners))
