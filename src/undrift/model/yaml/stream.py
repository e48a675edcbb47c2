"""Splits YAML text into documents as kubectl does, and picks the way to parse each."""

import re
from collections.abc import Iterator
from itertools import pairwise

from undrift.model.paths import Path
from undrift.model.regex import regex
from undrift.model.yaml.document import AliasBudget, Document, ParseError, is_too_deep

_SEPARATOR = regex(r"\n---(.*)")
_BLANK = regex(r"(?: *+(?:#[ -~]*+)?\n)*+")
_ITEMS = regex(r"^items:\n(?=- )", re.MULTILINE)
_ITEM_START = regex(r"\n- ")
_ITEMS_END = regex(r"\n(?![ \n#]|- )")


def split(text: str) -> Iterator[tuple[str, int]]:
    """The text and first line of each document. kubectl splits by line, before it parses."""
    text = "\n" + text.replace("\r\n", "\n") + ("" if text.endswith("\n") else "\n")
    start, line = 1, 1
    for separator in _SEPARATOR.finditer(text):
        chunk = text[start : separator.start() + 1]
        yield chunk.removeprefix("\ufeff"), line
        line += chunk.count("\n")
        if separator[1].strip()[:1] not in ("", "#"):
            raise ParseError(line, "only a comment may follow --- on its line: move the rest down")
        start, line = separator.end() + 1, line + 1
    yield text[start:].removeprefix("\ufeff"), line


def yaml_documents(text: str) -> Iterator[Document]:
    """Yields the documents in `text`. Raises ParseError."""
    budget = AliasBudget()
    for chunk, line in split(text):
        if not _BLANK.fullmatch(chunk):
            yield _by_item(chunk, line, budget) or _whole(chunk, line, budget)


def _whole(text: str, line: int, budget: AliasBudget) -> Document:
    from undrift.model.yaml.fast import try_fast

    document = try_fast(text, line)
    # Only the builder knows the lines of a List's items.
    if document and not (isinstance(document.value, dict) and document.value.get("items")):
        return document
    from undrift.model.yaml.builder import build

    return build(text, line, budget)


def _by_item(text: str, line: int, budget: AliasBudget) -> Document | None:
    """Reads a List in kubectl's layout item by item, which keeps a large snapshot fast and small.

    A cut within a quoted or bracketed value, or between an anchor and its alias, leaves a piece
    that does not parse. Then the answer is None, and the document is read whole.
    """
    header = _ITEMS.search(text) if "items:\n- " in text else None
    end = header and _ITEMS_END.search(text, header.end())
    if not header or not end or "&" in text[: header.end()] or "*" in text[end.end() :]:
        return None
    if any(line_break in text for line_break in "\r\x85\u2028\u2029"):
        return None
    cuts = [cut.start() + 1 for cut in _ITEM_START.finditer(text, header.end() - 1, end.end())]
    items, lines = [], []
    duplicates: list[Path] = []
    at = line + text.count("\n", 0, header.end())
    try:
        shell = _whole(f"{text[: header.end()]}- 0\n{text[end.end() :]}", line, budget)
        if shell.duplicates or shell.item_lines != (at,) or shell.value["items"] != [0]:
            return None
        for index, (start, stop) in enumerate(pairwise([*cuts, end.end()])):
            piece = _whole(text[start:stop], at, budget)
            if len(piece.value) != 1 or not text[start + 2].isalpha() or is_too_deep([piece.value]):
                return None
            items += piece.value
            lines.append(at)
            duplicates += [("items", index, *path[1:]) for path in piece.duplicates]
            at += text.count("\n", start, stop)
    except ParseError:
        return None
    return Document(shell.value | {"items": items}, shell.line, tuple(duplicates), tuple(lines))
