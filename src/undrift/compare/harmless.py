"""The table of differences that are known to be harmless."""

from functools import cache, lru_cache
from typing import Literal

from msgspec import Struct

from undrift.compare.patterns import Trail, covers, kind_matches
from undrift.compare.tables import load_table


class Harmless(Struct, frozen=True, rename="camel", forbid_unknown_fields=True):
    """One row of `data/harmless.yaml`, which describes the fields."""

    rule: str
    reason: str
    paths: tuple[str, ...]
    kinds: tuple[str, ...] = ("*",)
    writes: Literal["add", "set", "any", "order"] = "add"
    values: tuple[str | bool, ...] = ()
    except_values: tuple[str, ...] = ()
    owners: Literal["any", "deployers", "others", "machines", "nobody"] = "any"
    managers: tuple[str, ...] = ("*",)


@cache
def _table() -> tuple[Harmless, ...]:
    return load_table("harmless.yaml", tuple[Harmless, ...])


def harmless_at(group: str, kind: str, trail: Trail) -> tuple[Harmless, ...]:
    """Returns the rows whose kinds and paths fit. It caches them, as most objects ask the same."""
    fields = tuple([step for step in trail if isinstance(step, str)])
    if len(fields) == len(trail):
        return _remembered(group, kind, fields)
    return _rows_at(group, kind, trail)


def _rows_at(group: str, kind: str, trail: Trail) -> tuple[Harmless, ...]:
    return tuple(row for row in _for_kind(group, kind) if covers(row.paths, trail))


_remembered = lru_cache(maxsize=4096)(_rows_at)


@lru_cache(maxsize=1024)
def _for_kind(group: str, kind: str) -> tuple[Harmless, ...]:
    return tuple(row for row in _table() if kind_matches(row.kinds, group, kind))
