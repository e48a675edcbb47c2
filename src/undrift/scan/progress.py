"""Tells the user what a long run is doing."""

import threading
from collections.abc import Callable

# A function that is told what the scan is doing now. It may be called from any thread.
Progress = Callable[[str], None]


def quiet(_: str) -> None:
    """The Progress that shows nothing."""


class ComparedCounter:
    """Reports how many objects have been compared. It is thread-safe."""

    def __init__(self, total: int, progress: Progress) -> None:
        self._done, self._total, self._progress = 0, total, progress
        self._lock = threading.Lock()
        self.add(0)

    def add(self, count: int) -> None:
        with self._lock:
            self._done += count
            self._progress(f"compared {self._done} of {self._total} objects")
