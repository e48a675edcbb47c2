"""Remembers what was read, and that a read failed."""

from collections.abc import Callable
from typing import Any, TypeVar

from undrift.model.errors import UndriftError

T = TypeVar("T")


class Cache:
    """Remembers results and failures, so that many objects do not each wait for one time-out."""

    def __init__(self) -> None:
        self._found: dict[object, Any] = {}

    def get(self, key: object, read: Callable[[], T]) -> T:
        if key not in self._found:
            try:
                self._found[key] = read()
            except UndriftError as error:
                self._found[key] = error
        found: T = self._found[key]
        if isinstance(found, UndriftError):
            raise found.with_traceback(None)
        return found
