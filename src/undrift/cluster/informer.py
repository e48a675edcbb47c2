"""The informer: a cache of one kind's objects, which a reflector keeps current."""

import hashlib
import threading
from collections.abc import Collection
from typing import Any, Protocol

import msgspec
from msgspec import Struct

from undrift.cluster.api import ApiCluster
from undrift.cluster.base import Listing, Name
from undrift.cluster.live import Live
from undrift.cluster.reflector import WATCH_SECONDS, Reflector, Scope
from undrift.cluster.resources import Resource
from undrift.cluster.watch import Event
from undrift.model.clock import Clock
from undrift.model.objects import annotations_of, labels_of
from undrift.model.threads import Spawner

# A cluster may have hundreds of kinds with no desired object, so their watches last longer.
_METADATA_WATCH_SECONDS = 60


class NotSynced(Exception):
    """The cache cannot answer yet. Its handler is called when it can."""


class Filter(Struct, frozen=True, kw_only=True):
    """Which objects of a kind are cached. All others are dropped as they arrive."""

    # These are cached whole.
    names: frozenset[Name] = frozenset()
    # Of an object with one of these label or annotation keys, the metadata is cached.
    marks: frozenset[str] = frozenset()
    everything: bool = False
    # Where to look if the whole cluster may not be listed, or need not be.
    namespaces: frozenset[str] = frozenset()

    @property
    def metadata_only(self) -> bool:
        return not (self.names or self.everything)

    @property
    def wide(self) -> bool:
        return bool(self.marks) or len(self.namespaces) != 1


class Cached(Struct, frozen=True):
    """A cached object. Its `digest` stays the same while only the status changes."""

    live: Live
    digest: bytes


class Write(Struct, frozen=True):
    """An object just before and just after a single write, which may be its deletion."""

    before: Live
    after: Live
    deletes: bool

    def manager_of(self, live: Live | None) -> str | None:
        """Names the manager that made this write, if it is the only one and `live` is the result.

        Kubernetes records no manager for a removal, but the same write may have set a field.
        """
        if self.deletes != (live is None) or (live and digest_of(live) != digest_of(self.after)):
            return None
        known = self.before.managed_fields()
        times = {(e.get("manager"), e.get("operation"), e.get("time")) for e in known}
        writers = {
            str(entry.get("manager"))
            for entry in self.after.managed_fields()
            if (entry.get("manager"), entry.get("operation"), entry.get("time")) not in times
        }
        return writers.pop() if len(writers) == 1 else None


class Handler(Protocol):
    """Receives an informer's changes. It is called on the informer's threads, so must be quick."""

    def on_change(self, resource: Resource, name: Name, write: Write | None) -> None:
        """A cached object came, went, or changed in more than its status."""

    def on_event(self, resource: Resource, name: Name | None) -> None:
        """Any event arrived, also for an object that is not cached. `name` is None for a list."""

    def on_health(self, resource: Resource) -> None:
        """The cache has synced, has failed, or is syncing again."""


