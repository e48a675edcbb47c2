"""Repositories, charts and renders kept between runs: private, bounded, and safe to share."""

import contextlib
import fcntl
import hashlib
import os
import shutil
from collections.abc import Iterator
from pathlib import Path

import msgspec

from undrift.model.cache_files import read_cached, write_cached
from undrift.model.folders import cache_dir, make_private

_LOCK = ".lock"
_encode = msgspec.json.Encoder(order="sorted").encode


def key_of(*inputs: object) -> str:
    return hashlib.sha256(_encode(inputs)).hexdigest()[:40]


class Cache:
    """The cache folder. An entry is a file or a folder. Losing or damaging one costs only time."""

    def __init__(self, most_bytes: int, fallback: Path) -> None:
        """Opens the user's cache folder, or `fallback` if that is read-only or another user's."""
        self._most_bytes, self._grown = most_bytes, False
        self._root = cache_dir() / "sources"
        if not _make_usable(self._root):
            self._root = fallback
            make_private(fallback)

    def get(self, key: str) -> bytes | None:
        path = self._root / key
        with contextlib.suppress(OSError):
            os.utime(path)
        return read_cached(path)

    def put(self, key: str, data: bytes) -> None:
        self._grown = True
        write_cached(self._root / key, data)

    @contextlib.contextmanager
    def folder(self, key: str) -> Iterator[Path]:
        """Locks the folder of `key` against other threads and runs. It may not exist yet."""
        self._grown = True
        path = self._root / key
        make_private(self._root)
        with _locked(path, fcntl.LOCK_EX):
            with contextlib.suppress(OSError):
                os.utime(path)
            yield path

    def trim(self) -> None:
        """Drops the entries that were used longest ago, until the rest are within the bound."""
        if not self._grown:
            return
        self._grown = False
        entries = []
        for path in self._root.glob("*"):
            with contextlib.suppress(OSError):
                if path.suffix != _LOCK:
                    entries.append((path.stat().st_mtime, _size(path), path))
        excess = sum(size for _, size, _ in entries) - self._most_bytes
        for _, size, path in sorted(entries):
            if excess <= 0:
                break
            with contextlib.suppress(OSError):
                _remove(path)
                excess -= size


def _make_usable(folder: Path) -> bool:
    try:
        make_private(folder)
        if folder.stat().st_uid != os.geteuid():
            return False
        folder.chmod(0o700)
    except OSError:
        return False
    return os.access(folder, os.W_OK)


@contextlib.contextmanager
def _locked(path: Path, how: int) -> Iterator[None]:
    descriptor = os.open(path.with_suffix(_LOCK), os.O_CREAT | os.O_RDWR, 0o600)
    try:
        fcntl.flock(descriptor, how)
        yield
    finally:
        os.close(descriptor)


def _size(path: Path) -> int:
    if path.is_dir():
        return sum(file.lstat().st_size for file in path.rglob("*"))
    return path.stat().st_size


def _remove(path: Path) -> None:
    """Deletes an entry. Raises OSError for a folder that is in use."""
    if not path.is_dir():
        path.unlink()
        return
    with _locked(path, fcntl.LOCK_EX | fcntl.LOCK_NB):
        shutil.rmtree(path)
