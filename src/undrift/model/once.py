"""Shares one attempt at slow work among all the threads that need it."""

import threading
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

from undrift.model.errors import UndriftError

V = TypeVar("V")


class Once(Generic[V]):
    """Runs the work once for each key.

    A failure is remembered too, so that a dead server costs one timeout and not one for each app.
    """

    def __init__(self) -> None:
        self._locks: dict[Hashable, threading.Lock] = {}
        self._outcomes: dict[Hashable, V | UndriftError] = {}

    def get(self, key: Hashable, work: Callable[[], V]) -> V:
        with self._locks.setdefault(key, threading.Lock()):
            if key not in self._outcomes:
                try:
                    self._outcomes[key] = work()
                except UndriftError as error:
                    self._outcomes[key] = error
            outcome = self._outcomes[key]
        if isinstance(outcome, UndriftError):
            raise outcome.with_traceback(None)
        return outcome
