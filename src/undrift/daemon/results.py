"""The current verdict on every object. Controllers write it, and all other parts read it."""

import threading
from collections.abc import Callable
from datetime import datetime

from msgspec import Struct

from undrift.cluster.base import Cluster
from undrift.cluster.informer import Write
from undrift.model.clock import Clock
from undrift.model.objects import Ref
from undrift.scan.results import CheckResult
from undrift.sources.target import Target


class Key(Struct, frozen=True):
    """Names one result: an object in a cluster, as one app wants it. `app` is None for files."""

    cluster: str
    app: str | None
    ref: Ref

    @classmethod
    def of(cls, target: Target, ref: Ref) -> "Key":
        return cls(target.cluster.name, target.report.name if target.report else None, ref)

    @property
    def log_fields(self) -> dict[str, str | None]:
        return {
            "cluster": self.cluster,
            "app": self.app,
            "kind": self.ref.kind,
            "namespace": self.ref.namespace or None,
            "name": self.ref.name,
        }


class Change(Struct, frozen=True):
    """A new result, or None if it was removed. `write` caused it, if a single write did."""

    key: Key
    result: CheckResult | None
    time: datetime
    write: Write | None = None
    before: CheckResult | None = None


class Results:
    """Thread-safe. `generation` rises with each change to the report."""

    def __init__(self, clock: Clock) -> None:
        self.generation = 0
        self._clock = clock
        self._lock = threading.RLock()
        self._subscribers: list[Callable[[Change], None]] = []
        self._results: dict[Key, CheckResult] = {}
        # Names the authors of a result's findings as it is stored. It runs under the lock.
        self.attribute: Callable[[Key, CheckResult], CheckResult] = lambda _, result: result

    def subscribe(self, subscriber: Callable[[Change], None]) -> None:
        """Calls `subscriber` with every change, in order. It runs under a lock: be quick."""
        with self._lock:
            self._subscribers.append(subscriber)

    def unsubscribe_all(self) -> None:
        with self._lock:
            self._subscribers.clear()

    def get(self, key: Key) -> CheckResult | None:
        return self._results.get(key)

    def all(self) -> list[CheckResult]:
        with self._lock:
            return list(self._results.values())

    def put(self, result: CheckResult, write: Write | None = None) -> None:
        key = Key.of(result.target, result.ref)
        with self._lock:
            result = self.attribute(key, result)
            old, self._results[key] = self._results.get(key), result
            if old is None or _must_publish(old, result):
                self._publish(Change(key, result, self._clock.now(), write, old))

    def settled(self, key: Key) -> CheckResult | None:
        """As `get`, but it waits for a result that is being stored."""
        with self._lock:
            return self._results.get(key)

    def refresh(self, key: Key) -> None:
        """Stores a result again, because more is known of its authors."""
        with self._lock:
            if result := self._results.get(key):
                self.put(result)

    def update_all(self, cluster: Cluster, update: Callable[[CheckResult], CheckResult]) -> None:
        """Replaces each result of one cluster by what `update` makes of it, in one step."""
        with self._lock:
            for result in self.all():
                if result.target.cluster is cluster:
                    self.put(update(result))

    def remove(self, key: Key, cluster: Cluster) -> None:
        """Removes a result, unless a newer connection to the cluster has replaced it."""
        with self._lock:
            if key in self._results and self._results[key].target.cluster is cluster:
                del self._results[key]
                self._publish(Change(key, None, self._clock.now()))

    def invalidate(self) -> None:
        """Raises the generation, because the report's errors, notes or apps have changed."""
        with self._lock:
            self.generation += 1

    def _publish(self, change: Change) -> None:
        self.generation += 1
        for subscriber in self._subscribers:
            subscriber(change)


def _must_publish(old: CheckResult, new: CheckResult) -> bool:
    """Whether subscribers must hear of a result. They need more than the report shows."""
    if old.report != new.report:
        return True
    if new.report.status == "Unknown":
        return old.target is not new.target
    # The values behind a mask may have changed.
    return new.report.status != "Synced"
