"""Edits of a map or list that is laid out by indentation."""

import re
from collections.abc import Iterator
from typing import Any

from undrift.adopt.text.lines import column, line_end, line_start, margin, next_line, opens_line
from undrift.adopt.text.style import Style, block_scalar, indented
from undrift.adopt.text.tree import Entry, Node

_COMMENT = re.compile(r"[ \t]+#[^\r\n]*")


def replace(text: str, entry: Entry, step: str | int, value: Any, style: Style) -> Iterator[str]:
    """Yields ways to write the new value, the closest to the old one first. Some may be wrong."""
    node = entry.node
    anchor = f"&{node.anchor} " if node.anchor else ""
    if node.style in ("|", ">") and isinstance(value, str) and value:
        yield from _in_same_block(text, node, value, style)
    first, *rest = style.after_mark(step, value)
    if not node.is_block and node.start > entry.mark:
        if node.entries:
            yield text[: node.start] + anchor + style.flow(value) + text[node.end :]
        elif node.style in ("'", '"') and isinstance(value, str):
            quoted = style.scalar(value, node.style)
            yield text[: node.start] + anchor + quoted + text[node.end :]
        elif not rest and not (isinstance(value, (dict, list)) and value):
            yield text[: node.start] + anchor + first[1:] + text[node.end :]
    head = max(entry.mark, node.end) if not node.is_block else entry.mark
    comment = _COMMENT.search(text, head, line_end(text, head))
    first = f" {anchor}".rstrip() + first + (comment[0] if comment else "")
    lines = [first, *indented(rest, " " * column(text, entry.start))]
    end = line_end(text, max(entry.mark, node.end))
    yield text[: entry.mark] + style.newline.join(lines) + text[end:]


def _in_same_block(text: str, node: Node, value: str, style: Style) -> Iterator[str]:
    body = next_line(text, node.content)
    content = re.compile(r"\S").search(text, body, node.end)
    if content is None:
        return
    comment = _COMMENT.search(text, node.content, body)
    for indicator in dict.fromkeys((node.style, "|")):
        header, *lines = block_scalar(value, indicator)
        lines = indented(lines, margin(text, content.start()))
        written = style.newline.join([header + (comment[0] if comment else ""), *lines])
        yield text[: node.content] + written + text[node.end :]


def add(text: str, parent: Node, step: str | int, value: Any, style: Style) -> str:
    """Adds an item or an entry. A map's new entry goes last, where no merge key overrides it."""
    indent = " " * column(text, parent.entries[0].start)
    lines = style.entry(step, value)
    if step == 0:
        first = parent.entries[0].start
        if not opens_line(text, first):
            written = style.newline.join([lines[0], *indented(lines[1:], indent), indent])
            return text[:first] + written + text[first:]
        at = _above_comments(text, line_start(text, first), indent)
    else:
        before = parent.entries[step - 1 if isinstance(step, int) else -1]
        at = _below_comments(text, next_line(text, max(before.mark, before.node.end)), indent)
    return text[:at] + "".join(line + style.newline for line in indented(lines, indent)) + text[at:]


def _above_comments(text: str, at: int, indent: str) -> int:
    """Moves `at` above the comments before an item, since they are about that item."""
    while at and text.startswith(f"{indent}#", line_start(text, at - 1)):
        at = line_start(text, at - 1)
    return at


def _below_comments(text: str, at: int, indent: str) -> int:
    """Moves `at` past comments that are indented further, which are about the entry above."""
    while re.compile(f"{indent} +#").match(text, at):
        at = next_line(text, at)
    return at


def remove(text: str, parent: Node, entry: Entry, style: Style) -> str:
    """Removes an entry that is not the only one. Comments on the lines above it stay."""
    end = next_line(text, max(entry.mark, entry.node.end))
    if opens_line(text, entry.start):
        return text[: line_start(text, entry.start)] + text[end:]
    following = parent.entries[1].start
    if text[end:following].strip():
        return text[: entry.start].rstrip(" ") + style.newline + text[end:]
    return text[: entry.start] + text[following:]