class Informer:
    """A thread-safe cache of one kind. It implements `Store` for its own reflector."""

    def __init__(
        self,
        cluster: ApiCluster,
        resource: Resource,
        wanted: Filter,
        handler: Handler,
        threads: Spawner,
        clock: Clock,
    ) -> None:
        self._cluster, self._resource, self._handler = cluster, resource, handler
        self._threads = threads
        self._first_filter = self.filter = wanted
        # The server's Warning headers on the last list.
        self.warnings: tuple[str, ...] = ()
        self._lock = threading.Lock()
        self._objects: dict[Name, Cached] = {}
        # Names that joined the filter after the last list, and have not been read yet.
        self._unread: set[Name] = set()
        self.reflector = Reflector(
            cluster,
            resource,
            self,
            threads,
            namespaces=wanted.namespaces,
            wide=wanted.wide,
            metadata_only=wanted.metadata_only,
            watch_seconds=_METADATA_WATCH_SECONDS if wanted.metadata_only else WATCH_SECONDS,
            clock=clock,
        )

    @property
    def pending(self) -> bool:
        """Whether a part of the cache has neither synced nor failed yet."""
        return self.reflector.pending or bool(self._unread and not self.reflector.errors)

    def refilter(self, wanted: Filter) -> bool:
        """Changes the filter without a new list. Returns False if a new informer is needed."""
        first, old = self._first_filter, self.filter
        reaches = self.reflector.wide or (
            wanted.namespaces <= first.namespaces and (first.wide or not wanted.wide)
        )
        has_enough = wanted.marks <= old.marks and wanted.everything <= old.everything
        if not (reaches and has_enough and first.metadata_only <= wanted.metadata_only):
            return False
        with self._lock:
            self.filter, new = wanted, wanted.names - old.names
            self._unread = (self._unread | new) & wanted.names
            for name in old.names - wanted.names:
                if cached := self._objects.pop(name, None):
                    self._store(name, cached.live)
        if new:
            self._threads.spawn("read", lambda: self._read(new))
        return True

    def require_synced(self, namespace: str) -> None:
        """Raises NotSynced or ClusterError unless the cache is current for the namespace."""
        state = self.reflector.state(namespace)
        if state.error:
            # The one error is raised for every object, and its traceback would grow each time.
            raise state.error.with_traceback(None)
        if state.phase == "syncing":
            raise NotSynced

    def get(self, name: Name) -> Cached | None:
        """An object that the filter names, or None if there is none.

        Raises NotSynced or ClusterError rather than give what may be out of date or incomplete.
        """
        self.require_synced(name[0])
        with self._lock:
            if name in self._unread or name not in self.filter.names:
                raise NotSynced
            return self._objects.get(name)

    def in_namespace(self, namespace: str) -> list[Live]:
        """The cached objects of a namespace, by name, whether or not the cache is synced."""
        with self._lock:
            names = sorted(name for name in self._objects if name[0] == namespace)
            return [self._objects[name].live for name in names]

    def last_known(self, name: Name) -> Cached | None:
        """The object as it was last seen, even if the cache is not synced."""
        return self._objects.get(name)

    def marked(self) -> list[Name]:
        """The objects that are cached without being named in the filter."""
        with self._lock:
            return list(self._objects.keys() - self.filter.names)

    def listed(self, scope: Scope, listing: Listing) -> None:
        with self._lock:
            self.warnings = listing.warnings
            old = {n: c for n, c in self._objects.items() if scope in (None, n[0])}
            self._objects = {n: c for n, c in self._objects.items() if n not in old}
            self._unread = {name for name in self._unread if scope not in (None, name[0])}
            for live in listing.items:
                self._store((live.namespace, live.name), live)
            names = old.keys() | {name for name in self._objects if scope in (None, name[0])}
            changed = [n for n in names if _digest(old.get(n)) != _digest(self._objects.get(n))]
        for name in changed:
            self._handler.on_change(self._resource, name, None)
        self._handler.on_event(self._resource, None)

    def changed(self, event: Event) -> None:
        assert event.live
        name, deleted = (event.live.namespace, event.live.name), event.type == "DELETED"
        with self._lock:
            unread = name in self._unread
            self._unread.discard(name)
            old = self._objects.get(name)
            if deleted or not self._store(name, event.live):
                self._objects.pop(name, None)
            new = self._objects.get(name)
        if unread or _digest(old) != _digest(new):
            write = Write(old.live, event.live, deleted) if old and not unread else None
            self._handler.on_change(self._resource, name, write)
        self._handler.on_event(self._resource, name)

    def health_changed(self) -> None:
        self._handler.on_health(self._resource)

    def _read(self, names: Collection[Name]) -> None:
        """Reads objects that are new to the filter. An event that came first is not overwritten."""
        reading = self._cluster.read(self._resource, names)
        with self._lock:
            for name in self._unread.intersection(names).difference(reading.failures):
                self._unread.discard(name)
                self._objects.pop(name, None)
                if name in reading.objects:
                    self._store(name, reading.objects[name])
        if reading.failures:
            self.reflector.relist()
        for name in names:
            self._handler.on_change(self._resource, name, None)

    def _store(self, name: Name, live: Live) -> bool:
        """Caches as much of the object as the filter wants. Returns False if it wants none."""
        if not (self.filter.everything or name in self.filter.names):
            if not self.filter.marks or not self._is_marked(live):
                return False
            head = {"apiVersion": live.api_version, "kind": live.kind}
            live = Live.of({**head, "metadata": live.whole()["metadata"]})
        self._objects[name] = Cached(live, digest_of(live))
        return True

    def _is_marked(self, live: Live) -> bool:
        """Whether it carries the marks of any app, so that a new app needs no new list."""
        body = live.body()
        given = {**labels_of(body), **annotations_of(body)}
        marks = [str(given[key]) for key in self.filter.marks if key in given]
        # An owned object usually inherits its owner's marks, so only a mark that names it counts.
        if body["metadata"].get("ownerReferences"):
            return any(mark.endswith(f"/{live.name}") for mark in marks)
        return bool(marks)


def digest_of(live: Live) -> bytes:
    """Hashes all that a verdict rests on: the object and its managers, without the status."""
    body = live.body()
    body["metadata"].pop("resourceVersion", None)
    entries = sorted(map(_without_status, live.stored_managed_fields()))
    return hashlib.blake2b(b"".join([msgspec.json.encode(body), *entries]), digest_size=16).digest()


def _digest(cached: Cached | None) -> bytes | None:
    return cached.digest if cached else None


def _without_status(entry: dict[str, Any]) -> bytes:
    """Encodes a managedFields entry, keeping that it writes the status but not what or when."""
    fields = entry.get("fieldsV1")
    if isinstance(fields, dict) and "f:status" in fields:
        fields["f:status"] = entry["time"] = None
    return msgspec.json.encode(entry, order="sorted")
