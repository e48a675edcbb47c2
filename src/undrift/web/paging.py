"""One page of a long list."""

from collections.abc import Sequence
from typing import Generic, TypeVar

from flask import request

T = TypeVar("T")


class Page(Generic[T]):
    """One page. A `number` out of range gives the nearest page, because lists can shrink."""

    def __init__(self, everything: Sequence[T], number: int, size: int) -> None:
        self.total = len(everything)
        self.pages = max(1, -(-self.total // size))
        self.number = min(max(number, 1), self.pages)
        self.skipped = (self.number - 1) * size
        self.items = everything[self.skipped : self.skipped + size]


def asked_page(items: Sequence[T], size: int, parameter: str = "page") -> Page[T]:
    """The page that the request's query names in `parameter`."""
    return Page(items, request.args.get(parameter, 1, type=int), size)
