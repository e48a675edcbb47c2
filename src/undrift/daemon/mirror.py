"""The live objects of one kind that matter, kept current by its streams."""

import hashlib
import threading
from collections.abc import Collection
from typing import Any, Protocol

import msgspec
from msgspec import Struct

from undrift.cluster.api import ApiCluster
from undrift.cluster.base import Listing, Name
from undrift.cluster.live import Live
from undrift.cluster.reflector import Reflector, Scope
from undrift.cluster.resources import Resource
from undrift.cluster.watch import Event
from undrift.daemon.crew import Crew
from undrift.model.errors import ClusterError
from undrift.model.objects import annotations_of, labels_of


class Interest(Struct, frozen=True, kw_only=True):
    """Which objects of a kind are kept. All others are dropped as they arrive."""

    names: frozenset[Name] = frozenset()
    # An object with one of these label or annotation keys may be an orphan.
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


class Seen(Struct, frozen=True):
    """`digest` stands still while only the status changes."""

    live: Live
    digest: bytes


class Observer(Protocol):
    def touched(self, resource: Resource, name: Name, write: "Write | None") -> None:
        """What the mirror holds under this name has changed."""

    def stirred(self, resource: Resource, name: Name | None) -> None:
        """Any event at all, kept or not. None after a list."""

    def shaken(self, resource: Resource) -> None:
        """Any of the kind's objects may have come into reach, or gone out of it."""


class Write(Struct, frozen=True):
    """An object just before and just after a single write, a deletion included."""

    before: Live
    after: Live
    deletes: bool

    def manager_of(self, live: Live | None) -> str | None:
        """If this write left `live`. A removal has no record, but the write may have set more."""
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


class Mirror:
    """Thread-safe."""

    def __init__(
        self,
        cluster: ApiCluster,
        resource: Resource,
        interest: Interest,
        observer: Observer,
        crew: Crew,
    ) -> None:
        self._cluster, self._resource, self._observer = cluster, resource, observer
        self._crew = crew
        self._first = self.interest = interest
        self.warnings: tuple[str, ...] = ()
        self._lock = threading.Lock()
        self._objects: dict[Name, Seen] = {}
        # Wanted since the last list, and in no event since.
        self._unread: set[Name] = set()
        self.streams = Reflector(
            cluster,
            resource,
            self,
            crew,
            namespaces=interest.namespaces,
            wide=interest.wide,
            metadata_only=interest.metadata_only,
        )

    @property
    def pending(self) -> bool:
        return self.streams.pending or bool(self._unread and not self.streams.errors)

    def adapt(self, interest: Interest) -> bool:
        """False if its streams cannot serve `interest`, so that a new mirror is needed."""
        first, old = self._first, self.interest
        reaches = self.streams.wide or (
            interest.namespaces <= first.namespaces and (first.wide or not interest.wide)
        )
        has_enough = interest.marks <= old.marks and interest.everything <= old.everything
        if not (reaches and has_enough and first.metadata_only <= interest.metadata_only):
            return False
        with self._lock:
            self.interest, new = interest, interest.names - old.names
            self._unread = (self._unread | new) & interest.names
            for name in old.names - interest.names:
                if seen := self._objects.pop(name, None):
                    self._keep(name, seen.live)
        if new:
            self._crew.spawn("read", lambda: self._read(new))
        return True

    def look(self, name: Name) -> Seen | ClusterError | bool | None:
        """The object, None if there is none, False if that is not known yet, or what is wrong."""
        health = self.streams.health(name[0])
        if health is not True:
            return health
        with self._lock:
            return False if name in self._unread else self._objects.get(name)

    def held(self, name: Name) -> Seen | None:
        """As last seen, even if it is out of reach now."""
        return self._objects.get(name)

    def others(self) -> list[Name]:
        """The names that are kept though they are not desired."""
        with self._lock:
            return list(self._objects.keys() - self.interest.names)

    def listed(self, scope: Scope, listing: Listing) -> None:
        with self._lock:
            self.warnings = listing.warnings
            old = {n: s for n, s in self._objects.items() if scope in (None, n[0])}
            self._objects = {n: s for n, s in self._objects.items() if n not in old}
            self._unread = {name for name in self._unread if scope not in (None, name[0])}
            for live in listing.items:
                self._keep((live.namespace, live.name), live)
            names = old.keys() | {name for name in self._objects if scope in (None, name[0])}
            changed = [n for n in names if _digest(old.get(n)) != _digest(self._objects.get(n))]
        for name in changed:
            self._observer.touched(self._resource, name, None)
        self._observer.stirred(self._resource, None)

    def changed(self, event: Event) -> None:
        assert event.live
        name = (event.live.namespace, event.live.name)
        with self._lock:
            unread = name in self._unread
            self._unread.discard(name)
            old = self._objects.get(name)
            if event.type == "DELETED" or not self._keep(name, event.live):
                self._objects.pop(name, None)
            new = self._objects.get(name)
        if unread or _digest(old) != _digest(new):
            write = (
                Write(old.live, event.live, event.type == "DELETED") if old and not unread else None
            )
            self._observer.touched(self._resource, name, write)
        self._observer.stirred(self._resource, name)

    def health_changed(self) -> None:
        self._observer.shaken(self._resource)

    def _read(self, names: Collection[Name]) -> None:
        """If an event came first it wins, since the stream will bring whatever is newer."""
        reading = self._cluster.read(self._resource, names)
        with self._lock:
            for name in self._unread.intersection(names).difference(reading.failures):
                self._unread.discard(name)
                self._objects.pop(name, None)
                if name in reading.objects:
                    self._keep(name, reading.objects[name])
        if reading.failures:
            self.streams.relist()
        for name in names:
            self._observer.touched(self._resource, name, None)

    def _keep(self, name: Name, live: Live) -> bool:
        if not (self.interest.everything or name in self.interest.names):
            if not self.interest.marks or not self._may_be_orphan(live):
                return False
            head = {"apiVersion": live.api_version, "kind": live.kind}
            live = Live.of({**head, "metadata": live.whole()["metadata"]})
        self._objects[name] = Seen(live, digest_of(live))
        return True

    def _may_be_orphan(self, live: Live) -> bool:
        """Also of an app that comes later, which then needs no new list."""
        body = live.body()
        given = {**labels_of(body), **annotations_of(body)}
        marks = [str(given[key]) for key in self.interest.marks if key in given]
        # What has an owner has mostly inherited its marks, unless they name it.
        if body["metadata"].get("ownerReferences"):
            return any(mark.endswith(f"/{live.name}") for mark in marks)
        return bool(marks)


def _digest(seen: Seen | None) -> bytes | None:
    return seen.digest if seen else None


def digest_of(live: Live) -> bytes:
    """Of all that a verdict rests on."""
    body = live.body()
    body["metadata"].pop("resourceVersion", None)
    entries = sorted(map(_without_status, live.managed_fields()))
    return hashlib.blake2b(b"".join([msgspec.json.encode(body), *entries]), digest_size=16).digest()


def _without_status(entry: dict[str, Any]) -> bytes:
    """That a manager writes the status counts; what it wrote there, and when, does not."""
    fields = entry.get("fieldsV1")
    if isinstance(fields, dict) and "f:status" in fields:
        fields["f:status"] = entry["time"] = None
    return msgspec.json.encode(entry, order="sorted")
