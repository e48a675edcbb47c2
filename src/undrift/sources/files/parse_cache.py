"""Spares parsing a large tree of manifests again, by keeping each file's documents as JSON."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING

import msgspec

from undrift.model.manifest_files import Parse, configures_a_tool
from undrift.model.memo import Memo, digest_of
from undrift.model.yaml.reader import Document, read_documents

if TYPE_CHECKING:
    from undrift.sources.files.parse_worker import ParseWorker

# Parsing this much takes no longer than opening the cache, so a small run leaves nothing on disk.
_ALWAYS_PARSED_BYTES = 64 * 1024
# Once this much was not in the cache, the rest is probably not either.
_WORKER_FROM_BYTES = 256 * 1024
# In lower-case JSON, these give away a Secret or a private key: at any depth, or inside a string.
_SECRET_SIGNS = (
    b'"kind":"secret',
    b"kind: secret",
    b'\\"secret\\"',
    b"stringdata",
    b"private key-----",
)
_decode = msgspec.json.Decoder(list[Document]).decode


class ParseCache:
    """Caches one pass over `files`, which were found in `paths` and are read in order.

    A file is identified by its content, never by its name or time. Input that is not among `files`,
    such as a pipe, is never stored.
    """

    def __init__(self, paths: Sequence[str], files: Sequence[str]) -> None:
        self._paths, self._unread = paths, dict.fromkeys(files)
        self._bytes_read = self._bytes_missed = 0
        self._memo: Memo | None = None
        self._worker: ParseWorker | None = None

    def __enter__(self) -> Parse:
        return self._documents

    def __exit__(self, *_: object) -> None:
        if self._worker:
            self._worker.stop()
        # A reading that ended early has not used the later files' entries, and would drop them.
        if self._memo and not self._unread:
            self._memo.save()

    def _documents(self, data: bytes, name: str) -> list[Document]:
        """Gives what `read_documents` gives, and raises as it does."""
        is_file = name in self._unread
        self._unread.pop(name, None)
        self._bytes_read += len(data)
        if not is_file or self._bytes_read <= _ALWAYS_PARSED_BYTES:
            return read_documents(data, name)
        if self._memo is None:
            self._memo = Memo("documents", [os.path.realpath(path) for path in self._paths])
        key = digest_of(data)
        kept = self._memo.get(key) or (self._worker and self._worker.result(name, key))
        if kept:
            self._memo.put(key, kept)
            return _decode(kept)
        self._count_miss(len(data))
        documents = read_documents(data, name)
        if encoded := keepable(documents):
            self._memo.put(key, encoded)
        return documents

    def _count_miss(self, size: int) -> None:
        """After enough misses, hands the later files to a second process.

        It gets less than half of them, since it has to start first.
        """
        self._bytes_missed += size
        if self._worker is None and self._bytes_missed > _WORKER_FROM_BYTES:
            from undrift.sources.files.parse_worker import ParseWorker

            self._worker = ParseWorker(list(self._unread)[len(self._unread) * 5 // 9 :])


def keepable(documents: list[Document]) -> bytes | None:
    """Encodes a file's documents for the cache, or returns None if they must not be stored.

    Only Kubernetes objects with no Secret in them are stored. A folder may also hold files such as
    Helm values or a cloud key, in which anything could be a credential.
    """
    if any(document.duplicates or not _is_object(document.value) for document in documents):
        return None
    encoded = msgspec.json.encode(documents)
    lowered = encoded.lower()
    return None if any(sign in lowered for sign in _SECRET_SIGNS) else encoded


def _is_object(value: object) -> bool:
    if not isinstance(value, dict) or "apiVersion" not in value or "kind" not in value:
        return False
    if value["kind"] == "List" and isinstance(items := value.get("items"), list):
        return all(map(_is_object, items))
    return "metadata" in value and not configures_a_tool(value, "")
