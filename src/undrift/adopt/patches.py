"""An edit as a patch, for people and for `git apply`. Neither shows a line that may be secret."""

import base64
import hashlib
import re
import zlib
from collections.abc import Collection, Iterator
from difflib import SequenceMatcher
from itertools import accumulate
from typing import AnyStr

from undrift.adopt.files import Edit
from undrift.adopt.operations import shared_start
from undrift.adopt.secrets import secret_lines
from undrift.model.report import MASK

# Ranges of old and of new lines.
_Change = tuple[int, int, int, int]

_CONTEXT = 3
_LONGEST_COPY, _LONGEST_INSERT, _BYTES_A_LINE = 0xFFFF, 0x7F, 52


class Patch:
    """One file's edit as a diff that shows no secret.

    `secrets` are values to hide, besides what looks like a password.
    """

    def __init__(self, edit: Edit, secrets: Collection[str]) -> None:
        self._edit = edit
        self._old, self._new = (
            re.findall(r"[^\n]*\n|[^\n]+", t) for t in (edit.file.text, edit.text)
        )
        self._hidden_old = secret_lines(self._old, secrets)
        # A new file is made only of an object in which nothing needs a mask.
        self._hidden_new = set() if edit.file.is_new else secret_lines(self._new, secrets)
        self._changes = _changes(self._old, self._new)

    def lines(self) -> Iterator[str]:
        """A unified diff without its line ends. A changed line that is secret is masked."""
        yield from (
            f"{sign} {_quoted(side, self._edit.file.name)}"
            for sign, side in (("---", "a"), ("+++", "b"))
        )
        yield from (line.rstrip("\r\n") for line in self._hunks(self._old, self._new))

    @property
    def is_readable(self) -> bool:
        """Whether text will do for `git apply`, which wants a line of context after each hunk."""
        for i1, i2, j1, j2 in self._changes:
            if self._hidden_old & set(range(i1, i2 + 1)) or self._hidden_new & set(range(j1, j2)):
                return False
        return b"\0" not in self._edit.file.data

    def for_git(self) -> bytes:
        """The patch for `git apply`.

        Unless it `is_readable`, a binary delta, which names what stays by offset alone.
        """
        file = self._edit.file
        old, new = (_quoted(side, file.name) for side in "ab")
        head = f"diff --git {old} {new}\n"
        if file.is_new:
            head, old = f"{head}new file mode 100644\n", "/dev/null"
        if not self.is_readable:
            return (head + _binary(file.data, file.encoded(self._edit.text))).encode()
        mark = file.encoded("").decode()
        before, after = (
            [mark + line for line in lines[:1]] + lines[1:] for lines in (self._old, self._new)
        )
        end = "\t" if " " in file.name else ""
        return "".join(
            [
                head,
                f"--- {old}{end * (not file.is_new)}\n+++ {new}{end}\n",
                *self._hunks(before, after),
            ]
        ).encode()

    def _hunks(self, old: list[str], new: list[str]) -> Iterator[str]:
        groups: list[tuple[int, int, list[_Change]]] = []
        for change in _changes(old, new):
            start, end = self._context(change)
            if groups and start <= groups[-1][1]:
                groups[-1] = (groups[-1][0], end, [*groups[-1][2], change])
            else:
                groups.append((start, end, [change]))
        for start, end, changes in groups:
            first, last = (
                start + changes[0][2] - changes[0][0],
                end + changes[-1][3] - changes[-1][1],
            )
            yield f"@@ -{_range(start, end)} +{_range(first, last)} @@\n"
            at = start
            for i1, i2, j1, j2 in changes:
                yield from _marked(" ", old, range(at, i1), self._hidden_old)
                yield from _marked("-", old, range(i1, i2), self._hidden_old)
                yield from _marked("+", new, range(j1, j2), self._hidden_new)
                at = i2
            yield from _marked(" ", old, range(at, end), self._hidden_old)

    def _context(self, change: _Change) -> tuple[int, int]:
        start, end = change[:2]
        while start > max(0, change[0] - _CONTEXT) and start - 1 not in self._hidden_old:
            start -= 1
        while end < min(len(self._old), change[1] + _CONTEXT) and end not in self._hidden_old:
            end += 1
        return start, end


