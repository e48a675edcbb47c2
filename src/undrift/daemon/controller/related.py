"""Informers for the objects that a check reads besides its own, such as autoscalers."""

import threading
from collections.abc import Callable, Iterable

from undrift.cluster.api import ApiCluster
from undrift.cluster.base import Name
from undrift.cluster.informer import Filter, Informer, NotSynced, Write
from undrift.cluster.resources import Resource
from undrift.compare.handovers import kinds_with_weights
from undrift.model.clock import Clock
from undrift.model.errors import ClusterError
from undrift.model.objects import Ref
from undrift.model.threads import Spawner
from undrift.scan.lister import NOTHING, Related, Unreadable, related_object
from undrift.scan.placement import Placement

# What one read asks for: a group, a kind and a namespace.
_Query = tuple[str, str, str]


class RelatedInformers:
    """Starts a kind's informer when a check first reads it. It is thread-safe.

    It remembers which objects made each read, and requeues them when the answer may have changed.
    """

    def __init__(
        self,
        cluster: ApiCluster,
        requeue: Callable[[Iterable[Ref]], None],
        threads: Spawner,
        clock: Clock,
    ) -> None:
        self._cluster, self._requeue, self._threads, self._clock = cluster, requeue, threads, clock
        self._lock = threading.Lock()
        self._informers: dict[Resource, Informer] = {}
        self._decoded: dict[_Query, Related] = {}
        self._dependents: dict[_Query, set[Ref]] = {}

    def read(self, placement: Placement, query: _Query, *, start: bool) -> Related | Unreadable:
        """Reads from the cache. Raises NotSynced until the kind's informer has synced or failed."""
        group, kind, namespace = query
        versions = placement.discovery.versions(group, kind)
        if not versions:
            return _not_served(placement, group, kind)
        resource = versions[0]
        if resource.namespaced != bool(namespace):
            return NOTHING
        with self._lock:
            if start and not self._covers(resource, namespace):
                self._start(resource, placement.namespaces | ({namespace} - {""}))
            if resource not in self._informers:
                raise NotSynced
            informer = self._informers[resource]
            try:
                informer.require_synced(namespace)
            except ClusterError as error:
                return Unreadable.of(kind, error)
            if query not in self._decoded:
                objects = informer.in_namespace(namespace)
                self._decoded[query] = Related(map(related_object, objects))
            return self._decoded[query]

    def add_dependent(self, query: _Query, key: Ref) -> None:
        with self._lock:
            self._dependents.setdefault(query, set()).add(key)

    def on_placement(self, old: Placement, new: Placement) -> None:
        """Follows a change of the kinds that are served, or of the manifests that are declared."""
        with self._lock:
            for resource in list(self._informers):
                if new.discovery.versions(resource.group, resource.kind)[:1] != [resource]:
                    self._informers.pop(resource).reflector.stop()
        self._invalidate(
            lambda query: (
                old.discovery is not new.discovery
                or old.declared(*query).objects != new.declared(*query).objects
            )
        )

    def relist(self) -> None:
        with self._lock:
            for informer in self._informers.values():
                informer.reflector.relist()

    def stop(self) -> None:
        with self._lock:
            for informer in self._informers.values():
                informer.reflector.stop()

    def on_change(self, resource: Resource, name: Name, write: Write | None) -> None:
        query = (resource.group, resource.kind, name[0])
        with self._lock:
            self._decoded.pop(query, None)
            self._requeue(self._dependents.pop(query, ()))

    def on_event(self, resource: Resource, name: Name | None) -> None:
        """Follows changes to a status, for the kinds whose status a check reads."""
        if resource.kind in kinds_with_weights():
            self._invalidate(
                lambda query: (
                    query[:2] == (resource.group, resource.kind)
                    and (name is None or query[2] == name[0])
                )
            )

    def on_health(self, resource: Resource) -> None:
        self._invalidate(lambda query: query[:2] == (resource.group, resource.kind))

    def _invalidate(self, affected: Callable[[_Query], bool]) -> None:
        with self._lock:
            for query in filter(affected, self._decoded.keys() | self._dependents.keys()):
                self._decoded.pop(query, None)
                self._requeue(self._dependents.pop(query, ()))

    def _covers(self, resource: Resource, namespace: str) -> bool:
        informer = self._informers.get(resource)
        if informer is None:
            return False
        return informer.reflector.wide or namespace in informer.reflector.namespaces

    def _start(self, resource: Resource, namespaces: frozenset[str]) -> None:
        if old := self._informers.get(resource):
            old.reflector.stop()
            namespaces |= old.filter.namespaces
        wanted = Filter(everything=True, namespaces=namespaces)
        informer = Informer(self._cluster, resource, wanted, self, self._threads, self._clock)
        self._informers[resource] = informer
        informer.reflector.start()


class InformerLister:
    """The `Lister` for one check. With no `dependent` it changes nothing, as a web thread needs."""

    def __init__(
        self, informers: RelatedInformers, placement: Placement, dependent: Ref | None
    ) -> None:
        self._informers, self._placement, self._dependent = informers, placement, dependent

    def live(self, group: str, kind: str, namespace: str) -> Related | Unreadable:
        query = self._query(group, kind, namespace)
        return self._informers.read(self._placement, query, start=self._dependent is not None)

    def declared(self, group: str, kind: str, namespace: str) -> Related:
        return self._placement.declared(*self._query(group, kind, namespace))

    def _query(self, group: str, kind: str, namespace: str) -> _Query:
        """Registers the dependent. That comes before the read, so that it misses no change."""
        if self._dependent:
            self._informers.add_dependent((group, kind, namespace), self._dependent)
        return group, kind, namespace


def _not_served(placement: Placement, group: str, kind: str) -> Related | Unreadable:
    for version, cause in placement.discovery.failures.items():
        if version.rpartition("/")[0] == group:
            return Unreadable.of(kind, ClusterError(f"cannot discover {version}: {cause}"))
    return NOTHING
