"""Finds where two lists of lines differ, in time that grows about as their length does.

difflib alone takes minutes over a large file whose lines repeat.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import Any

# The same form as difflib's: a tag, a range of the old lines, and a range of the new.
Opcode = tuple[str, int, int, int, int]

# difflib is given at most this many lines of each side at once, and this much work in all.
_WINDOW, _BUDGET = 100, 5_000_000
# An item's key order is taken from at most this many others, which keeps the work linear.
_MODELS = 20


def opcodes(old: Sequence[str], new: Sequence[str]) -> list[Opcode]:
    """Lists edits that turn `old` into `new`. For large inputs they may not be the fewest."""
    found: list[Opcode] = []
    i = j = 0
    for a, b in (*_equal_lines(old, new), (len(old), len(new))):
        if (a, b) != (i, j):
            found.append(("insert" if a == i else "delete" if b == j else "replace", i, a, j, b))
        if a < len(old):
            _, i1, _, j1, _ = found.pop() if found and found[-1][0] == "equal" else ("", a, 0, b, 0)
            found.append(("equal", i1, a + 1, j1, b + 1))
        i, j = a + 1, b + 1
    return found


def hunks(old: Sequence[str], new: Sequence[str], context: int) -> Iterator[list[Opcode]]:
    """Groups the edits, with `context` unchanged lines around each group."""
    hunk: list[Opcode] = []
    codes = opcodes(old, new)
    for at, (tag, i1, i2, j1, j2) in enumerate(codes):
        is_last, shown = at == len(codes) - 1, min(context, i2 - i1)
        if tag != "equal" or (hunk and not is_last and i2 - i1 <= 2 * context):
            hunk.append((tag, i1, i2, j1, j2))
            continue
        if hunk:
            yield [*hunk, (tag, i1, i1 + shown, j1, j1 + shown)]
        hunk = [] if is_last else [(tag, i2 - shown, i2, j2 - shown, j2)]
    if hunk:
        yield hunk


def in_key_order(value: Any, models: Sequence[Any]) -> Any:
    """Orders the keys of `value` as they are in `models`, so that equal parts print alike."""
    if isinstance(value, list):
        items = [item for model in models if isinstance(model, list) for item in model]
        by_keys: dict[frozenset[str], list[Any]] = {}
        for item in items:
            if isinstance(item, dict):
                by_keys.setdefault(frozenset(item), []).append(item)
        return [
            in_key_order(item, by_keys.get(frozenset(item), items)[:_MODELS])
            if isinstance(item, dict)
            else item
            for item in value
        ]
    if not isinstance(value, dict):
        return value
    maps = [model for model in models if isinstance(model, dict)]
    keys = dict.fromkeys(key for each in (*maps, value) for key in each if key in value)
    return {key: in_key_order(value[key], [each.get(key) for each in maps]) for key in keys}


def _equal_lines(old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[int, int]]:
    """Matches the lines between anchors, a window at a time, until the budget is spent."""
    budget, i, j = _BUDGET, 0, 0
    for i_end, j_end in (*_anchors(old, new), (len(old), len(new))):
        while i < i_end and j < j_end:
            if old[i] == new[j]:
                yield i, j
                i, j = i + 1, j + 1
                continue
            if budget <= 0:
                i, j = i + 1, j + 1
                continue
            ones, others = old[i : min(i + _WINDOW, i_end)], new[j : min(j + _WINDOW, j_end)]
            blocks = SequenceMatcher(None, ones, others, autojunk=False).get_matching_blocks()[:-1]
            counts = Counter(others)
            budget -= (len(blocks) + 1) * sum(1 + counts[line] for line in ones)
            for a, b, size in blocks:
                yield from ((i + a + n, j + b + n) for n in range(size))
            a, b, size = blocks[-1] if blocks else (len(ones), len(others), 0)
            i, j = i + a + size, j + b + size
        if i_end < len(old):
            yield i_end, j_end
        i, j = i_end + 1, j_end + 1


def _anchors(old: Sequence[str], new: Sequence[str]) -> list[tuple[int, int]]:
    """Finds lines that occur once on each side and in the same order, as patience diff does."""
    in_old, in_new = Counter(old), Counter(new)
    places = {line: j for j, line in enumerate(new) if in_new[line] == in_old[line] == 1}
    ends: list[int] = []
    before: dict[int, tuple[int, int | None]] = {}
    for i, line in enumerate(old):
        if (j := places.get(line)) is not None:
            at = bisect_left(ends, j)
            before[j] = (i, ends[at - 1] if at else None)
            ends[at : at + 1] = [j]
    run, last = [], ends[-1] if ends else None
    while last is not None:
        run.append((before[last][0], last))
        last = before[last][1]
    return run[::-1]
