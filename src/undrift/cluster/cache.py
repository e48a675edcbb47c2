"""Replies kept on disk. The cache is only a help: if it is damaged or read-only, it is empty."""

import contextlib
import hashlib
from pathlib import Path

from undrift.model.folders import cache_dir, write_private


class Cache:
    """One server's entries. Each has a tag, such as an ETag, that says which version it is."""

    def __init__(self, server: str) -> None:
        self._folder = cache_dir() / "clusters" / _digest(server.encode()).decode()

    def load(self, key: str) -> tuple[str, bytes]:
        """The tag and the data, or two empty values."""
        try:
            checksum, _, entry = self._path(key).read_bytes().partition(b"\n")
        except OSError:
            return "", b""
        if checksum != _digest(entry):
            return "", b""
        tag, _, data = entry.partition(b"\n")
        return tag.decode(), data

    def store(self, key: str, tag: str, data: bytes) -> None:
        entry = tag.encode() + b"\n" + data
        with contextlib.suppress(OSError):
            write_private(self._path(key), _digest(entry) + b"\n" + entry)

    def _path(self, key: str) -> Path:
        return self._folder / _digest(key.encode()).decode()


def _digest(data: bytes) -> bytes:
    return hashlib.sha256(data).hexdigest()[:32].encode()
