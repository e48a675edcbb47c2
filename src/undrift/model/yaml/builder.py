"""Builds one document from libyaml's events, by kubectl's rules. The fast path must match it."""

import re
from collections.abc import Callable
from sys import intern
from typing import Any

import msgspec
import yaml
from yaml import events

from undrift.model.limits import MAX_ALIAS_BYTES, MAX_ALIAS_NODES, MAX_NESTING, format_size
from undrift.model.paths import Step
from undrift.model.yaml.document import (
    TOO_DEEP,
    AliasBudget,
    Document,
    ParseError,
    is_too_deep,
    levels,
)
from undrift.model.yaml.scalars import as_key, as_value, resolve, resolve_tagged

_MERGE_TAGS = ("!", "tag:yaml.org,2002:merge")
_UNREAD_REST = (
    "kubectl would ignore everything from here to the next ---: check the indentation, "
    "and put --- between documents"
)
_ALIAS_BOMB = (
    f"aliases expand to more than {MAX_ALIAS_NODES:,} values or "
    f"{format_size(MAX_ALIAS_BYTES)}, which is the limit"
)
_QUOTED_REST = re.compile(r'(?:[^"\\]++|\\.)*+', re.DOTALL)
# Each repair costs a pass over the document. After this many, libyaml's error is reported.
_MOST_REPAIRS = 100
_OPEN = object()


def event_source(text: str) -> Callable[[], Any]:
    """Gives the next event at each call. Only the parser is used, so no tag is ever run."""
    return getattr(yaml, "CBaseLoader", yaml.BaseLoader)(text).get_event


def is_merge_key(event: Any) -> bool:
    return bool(event.value == "<<" and (event.tag in _MERGE_TAGS or event.implicit[0]))


def scalar_of(event: Any) -> Any:
    if event.tag:
        return resolve_tagged(event.tag, event.value)
    return event.value if event.style else resolve(event.value)


def without_quote_escapes(text: str) -> str:
    r"""Rewrites \' as ' inside double quotes, since kubectl accepts it and libyaml does not."""
    for _ in range(_MOST_REPAIRS if "\\'" in text else 0):
        next_event = event_source(text)
        try:
            # The limit keeps deep nesting, which costs libyaml quadratic time, for the builder.
            depth = 0
            while depth <= MAX_NESTING and (event := next_event()):
                depth += isinstance(event, events.CollectionStartEvent)
                depth -= isinstance(event, events.CollectionEndEvent)
        except yaml.YAMLError as error:
            mark = getattr(error, "problem_mark", None)
            if mark and text.startswith("\\'", mark.index) and "escape" in str(error):
                rest = _QUOTED_REST.sub(_unescape_quotes, text[mark.index :], count=1)
                text = text[: mark.index] + rest
                continue
        break
    return text


def _unescape_quotes(match: re.Match[str]) -> str:
    return re.sub(r"\\(')|(\\.)", r"\1\2", match[0])


def build(text: str, first_line: int, budget: AliasBudget) -> Document:
    """The one document in `text`, which starts at `first_line` of its file. Raises ParseError."""
    try:
        return _Builder(without_quote_escapes(text), first_line, budget).document()
    except yaml.MarkedYAMLError as error:
        raise _syntax_error(error, text, first_line) from None
    except yaml.reader.ReaderError as error:
        line = first_line + text.encode().count(b"\n", 0, error.position)
        raise ParseError(line, "a control character is not allowed in YAML: remove it") from None


def _syntax_error(error: yaml.MarkedYAMLError, text: str, first_line: int) -> ParseError:
    """Describes a syntax error in libyaml's fixed phrases, as `str(error)` may quote the input."""
    problem = (error.problem or "").partition(", but ")[0]
    mark = error.problem_mark
    # What was never closed is best found where it was opened.
    if error.context_mark and ("end of stream" in problem or "expected ':'" in problem):
        mark = error.context_mark
    lines = text.split("\n")
    row = min(mark.line if mark else 0, len(lines) - 2)
    indent = lines[row][: len(lines[row]) - len(lines[row].lstrip())]
    if "nesting depth" in problem:
        return ParseError(first_line + row, TOO_DEEP)
    if "\t" in indent:
        problem = "a tab is used to indent: use spaces"
    elif error.context_mark and error.context_mark.line < row:
        problem += f" ({error.context} from line {first_line + error.context_mark.line})"
    return ParseError(first_line + row, f"invalid YAML: {problem}")


