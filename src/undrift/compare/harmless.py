"""The table of differences that are harmless whoever made them."""

from functools import cache, lru_cache
from typing import Literal

from msgspec import Struct

from undrift.compare.patterns import kind_matches
from undrift.compare.tables import load_table


class Harmless(Struct, frozen=True, rename="camel", forbid_unknown_fields=True):
    """One row of `data/harmless.yaml`, which describes the fields."""

    rule: str
    reason: str
    paths: tuple[str, ...]
    kinds: tuple[str, ...] = ("*",)
    writes: Literal["add", "set", "any"] = "add"
    values: tuple[str, ...] = ()
    except_values: tuple[str, ...] = ()
    owners: Literal["any", "deployers", "others", "nobody"] = "any"


@cache
def _table() -> tuple[Harmless, ...]:
    return load_table("harmless.yaml", tuple[Harmless, ...])


@lru_cache(maxsize=1024)
def harmless_for(group: str, kind: str) -> tuple[Harmless, ...]:
    return tuple(row for row in _table() if kind_matches(row.kinds, group, kind))
