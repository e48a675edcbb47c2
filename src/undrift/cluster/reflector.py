"""Lists a kind, then follows it, whatever happens to the connection."""

import random
import threading
import time
from collections.abc import Callable, Collection
from typing import Protocol

from undrift.cluster.api import ApiCluster
from undrift.cluster.base import Listing
from undrift.cluster.errors import ApiError
from undrift.cluster.reading import subject
from undrift.cluster.resources import Resource
from undrift.cluster.watch import Event, Watch
from undrift.model.errors import ClusterError
from undrift.model.threads import Spawner

# A namespace, or None for all of them.
Scope = str | None

_FIRST_PAUSE, _LONGEST_PAUSE, _LONGEST_PAUSE_IF_REFUSED = 0.5, 5, 60
# Between the lists of a kind that cannot be watched.
_POLL_SECONDS = 30
# A watch that ends sooner, with nothing to tell, counts as a failure.
_BRIEF_SECONDS = 1
_BRIEF_WATCHES_BORNE = 3


class Sink(Protocol):
    """Called from the streams' threads, in order within each scope."""

    def listed(self, scope: Scope, listing: Listing) -> None: ...

    def changed(self, event: Event) -> None: ...

    def health_changed(self) -> None:
        """`Reflector.health` may now give another answer."""


def is_refusal(error: ClusterError | None, *statuses: int) -> bool:
    return isinstance(error, ApiError) and error.status in statuses


class Reflector:
    """One kind in the whole cluster or, unless `wide` and allowed, in each of `namespaces`."""

    def __init__(
        self,
        cluster: ApiCluster,
        resource: Resource,
        sink: Sink,
        threads: Spawner,
        *,
        namespaces: Collection[str] = (),
        wide: bool = True,
        metadata_only: bool = False,
        labels: str = "",
    ) -> None:
        self._cluster, self._resource, self._sink, self._threads = cluster, resource, sink, threads
        self._metadata_only, self._labels = metadata_only, labels
        self.namespaces = frozenset(namespaces if resource.namespaced else ())
        self._lock, self._stopped = threading.Lock(), threading.Event()
        self._watches: set[Watch] = set()
        # Rises when the open watches can no longer be trusted to have missed nothing.
        self._epoch = 0
        # Replaced whole, so that readers need no lock. False until the first list has ended.
        self._health: dict[Scope, ClusterError | bool] = dict.fromkeys(
            self.namespaces if self.namespaces and not wide else [None], False
        )

    def start(self) -> None:
        for scope in self._health:
            self._threads.spawn(self._resource.plural, self._follower(scope))

    def stop(self) -> None:
        self._stopped.set()
        self.relist()

    def relist(self) -> None:
        with self._lock:
            self._epoch += 1
            self._health = {scope: s is not True and s for scope, s in self._health.items()}
            for watch in self._watches:
                watch.close()

    @property
    def wide(self) -> bool:
        return None in self._health

    @property
    def pending(self) -> bool:
        return any(state is False for state in self._health.values())

    @property
    def errors(self) -> list[ClusterError]:
        return [state for state in self._health.values() if isinstance(state, ClusterError)]

    def health(self, namespace: str) -> ClusterError | bool:
        """True while the namespace is followed, False while it awaits a list, or what is wrong."""
        health = self._health
        return health.get(None if None in health else namespace, False)

    def _follower(self, scope: Scope) -> Callable[[], None]:
        return lambda: self._follow(scope)

    def _follow(self, scope: Scope) -> None:
        pause = _FIRST_PAUSE
        while not self._stopped.is_set():
            began, longest = time.monotonic(), _LONGEST_PAUSE
            try:
                self._list_and_watch(scope)
            except ClusterError as error:
                if self._stopped.is_set():
                    return
                if scope is None and self.namespaces and is_refusal(error, 403):
                    with self._lock:
                        self._health = dict.fromkeys(self.namespaces, False)
                    self.start()
                    return
                self._tell(scope, error)
                if is_refusal(error, 403, 405):
                    longest = _LONGEST_PAUSE_IF_REFUSED
            else:
                if time.monotonic() - began > _BRIEF_SECONDS:
                    pause = _FIRST_PAUSE
                    continue
            self._stopped.wait(min(pause, longest) * random.uniform(0.8, 1.2))
            pause = min(2 * pause, longest)

    def _list_and_watch(self, scope: Scope) -> None:
        """Returns when a new list is needed. After a failure too only a list is trusted."""
        epoch = self._epoch
        version = self._list(scope)
        brief = 0
        self._tell(scope, True)
        while epoch == self._epoch and not self._stopped.is_set():
            began, before = time.monotonic(), version
            try:
                version = self._watch(scope, version, epoch)
            except ApiError as error:
                if error.status in (403, 405):
                    self._poll_pause(epoch)
                elif error.status != 410:
                    raise self._cannot_watch(scope, str(error), error.status) from None
                return
            quick = time.monotonic() - began < _BRIEF_SECONDS and version == before
            brief = brief + 1 if quick else 0
            if brief > _BRIEF_WATCHES_BORNE:
                raise self._cannot_watch(scope, "each watch ends at once: check any proxy", 0)

    def _list(self, scope: Scope) -> str:
        listing = self._cluster.list(
            self._resource, scope, labels=self._labels, metadata_only=self._metadata_only
        )
        self._sink.listed(scope, listing)
        return listing.resource_version

    def _watch(self, scope: Scope, version: str, epoch: int) -> str:
        """The version to resume from. A stream that breaks off is no failure if it can resume."""
        with self._cluster.watch(
            self._resource, scope, version, labels=self._labels, metadata_only=self._metadata_only
        ) as watch:
            with self._lock:
                if epoch != self._epoch:
                    return version
                self._watches.add(watch)
            try:
                for event in watch:
                    version = event.resource_version
                    if event.live:
                        self._sink.changed(event)
            except ApiError:
                raise
            except ClusterError:
                return version
            finally:
                with self._lock:
                    self._watches.discard(watch)
        return version

    def _poll_pause(self, epoch: int) -> None:
        deadline = time.monotonic() + _POLL_SECONDS
        while epoch == self._epoch and time.monotonic() < deadline:
            self._stopped.wait(1)

    def _cannot_watch(self, scope: Scope, cause: str, status: int) -> ApiError:
        return ApiError(f"cannot watch {subject(self._resource, scope)}: {cause}", status)

    def _tell(self, scope: Scope, state: ClusterError | bool) -> None:
        if isinstance(state, ClusterError):
            state = state.with_traceback(None)
        with self._lock:
            same = str(self._health.get(scope)) == str(state)
            self._health = {**self._health, scope: state}
        if not same:
            self._sink.health_changed()
