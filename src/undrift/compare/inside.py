"""Pairs the items and fields inside an unkeyed list, so that each can be judged apart."""

from collections.abc import Callable, Iterator
from functools import cache
from itertools import zip_longest
from typing import Any

from undrift.compare.difference import Difference, present
from undrift.model.objects import identical
from undrift.model.paths import ABSENT, key_text, value_at

# The indexes of one item on the two sides. None on the side that lacks it.
_Pair = tuple[int | None, int | None]
# Longer runs of changed items are paired by position.
_MOST_PAIRS = 200


def sparing(here: Difference, spared: Callable[[Difference], bool]) -> Any:
    """Returns the desired value, but with the live value in each part that `spared` accepts."""

    def settle(part: Difference) -> Any:
        same = identical(part.desired, part.live)
        return part.live if same or spared(part) else sparing(part, spared)

    result: Any
    if not _opens(here):
        return here.desired
    if here.holds(dict):
        settled = ((name, settle(here.field(name))) for name in here.field_names)
        result = {name: value for name, value in settled if value is not ABSENT}
    else:
        result = [value for item in _items(here) if (value := settle(item)) is not ABSENT]
    emptied = here.one_sided and not result and here.desired != result
    return ABSENT if emptied else result


def nodes(here: Difference) -> Iterator[Difference]:
    """Yields `here`, and every node below it at which the two sides differ."""
    yield here
    if here.form == "order":
        return
    if here.holds(dict):
        parts = [here.field(name) for name in here.field_names]
    else:
        parts = list(_items(here)) if here.holds(list) else []
    for part in parts:
        if not identical(part.desired, part.live):
            yield from nodes(part)


def leaves(here: Difference) -> Iterator[Difference]:
    """Yields the items and fields inside `here` that were added, removed or changed."""
    if identical(here.desired, here.live):
        return
    if here.one_sided or not _opens(here):
        yield here
        return
    parts = map(here.field, here.field_names) if here.holds(dict) else _items(here)
    for part in parts:
        yield from leaves(part)


def _opens(here: Difference) -> bool:
    """Whether `here` has parts to judge. A list item that only one side has is judged whole."""
    whole_item = here.one_sided and not isinstance(here.path[-1], str)
    return here.form == "value" and not whole_item and (here.holds(dict) or here.holds(list))


def _items(here: Difference) -> Iterator[Difference]:
    desired, live = present(here.desired, []), present(here.live, [])
    for i, j in _align(desired, live):
        wanted, found = ABSENT if i is None else desired[i], ABSENT if j is None else live[j]
        item = present(found, wanted)
        yield Difference(
            (*here.path, j if j is not None else i or 0),
            wanted,
            found,
            here.shape.item,
            (*here.trail, item if isinstance(item, dict) else {}),
            here.unit or here.path,
            desired_path=(*(here.desired_path or here.path), i or 0),
        )


def _align(desired: list[Any], live: list[Any]) -> Iterator[_Pair]:
    """Pairs each desired item with the live one that it has become, keeping the order of both."""
    if not desired or not live:
        yield from zip_longest(range(len(desired)), range(len(live)))
        return
    from undrift.model.line_diff import opcodes

    texts = ([key_text([item]) for item in side] for side in (desired, live))
    for tag, i1, i2, j1, j2 in opcodes(*texts):
        if tag == "replace" and (i2 - i1) * (j2 - j1) <= _MOST_PAIRS:
            yield from _most_alike(desired, live, range(i1, i2), range(j1, j2))
        else:
            yield from zip_longest(range(i1, i2), range(j1, j2))


def _most_alike(desired: list[Any], live: list[Any], rows: range, columns: range) -> list[_Pair]:
    """Aligns two runs of changed items so that the paired ones share the most values."""
    values = [
        {i: set(_values(side[i], ())) for i in run}
        for side, run in ((desired, rows), (live, columns))
    ]

    @cache
    def best(i: int, j: int) -> tuple[int, list[_Pair]]:
        if i == rows.stop or j == columns.stop:
            return 0, list(zip_longest(range(i, rows.stop), range(j, columns.stop)))
        options: list[tuple[int, _Pair, tuple[int, list[_Pair]]]] = [
            (0, (i, None), best(i + 1, j)),
            (0, (None, j), best(i, j + 1)),
        ]
        if not _named_apart(desired[i], live[j]):
            options.insert(0, (1 + len(values[0][i] & values[1][j]), (i, j), best(i + 1, j + 1)))
        gain, pair, (score, rest) = max(options, key=lambda option: option[0] + option[2][0])
        return gain + score, [pair, *rest]

    return best(rows.start, columns.start)[1]


def _named_apart(one: Any, other: Any) -> bool:
    names = [value_at(item, ("name",)) for item in (one, other)]
    return ABSENT not in names and names[0] != names[1]


def _values(node: Any, fields: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], str]]:
    """Each scalar in `node`, with the names of the fields that lead to it."""
    if isinstance(node, dict):
        for name, child in node.items():
            yield from _values(child, (*fields, name))
    elif isinstance(node, list):
        for child in node:
            yield from _values(child, fields)
    else:
        yield fields, key_text(node)
