"""Reads YAML and JSON as kubectl does. An error never quotes the input, which may be a Secret."""

import codecs
import gc
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from undrift.model.errors import InputError
from undrift.model.reading import check_size
from undrift.model.regex import regex
from undrift.model.yaml.document import TOO_DEEP, Document, ParseError
from undrift.model.yaml.json_stream import SURROGATE, json_documents
from undrift.model.yaml.stream import yaml_documents

__all__ = [
    "Document",
    "check_size",
    "decode_text",
    "gc_paused",
    "read_documents",
    "read_one",
    "read_single",
]

_JSON_START = regex(r"\s*\{")
_JSON_OBJECT = regex(r'\s*\{\s*"')
_CONFLICT = regex(r"^(?:<{7}|>{7})(?: |\r?$)", re.MULTILINE)
# Patterns that show the real cause, in the line of a syntax error or just above it.
_SIGNS = (
    (
        r"""^[ \t]*(?:- +)?(?:[\w./-]+: +(?:[^\s"'#|>][^#]*?)?)?\{\{""",
        "{{ }} marks a template that is not rendered: pipe `helm template` into -f -",
    ),
    (r"^[ -]*(?:[\w./-]+:)?\xa0", "a no-break space (U+00A0) stands for a space: replace it"),
    (r"^```", "a Markdown code fence was copied along: remove it"),
    (r"^\s*/[/*]", "// and /* */ comments are not allowed in JSON or YAML: remove them"),
    (r"\r---", "lines end in a lone CR, so kubectl reads only one document: save with LF or CRLF"),
)
_LINE_START = 4096
_RESAVE = "save the file as UTF-8"


@contextmanager
def gc_paused() -> Iterator[None]:
    """Pauses the garbage collector, which doubles the time of a bulk load and finds nothing."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def decode_text(data: bytes, name: str) -> str:
    """Decodes UTF-8, or UTF-16 with a byte order mark. Drops the mark and keeps line endings."""
    if data.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        raise InputError(f"{name}:1: kubectl cannot read UTF-32: {_RESAVE}")
    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    if not wide and b"\0" in data[:4]:
        raise InputError(f"{name}:1: not text, or UTF-16 without a byte order mark: {_RESAVE}")
    encoding = "UTF-16" if wide else "UTF-8"
    try:
        return data.decode(encoding).lstrip("\ufeff")
    except UnicodeDecodeError as error:
        line = 1 + data[: error.start].decode(encoding, "replace").count("\n")
        raise InputError(f"{name}:{line}: not valid {encoding} text: {_RESAVE}") from None


def read_documents(data: bytes | str, name: str) -> list[Document]:
    """All documents but the empty ones. Raises InputError as `name:LINE: cause`."""
    check_size(len(data), name)
    if isinstance(data, bytes):
        text = decode_text(data, name)
    else:
        text = data if data.isascii() else SURROGATE.sub("\ufffd", data).lstrip("\ufeff")
    try:
        with gc_paused():
            documents = _json_first(text) if _JSON_START.match(text) else yaml_documents(text)
            return [document for document in documents if document.value is not None]
    except ParseError as error:
        line, cause = _diagnose(text, error)
        raise InputError(f"{name}:{line}: {cause}") from None
    except MemoryError:
        raise InputError(f"cannot read {name}: it does not fit in memory") from None


def read_one(data: bytes | str, name: str) -> Any:
    """The value of a file that holds one document, or None if it is empty."""
    document = read_single(data, name)
    return document.value if document else None


def read_single(data: bytes | str, name: str) -> Document | None:
    documents = read_documents(data, name)
    if len(documents) > 1:
        raise InputError(f"{name}:{documents[1].line}: a second document starts here: keep one")
    return documents[0] if documents else None


def _json_first(text: str) -> list[Document]:
    """Like kubectl, goes on as YAML if the first or second value turns out not to be JSON."""
    documents, end = [], 0
    try:
        for document, end in json_documents(text):  # noqa: B007
            documents.append(document)
    except ParseError as json_error:
        if len(documents) > 1:
            raise
        rest = "\n" * text.count("\n", 0, end) + text[end:]
        try:
            documents += yaml_documents(rest)
        except ParseError as yaml_error:
            raise (json_error if _JSON_OBJECT.match(rest) else yaml_error) from None
    return documents


def _diagnose(text: str, error: ParseError) -> tuple[int, str]:
    """The likely reason behind a syntax error, where the text shows one."""
    if conflict := _CONFLICT.search(text):
        line = 1 + text.count("\n", 0, conflict.start())
        return line, "a merge conflict is not resolved: remove its markers"
    nearby = text.split("\n", error.line)[: error.line]
    if error.cause != TOO_DEEP:
        for line in range(max(1, len(nearby) - 2), len(nearby) + 1):
            for sign, cause in _SIGNS:
                if re.search(sign, nearby[line - 1][:_LINE_START]):
                    return line, cause
    return error.line, error.cause
