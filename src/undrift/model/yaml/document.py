"""The document and the error that all the parsers share. An error never quotes the input."""

import gc
from collections.abc import Iterator
from itertools import islice
from typing import Any

from msgspec import Struct

from undrift.model.limits import MAX_ALIAS_BYTES, MAX_ALIAS_NODES, MAX_NESTING
from undrift.model.paths import Path

TOO_DEEP = f"values are nested more than {MAX_NESTING} levels deep, which is the limit"


class Document(Struct, frozen=True):
    """One YAML or JSON document. Lines count from 1, and point at content, not at comments."""

    value: Any
    line: int
    # Keys that are written more than once. The last one won.
    duplicates: tuple[Path, ...] = ()
    # Where each entry of a top-level `items` list starts. Empty if that is not known.
    item_lines: tuple[int, ...] = ()


class AliasBudget(Struct):
    """What the aliases of one file may still expand to."""

    nodes: int = MAX_ALIAS_NODES
    size: int = MAX_ALIAS_BYTES


class ParseError(Exception):
    """A syntax error. It stays within this package, as the reader turns it into an InputError."""

    def __init__(self, line: int, cause: str) -> None:
        super().__init__(cause)
        self.line = line
        self.cause = cause


def levels(value: Any) -> Iterator[list[Any]]:
    """Yields the nodes of a JSON value, one depth at a time. `gc` lists children at C speed."""
    level = [value]
    while level:
        yield level
        level = gc.get_referents(*level)


def is_too_deep(value: Any) -> bool:
    return any(islice(levels(value), MAX_NESTING + 1, None))
