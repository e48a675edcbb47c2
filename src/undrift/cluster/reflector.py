"""The reflector: lists a kind, watches it, and lists again if it may have missed events."""

import functools
import random
import threading
from collections.abc import Collection
from typing import Literal, Protocol

from msgspec import Struct

from undrift.cluster.api import ApiCluster
from undrift.cluster.base import Listing
from undrift.cluster.errors import ApiError
from undrift.cluster.reading import subject
from undrift.cluster.resources import Resource
from undrift.cluster.watch import Event, Watch
from undrift.model.clock import SYSTEM_CLOCK, Clock
from undrift.model.errors import ClusterError
from undrift.model.threads import Spawner

# A namespace, or None for all of them.
Scope = str | None

# A dead connection looks like a quiet kind. So the server is asked to end each watch after this
# time, and a watch that does not end is known to be dead.
WATCH_SECONDS = 10
# After a watch has gone silent, the next is short, so that its end soon proves the connection.
_PROBE_SECONDS = 1
_FIRST_PAUSE, _LONGEST_PAUSE, _LONGEST_PAUSE_IF_REFUSED = 0.5, 5, 60
# How often a kind is listed if it cannot be watched.
_POLL_SECONDS = 30
# A watch that ends sooner, with no event, counts as a failure.
_BRIEF_SECONDS = 1
_BRIEF_WATCHES_ALLOWED = 3


class SyncState(Struct, frozen=True):
    """Whether the store is current for one scope. Only a `failed` state has an `error`."""

    phase: Literal["syncing", "synced", "failed"]
    error: ClusterError | None = None


_SYNCING, _SYNCED = SyncState("syncing"), SyncState("synced")


class Store(Protocol):
    """Receives what a reflector sees, on the reflector's threads and in order within each scope."""

    def listed(self, scope: Scope, listing: Listing) -> None:
        """Replaces all objects of the scope."""

    def changed(self, event: Event) -> None:
        """Adds, updates or deletes one object."""

    def health_changed(self) -> None:
        """Called after the `SyncState` of a scope has changed."""


def is_refusal(error: ClusterError | None, *statuses: int) -> bool:
    return isinstance(error, ApiError) and error.status in statuses


