"""Writes an edit as a Git binary patch, which shows no line of context."""

import base64
import hashlib
import re
import zlib
from collections.abc import Iterator
from itertools import accumulate

from undrift.adopt.operations import changed_ranges

# The limits of Git's formats.
_LONGEST_COPY, _LONGEST_INSERT, _BYTES_A_LINE = 0xFFFF, 0x7F, 52


def binary_patch(old: bytes, new: bytes) -> str:
    """The part of a patch that follows its `diff --git` line."""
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
    for i1, i2, j1, j2 in changed_ranges(before, after):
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
