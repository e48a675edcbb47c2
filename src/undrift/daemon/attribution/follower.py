"""Follows audit logs as they grow and are rotated."""

import contextlib
import gzip
import io
from collections.abc import Callable, Sequence
from pathlib import Path

from undrift.daemon.logs import log
from undrift.model.errors import InputError
from undrift.scan.attribution.audit.files import STDIN, Parser, batches, files_of, opened
from undrift.scan.attribution.audit.formats import Event

Sink = Callable[[list[Event]], None]


class Follower:
    """The constructor raises InputError if a path does not exist. One thread calls `poll`."""

    def __init__(self, paths: Sequence[str], sink: Sink) -> None:
        self._paths, self._sink = [path for path in paths if path != STDIN], sink
        self.reads_stdin = STDIN in paths
        # By device and inode, so that a file that is renamed is not read again.
        self._tails: dict[tuple[int, int], _Tail] = {}
        self._errors: set[str] = set()
        files_of(self._paths)

    def poll(self) -> None:
        """Reads all that is new."""
        present, errors = set(), set()
        for path in self._paths:
            # During a rotation the path may be gone for a moment.
            for name in files_of([path]) if Path(path).exists() else []:
                try:
                    present.add(self._read(name))
                except (InputError, OSError) as error:
                    errors.add(str(error))
        for identity in self._tails.keys() - present:
            self._tails.pop(identity).close()
        for message in errors - self._errors:
            log("error", "cannot read an audit log", reason=message)
        self._errors = errors

    def read_stdin(self) -> None:
        """Returns once standard input has ended."""
        parser = Parser()
        with opened(STDIN) as stream:
            for batch in batches(stream, parser):
                self._sink(batch)
        self._sink(parser.finish())

    def close(self) -> None:
        while self._tails:
            self._tails.popitem()[1].close()

    def _read(self, name: str) -> tuple[int, int]:
        status = Path(name).stat()
        identity = status.st_dev, status.st_ino
        if identity not in self._tails:
            self._tails[identity] = _Tail(self._sink)
        self._tails[identity].read(name, status.st_size)
        return identity


class _Tail:
    """One file. It stays open while it grows, so that its last lines outlive a rotation."""

    def __init__(self, sink: Sink) -> None:
        self._sink, self._parser = sink, Parser()
        self._open = contextlib.ExitStack()
        self._stream: io.BufferedIOBase | None = None
        self._size = self._offset = self._skipped = 0

    def read(self, name: str, size: int) -> None:
        if size == self._size:
            return
        # An archive cannot be resumed, and a file that has shrunk was emptied by its rotation.
        if size < self._size or self._offset == 0:
            self._parser, self._offset, self._skipped = Parser(), 0, 0
        first, self._size = self._size == 0, size
        if self._stream is None:
            self._stream = self._open.enter_context(opened(name))
        self._stream.seek(self._offset)
        self._drain()
        archive = isinstance(self._stream, gzip.GzipFile)
        self._offset = 0 if archive else self._stream.tell()
        self._sink(self._parser.finish() if archive else self._parser.whole_rest())
        # Most files of a folder never grow, and there may be thousands.
        if archive or first:
            self._release()
        if self._parser.skipped > self._skipped:
            self._skipped = self._parser.skipped
            log("warning", "skipped lines of an audit log", file=name, lines=self._skipped)

    def close(self) -> None:
        with contextlib.suppress(OSError):
            self._drain()
        self._release()

    def _drain(self) -> None:
        if self._stream:
            for batch in batches(self._stream, self._parser):
                self._sink(batch)

    def _release(self) -> None:
        self._open.close()
        self._stream = None