class Reflector:
    """Keeps a store current with one kind, on one thread for each scope. It is thread-safe.

    With `wide` it watches the whole cluster, and falls back to `namespaces` if that is forbidden.
    """

    def __init__(
        self,
        cluster: ApiCluster,
        resource: Resource,
        store: Store,
        threads: Spawner,
        *,
        namespaces: Collection[str] = (),
        wide: bool = True,
        metadata_only: bool = False,
        labels: str = "",
        watch_seconds: int = WATCH_SECONDS,
        clock: Clock = SYSTEM_CLOCK,
    ) -> None:
        self._cluster, self._resource, self._store = cluster, resource, store
        self._threads, self._clock = threads, clock
        self._metadata_only, self._labels = metadata_only, labels
        self._watch_seconds = watch_seconds
        self.namespaces = frozenset(namespaces if resource.namespaced else ())
        self._lock, self._stopped = threading.Lock(), threading.Event()
        self._watches: set[Watch] = set()
        # Rises when the open watches may have missed an event.
        self._epoch = 0
        # Replaced whole, so that readers need no lock.
        self._states: dict[Scope, SyncState] = dict.fromkeys(
            self.namespaces if self.namespaces and not wide else [None], _SYNCING
        )

    def start(self) -> None:
        for scope in self._states:
            self._threads.spawn(self._resource.plural, functools.partial(self._run, scope))

    def stop(self) -> None:
        self._stopped.set()
        self.relist()

    def relist(self) -> None:
        """Closes the watches and lists again. A scope that has failed stays so until then."""
        with self._lock:
            self._epoch += 1
            self._states = {
                scope: state if state.error else _SYNCING for scope, state in self._states.items()
            }
            for watch in self._watches:
                watch.close()

    @property
    def wide(self) -> bool:
        """Whether it watches the whole cluster."""
        return None in self._states

    @property
    def pending(self) -> bool:
        """Whether a scope has neither synced nor failed yet."""
        return _SYNCING in self._states.values()

    @property
    def errors(self) -> list[ClusterError]:
        return [state.error for state in self._states.values() if state.error]

    def state(self, namespace: str) -> SyncState:
        """The state of the scope that includes this namespace."""
        states = self._states
        return states.get(None if None in states else namespace, _SYNCING)

    def _run(self, scope: Scope) -> None:
        pause = _FIRST_PAUSE
        while not self._stopped.is_set():
            began, longest = self._clock.monotonic(), _LONGEST_PAUSE
            try:
                self._list_and_watch(scope)
            except ClusterError as error:
                if self._stopped.is_set():
                    return
                if scope is None and self.namespaces and is_refusal(error, 403):
                    with self._lock:
                        self._states = dict.fromkeys(self.namespaces, _SYNCING)
                    self.start()
                    return
                self._set_state(scope, SyncState("failed", error.with_traceback(None)))
                if is_refusal(error, 403, 405):
                    longest = _LONGEST_PAUSE_IF_REFUSED
            else:
                if self._clock.monotonic() - began > _BRIEF_SECONDS:
                    pause = _FIRST_PAUSE
                    continue
            self._stopped.wait(min(pause, longest) * random.uniform(0.8, 1.2))
            pause = min(2 * pause, longest)

    def _list_and_watch(self, scope: Scope) -> None:
        """Lists once, then renews the watch until a new list is needed."""
        epoch = self._epoch
        version = self._list(scope)
        brief = 0
        self._set_state(scope, _SYNCED)
        while epoch == self._epoch and not self._stopped.is_set():
            began, before = self._clock.monotonic(), version
            try:
                version = self._watch(scope, version, epoch)
            except ApiError as error:
                if error.status in (403, 405):
                    self._await_next_poll(epoch)
                elif error.status != 410:
                    raise self._cannot_watch(scope, str(error), error.status) from None
                return
            quick = self._clock.monotonic() - began < _BRIEF_SECONDS and version == before
            brief = brief + 1 if quick else 0
            if brief > _BRIEF_WATCHES_ALLOWED:
                raise self._cannot_watch(scope, "each watch ends at once: check any proxy", 0)

    def _list(self, scope: Scope) -> str:
        """Fills the store, and returns the version to watch from.

        It is a function of its own so that the listing is freed before the watch begins.
        """
        listing = self._cluster.list(
            self._resource, scope, labels=self._labels, metadata_only=self._metadata_only
        )
        self._store.listed(scope, listing)
        return listing.resource_version

    def _watch(self, scope: Scope, version: str, epoch: int) -> str:
        """Follows one watch to its end, and returns the version to resume from.

        A watch that breaks off is simply resumed. If one goes silent, the scope counts as not
        synced until the server answers on the next.
        """
        # The spread keeps the watches of many kinds from being renewed at the same moment.
        seconds = random.randint(self._watch_seconds * 4 // 5, self._watch_seconds)
        if self._states[scope] is not _SYNCED:
            seconds = _PROBE_SECONDS
        heard_at = self._clock.monotonic()
        due = heard_at + seconds
        with self._cluster.watch(
            self._resource,
            scope,
            version,
            labels=self._labels,
            metadata_only=self._metadata_only,
            seconds=seconds,
        ) as watch:
            with self._lock:
                if epoch != self._epoch:
                    return version
                self._watches.add(watch)
            try:
                for event in watch:
                    version, heard_at = event.resource_version, self._clock.monotonic()
                    if event.live:
                        self._store.changed(event)
                    self._note_heard(scope, epoch)
                self._note_heard(scope, epoch)
            except ApiError:
                raise
            except ClusterError:
                # A watch that still gave events after it was due was only being read slowly.
                if heard_at < due <= self._clock.monotonic():
                    self._set_state(scope, _SYNCING)
            finally:
                with self._lock:
                    self._watches.discard(watch)
        return version

    def _note_heard(self, scope: Scope, epoch: int) -> None:
        if self._states[scope] is not _SYNCED and epoch == self._epoch:
            self._set_state(scope, _SYNCED)

    def _await_next_poll(self, epoch: int) -> None:
        deadline = self._clock.monotonic() + _POLL_SECONDS
        while epoch == self._epoch and self._clock.monotonic() < deadline:
            self._stopped.wait(1)

    def _cannot_watch(self, scope: Scope, cause: str, status: int) -> ApiError:
        return ApiError(f"cannot watch {subject(self._resource, scope)}: {cause}", status)

    def _set_state(self, scope: Scope, state: SyncState) -> None:
        with self._lock:
            old = self._states[scope]
            self._states = {**self._states, scope: state}
        if (old.phase, str(old.error)) != (state.phase, str(state.error)):
            self._store.health_changed()