class _Builder:
    def __init__(self, text: str, first_line: int, budget: AliasBudget) -> None:
        self._next = event_source(text)
        self._first_line = first_line
        self._budget = budget
        self._anchors: dict[str, Any] = {}
        self._path: list[Step] = []
        self._duplicates: dict[tuple[Step, ...], None] = {}
        self._item_lines: list[int] = []

    def document(self) -> Document:
        self._next()
        if type(self._next()) is events.StreamEndEvent:
            return Document(None, self._first_line)
        start = self._next()
        value = self._value(start)
        if self._anchors and is_too_deep(value):
            raise self._error(start, TOO_DEEP)
        self._next()
        try:
            rest = self._next()
        except yaml.MarkedYAMLError as error:
            row = error.problem_mark.line if error.problem_mark else 0
            raise ParseError(self._first_line + row, _UNREAD_REST) from None
        if type(rest) is not events.StreamEndEvent:
            raise self._error(rest, _UNREAD_REST)
        return Document(value, self._line(start), tuple(self._duplicates), tuple(self._item_lines))

    def _value(self, event: Any) -> Any:
        if len(self._path) > MAX_NESTING:
            raise self._error(event, TOO_DEEP)
        try:
            return as_value(self._node(event))
        except ValueError as error:
            raise self._error(event, str(error)) from None

    def _node(self, event: Any) -> Any:
        kind, anchor = type(event), event.anchor
        if kind is events.AliasEvent:
            return self._alias(event)
        # An anchor counts from its start, so an inner one of the same name outlives it.
        slot = [_OPEN]
        if anchor:
            self._anchors[anchor] = slot
        if kind is events.ScalarEvent:
            slot[0] = scalar_of(event)
        else:
            slot[0] = self._mapping() if kind is events.MappingStartEvent else self._sequence()
        return slot[0]

    def _sequence(self) -> list[Any]:
        items: list[Any] = []
        are_items = self._path == ["items"]
        while type(event := self._next()) is not events.SequenceEndEvent:
            if are_items:
                self._item_lines.append(self._line(event))
            self._path.append(len(items))
            items.append(self._value(event))
            self._path.pop()
        return items

    def _mapping(self) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        written = set()
        while type(event := self._next()) is not events.MappingEndEvent:
            if type(event) is events.ScalarEvent and is_merge_key(event):
                self._merge(mapping)
                continue
            key = self._key(event)
            self._path.append(key)
            if key in written:
                self._duplicates[tuple(self._path)] = None
                if self._path == ["items"]:
                    self._item_lines.clear()
            written.add(key)
            mapping[key] = self._value(self._next())
            self._path.pop()
        return mapping

    def _key(self, event: Any) -> str:
        try:
            if type(event) is events.MappingStartEvent or type(event) is events.SequenceStartEvent:
                return as_key([])
            return intern(as_key(self._node(event)))
        except ValueError as error:
            raise self._error(event, str(error)) from None

    def _merge(self, mapping: dict[str, Any]) -> None:
        """Unlike the YAML standard, a merge overwrites the keys that come before it."""
        event = self._next()
        self._path.append("<<")
        merged = self._value(event)
        self._path.pop()
        for source in reversed(merged) if type(event) is events.SequenceStartEvent else [merged]:
            if not isinstance(source, dict):
                raise self._error(event, "<< can only merge a map or a list of maps")
            mapping.update(source)

    def _alias(self, event: Any) -> Any:
        """Returns a copy of the anchor's value, so that no two places share a node."""
        if event.anchor not in self._anchors:
            cause = "an alias has no anchor in its document: put text that starts with * in quotes"
            raise self._error(event, cause)
        [value] = self._anchors[event.anchor]
        if value is _OPEN:
            raise self._error(event, "an alias refers to a value that contains it")
        if is_too_deep(value):
            raise self._error(event, TOO_DEEP)
        encoded = msgspec.json.encode(value)
        self._budget.nodes -= sum(map(len, levels(value)))
        self._budget.size -= len(encoded)
        if self._budget.nodes < 0 or self._budget.size < 0:
            raise self._error(event, _ALIAS_BOMB)
        return msgspec.json.decode(encoded) if isinstance(value, (dict, list)) else value

    def _line(self, event: Any) -> int:
        return int(self._first_line + event.start_mark.line)

    def _error(self, event: Any, cause: str) -> ParseError:
        return ParseError(self._line(event), cause)
