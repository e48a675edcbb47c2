"""Gives a check the related objects that it needs, such as a workload's autoscaler."""

import threading
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Protocol

from msgspec import Struct

from undrift.cluster.base import Cluster
from undrift.cluster.errors import ApiError
from undrift.cluster.live import Live
from undrift.compare.handovers import kinds_with_weights
from undrift.model.errors import ClusterError
from undrift.model.objects import Object, group_of

# Gives the keys under which an object is indexed, such as the workloads that it refers to.
Indexer = Callable[[Object], Iterable[Hashable]]


class Unreadable(Struct, frozen=True):
    """A kind could not be listed. This must never be taken to mean that it has no objects."""

    kind: str
    reason: str
    # RBAC forbids it, so it will not be readable a moment later either.
    forbidden: bool

    @classmethod
    def of(cls, kind: str, error: ClusterError) -> "Unreadable":
        return cls(kind, str(error), isinstance(error, ApiError) and error.status == 403)


class Related:
    """The objects of one kind in one namespace. Checks share it, so nobody may change them."""

    def __init__(self, objects: Iterable[Object] = ()) -> None:
        self.objects = tuple(objects)
        self._indexes: dict[Indexer, dict[Hashable, list[Object]]] = {}

    def by_index(self, indexer: Indexer, key: Hashable) -> Sequence[Object]:
        """The objects for which `indexer` gives `key`. Each indexer is run over them only once."""
        if (index := self._indexes.get(indexer)) is None:
            index = {}
            for obj in self.objects:
                for found in indexer(obj):
                    index.setdefault(found, []).append(obj)
            self._indexes[indexer] = index
        return index.get(key, ())


NOTHING = Related()


def related_object(live: Live) -> Object:
    """An object as `Related` holds it: with `managedFields`, and `status` if a grant reads it."""
    body = live.whole() if live.kind in kinds_with_weights() else live.body()
    body["metadata"]["managedFields"] = live.managed_fields()
    return body


class Lister(Protocol):
    """A thread-safe source of related objects. A cluster-scoped kind has the namespace ""."""

    def live(self, group: str, kind: str, namespace: str) -> Related | Unreadable:
        """Live objects, as `related_object` gives them. A kind that is not served has none.

        A lister whose cache is still filling may raise an exception of its own, which passes
        through the check.
        """

    def declared(self, group: str, kind: str, namespace: str) -> Related:
        """The manifests that the sources declare."""


class Declared:
    """The manifests of one cluster's sources, by kind and namespace."""

    def __init__(self, manifests: Iterable[tuple[tuple[str, str, str], Object]] = ()) -> None:
        grouped: dict[tuple[str, str, str], list[Object]] = {}
        for key, manifest in manifests:
            grouped.setdefault(key, []).append(manifest)
        self._related = {key: Related(found) for key, found in grouped.items()}

    def __call__(self, group: str, kind: str, namespace: str) -> Related:
        return self._related.get((group, kind, namespace), NOTHING)


class ClusterLister:
    """Lists each kind once, when first asked: in all namespaces or, failing that, in one."""

    def __init__(self, cluster: Cluster, declared: Declared | None = None) -> None:
        self._cluster, self._declared = cluster, declared or Declared()
        self._lists: dict[tuple[str, str, str | None], dict[str, Related] | Unreadable] = {}
        self._lock = threading.Lock()

    def live(self, group: str, kind: str, namespace: str) -> Related | Unreadable:
        found = self._cached(group, kind, None)
        if isinstance(found, Unreadable) and namespace:
            found = self._cached(group, kind, namespace)
        return found if isinstance(found, Unreadable) else found.get(namespace, NOTHING)

    def declared(self, group: str, kind: str, namespace: str) -> Related:
        return self._declared(group, kind, namespace)

    def _cached(self, group: str, kind: str, scope: str | None) -> dict[str, Related] | Unreadable:
        with self._lock:
            if (group, kind, scope) not in self._lists:
                try:
                    self._lists[group, kind, scope] = self._list(group, kind, scope)
                except ClusterError as error:
                    self._lists[group, kind, scope] = Unreadable.of(kind, error)
            return self._lists[group, kind, scope]

    def _list(self, group: str, kind: str, scope: str | None) -> dict[str, Related]:
        discovery = self._cluster.discovery()
        versions = discovery.versions(group, kind)
        if not versions:
            for version, cause in discovery.failures.items():
                if group_of(version) == group:
                    raise ClusterError(f"cannot discover {version}: {cause}")
            return {}
        by_namespace: dict[str, list[Object]] = {}
        for live in self._cluster.list(versions[0], scope).items:
            by_namespace.setdefault(live.namespace, []).append(related_object(live))
        return {namespace: Related(found) for namespace, found in by_namespace.items()}


class RecordingLister:
    """Passes one check's reads on, and keeps in `unread` each that failed."""

    def __init__(self, lister: Lister) -> None:
        self._lister = lister
        self.unread: tuple[Unreadable, ...] = ()

    def live(self, group: str, kind: str, namespace: str) -> Related | Unreadable:
        found = self._lister.live(group, kind, namespace)
        if isinstance(found, Unreadable) and found not in self.unread:
            self.unread += (found,)
        return found

    def declared(self, group: str, kind: str, namespace: str) -> Related:
        return self._lister.declared(group, kind, namespace)
