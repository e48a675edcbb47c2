"""Work on a report that is done once, however many requests ask for it."""

import threading
from collections.abc import Callable
from typing import Generic, TypeVar

from undrift.daemon.view import View

T = TypeVar("T")


class Latest(Generic[T]):
    """The result of `compute`, computed again only when the view's generation has risen."""

    def __init__(self, view: View, compute: Callable[[], T]) -> None:
        self._view, self._compute = view, compute
        self._lock = threading.Lock()
        self._kept: tuple[int, T] | None = None

    def __call__(self) -> T:
        with self._lock:
            # Read first: a change during `compute` must make the next call compute again.
            generation = self._view.generation
            if self._kept is None or self._kept[0] != generation:
                self._kept = generation, self._compute()
            return self._kept[1]
