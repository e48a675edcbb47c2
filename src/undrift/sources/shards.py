"""Splits apps among replicas, in a way that every replica and every release agrees on."""

import hashlib

from undrift.compare.patterns import any_glob
from undrift.sources.options import Sources


def is_taken(app: str, sources: Sources, *other_names: str) -> bool:
    """Whether the app is in this shard, and `--exclude-app` matches none of its names."""
    is_excluded = any(any_glob(sources.exclude_apps, name) for name in (app, *other_names))
    return not is_excluded and in_shard(app, sources.shard)


def in_shard(app: str, shard: tuple[int, int] | None) -> bool:
    if shard is None:
        return True
    index, count = shard
    return int.from_bytes(hashlib.sha256(app.encode()).digest()[:8]) % count == index
