"""A finding's values as lines: inline if they are short, else as a line diff."""

import json
from collections.abc import Iterator
from typing import Any

from undrift.model.report import MASK, Finding

SIGNS = {"added": "+", "stale": "+", "changed": "~", "removed": "-"}

_LONGEST_INLINE = 60
_CONTEXT_LINES = 2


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
    from undrift.model.yaml.writer import dump

    if value is None:
        return []
    return value.split("\n") if isinstance(value, str) else dump(value).splitlines()


def line_diff(desired: Any, live: Any) -> Iterator[tuple[str, str]]:
    """Pairs of a sign and a line. `-` is Git's, `+` is live, and `@` stands for equal lines."""
    from undrift.model.line_diff import hunks

    old, new = value_lines(desired), value_lines(live)
    if old[-1:] == new[-1:] == [""]:  # Both end in a newline.
        del old[-1], new[-1]
    if old == new:  # A mask hides what differs.
        yield from ((sign, line) for sign in "-+" for line in old if MASK in line)
    for group in hunks(old, new, _CONTEXT_LINES):
        if group[0][1] > 0:
            yield "@", f"line {group[0][1] + 1}"
        for tag, i1, i2, j1, j2 in group:
            yield from ((" " if tag == "equal" else "-", line) for line in old[i1:i2])
            yield from (("+", line) for line in new[j1:j2] if tag != "equal")


def hold_text(finding: Finding) -> str:
    by = f" (by {finding.held_by})" if finding.held_by else ""
    return f"held until {finding.held_until}: {finding.held_reason}{by}"
