"""Files in the cache. Each carries a checksum, so losing or damaging one costs only time."""

import contextlib
import hashlib
from pathlib import Path

from undrift.model.folders import write_private

_CHECKSUM_BYTES = 32


def read_cached(path: Path) -> bytes | None:
    """Returns what `write_cached` stored, or None if the file is absent or damaged."""
    try:
        stored = path.read_bytes()
    except OSError:
        return None
    checksum, data = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
    return data if hashlib.sha256(data).digest() == checksum else None


def write_cached(path: Path, data: bytes) -> None:
    """Stores `data` for its owner alone, or does nothing if the cache cannot be written."""
    with contextlib.suppress(OSError):
        write_private(path, hashlib.sha256(data).digest() + data, durable=False)
