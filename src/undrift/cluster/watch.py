"""One watch stream. Reconnecting is its caller's job."""

from collections.abc import Iterator
from typing import Literal, Self

import msgspec
from msgspec import Raw, Struct

from undrift.cluster.errors import ReplyTooLarge, refusal
from undrift.cluster.http import Response
from undrift.cluster.live import Live
from undrift.cluster.resources import Resource
from undrift.cluster.transport import BROKEN, UNREADABLE
from undrift.model.errors import ClusterError
from undrift.model.limits import MAX_REPLY_BYTES


class Event(Struct, frozen=True):
    """A change, and the version from which to resume after it. A bookmark has no object."""

    type: Literal["ADDED", "MODIFIED", "DELETED", "BOOKMARK"]
    resource_version: str
    live: Live | None = None


class _Line(Struct):
    type: Literal["ADDED", "MODIFIED", "DELETED", "BOOKMARK", "ERROR"]
    object: Raw


class _Mark(Struct, rename="camel"):
    resource_version: str


class _Bookmark(Struct):
    metadata: _Mark


_decode_line = msgspec.json.Decoder(_Line).decode


class Watch:
    """A stream of events, to be iterated once. The server or `close`, on any thread, ends it.

    Raises ApiError with status 410 if the version has expired, and ClusterError if it breaks.
    """

    def __init__(self, resource: Resource, path: str, response: Response) -> None:
        self._resource, self._path, self._response = resource, path, response
        self._closed = self._reading = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __iter__(self) -> Iterator[Event]:
        self._reading = True
        try:
            for line in self._lines():
                if self._closed:
                    return
                yield self._event(line)
        except (*BROKEN, *UNREADABLE):
            if not self._closed:
                raise ClusterError(f"the watch of {self._path} broke off") from None
        finally:
            self._response.close()

    def close(self) -> None:
        self._closed = True
        self._response.interrupt()
        if not self._reading:
            self._response.close()

    def _lines(self) -> Iterator[bytes]:
        partial = bytearray()
        while not self._closed and (chunk := self._response.read()):
            *ends, rest = chunk.split(b"\n")
            for end in ends:
                if line := bytes(partial + end).strip():
                    yield line
                partial.clear()
            partial += rest
            if len(partial) > MAX_REPLY_BYTES:
                raise ReplyTooLarge(f"an event in the watch of {self._path} is too large")
        if partial.strip():
            yield bytes(partial)

    def _event(self, line: bytes) -> Event:
        event = _decode_line(line)
        body = bytes(event.object)
        if event.type == "ERROR":
            raise refusal(self._path, 0, body)
        if event.type == "BOOKMARK":
            mark = msgspec.json.decode(body, type=_Bookmark).metadata
            return Event(event.type, mark.resource_version)
        live = Live(self._resource.api_version, self._resource.kind, body)
        return Event(event.type, live.resource_version, live)
