"""Looks inside an atomic value, which is one difference though only parts of it may matter."""

from collections.abc import Callable, Iterator
from itertools import zip_longest
from typing import Any

from undrift.compare.difference import Difference, present
from undrift.model.objects import identical
from undrift.model.paths import ABSENT, key_text


def sparing(here: Difference, spared: Callable[[Difference], bool]) -> Any:
    """The desired value, but with each part that `spared` accepts left as it is live."""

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
    """`here`, and every node below it at which the two sides differ."""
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
    """The items and fields inside `here` that came, went or changed."""
    if identical(here.desired, here.live):
        return
    if here.one_sided or not _opens(here):
        yield here
        return
    parts = map(here.field, here.field_names) if here.holds(dict) else _items(here)
    for part in parts:
        yield from leaves(part)


def _opens(here: Difference) -> bool:
    """A list item that only one side has stands or falls whole."""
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


def _align(desired: list[Any], live: list[Any]) -> Iterator[tuple[int | None, int | None]]:
    """Pairs of indexes: by position, unless items came or went."""
    if len(desired) == len(live) or not desired or not live:
        yield from zip_longest(range(len(desired)), range(len(live)))
        return
    from difflib import SequenceMatcher

    matcher = SequenceMatcher(None, [key_text(x) for x in desired], [key_text(x) for x in live])
    for _, i1, i2, j1, j2 in matcher.get_opcodes():
        yield from zip_longest(range(i1, i2), range(j1, j2))
