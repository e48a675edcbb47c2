"""Globs over names, kinds and paths, as the data files and the policy write them."""

import re
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from functools import cache
from typing import Any

from undrift.model.paths import ABSENT, Key, Path, key_text, parse_path, value_at

# A path for matching: field names, and for each list step the item itself ({} for a scalar),
# so that a pattern may pick items by any field, in atomic lists too.
Trail = tuple[str | dict[str, Any], ...]

_WILDCARDS = frozenset("*?[")
_ANY_ITEM = Key((("*", "*"),))


def glob_matches(text: str, glob: str) -> bool:
    # Most globs in the tables are plain names or prefixes, and compiling each would slow the start.
    if _WILDCARDS.isdisjoint(glob):
        return text == glob
    if _WILDCARDS.isdisjoint(prefix := glob.removesuffix("*")):
        return text.startswith(prefix)
    return fnmatchcase(text, glob)


def any_glob(globs: Iterable[str], text: str) -> bool:
    return any(glob_matches(text, glob) for glob in globs)


def kind_matches(globs: Iterable[str], group: str, kind: str) -> bool:
    """Matches globs over `Kind` or `group/Kind`. The core group is written as in `/Service`."""
    return any(glob_matches(f"{group}/{kind}" if "/" in glob else kind, glob) for glob in globs)


@cache
def parse_pattern(text: str) -> Path:
    """A path with globs, in which `[*]` is any list item and `**` is any number of steps."""
    return parse_path(re.sub(r"\[\*?\]", "[*=*]", text))


def covers(patterns: Iterable[str], trail: Trail) -> bool:
    """Whether `trail` is at or below a pattern."""
    return any(_match(parse_pattern(pattern), trail, exact=False) for pattern in patterns)


def names(patterns: Iterable[str], trail: Trail) -> bool:
    """Whether `trail` is exactly at a pattern."""
    return any(_match(parse_pattern(pattern), trail, exact=True) for pattern in patterns)


def values_at(obj: Any, patterns: Iterable[str]) -> Iterator[Any]:
    """The values at paths in which `[*]` is each item of a list."""
    for pattern in patterns:
        found = [obj]
        for step in parse_pattern(pattern):
            if step == _ANY_ITEM:
                found = [item for node in found if isinstance(node, list) for item in node]
            else:
                found = [value_at(node, (step,)) for node in found]
        yield from (value for value in found if value is not ABSENT)


def _match(pattern: Path, trail: Trail, *, exact: bool) -> bool:
    if len(pattern) > len(trail) + 1:
        return False
    for at, wanted in enumerate(pattern):
        if wanted == "**":
            rest = pattern[at + 1 :]
            starts = range(at, len(trail) - len(rest) + 1)
            return any(_match(rest, trail[start:], exact=exact) for start in starts)
        if at == len(trail) or not (wanted == trail[at] or _step_matches(wanted, trail[at])):
            return False
    return not exact or len(pattern) == len(trail)


def _step_matches(wanted: str | int | Key, step: str | dict[str, Any]) -> bool:
    if isinstance(step, str):
        return isinstance(wanted, str) and "*" in wanted and glob_matches(step, wanted)
    return isinstance(wanted, Key) and (
        wanted == _ANY_ITEM or all(_field_matches(step, *pair) for pair in wanted.pairs)
    )


def _field_matches(item: dict[str, Any], field: str, glob: str) -> bool:
    """Matches one field of an item. A `field` with dots may name a nested one."""
    value = item[field] if field in item else value_at(item, tuple(field.split(".")))
    return value is not ABSENT and glob_matches(key_text(value), glob)
