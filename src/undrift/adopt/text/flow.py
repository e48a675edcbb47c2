"""Edits of a map or list in brackets, as in JSON."""

import re
from typing import Any

from undrift.adopt.text.lines import line_end, line_start, margin, next_line, opens_line
from undrift.adopt.text.style import Style
from undrift.adopt.text.tree import Entry, Node

_COMMA = re.compile(r"(?:\s|#[^\n]*)*+,")
_ENDS_LINE = re.compile(r"[ \t]*,?[ \t]*(?:#[^\n]*)?\r?\n")


def replace(text: str, entry: Entry, value: Any, style: Style) -> str:
    node = entry.node
    if isinstance(value, (dict, list)):
        spread = opens_line(text, entry.start)
        written = style.flow(value, margin(text, entry.start) if spread else None)
    else:
        written = style.scalar(value, node.style, flow=True)
    anchor = f"&{node.anchor} " if node.anchor else ""
    space = " " if node.start == node.end else ""
    return text[: node.start] + space + anchor + written + text[node.end :]


def add(text: str, parent: Node, step: str | int, value: Any, style: Style) -> str:
    """Adds an item or an entry to a parent that is not empty."""
    last = parent.entries[-1]
    indent = margin(text, last.start) if opens_line(text, last.start) else None
    new = style.flow(value, indent) if isinstance(step, int) else style.pair(step, value, indent)
    gap = style.gap if indent is None else style.newline + indent
    if isinstance(step, int) and step < len(parent.entries):
        at = parent.entries[step].start
        return f"{text[:at]}{new},{gap}{text[at:]}"
    end = last.node.end
    if indent is None or not _ENDS_LINE.match(text, end):
        return f"{text[:end]},{gap}{new}{text[end:]}"
    stop = line_end(text, end)
    if _COMMA.match(text, end):
        return f"{text[:stop]}{gap}{new},{text[stop:]}"
    return f"{text[:end]},{text[end:stop]}{gap}{new}{text[stop:]}"


def remove(text: str, parent: Node, entry: Entry) -> str:
    """Removes an entry that is not the only one, with its comma."""
    index, end = parent.entries.index(entry), entry.node.end
    comma = _COMMA.match(text, end)
    if opens_line(text, entry.start) and _ENDS_LINE.match(text, end):
        text = text[: line_start(text, entry.start)] + text[next_line(text, end) :]
    elif comma:
        return text[: entry.start] + text[comma.end() :].lstrip(" ")
    elif "#" not in text[parent.entries[index - 1].node.end : entry.start]:
        return text[: parent.entries[index - 1].node.end] + text[end:]
    else:
        text = text[: entry.start] + text[end:]
    spare = None if comma else _COMMA.match(text, parent.entries[index - 1].node.end)
    return text[: spare.end() - 1] + text[spare.end() :] if spare else text
