"""A work queue as in client-go: it holds each key once, and can add a key after a delay."""

import heapq
import itertools
import threading
from collections import OrderedDict
from collections.abc import Hashable, Iterable, Iterator
from typing import Generic, TypeVar

from undrift.model.clock import Clock

K = TypeVar("K", bound=Hashable)


class WorkQueue(Generic[K]):
    """Thread-safe, and first in, first out.

    No two workers get the same key at once. A key that is added while a worker has it is handed
    out again after `done`, so no change is missed.
    """

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._changed = threading.Condition()
        self._ready: OrderedDict[K, None] = OrderedDict()
        # The keys that workers have, and whether each was added again meanwhile.
        self._processing: dict[K, bool] = {}
        self._due: dict[K, float] = {}
        # An entry whose time is not the one in `_due` has been replaced by an earlier one.
        self._timers: list[tuple[float, int, K]] = []
        self._order = itertools.count()
        self._shut_down = False

    def __iter__(self) -> Iterator[K]:
        """Yields keys until the shutdown. Each is marked done when the next is asked for."""
        while (key := self.get()) is not None:
            try:
                yield key
            finally:
                self.done(key)

    @property
    def idle(self) -> bool:
        """Whether no key is ready or being processed. Delayed keys do not count."""
        with self._changed:
            return not (self._ready or self._processing)

    def add(self, key: K) -> None:
        self.add_all([key])

    def add_all(self, keys: Iterable[K]) -> None:
        with self._changed:
            for key in keys:
                self._add(key)
            self._changed.notify_all()

    def add_after(self, key: K, seconds: float) -> None:
        """Adds the key after a delay. Of several delays for one key, only the earliest counts."""
        due = self._clock.monotonic() + seconds
        with self._changed:
            if key not in self._due or due < self._due[key]:
                self._due[key] = due
                heapq.heappush(self._timers, (due, next(self._order), key))
                self._changed.notify_all()

    def get(self, *, block: bool = True) -> K | None:
        """Takes the next key. Returns None after the shutdown, or if it would block and may not."""
        with self._changed:
            while not self._shut_down:
                wait = self._add_due()
                if self._ready:
                    key, _ = self._ready.popitem(last=False)
                    self._processing[key] = False
                    return key
                if not block:
                    break
                self._changed.wait(wait)
            return None

    def done(self, key: K) -> None:
        with self._changed:
            if self._processing.pop(key):
                self._add(key)
                self._changed.notify_all()

    def shut_down(self) -> None:
        """Ends every `get`. The keys that are left are dropped."""
        with self._changed:
            self._shut_down = True
            self._changed.notify_all()

    def _add(self, key: K) -> None:
        if key in self._processing:
            self._processing[key] = True
        else:
            self._ready[key] = None

    def _add_due(self) -> float | None:
        """Adds the delayed keys whose time has come, and returns the seconds until the next."""
        moment = self._clock.monotonic()
        while self._timers and self._timers[0][0] <= moment:
            due, _, key = heapq.heappop(self._timers)
            if self._due.get(key) == due:
                del self._due[key]
                self._add(key)
        return min(self._timers[0][0] - moment, threading.TIMEOUT_MAX) if self._timers else None
