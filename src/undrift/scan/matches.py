"""Remembers which objects matched Git, so that the next `diff` need not compare them again.

The comparison is a pure function. So a match holds for as long as all of its input is the same,
byte for byte: the live object, the manifest, the schema, the policy and undrift's own code. The
live object is still read from the cluster in every run.
"""

import hashlib
from operator import attrgetter

import msgspec

from undrift.cluster.live import Live
from undrift.compare.schema import Shape
from undrift.compare.sides import Context
from undrift.model.memo import Memo, digest_of
from undrift.model.objects import Desired

# Every field counts but these, so that one which is added later cannot be forgotten.
_source_fields = attrgetter(*(name for name in Desired.__struct_fields__ if name != "origin"))
_context_fields = attrgetter(
    *(name for name in Context.__struct_fields__ if name not in ("select", "find_holders"))
)
_encode = msgspec.msgpack.Encoder().encode


class Matches:
    """Holds digests of the comparisons that matched. `name` identifies what is compared."""

    def __init__(self, *name: object) -> None:
        self._memo = Memo("matches", *name)
        self._shapes: dict[Shape, bytes] = {}

    def key(self, source: Desired, live: Live, shape: Shape, context: Context) -> bytes | None:
        """The digest of one comparison's input, or None if it is not to be remembered."""
        # A weak password could be guessed from its digest.
        if live.kind == "Secret" or source.sensitive:
            return None
        try:
            if shape not in self._shapes:
                self._shapes[shape] = digest_of(_encode(shape.definition))
            inputs = (self._shapes[shape], _source_fields(source), _context_fields(context))
            # MessagePack says where it ends, so no two inputs give the same bytes.
            digest = hashlib.sha256(_encode(inputs))
        except (OverflowError, UnicodeEncodeError):
            return None
        digest.update(live.json)
        return digest.digest()

    def has(self, key: bytes) -> bool:
        return self._memo.get(key) is not None

    def add(self, key: bytes) -> None:
        self._memo.put(key, b"")

    def save(self) -> None:
        self._memo.save()
