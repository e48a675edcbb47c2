"""The desired and the live object, line beside line."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, groupby

from msgspec import Struct
from msgspec.structs import replace

from undrift.model.line_diff import opcodes
from undrift.model.policy import Policy
from undrift.report.lines import BlamedLine, Line, blame_lines, yaml_lines
from undrift.report.values import around_change
from undrift.scan.results import CheckResult
from undrift.scan.views import compared_views

_CONTEXT_LINES = 12
_SHORTEST_FOLD = 8
_KEY = re.compile(r"^ *(?:- )?(?:\S{1,253}: )?")
_WORD = re.compile(r"\w[\w./-]*")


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
    rows: list[Row] = []
    for tag, i1, i2, j1, j2 in opcodes(_keys(left, str), _keys(right, str)):
        ones, others = left[i1:i2], right[j1:j2]
        if tag == "equal":
            rows += (Row(one, other, False) for one, other in zip(ones, others, strict=True))
        else:
            rows += _changed_rows(ones, others)
    return rows


def _changed_rows(left: Sequence[Line], right: Sequence[BlamedLine]) -> Iterator[Row]:
    """Pairs only the lines that are about the same thing. The others each get a row of their own.

    A phone shows a row's two lines one above the other, so any other pair would mix two blocks.
    """
    is_one_line = len(left) == len(right) == 1
    part = (lambda _: "") if is_one_line else _first_word
    for tag, i1, i2, j1, j2 in opcodes(_keys(left, part), _keys(right, part)):
        ones, others = left[i1:i2], right[j1:j2]
        if tag == "equal":
            yield from (Row(one, other, True) for one, other in zip(ones, others, strict=True))
        else:
            yield from _unpaired_rows(ones, others)


def _unpaired_rows(left: Sequence[Line], right: Sequence[BlamedLine]) -> list[Row]:
    """Git's lines come first, but the lines that continue a deeper block stay with that block."""
    rows = [*(Row(one, None, True) for one in left), *(Row(None, other, True) for other in right)]
    depths = [d for side in (left, right) for d in accumulate((len(x.path) for x in side), min)]
    return [row for _, row in sorted(zip(depths, rows, strict=True), key=lambda pair: -pair[0])]


def folded(rows: Sequence[Row]) -> list[Row | int]:
    """Replaces each long run of equal rows, far from any difference, by its length.

    A long line that has changed is cut to the part around its change.
    """
    cut = map(_around_change, rows)
    runs = [(differs, list(run)) for differs, run in groupby(cut, lambda row: row.differs)]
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


def _around_change(row: Row) -> Row:
    if not (row.differs and row.desired and row.live):
        return row
    # The indentation and the key stay, so that the line is still known.
    key = "".join(_KEY.findall(row.desired.text))
    start = key if row.live.text.startswith(key) else ""
    old, new = around_change(row.desired.text[len(start) :], row.live.text[len(start) :])
    return Row(replace(row.desired, text=start + old), replace(row.live, text=start + new), True)


def _first_word(text: str) -> str:
    return "".join(_WORD.findall(text)[:1])


def _keys(lines: Sequence[Line] | Sequence[BlamedLine], part: Callable[[str], str]) -> list[str]:
    """Keys each line by a part of its text and by its path, so it matches none elsewhere."""
    return [
        repr((part(line.text), [step for step in line.path if not isinstance(step, int)]))
        for line in lines
    ]
