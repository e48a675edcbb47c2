"""Makes a document say a new value, one small splice at a time. Each is read back to check it."""

import re
from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from undrift.adopt.operations import Operation, operations
from undrift.adopt.refusal import Refusal
from undrift.adopt.text import block, flow
from undrift.adopt.text.style import Style, style_of
from undrift.adopt.text.tree import Node, parse
from undrift.model.errors import InputError
from undrift.model.objects import identical
from undrift.model.paths import ABSENT, format_path, is_within, value_at
from undrift.model.yaml.document import ParseError
from undrift.model.yaml.json_stream import json_documents
from undrift.model.yaml.reader import read_documents, read_one

_SEPARATOR = re.compile(r"^---.*\n?", re.MULTILINE)


def rewrite(text: str, value: Any, index: int = 0) -> str:
    """Edits document `index` to say `value`. Empty documents do not count. Raises Refusal."""
    newline = "\r\n" if "\r\n" in text else "\n"
    ending = "" if text.endswith("\n") or not text else newline
    whole = text + ending
    documents = read_documents(whole, "the file")
    if not documents:
        return whole + "".join(line + newline for line in _block_lines(value))
    start, end, is_json = _span(whole, index, documents[index].line)
    chunk = _rewritten(whole[start:end], documents[index].value, value, is_json)
    edited = whole[:start] + chunk + whole[end:]
    return edited.removesuffix(ending)


def _block_lines(value: Any) -> Iterator[str]:
    for step, child in value.items() if isinstance(value, dict) else enumerate(value):
        yield from Style().entry(step, child)


def _span(text: str, index: int, line: int) -> tuple[int, int, bool]:
    """Where the document starts and ends, and whether it is JSON."""
    try:
        ends = [0, *(end for document, end in json_documents(text) if document.value is not None)]
    except ParseError:
        pass
    else:
        body = text[ends[index] : ends[index + 1]]
        blank = body[: len(body) - len(body.lstrip())]
        # Outside brackets, YAML takes no tab for a blank.
        skipped = len(blank) if "\t" in blank else blank.rfind("\n") + 1
        return ends[index] + skipped, ends[index + 1], True
    at = len(text) - len(text.split("\n", line - 1)[-1])
    start = max((found.end() for found in _SEPARATOR.finditer(text, 0, at)), default=0)
    following = _SEPARATOR.search(text, at)
    end = following.start() if following else len(text)
    start += text.startswith("\ufeff", start)
    return start, end, _is_json(text[start:end])


def _is_json(text: str) -> bool:
    try:
        return len(list(json_documents(text))) == 1
    except ParseError:
        return False


def _rewritten(text: str, current: Any, value: Any, is_json: bool) -> str:
    # A bare `{}` is how an empty values file is written, and no sign of JSON.
    if current == {} and value:
        root, newline = parse(text), "\r\n" if "\r\n" in text else "\n"
        return text[: root.start] + newline.join(_block_lines(value)) + text[root.end :]
    style = style_of(text, parse(text), is_json=is_json)
    while operation := next(operations(current, value), None):
        text, current = _step(text, current, operation, value, style)
    return text


def _step(
    text: str, current: Any, operation: Operation, goal: Any, style: Style
) -> tuple[str, Any]:
    root, expected = parse(text), operation.applied(current)
    problem = f"{format_path(operation.place)} cannot be edited in place"
    for each in (style, replace(style, blocks=False)):
        for edited in _attempts(text, root, operation, expected, each):
            try:
                found = read_one(edited, "the file")
            except InputError as error:
                if "alias has no anchor" in str(error):
                    problem = (
                        f"{format_path(operation.place)} holds an anchor that is used elsewhere"
                    )
                continue
            strays = [
                stray.place
                for stray in operations(expected, found)
                if not _agrees(stray, goal, operation)
            ]
            if not strays:
                return edited, found
            if anchor := _anchor_over(root, operation):
                problem = f"the anchor &{anchor} would carry the edit to {format_path(strays[0])}"
    raise Refusal(problem)


def _agrees(stray: Operation, goal: Any, operation: Operation) -> bool:
    """Whether an anchor took the edit to another place where it is wanted as well."""
    if is_within(stray.place, operation.place[:-1]) and stray.place[-1:] == operation.place[-1:]:
        return False
    return identical(value_at(goal, stray.place), stray.new)


def _anchor_over(root: Node, operation: Operation) -> str | None:
    node, anchor = root, root.anchor
    for step in operation.place:
        entry = node.entry(step)
        if entry is None:
            break
        node = entry.node
        anchor = node.anchor or anchor
    return anchor


def _attempts(
    text: str, root: Node, operation: Operation, expected: Any, style: Style
) -> Iterator[str]:
    """Yields texts in which the operation may have been made.

    An alias, or a key that a merge brings, is overridden where it is used. Its anchor stays.
    """
    place, chain = operation.place, [root]
    for step in place[:-1]:
        entry = chain[-1].entry(step)
        if entry is None or not entry.node.entries:
            break
        chain.append(entry.node)
    if not place or not root.entries:
        return
    depth, parent = len(chain), chain[-1]
    step, value = place[depth - 1], value_at(expected, place[:depth])
    entry, is_last = parent.entry(step), depth == len(place)
    if is_last and operation.new is ABSENT:
        if entry is None:
            raise Refusal(f"{format_path(place)} comes from an anchor, through a merge key")
        if len(parent.entries) == 1 and depth > 1:
            yield from _replace(text, chain[-2], place[-2], value_at(expected, place[:-1]), style)
        elif len(parent.entries) == 1:
            yield text[: root.start] + "{}" + text[root.end :]
        elif parent.is_block:
            yield block.remove(text, parent, entry, style)
        else:
            yield flow.remove(text, parent, entry)
    elif entry is None or (is_last and operation.old is ABSENT):
        yield (block.add if parent.is_block else flow.add)(text, parent, step, value, style)
    else:
        yield from _replace(text, parent, step, value, style)


def _replace(text: str, parent: Node, step: str | int, value: Any, style: Style) -> Iterator[str]:
    entry = parent.entry(step)
    assert entry
    if parent.is_block:
        yield from block.replace(text, entry, step, value, style)
    else:
        yield flow.replace(text, entry, value, style)
