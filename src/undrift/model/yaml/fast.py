"""Parses with ryaml, which is far faster, where it is certain to agree with the builder.

ryaml follows PyYAML's rules, does not report duplicate keys and has no limits. So its result is
used only if nothing in the text could be affected by that. Needless doubt costs only time.
"""

import functools
import re
from typing import Any

import msgspec

from undrift.model.limits import MAX_NESTING
from undrift.model.regex import regex
from undrift.model.yaml import native
from undrift.model.yaml.document import Document, is_too_deep
from undrift.model.yaml.scalars import as_value, resolve

# Each pattern starts with a set of characters, which `re` scans for quickly, and then looks back to
# see that a token could start there. None does after a colon within a word, as in `web:1.0`.
_AT_TOKEN_START = r"(?<![^ \n\[{,:].)(?<![A-Za-z0-9]:.)"
_NUMBER_LIKE = regex(
    rf"[-+.0-9yYnN]{_AT_TOKEN_START}(?:(?<=[yYnN])|(?<![yYnN])[-+.:\w]*+(?<=[^-]))(?![^ \n,\]}}:])"
)
# Anchors (an alias without one is an error), tags, explicit keys, merges, directives, odd blanks.
_SYNTAX = regex(
    rf"[&!?<%\t\r\x85\u2028\u2029\ufeff](?:(?<![&!?<%])|{_AT_TOKEN_START}"
    r"(?:(?<=&)[^&\s]|(?<=[!?])|(?<=<)<|(?<![^\n].)(?<=%)))"
)
_NESTED_DASH = regex(r"- +- ")
_ESCAPED_COLON = regex(r"\\(?:x|u00|U000000)3[aA]")
_FLOW_MAP = regex(r'\{(?:(?<![^ \n\[,]\{)|(?<=["\']:\{))[^}]')
_COMMENT_LINES = regex(r"^ *#.*", re.MULTILINE)
_PREAMBLE = regex(r"(?: *+(?:#.*)?\n)*+")
_DEEP_INDENT = " " * MAX_NESTING
_LONGEST_NUMBER = 64
_LARGE, _BYTES_A_CHARACTER = 2**20, 32


def try_fast(text: str, first_line: int) -> Document | None:
    """The document, exactly as the builder would give it, or None to leave it to the builder."""
    if not (_has_room(text) and _looks_plain(text)):
        return None
    try:
        loaded = native.loads(text)
        encoded = msgspec.json.encode(loaded)
    except (ValueError, TypeError, OverflowError, RecursionError):
        return None
    # The trip through JSON shares equal keys in memory, and alters dates and keys that are no text.
    value = msgspec.json.decode(encoded)
    if value != loaded or not isinstance(value, (dict, list)) or _may_repeat_a_key(text, encoded):
        return None
    if len(encoded) > 2 * MAX_NESTING and is_too_deep(value):
        return None
    preamble = _PREAMBLE.match(text)
    return Document(value, first_line + text.count("\n", 0, preamble.end() if preamble else 0))


def _has_room(text: str) -> bool:
    """Checks that there is enough memory, since ryaml aborts the process when it runs out."""
    try:
        if len(text) > _LARGE:
            bytes(len(text) * _BYTES_A_CHARACTER)  # Reserved and freed, but never touched.
    except MemoryError:
        return False
    return True


def _looks_plain(text: str) -> bool:
    return not (
        _SYNTAX.search(text)
        or _may_nest_deeply(text)
        or "\n..." in text
        or text.startswith("...")
        or not all(map(_reads_alike, set(_NUMBER_LIKE.findall(text))))
    )


def _may_nest_deeply(text: str) -> bool:
    """Looks for deep nesting, on which ryaml's recursion would overflow the stack."""
    opened = text.count("[") + text.count("{") - text.count("{}")
    return opened > 2 * MAX_NESTING or _DEEP_INDENT in text or bool(_NESTED_DASH.search(text))


def _reads_alike(word: str) -> bool:
    return len(word) <= _LONGEST_NUMBER and _short_word_reads_alike(word.removesuffix(":"))


@functools.lru_cache(maxsize=4096)
def _short_word_reads_alike(word: str) -> bool:
    try:
        theirs: Any = native.loads(f"a: {word}")["a"]
        ours = as_value(resolve(word))
    except (ValueError, OverflowError):
        return False
    return type(theirs) is type(ours) and theirs == ours


def _may_repeat_a_key(text: str, encoded: bytes) -> bool:
    """Looks for a repeated key by counting colons: one that is overwritten loses its colon."""
    # The JSON could gain a colon that hides the loss: from `{key}`, or from an escape.
    if (b":null" in encoded and _FLOW_MAP.search(text)) or _ESCAPED_COLON.search(text):
        return True
    lost = text.count(":") - encoded.count(b":")
    if lost and b"#" not in encoded:
        comments = "".join(_COMMENT_LINES.findall(text))
        return lost != comments.count(":")
    return lost != 0
