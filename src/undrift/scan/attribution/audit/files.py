"""Finds the files of an audit log, and turns their bytes into events in bounded memory."""

import contextlib
import gzip
import io
import re
import sys
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec

from undrift.model.errors import InputError
from undrift.scan.attribution.audit.formats import LISTS, MALFORMED, Event, decode_event, events_in

STDIN = "-"
BLOCK_BYTES = 1 << 18

_LARGEST_RECORD = 64 << 20
_GZIP = b"\x1f\x8b"
_BOM = b"\xef\xbb\xbf"
# Amazon Data Firehose puts nothing between two records.
_JOINED, _APART = b'}{"messageType"', b'}\n{"messageType"'
_LIST_OPENS = re.compile(rb'\s*"(%s)"\s*:\s*\[\s*' % "|".join(LISTS).encode())
# A line of the list or the object that holds the records of an indented export.
_FRAME = re.compile(rb'[\s\[\]},]*|\s+"\w+"\s*:.*')


class Parser:
    """Parses one file, fed in pieces of any size. A record is a line or an indented object."""

    def __init__(self) -> None:
        self.events = 0
        # Records that were torn, or are no audit events.
        self.skipped = 0
        self._rest = b""
        # The lines so far of an indented record, and how its last line begins.
        self._record = bytearray()
        self._closing: bytes | None = None

    def feed(self, data: bytes) -> list[Event]:
        """The events that `data` completes."""
        *lines, self._rest = (self._rest + data).replace(_JOINED, _APART).split(b"\n")
        if len(self._rest) + len(self._record) > _LARGEST_RECORD:
            self._rest = b""
            self._drop_record()
        found: list[Event] = []
        for line in lines:
            if self._closing is not None:
                found += self._continue_record(line, self._closing)
                continue
            try:
                found.append(decode_event(line))
            except MALFORMED:
                found += self._other_line(line)
        self.events += len(found)
        return found

    def finish(self) -> list[Event]:
        found = self.feed(b"\n")
        if self._closing is not None:
            self._drop_record()
        return found

    def whole_rest(self) -> list[Event]:
        """Takes a last line that lacks its newline, unless it is still being written."""
        try:
            msgspec.json.decode(self._rest, type=msgspec.Raw)
        except MALFORMED:
            return []
        return self.feed(b"\n")

    def _other_line(self, line: bytes) -> list[Event]:
        line = line.removeprefix(_BOM).rstrip()
        if line.lstrip(b" \t[") == b"{":
            self._record, self._closing = bytearray(b"{"), line[:-1].replace(b"[", b"") + b"}"
            return []
        if _FRAME.fullmatch(line):
            return []
        # CloudWatch puts a time before each event, and a list has brackets and commas.
        return self._decode(b"[%s]" % line[max(0, line.find(b"{")) : line.rfind(b"}") + 1])

    def _continue_record(self, line: bytes, closing: bytes) -> list[Event]:
        if closing == b"}" and _LIST_OPENS.fullmatch(line) and len(line) - len(line.lstrip()) <= 4:
            # This object only holds the records, and may be of any size.
            self._record, self._closing = bytearray(), None
            return []
        if line.startswith(b"{"):
            self._drop_record()
            return self._other_line(line)
        if not line.startswith(closing):
            self._record += line
            return []
        record, self._record, self._closing = self._record, bytearray(), None
        return [
            *self._decode(b"%s}" % record),
            *self._other_line(line[len(closing) :].strip(b", ")),
        ]

    def _decode(self, text: bytes) -> list[Event]:
        try:
            found = list(events_in(text))
        except MALFORMED:
            found = []
        self.skipped += not found
        return found

    def _drop_record(self) -> None:
        self.skipped += 1
        self._record, self._closing = bytearray(), None


def files_of(paths: Sequence[str]) -> list[str]:
    """Each file once, with a folder's files at any depth. Raises InputError if a path is absent."""
    found: list[str] = []
    for path in paths:
        if path != STDIN and not Path(path).exists():
            raise InputError(f"the audit log {path} does not exist: check --audit-log")
        if path != STDIN and Path(path).is_dir():
            found += sorted(str(file) for file in Path(path).rglob("*") if file.is_file())
        else:
            found.append(path)
    return list(dict.fromkeys(found))


@contextlib.contextmanager
def opened(name: str) -> Iterator[io.BufferedIOBase]:
    """The file or standard input, decompressed if it is gzipped. Raises InputError."""
    try:
        with open(
            sys.stdin.fileno() if name == STDIN else name, "rb", closefd=name != STDIN
        ) as raw:
            yield gzip.GzipFile(fileobj=raw) if raw.peek(2).startswith(_GZIP) else raw
    except OSError as error:
        raise InputError(f"cannot read the audit log {name}: {error.strerror or error}") from None


def batches(stream: io.BufferedIOBase, parser: Parser) -> Iterator[list[Event]]:
    """The events up to the stream's present end. A damaged archive counts as one torn record."""
    try:
        while data := stream.read1(BLOCK_BYTES):
            yield parser.feed(data)
    except (EOFError, zlib.error, gzip.BadGzipFile):
        parser.skipped += 1
