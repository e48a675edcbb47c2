"""Keeps the results of a pure function from one run to the next, by a digest of its input."""

import contextlib
import functools
import hashlib
import os
from pathlib import Path

import msgspec

from undrift.model.cache_files import read_cached, write_cached
from undrift.model.folders import cache_dir

# The packages whose code and data decide how a manifest is parsed, and how it compares.
_DECIDING = ("model", "compare", "cluster", "scan", "sources/files")
_MOST_FILES = 64
_decode = msgspec.msgpack.Decoder(tuple[bytes, dict[bytes, bytes]]).decode


def digest_of(*parts: bytes) -> bytes:
    digest = hashlib.sha256()
    for part in parts:
        digest.update(len(part).to_bytes(8))
        digest.update(part)
    return digest.digest()


class Memo:
    """One file of results. It holds only those that the last run used, so it does not grow.

    Runs with different `name`s use different files, so that they do not evict each other's results.
    Results from another version of the code are dropped, since it may parse or judge differently.
    """

    def __init__(self, *name: object) -> None:
        self._path = cache_dir() / "memos" / digest_of(ascii(name).encode()).hex()[:32]
        self._earlier: dict[bytes, bytes] = {}
        self._used: dict[bytes, bytes] = {}
        with contextlib.suppress(msgspec.DecodeError):
            code, results = _decode(read_cached(self._path) or b"")
            if code == _code_digest():
                self._earlier = results

    def get(self, key: bytes) -> bytes | None:
        if key in self._earlier:
            self._used[key] = self._earlier[key]
        return self._used.get(key)

    def put(self, key: bytes, result: bytes) -> None:
        self._used[key] = result

    def save(self) -> None:
        """Writes the file if its results have changed, and deletes the oldest of too many files."""
        if self._used.keys() == self._earlier.keys():
            return
        write_cached(self._path, msgspec.msgpack.encode((_code_digest(), self._used)))
        with contextlib.suppress(OSError):
            files = sorted(self._path.parent.iterdir(), key=os.path.getmtime)
            for path in files[:-_MOST_FILES]:
                path.unlink()


@functools.cache
def _code_digest() -> bytes:
    """A digest of the code itself, as two installs from Git may have the same version number."""
    root = Path(__file__).parent.parent
    files = [
        Path(folder, name)
        for package in _DECIDING
        for folder, _, names in os.walk(root / package)
        for name in names
        if name.endswith((".py", ".yaml", ".json"))
    ]
    return digest_of(*(path.read_bytes() for path in sorted(files, key=str)))
