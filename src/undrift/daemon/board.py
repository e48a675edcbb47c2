"""The current verdict on every object, and who is told when one changes."""

import threading
from collections.abc import Callable
from datetime import datetime

from msgspec import Struct

from undrift.cluster.base import Cluster
from undrift.daemon.mirror import Write
from undrift.model.objects import Ref
from undrift.model.times import now
from undrift.scan.checker import Checked
from undrift.sources.target import Target


class Key(Struct, frozen=True):
    """One row of the report."""

    cluster: str
    app: str | None
    ref: Ref

    @classmethod
    def of(cls, target: Target, ref: Ref) -> "Key":
        return cls(target.cluster.name, target.report.name if target.report else None, ref)

    @property
    def fields(self) -> dict[str, str | None]:
        """For a log line."""
        return {
            "cluster": self.cluster,
            "app": self.app,
            "kind": self.ref.kind,
            "namespace": self.ref.namespace or None,
            "name": self.ref.name,
        }


class Change(Struct, frozen=True):
    """`checked` is None if the row is gone. `write` is the cause, if just one was seen."""

    key: Key
    checked: Checked | None
    time: datetime
    write: Write | None = None
    before: Checked | None = None


class Board:
    """Thread-safe. Listeners run under its lock: they hear all in order, and must be quick."""

    def __init__(self) -> None:
        self.listeners: list[Callable[[Change], None]] = []
        self.generation = 0
        self._lock = threading.Lock()
        self._rows: dict[Key, Checked] = {}

    def get(self, key: Key) -> Checked | None:
        return self._rows.get(key)

    def rows(self) -> list[Checked]:
        with self._lock:
            return list(self._rows.values())

    def put(self, checked: Checked, write: Write | None = None) -> None:
        key = Key.of(checked.target, checked.ref)
        with self._lock:
            old, self._rows[key] = self._rows.get(key), checked
            # A heal needs more than the report shows: the target, and the values behind a mask.
            healable = checked.report.status not in ("Synced", "Unknown")
            if old is None or old.report != checked.report or healable:
                self._tell(Change(key, checked, now(), write, old))

    def drop(self, key: Key, cluster: Cluster) -> None:
        """Unless a new connection to the cluster has taken the row over."""
        with self._lock:
            if key in self._rows and self._rows[key].target.cluster is cluster:
                del self._rows[key]
                self._tell(Change(key, None, now()))

    def bump(self) -> None:
        """Something in the report other than a row has changed."""
        with self._lock:
            self.generation += 1

    def _tell(self, change: Change) -> None:
        self.generation += 1
        for listener in self.listeners:
            listener(change)
