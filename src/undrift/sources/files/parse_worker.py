"""Parses manifests in a second process, while the first parses others.

It only saves time. Whatever it does not deliver, for any reason, the first process parses itself.
"""

import contextlib
import os
import subprocess
import sys
from collections.abc import Sequence

import msgspec

from undrift.model.errors import InputError
from undrift.model.memo import digest_of
from undrift.model.reading import read_file
from undrift.model.yaml.reader import gc_paused, read_documents
from undrift.sources.files.parse_cache import keepable

_COMMAND = (sys.executable, "-P", "-m", __name__)
# Fewer files are parsed before a process has started.
_FEWEST_FILES = 20


class ParseWorker:
    def __init__(self, files: Sequence[str]) -> None:
        self._files = set(files)
        self._results: dict[bytes, bytes] = {}
        self._process: subprocess.Popen[bytes] | None = None
        if len(files) >= _FEWEST_FILES and (os.cpu_count() or 1) > 1:
            with contextlib.suppress(OSError):
                self._start(files)

    def _start(self, files: Sequence[str]) -> None:
        pipe = subprocess.PIPE
        self._process = subprocess.Popen(
            _COMMAND, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL
        )
        assert self._process.stdin
        with self._process.stdin as names:
            names.write(b"\0".join(map(os.fsencode, files)))

    def result(self, name: str, digest: bytes) -> bytes | None:
        """Returns the parsed content with this digest. It waits if `name` is the worker's."""
        if self._process and self._process.stdout and name in self._files:
            with contextlib.suppress(msgspec.DecodeError):
                reply = self._process.stdout.read()
                self._results = msgspec.msgpack.decode(reply, type=dict[bytes, bytes])
            self.stop()
        return self._results.pop(digest, None)

    def stop(self) -> None:
        if self._process:
            with self._process:
                self._process.kill()
        self._process = None


def _serve() -> None:
    results = {}
    with gc_paused():
        for name in map(os.fsdecode, sys.stdin.buffer.read().split(b"\0")):
            with contextlib.suppress(InputError):
                data = read_file(name)
                if encoded := keepable(read_documents(data, name)):
                    results[digest_of(data)] = encoded
    sys.stdout.buffer.write(msgspec.msgpack.encode(results))


if __name__ == "__main__":
    _serve()
