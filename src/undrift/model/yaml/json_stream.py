"""Reads a stream of JSON values, as kubectl does."""

import json
import re
from collections.abc import Iterator
from typing import Any

import msgspec

from undrift.model.paths import Path
from undrift.model.regex import regex
from undrift.model.yaml.document import TOO_DEEP, Document, ParseError, is_too_deep
from undrift.model.yaml.scalars import as_value

_CONTENT = regex(r"[^ \t\r\n]")
SURROGATE = regex("[\ud800-\udfff]")
_ESCAPED_COLON = regex(r"\\u003[aA]")


class _Items(msgspec.Struct):
    items: list[msgspec.Raw]


def _float(text: str) -> Any:
    return as_value(float(text))


def _int(text: str) -> Any:
    return as_value(int(text)) if len(text) <= 20 else _float(text)


def _decoder(**options: Any) -> json.JSONDecoder:
    return json.JSONDecoder(parse_float=_float, parse_int=_int, parse_constant=_float, **options)


_PLAIN = _decoder()
_AS_PAIRS = _decoder(object_pairs_hook=tuple)


def json_documents(text: str) -> Iterator[tuple[Document, int]]:
    """Each document, and the offset at which it ends. Raises ParseError."""
    line, counted, end = 1, 0, 0
    while content := _CONTENT.search(text, end):
        start = content.start()
        line += text.count("\n", counted, start)
        counted = start
        value, end = _decode(text, start, line)
        yield _document(value, text[start:end], line), end


def _decode(text: str, start: int, line: int) -> tuple[Any, int]:
    try:
        value, end = _PLAIN.raw_decode(text, start)
    except json.JSONDecodeError as error:
        problem = re.sub(r"( starting)? at$", "", error.msg)
        raise ParseError(error.lineno, f"invalid JSON: {problem[0].lower()}{problem[1:]}") from None
    except ValueError:
        raise ParseError(line, "invalid JSON: a number is infinite, too large or NaN") from None
    except RecursionError:
        raise ParseError(line, TOO_DEEP) from None
    if is_too_deep(value):
        raise ParseError(line, TOO_DEEP)
    return value, end


def _document(value: Any, source: str, line: int) -> Document:
    duplicates: dict[Path, None] = {}
    if not _is_faithful(value, source):
        value = _from_pairs(_AS_PAIRS.decode(source), (), duplicates)
    has_items = isinstance(value, dict) and isinstance(value.get("items"), list)
    return Document(value, line, tuple(duplicates), _item_lines(source, line) if has_items else ())


def _is_faithful(value: Any, source: str) -> bool:
    """False if a repeated key was lost, which shows as a lost colon, or for a lone surrogate."""
    try:
        colons = msgspec.json.encode(value).count(b":")
    except UnicodeEncodeError:
        return False
    return colons == source.count(":") and not _ESCAPED_COLON.search(source)


def _from_pairs(node: Any, path: Path, duplicates: dict[Path, None]) -> Any:
    if isinstance(node, str):
        return SURROGATE.sub("\ufffd", node)
    if isinstance(node, list):
        return [_from_pairs(item, (*path, i), duplicates) for i, item in enumerate(node)]
    if not isinstance(node, tuple):
        return node
    mapping = {}
    for written, child in node:
        key = SURROGATE.sub("\ufffd", written)
        if key in mapping:
            duplicates[(*path, key)] = None
        mapping[key] = _from_pairs(child, (*path, key), duplicates)
    return mapping


def _item_lines(source: str, line: int) -> tuple[int, ...]:
    data = source.encode()
    try:
        items = msgspec.json.decode(data, type=_Items).items
    except msgspec.DecodeError:
        return ()
    lines = []
    counted, end = 0, 0
    for item in items:
        start = data.index(item, end)
        line += data.count(b"\n", counted, start)
        lines.append(line)
        counted, end = start, start + len(item)
    return tuple(lines)
