"""The fewest steps that turn one JSON value into another, and their replay on a third."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import Any, AnyStr

from msgspec import Struct

from undrift.model.objects import identical
from undrift.model.paths import ABSENT, Path, index_in, key_text, value_at, with_value

# A path whose list steps are all indexes.
Place = tuple[str | int, ...]
# The start and end of some old lines, and of the new lines in their place.
Ranges = tuple[int, int, int, int]

_MOST_PAIRS_WEIGHED = 2500


class Operation(Struct, frozen=True):
    """One change at one place.

    `old` is ABSENT for an addition, which in a list is an insertion; `new` for a removal.
    """

    place: Place
    old: Any
    new: Any

    def applied(self, value: Any) -> Any:
        index = self.place[-1] if self.place else None
        if self.old is ABSENT and isinstance(index, int):
            items = value_at(value, self.place[:-1])
            return with_value(value, self.place[:-1], [*items[:index], self.new, *items[index:]])
        return with_value(value, self.place, self.new)


def operations(old: Any, new: Any, place: Place = ()) -> Iterator[Operation]:
    """Lists the steps that turn `old` into `new`.

    Lists are worked from their end, so every place is one in `old`, whichever steps are made.
    """
    if identical(old, new):
        return
    if isinstance(old, dict) and isinstance(new, dict):
        # Additions go first, so that a map is never left empty on the way.
        for key in {**new, **old}:
            yield from operations(old.get(key, ABSENT), new.get(key, ABSENT), (*place, key))
    elif isinstance(old, list) and isinstance(new, list):
        at = len(old)
        for i, j in reversed(aligned(old, new)):
            at = at if i is None else i
            sides = ABSENT if i is None else old[i], ABSENT if j is None else new[j]
            yield from operations(*sides, (*place, at))
    else:
        yield Operation(place, old, new)


def aligned(old: list[Any], new: list[Any]) -> list[tuple[int | None, int | None]]:
    """Matches the items of two lists.

    Returns pairs of indexes, in order. An item that came or went is paired with None.
    """
    texts = [key_text([item]) for item in old], [key_text([item]) for item in new]
    pairs: list[tuple[int | None, int | None]] = []
    for tag, i1, i2, j1, j2 in SequenceMatcher(None, *texts, autojunk=False).get_opcodes():
        if tag == "equal":
            pairs += zip(range(i1, i2), range(j1, j2), strict=True)
        else:
            pairs += _paired(old, new, range(i1, i2), range(j1, j2))
    return pairs


def _paired(
    old: list[Any], new: list[Any], left: range, right: range
) -> list[tuple[int | None, int | None]]:
    """Pairs the two most alike items, and then those on either side of them."""
    weighed = left if len(left) * len(right) <= _MOST_PAIRS_WEIGHED else ()
    scores = ((_likeness(old[i], new[j]), -i, -j) for i in weighed for j in right)
    score, i, j = max(scores, default=(0.0, 0, 0))
    if not score:
        return [*((i, None) for i in left), *((None, j) for j in right)]
    i, j = -i, -j
    return [
        *_paired(old, new, range(left.start, i), range(right.start, j)),
        (i, j),
        *_paired(old, new, range(i + 1, left.stop), range(j + 1, right.stop)),
    ]


def _likeness(one: Any, other: Any) -> float:
    """Scores how alike two items are.

    The score runs from 0, where neither can be an edit of the other, to 1.
    """
    if isinstance(one, dict) and isinstance(other, dict):
        if one.get("name") != other.get("name") and "name" in one and "name" in other:
            return 0
        same = sum(identical(value, other.get(key, ABSENT)) for key, value in one.items())
        return (same + 0.1) / (max(len(one), len(other)) + 0.1)
    if isinstance(one, (dict, list)) or isinstance(other, (dict, list)):
        return 0.1 if type(one) is type(other) else 0
    texts = [key_text(one), key_text(other)]
    return (_shared_start(*texts) + 0.1) / (max(map(len, texts)) + 0.1)


def changed_ranges(old: list[AnyStr], new: list[AnyStr]) -> list[Ranges]:
    """Finds the ranges of lines that differ.

    The ends that they share are set aside first, which keeps a large file quick.
    """
    head = _shared_start(old, new)
    tail = _shared_start(old[head:][::-1], new[head:][::-1])
    matcher = SequenceMatcher(None, old[head : len(old) - tail], new[head : len(new) - tail])
    codes = matcher.get_opcodes()
    return [(a + head, b + head, c + head, d + head) for tag, a, b, c, d in codes if tag != "equal"]


def _shared_start(one: Sequence[Any], other: Sequence[Any]) -> int:
    """How many items or characters the two have in common at their start."""
    pairs = enumerate(zip(one, other, strict=False))
    return next((n for n, (a, b) in pairs if a != b), min(len(one), len(other)))


def carried(old: Any, new: Any, onto: Any) -> Any:
    """Makes the change from `old` to `new` in a third value, `onto`.

    That is the value as Git has it, from which `old` or a part of `old` was rendered.
    """
    if identical(old, new):
        return onto
    if isinstance(old, dict) and isinstance(new, dict):
        result = dict(onto) if isinstance(onto, dict) else {}
        for key in {**old, **new}:
            sides = old.get(key, ABSENT), new.get(key, ABSENT), result.get(key, ABSENT)
            result = with_value(result, (key,), carried(*sides))
        return result if result or isinstance(onto, dict) else onto
    if isinstance(old, list) and isinstance(new, list):
        return _carried_items(old, new, onto if isinstance(onto, list) else []) or (
            [] if isinstance(onto, list) else onto
        )
    return new


def _carried_items(old: list[Any], new: list[Any], onto: list[Any]) -> list[Any]:
    matches = {i: k for i, k in aligned(old, onto) if i is not None and k is not None}
    slots = [[item] for item in onto] + [[]]
    at = len(onto)
    for i, j in reversed(aligned(old, new)):
        if i in matches:
            at = matches[i]
            slots[at] = [] if j is None else [carried(old[i], new[j], onto[at])]
        elif j is not None and (i is None or not identical(old[i], new[j])):
            slots[at].insert(0, new[j])
    return [item for slot in slots for item in slot]


def nodes(value: Any, place: Place = ()) -> Iterator[tuple[Place, Any]]:
    """`value` and all that is in it, each parent before its children."""
    yield place, value
    if isinstance(value, (dict, list)):
        for step, child in value.items() if isinstance(value, dict) else enumerate(value):
            yield from nodes(child, (*place, step))


def place_of(node: Any, path: Path) -> Place:
    """`path`, with each list key as the index that it has in `node`."""
    place: list[str | int] = []
    for step in path:
        index = index_in(node, step)
        place.append(step if isinstance(step, str) else index or 0)
        node = None if index is None else node[index]
    return tuple(place)
