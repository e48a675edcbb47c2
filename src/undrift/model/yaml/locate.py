"""Finds the line that a path has in the text of a document."""

import bisect
import functools
import re
from collections.abc import Callable
from typing import Any

from msgspec import Struct
from yaml import YAMLError, events

from undrift.model.limits import MAX_NESTING
from undrift.model.paths import Key, Path, Step, key_text
from undrift.model.yaml.builder import event_source, is_merge_key, scalar_of, without_quote_escapes
from undrift.model.yaml.document import ParseError
from undrift.model.yaml.json_stream import json_documents
from undrift.model.yaml.scalars import as_key, as_value
from undrift.model.yaml.stream import split

_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")


class _Node(Struct):
    """`value` is a scalar, or a map or list of nodes. A map entry has the line of its key."""

    line: int
    value: Any


def line_of(text: str, document_line: int, path: Path) -> int:
    """The line of the deepest node of `path` that is written in the object at `document_line`.

    It never fails: where the text cannot be followed, the answer is the last line that could be.
    """
    starts, chunks = _chunks(text)
    index = bisect.bisect_right(starts, document_line) - 1
    node = _objects(chunks[index], starts[index]).get(document_line) if index >= 0 else None
    line = document_line
    for step in path:
        node = node and _child(node, step)
        if node is None:
            break
        line = node.line
    return line


def _child(node: _Node, step: Step) -> _Node | None:
    if isinstance(step, str):
        return node.value.get(step) if isinstance(node.value, dict) else None
    if not isinstance(node.value, list):
        return None
    if isinstance(step, int):
        return node.value[step] if step < len(node.value) else None
    best = max(reversed(node.value), key=lambda item: _likeness(item, step), default=None)
    return best if best and _likeness(best, step) else None


def _likeness(item: _Node, key: Key) -> int:
    """Counts the key's fields that the item states, or gives 0 if one of them differs."""
    if not isinstance(item.value, dict):
        return 0
    written = [(item.value[name].value, text) for name, text in key.pairs if name in item.value]
    alike = all(not isinstance(v, (dict, list)) and key_text(v) == text for v, text in written)
    return len(written) if alike else 0


@functools.lru_cache(maxsize=8)
def _chunks(text: str) -> tuple[list[int], list[str]]:
    """The first line and the text of each document."""
    text = text.lstrip("\ufeff")
    chunks = _json_chunks(text)
    try:
        chunks = chunks or list(split(text))
    except ParseError:
        return [], []
    return [line for _, line in chunks], [chunk for chunk, _ in chunks]


def _json_chunks(text: str) -> list[tuple[str, int]]:
    """Splits a JSON stream, and blanks surrogate escapes so that libyaml can read each part."""
    chunks, start = [], 0
    try:
        for document, end in json_documents(text):
            chunks.append((_SURROGATE_ESCAPE.sub("__", text[start:end].lstrip()), document.line))
            start = end
    except ParseError:
        return []
    return chunks


@functools.lru_cache(maxsize=64)
def _objects(text: str, first_line: int) -> dict[int, _Node]:
    """Maps lines to the document and the items of its Lists. An item wins over its List."""
    try:
        next_event = event_source(without_quote_escapes(text))
        _, start, event = next_event(), next_event(), next_event()
        if not isinstance(start, events.DocumentStartEvent):
            return {}
        pending = [_Composer(next_event, first_line).node(event, 0)]
    except (YAMLError, ValueError):
        return {}
    found, seen = {}, set()
    while pending:
        node = pending.pop()
        found[node.line] = node
        items = _child(node, "items")
        kind = _child(node, "kind")
        is_list = kind and isinstance(kind.value, str) and kind.value.endswith("List")
        if is_list and items and isinstance(items.value, list) and id(items.value) not in seen:
            seen.add(id(items.value))
            pending += items.value
    return found


class _Composer:
    def __init__(self, next_event: Callable[[], Any], first_line: int) -> None:
        self._next = next_event
        self._first_line = first_line
        self._anchors: dict[str | None, Any] = {}

    def node(self, event: Any, depth: int) -> _Node:
        if depth > MAX_NESTING:
            raise ValueError("too deep")
        line = self._first_line + event.start_mark.line
        if isinstance(event, events.AliasEvent):
            return _Node(line, self._anchors.get(event.anchor))
        if isinstance(event, events.ScalarEvent):
            value = as_value(scalar_of(event))
        elif isinstance(event, events.MappingStartEvent):
            value = self._mapping(depth + 1)
        else:
            value = []
            while not isinstance(item := self._next(), events.SequenceEndEvent):
                value.append(self.node(item, depth + 1))
        if event.anchor:
            self._anchors[event.anchor] = value
        return _Node(line, value)

    def _mapping(self, depth: int) -> dict[str, _Node]:
        entries: dict[str, _Node] = {}
        while not isinstance(event := self._next(), events.MappingEndEvent):
            key, child = self.node(event, depth), self.node(self._next(), depth)
            if isinstance(event, events.ScalarEvent) and is_merge_key(event):
                for source in reversed(child.value) if isinstance(child.value, list) else [child]:
                    entries.update(source.value if isinstance(source.value, dict) else {})
            else:
                entries[as_key(key.value)] = _Node(key.line, child.value)
        return entries
