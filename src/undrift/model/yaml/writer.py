"""Writes block YAML that kubectl, and any YAML 1.1 or 1.2 parser, reads back unchanged."""

import json
import re
from collections.abc import Iterator
from typing import Any

from undrift.model.yaml.scalars import resolve

# Characters that YAML forbids, or takes for a line break or a byte order mark.
_SPECIAL = r"\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufeff\ufffe\uffff"
_NEEDS_ESCAPE = re.compile(f"[{_SPECIAL}]")
_NOT_PLAIN = re.compile(
    rf"""[\t\n{_SPECIAL}]|^[\s,\[\]{{}}#&*!|>'"%@`?:]|^-(?: |$)|^(?:---|\.\.\.)|: | #|[\s:]$"""
    # Strings to kubectl, but times, dates, numbers or operators to other parsers.
    r"|^(?:[-+]?[0-9][0-9_]*:[0-9:._]+|[-+]?0[xob][0-9a-fA-F_]+|=|<<)$|^[0-9]{4}-[0-9]{1,2}-[0-9]"
    r"|^[-+]?[0-9_]*\.?[0-9_]*+(?:[eE][-+]?[0-9]+)?$"
)
# Editors strip blanks at the end of a line, and leading ones would be taken for indentation.
_NOT_LITERAL = re.compile(rf"[{_SPECIAL}]|^\s|[ \t]\n|[ \t]\Z")
_NOT_SHOWN_LITERAL = re.compile(rf"[{_SPECIAL}]|^\s")
_LONGEST_SIMPLE_KEY = 1000


def dump(value: Any) -> str:
    """Writes one document that ends in a newline. It keeps key order, and uses no anchors."""
    return "".join(f"{line}\n" for line in _lines(value, _NOT_LITERAL))


def display(value: Any) -> str:
    """Like `dump`, but keeps text as a block even if one of its lines ends in a blank."""
    return "".join(f"{line}\n" for line in _lines(value, _NOT_SHOWN_LITERAL))


def _lines(value: Any, not_literal: re.Pattern[str]) -> Iterator[str]:
    if isinstance(value, dict) and value:
        for key, child in value.items():
            yield from _entry(_inline(key), child, not_literal)
    elif isinstance(value, (list, tuple)) and value:
        for item in value:
            first, *rest = _lines(item, not_literal)
            yield f"- {first}"
            yield from _indented(rest) if _is_block(item) else rest
    elif isinstance(value, str) and "\n" in value and not not_literal.search(value):
        yield "|+" if value.endswith("\n\n") else "|" if value.endswith("\n") else "|-"
        yield from _indented(value.removesuffix("\n").split("\n"))
    else:
        yield _inline(value)


def _entry(key: str, value: Any, not_literal: re.Pattern[str]) -> Iterator[str]:
    if len(key.encode()) > _LONGEST_SIMPLE_KEY:
        yield f"? {key}"
        key = ""
    lines = list(_lines(value, not_literal))
    if _is_block(value):
        yield f"{key}:"
        yield from _indented(lines) if isinstance(value, dict) else lines
    else:
        yield f"{key}: {lines[0]}"
        yield from lines[1:]


def _is_block(value: Any) -> bool:
    return isinstance(value, (dict, list, tuple)) and bool(value)


def _indented(lines: list[str]) -> list[str]:
    return [line and f"  {line}" for line in lines]


def _inline(value: Any) -> str:
    if isinstance(value, float):
        # YAML 1.1 takes `1e+22` for a string.
        return re.sub(r"^(-?[0-9]+)e", r"\1.0e", repr(value))
    if not isinstance(value, str):
        return json.dumps(value)
    if resolve(value) is value and not _NOT_PLAIN.search(value):
        return str(value)
    quoted = json.dumps(value, ensure_ascii=False)
    return _NEEDS_ESCAPE.sub(lambda match: f"\\u{ord(match[0]):04x}", quoted)
