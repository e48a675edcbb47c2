"""The writes that the watches delivered lately. They give the time of a change or a removal."""

import threading
from collections import deque
from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import cached_property, lru_cache
from typing import Any

from undrift.cluster.informer import Write
from undrift.cluster.live import Live
from undrift.compare.difference import Difference
from undrift.model.objects import Object, Ref, identical
from undrift.model.paths import ABSENT, Path, value_at
from undrift.model.times import format_time

# Long enough for a check that has to wait for a cache or a dry run.
_KEPT = timedelta(seconds=60)
_MOST_PER_OBJECT = 16
# A decoded object is several times the size of its JSON, so only those of one object are kept.
_body_of = lru_cache(2 * _MOST_PER_OBJECT)(Live.body)


class SeenWrite:
    def __init__(self, write: Write, arrived: datetime) -> None:
        self.write, self.arrived = write, arrived

    @cached_property
    def manager(self) -> str | None:
        return self.write.manager_of(None if self.write.deletes else self.write.after)

    @cached_property
    def time(self) -> str:
        """The time that the write left in managedFields, or else that of its arrival."""
        before, after = (
            {entry.get("time") for entry in live.managed_fields()}
            for live in (self.write.before, self.write.after)
        )
        new = [time for time in after - before if isinstance(time, str)]
        return max(new) if new else format_time(self.arrived)

    @property
    def _bodies(self) -> tuple[Object, Object]:
        return _body_of(self.write.before), _body_of(self.write.after)

    def changed(self, path: Path) -> bool:
        return not identical(*(value_at(body, path) for body in self._bodies))

    def made(self, difference: Difference, value: Any) -> bool:
        """Whether it changed the field to `value`, which is as `live_value` gives it."""
        before, after = (live_value(body, difference) for body in self._bodies)
        return identical(after, value) and not identical(before, value)


class SeenWrites:
    """Thread-safe."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._writes: dict[tuple[str, Ref], deque[SeenWrite]] = {}

    def add(self, cluster: str, ref: Ref, write: SeenWrite) -> None:
        with self._lock:
            self._writes.setdefault((cluster, ref), deque(maxlen=_MOST_PER_OBJECT)).append(write)

    def to(self, cluster: str, ref: Ref) -> Sequence[SeenWrite]:
        """The writes to one object, the newest first."""
        with self._lock:
            return list(reversed(self._writes.get((cluster, ref), ())))

    def expire(self, now: datetime) -> None:
        with self._lock:
            writes = self._writes.items()
            self._writes = {key: kept for key, kept in writes if now - kept[-1].arrived < _KEPT}


def live_value(body: Object, difference: Difference) -> Any:
    """The value of a finding's field. For a list item, whose index moves, whether it is there."""
    if difference.path and isinstance(difference.path[-1], int):
        items = value_at(body, difference.path[:-1])
        item = difference.desired if difference.live is ABSENT else difference.live
        return [item] if isinstance(items, list) and item in items else []
    return value_at(body, difference.path)
