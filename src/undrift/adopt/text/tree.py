"""Where each node of one document stands in its text. Offsets count characters, as libyaml's do."""

import re
from collections.abc import Iterator
from typing import Any, Literal

from msgspec import Struct
from yaml import YAMLError, events

from undrift.adopt.refusal import Refusal
from undrift.model.yaml.builder import event_source, is_merge_key, scalar_of
from undrift.model.yaml.scalars import as_key

# Escapes that kubectl reads and libyaml refuses. What stands in for them is as long.
_ESCAPE = re.compile(r"(\\u[dD][89a-fA-F]|\\'(?=.*\"))|\\.")
_PROPERTIES = re.compile(r"(?:[&!][^\s,\[\]{}]*[ \t]*)*")
_DASH = re.compile(r"(?:\s|#[^\n]*|[&!]\S*)*+-")
_COLON = re.compile(r"(?:\s|#[^\n]*)*+:")
_KEEPS_BLANK_LINES = re.compile(r"[|>][0-9]?\+")


class Entry(Struct, frozen=True):
    """A map's entry from its key, or a list's item from its dash. A merge has no `key`."""

    key: str | None
    start: int
    # Just after the colon or dash.
    mark: int
    node: "Node"


class Node(Struct, frozen=True):
    """`start` is before the anchor and tag, `content` after them, and `end` after it all."""

    kind: Literal["scalar", "alias", "map", "list"]
    start: int
    content: int
    end: int
    anchor: str | None = None
    # A scalar's quote or block indicator, or "flow" for a collection in brackets.
    style: str = ""
    entries: tuple[Entry, ...] = ()

    @property
    def is_block(self) -> bool:
        return self.style in ("|", ">") or (bool(self.entries) and self.style != "flow")

    def entry(self, step: str | int) -> Entry | None:
        """The entry that is written here and counts: a later merge may override an earlier key."""
        if isinstance(step, int):
            return self.entries[step] if step < len(self.entries) else None
        return next((entry for entry in reversed(self.entries) if entry.key == step), None)

    def walk(self) -> Iterator["Node"]:
        yield self
        for entry in self.entries:
            yield from entry.node.walk()


def parse(text: str) -> Node:
    """The root of a document that the reader has accepted, and that is not empty."""
    readable = _ESCAPE.sub(lambda found: f"\\_{found[0][2:]}" if found[1] else found[0], text)
    composer = _Composer(readable)
    try:
        composer.next()
        composer.next()
        return composer.node(composer.next())
    except (YAMLError, ValueError):
        raise Refusal("its text cannot be edited in place") from None


class _Composer:
    def __init__(self, text: str) -> None:
        self._text, self.next = text, event_source(text)

    def node(self, event: Any) -> Node:
        start, end = event.start_mark.index, event.end_mark.index
        if isinstance(event, events.AliasEvent):
            return Node("alias", start, start, end)
        properties = _PROPERTIES.match(self._text, start)
        content = properties.end() if properties else start
        if isinstance(event, events.ScalarEvent):
            content, style = min(content, end), event.style or ""
            if style in ("|", ">"):
                end = self._block_end(content, end)
            return Node("scalar", start, content, end, event.anchor, style)
        is_map, flow = isinstance(event, events.MappingStartEvent), bool(event.flow_style)
        entries: list[Entry] = []
        while not isinstance(child := self.next(), events.CollectionEndEvent):
            after = entries[-1].node.end if entries else start
            entries.append(self._pair(child) if is_map else self._item(child, after, flow))
        closer: Any = child
        end = closer.end_mark.index if flow else entries[-1].node.end
        kind: Literal["map", "list"] = "map" if is_map else "list"
        return Node(kind, start, content, end, event.anchor, "flow" * flow, tuple(entries))

    def _block_end(self, content: int, end: int) -> int:
        """Where a block scalar ends. libyaml counts the blank lines after it as a part of it."""
        body = self._text[content:end]
        if _KEEPS_BLANK_LINES.match(body):
            return content + len(body.rstrip(" ").removesuffix("\n").removesuffix("\r"))
        return content + len(re.sub(r"(?:\r?\n *)+\Z", "", body))

    def _pair(self, event: Any) -> Entry:
        named = isinstance(event, events.ScalarEvent) and not is_merge_key(event)
        key = self.node(event)
        colon = _COLON.match(self._text, key.end)
        name = as_key(scalar_of(event)) if named else None
        return Entry(name, key.start, colon.end() if colon else key.end, self.node(self.next()))

    def _item(self, event: Any, after: int, flow: bool) -> Entry:
        dash = None if flow else _DASH.match(self._text, after)
        node = self.node(event)
        if dash is None:
            return Entry(None, node.start, node.start, node)
        return Entry(None, dash.end() - 1, dash.end(), node)
