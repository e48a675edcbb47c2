"""The table of fields for which `managedFields` or a dry run cannot be trusted."""

from functools import cache, lru_cache

from msgspec import Struct, field

from undrift.compare.difference import Difference
from undrift.compare.patterns import covers, kind_matches
from undrift.compare.tables import load_table


class Gaps(Struct, frozen=True, forbid_unknown_fields=True):
    """One row of `data/gaps.yaml`, which describes the fields."""

    kinds: tuple[str, ...] = ("*",)
    lost: tuple[str, ...] = ()
    kept: tuple[str, ...] = ()
    spellings: dict[str, tuple[str, ...]] = field(default_factory=dict)
    leftovers: dict[str, tuple[str, ...]] = field(default_factory=dict)

    def loses_owner(self, at: Difference) -> bool:
        """Whether the live value can be without an owner though admission did not add it."""
        left = (path for path, values in self.leftovers.items() if at.live in values)
        return covers((*self.lost, *left), at.trail)


@cache
def _table() -> tuple[Gaps, ...]:
    return load_table("gaps.yaml", tuple[Gaps, ...])


@lru_cache(maxsize=1024)
def gaps_for(group: str, kind: str) -> Gaps:
    """Merges all the rows that apply to a kind."""
    rows = [row for row in _table() if kind_matches(row.kinds, group, kind)]
    return Gaps(
        lost=tuple(path for row in rows for path in row.lost),
        kept=tuple(path for row in rows for path in row.kept),
        spellings={path: others for row in rows for path, others in row.spellings.items()},
        leftovers={path: values for row in rows for path, values in row.leftovers.items()},
    )
