"""One page of a long list."""

from collections.abc import Sequence
from typing import Generic, TypeVar

T = TypeVar("T")


class Page(Generic[T]):
    """A `number` that is out of range gives the nearest page, since lists shrink under a reader."""

    def __init__(self, everything: Sequence[T], number: int, size: int) -> None:
        self.total = len(everything)
        self.pages = max(1, -(-self.total // size))
        self.number = min(max(number, 1), self.pages)
        self.skipped = (self.number - 1) * size
        self.items = everything[self.skipped : self.skipped + size]