def _changes(old: list[AnyStr], new: list[AnyStr]) -> list[_Change]:
    """Finds the ranges of lines that differ.

    The ends that they share are set aside first, which keeps a large file quick.
    """
    head = shared_start(old, new)
    tail = shared_start(old[head:][::-1], new[head:][::-1])
    matcher = SequenceMatcher(None, old[head : len(old) - tail], new[head : len(new) - tail])
    codes = matcher.get_opcodes()
    return [(a + head, b + head, c + head, d + head) for tag, a, b, c, d in codes if tag != "equal"]


def _range(start: int, end: int) -> str:
    return f"{start + (end > start)},{end - start}"


def _marked(sign: str, lines: list[str], indexes: range, hidden: set[int]) -> Iterator[str]:
    for index in indexes:
        line = lines[index]
        if index in hidden:
            yield f"{sign}{line[: len(line) - len(line.lstrip(' '))]}{MASK}\n"
        elif line.endswith("\n"):
            yield sign + line
        else:
            yield from (f"{sign}{line}\n", "\\ No newline at end of file\n")


def _quoted(side: str, name: str) -> str:
    """As Git quotes a path."""
    if re.fullmatch(r"[ !#-\[\]-~]*", name):
        return f"{side}/{name}"
    data = name.encode(errors="surrogateescape")
    spelt = (chr(b) if 32 <= b < 127 and b not in b'"\\' else f"\\{b:03o}" for b in data)
    return f'"{side}/{"".join(spelt)}"'


def _binary(old: bytes, new: bytes) -> str:
    delta = b"".join([_varint(len(old)), _varint(len(new)), *_instructions(old, new)])
    packed, lines = zlib.compress(delta), []
    for at in range(0, len(packed), _BYTES_A_LINE):
        piece = packed[at : at + _BYTES_A_LINE]
        length = (
            chr(ord("A") + len(piece) - 1) if len(piece) <= 26 else chr(ord("a") + len(piece) - 27)
        )
        lines.append(f"{length}{base64.b85encode(piece, pad=True).decode()}\n")
    blobs = (
        hashlib.sha1(b"blob %d\0%s" % (len(d), d), usedforsecurity=False).hexdigest()
        for d in (old, new)
    )
    return f"index {'..'.join(blobs)}\nGIT binary patch\ndelta {len(delta)}\n{''.join(lines)}\n"


def _instructions(old: bytes, new: bytes) -> Iterator[bytes]:
    """Encodes the edit as a Git delta.

    Within changed lines too, a word that the old file has is copied, and not spelt out.
    """
    before, after = old.splitlines(keepends=True), new.splitlines(keepends=True)
    offsets, at = [0, *accumulate(map(len, before))], 0
    for i1, i2, j1, j2 in _changes(before, after):
        yield from _copy(at, offsets[i1] - at)
        for word in re.findall(rb"[^\s,{}]+|[\s,{}]+", b"".join(after[j1:j2])):
            if (found := old.find(word)) >= 0:
                yield from _copy(found, len(word))
            else:
                pieces = (
                    word[n : n + _LONGEST_INSERT] for n in range(0, len(word), _LONGEST_INSERT)
                )
                yield from (bytes([len(piece)]) + piece for piece in pieces)
        at = offsets[i2]
    yield from _copy(at, len(old) - at)


def _copy(offset: int, size: int) -> Iterator[bytes]:
    for at in range(0, size, _LONGEST_COPY):
        length = min(_LONGEST_COPY, size - at)
        yield b"\xbf" + (offset + at).to_bytes(4, "little") + length.to_bytes(2, "little")


def _varint(number: int) -> bytes:
    return (
        bytes([number]) if number < 0x80 else bytes([number & 0x7F | 0x80]) + _varint(number >> 7)
    )
