"""The live objects that a deletion would hurt: those that use an object, and those that it owns."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

from msgspec import Struct

from undrift.cluster.base import Cluster
from undrift.cluster.errors import ApiError
from undrift.cluster.live import Live
from undrift.cluster.resources import Resource
from undrift.heal.evidence.cache import Cache
from undrift.heal.evidence.references import REFERABLE, is_idle, references
from undrift.heal.kinds import is_custom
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
    # Why some kind could not be listed.
    denied: ApiError | None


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
    """Lists each kind once a namespace. Its methods raise ClusterError if they cannot tell."""

    def __init__(self, cluster: Cluster) -> None:
        self._cluster, self._cache = cluster, Cache()

    def users(self, ref: Ref) -> Iterator[Neighbour]:
        """The objects that refer to `ref` and are at work.

        The built-in kinds of its namespace must be readable. Custom kinds and kinds outside the
        namespace count as far as RBAC shows them, or only an administrator could ever prune.
        """
        referable = REFERABLE.get(ref.kind)
        if referable is None and not is_custom(ref.group):
            return
        for resource in self._kinds():
            custom = is_custom(resource.group)
            if not (custom or (referable and (resource.group, resource.kind) in referable.by)):
                continue
            near = resource.namespaced or not ref.namespace
            try:
                found = self._referrers(resource, ref.namespace if resource.namespaced else "")
            except ApiError as error:
                if error.status != 403 or (near and not custom):
                    raise
                continue
            for namespace, user in found.get((ref.kind, ref.name), ()):
                if ref.namespace in ("", namespace) and user.ref != ref:
                    yield user

    def dependents(self, ref: Ref, uid: str) -> list[Neighbour]:
        """All that the garbage collector would delete with it, the nearest first.

        An operator may give a custom resource dependents of any kind, so for one of those every
        kind must be readable.
        """
        owned = self._owned(ref.namespace)
        if is_custom(ref.group):
            if owned.denied:
                raise owned.denied
            for version, cause in self._cluster.discovery().failures.items():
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

    def _referrers(
        self, resource: Resource, namespace: str
    ) -> dict[tuple[str, str], list[tuple[str, Neighbour]]]:
        """One kind's objects by the kind and name that they refer to, with its namespace."""

        def read() -> dict[tuple[str, str], list[tuple[str, Neighbour]]]:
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
            denied = next((found for found in lists if isinstance(found, ApiError)), None)
            return _Owned(by_owner, {each.uid: each for each in owned}, denied)

        return self._cache.get(("owned", namespace), read)


def _neighbour(resource: Resource, live: Live) -> Neighbour:
    owners = live.body()["metadata"].get("ownerReferences") or ()
    ref = Ref(resource.group, resource.kind, live.namespace, live.name)
    return Neighbour(ref, live.uid, tuple(owner["uid"] for owner in owners))
