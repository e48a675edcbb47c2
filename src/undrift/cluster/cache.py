"""Caches an API server's replies on disk. A damaged or read-only cache acts as an empty one."""

import hashlib

from undrift.model.cache_files import read_cached, write_cached
from undrift.model.folders import cache_dir


class Cache:
    """One server's entries. Each has a tag, such as an ETag, that says which version it is."""

    def __init__(self, server: str) -> None:
        self._folder = cache_dir() / "clusters" / _file_name(server)

    def load(self, key: str) -> tuple[str, bytes]:
        """Returns the tag and the data. Both are empty if nothing is stored."""
        tag, _, data = (read_cached(self._folder / _file_name(key)) or b"").partition(b"\n")
        return tag.decode(), data

    def store(self, key: str, tag: str, data: bytes) -> None:
        write_cached(self._folder / _file_name(key), tag.encode() + b"\n" + data)


def _file_name(key: str) -> str:
    return hashlib.sha256(key.encode()).hexdigest()[:32]
