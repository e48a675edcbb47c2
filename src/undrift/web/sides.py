"""The desired and the live object, line beside line."""

from collections.abc import Sequence
from itertools import groupby, zip_longest

from msgspec import Struct

from undrift.model.line_diff import opcodes
from undrift.model.policy import Policy
from undrift.report.lines import BlamedLine, Line, blame_lines, yaml_lines
from undrift.scan.results import CheckResult
from undrift.scan.views import compared_views

_CONTEXT_LINES = 12
_SHORTEST_FOLD = 8


class Row(Struct, frozen=True):
    """One line of the comparison. A side that lacks the line is None."""

    desired: Line | None
    live: BlamedLine | None
    differs: bool


def side_by_side(checked: CheckResult) -> list[Row]:
    desired, live = compared_views(checked)
    left = yaml_lines(desired, checked.shape) if desired else []
    right = []
    if live and checked.live:
        # The policy only says which of a line's managers comes first.
        right = blame_lines(checked.live, checked.shape, Policy(), live)
    return [
        Row(one, other, tag != "equal")
        for tag, i1, i2, j1, j2 in opcodes(_keys(left), _keys(right))
        for one, other in zip_longest(left[i1:i2], right[j1:j2])
    ]


def folded(rows: Sequence[Row]) -> list[Row | int]:
    """Replaces each long run of equal rows, far from any difference, by its length."""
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


def _keys(lines: Sequence[Line] | Sequence[BlamedLine]) -> list[str]:
    """Keys each line by its text and path, so it cannot match one in another container."""
    return [
        repr((line.text, [step for step in line.path if not isinstance(step, int)]))
        for line in lines
    ]
