"""The parts of a container image's name."""

from msgspec import Struct


class Image(Struct, frozen=True):
    """`name` holds the registry too. A part that is not there is empty."""

    name: str
    tag: str
    digest: str

    @classmethod
    def of(cls, text: str) -> "Image":
        rest, _, digest = text.partition("@")
        name, colon, tag = rest.rpartition(":")
        return cls(name, tag, digest) if colon and "/" not in tag else cls(rest, "", digest)
