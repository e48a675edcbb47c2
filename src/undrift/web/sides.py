"""The desired and the live object, line beside line."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import groupby, zip_longest

from msgspec import Struct

from undrift.model.policy import Policy
from undrift.report.lines import BlamedLine, Line, blame_lines, yaml_lines
from undrift.scan.checker import Checked
from undrift.scan.views import compared_views

_CONTEXT_LINES = 12
_SHORTEST_FOLD = 8
# Matching is quadratic at worst, and would hold up the daemon's own threads.
_MOST_PAIRS_MATCHED = 25_000_000


class Row(Struct, frozen=True):
    """A side that lacks the line is None."""

    desired: Line | None
    live: BlamedLine | None
    differs: bool


def side_by_side(checked: Checked) -> list[Row]:
    desired, live = compared_views(checked)
    left = yaml_lines(desired, checked.shape) if desired else []
    right = []
    if live and checked.live:
        # The policy only says which of a line's managers comes first.
        right = blame_lines(checked.live, checked.shape, Policy(), live)
    return [
        Row(one, other, differs)
        for differs, ones, others in _runs(_keys(left), _keys(right))
        for one, other in zip_longest(left[ones], right[others])
    ]


def folded(rows: Sequence[Row]) -> list[Row | int]:
    """A number stands for that many equal rows, far from any difference."""
    runs = [(differs, list(run)) for differs, run in groupby(rows, lambda row: row.differs)]
    shown: list[Row | int] = []
    for at, (differs, run) in enumerate(runs):
        head = _CONTEXT_LINES if at > 0 else 0
        tail = _CONTEXT_LINES if at < len(runs) - 1 else 0
        hidden = len(run) - head - tail
        if differs or len(runs) == 1 or hidden < _SHORTEST_FOLD:
            shown += run
        else:
            shown += [*run[:head], hidden, *run[head + hidden :]]
    return shown


def _keys(lines: Sequence[Line] | Sequence[BlamedLine]) -> list[object]:
    """With its path, a line cannot be matched with its like in another container."""
    return [
        (line.text, tuple(step for step in line.path if not isinstance(step, int)))
        for line in lines
    ]


def _runs(left: list[object], right: list[object]) -> Iterator[tuple[bool, slice, slice]]:
    """Whether a run differs, and its lines on each side."""
    shortest = min(len(left), len(right))
    head = next((at for at in range(shortest) if left[at] != right[at]), shortest)
    tail = next((n for n in range(shortest - head) if left[~n] != right[~n]), shortest - head)
    ones, others = slice(head, len(left) - tail), slice(head, len(right) - tail)
    yield False, slice(head), slice(head)
    if len(left[ones]) * len(right[others]) > _MOST_PAIRS_MATCHED:
        yield True, ones, others
    else:
        for tag, i1, i2, j1, j2 in SequenceMatcher(None, left[ones], right[others]).get_opcodes():
            yield tag != "equal", slice(head + i1, head + i2), slice(head + j1, head + j2)
    yield False, slice(ones.stop, None), slice(others.stop, None)
