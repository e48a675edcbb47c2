"""Splits apps among replicas, in a way that every replica and every release agrees on."""

import hashlib


def in_shard(app: str, shard: tuple[int, int] | None) -> bool:
    if shard is None:
        return True
    index, count = shard
    return int.from_bytes(hashlib.sha256(app.encode()).digest()[:8]) % count == index
