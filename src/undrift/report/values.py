"""A finding's values as lines: inline if they are short, else as a line diff."""

import json
from collections.abc import Iterator
from typing import Any

from undrift.model.report import MASK, Finding

SIGNS = {"added": "+", "stale": "+", "changed": "~", "removed": "-"}

_LONGEST_INLINE = 60
_CONTEXT_LINES = 2
# A changed line that is longer keeps only so many equal characters on each side of its change.
_LONGEST_WHOLE_LINE, _CONTEXT_CHARACTERS = 200, 40


def inline(value: Any) -> str | None:
    """The value on one short line, or None. A string is quoted, so `"1"` is told from `1`."""
    text = MASK if value == MASK else json.dumps(value, ensure_ascii=False)
    multi_line = isinstance(value, str) and "\n" in value
    return None if multi_line or len(text) > _LONGEST_INLINE else text


def summary(finding: Finding) -> str | None:
    """Both values in a few words, or None if either needs lines of its own."""
    desired, live = inline(finding.desired), inline(finding.live)
    if desired is None or live is None:
        return None
    if finding.type == "removed":
        return desired
    if finding.desired is None and finding.type != "changed":
        return live
    return f"{desired} {'by default' if finding.type == 'stale' else 'in Git'}, {live} live"


def value_lines(value: Any) -> list[str]:
    from undrift.model.yaml.writer import display

    if value is None:
        return []
    return value.split("\n") if isinstance(value, str) else display(value).splitlines()


def line_diff(desired: Any, live: Any) -> Iterator[tuple[str, str]]:
    """Pairs of a sign and a line. `-` is Git's, `+` is live, and `@` stands for equal lines."""
    from undrift.model.line_diff import hunks, in_key_order

    old, new = value_lines(in_key_order(desired, [live])), value_lines(live)
    if old[-1:] == new[-1:] == [""]:  # Both end in a newline.
        del old[-1], new[-1]
    if old == new:  # A mask hides what differs.
        yield from ((sign, line) for sign in "-+" for line in old if MASK in line)
    for group in hunks(old, new, _CONTEXT_LINES):
        if group[0][1] > 0:
            yield "@", f"line {group[0][1] + 1}"
        for tag, i1, i2, j1, j2 in group:
            if tag == "equal":
                yield from ((" ", line) for line in old[i1:i2])
                continue
            removed, added = old[i1:i2], new[j1:j2]
            for at in range(min(len(removed), len(added))):
                removed[at], added[at] = around_change(removed[at], added[at])
            yield from (("-", line) for line in removed)
            yield from (("+", line) for line in added)


def around_change(old: str, new: str) -> tuple[str, str]:
    """Two long lines without most of the start and the end that they share."""
    if max(len(old), len(new)) <= _LONGEST_WHOLE_LINE:
        return old, new
    head = _shared_start(old, new)
    tail = _shared_start(old[head:][::-1], new[head:][::-1])
    start, end = max(head - _CONTEXT_CHARACTERS, 0), max(tail - _CONTEXT_CHARACTERS, 0)

    def cut(line: str) -> str:
        return f"{'...' * bool(start)}{line[start : len(line) - end]}{'...' * bool(end)}"

    return cut(old), cut(new)


def _shared_start(old: str, new: str) -> int:
    shortest = min(len(old), len(new))
    return next((at for at in range(shortest) if old[at] != new[at]), shortest)


def hold_text(finding: Finding) -> str:
    by = f" (by {finding.held_by})" if finding.held_by else ""
    return f"held until {finding.held_until}: {finding.held_reason}{by}"
