"""Finds a kind's schema by the cheapest way that is true to the server."""

import re
import threading
import time
from collections.abc import Callable
from urllib.parse import parse_qs, urlsplit

import msgspec
from msgspec import Struct

from undrift.cluster.addresses import group_path, object_path
from undrift.cluster.cache import Cache
from undrift.cluster.errors import ApiError
from undrift.cluster.resources import CRDS, Resource
from undrift.cluster.transport import Request, Transport
from undrift.compare.schema import (
    BUILTIN_VERSION,
    DISTILLED_FORMAT,
    Schema,
    Shape,
    builtin_shape,
    crd_shape,
    distil,
)
from undrift.model.errors import ClusterError
from undrift.model.objects import Object

_decode_object = msgspec.json.Decoder(Object).decode
# The server has no such document for this user, and asking again would not change that.
_NOT_OFFERED = (403, 404, 406)
# The kinds of one scan share a failure, rather than each waiting for its own time-out.
_FAULT_SECONDS = 10


class _Link(Struct):
    url: str = msgspec.field(name="serverRelativeURL")


class _Index(Struct):
    paths: dict[str, _Link]


class Shapes:
    """Fetches and caches schemas. Make a new one to see changes. Thread-safe."""

    def __init__(self, transport: Transport, cache: Cache, version: Callable[[], str]) -> None:
        self._transport, self._cache, self._version = transport, cache, version
        self._same_version: bool | None = None
        self._index_fault: tuple[float, ClusterError] | None = None
        self._index: _Index | None = None
        self._schemas: dict[str, Schema | None] = {}
        self._shapes: dict[Resource, Shape | None] = {}
        self._index_lock, self._version_lock = threading.Lock(), threading.Lock()
        self._locks: dict[str, threading.Lock] = {}

    def shape(self, resource: Resource) -> Shape | None:
        """A kind's schema. A fault raises ClusterError, or defaults would look like drift."""
        if resource not in self._shapes:
            with self._locks.setdefault(resource.api_version, threading.Lock()):
                if resource not in self._shapes:
                    self._shapes[resource] = self._find(resource)
        return self._shapes[resource]

    def _find(self, resource: Resource) -> Shape | None:
        shipped = builtin_shape(resource.api_version, resource.kind)
        if shipped is not None and self._runs_shipped_version():
            return shipped
        fault = None
        for ask in (self._published, self._declared if shipped is None else lambda _: shipped):
            try:
                if (shape := ask(resource)) is not None:
                    return shape
            except ClusterError as error:
                if not (isinstance(error, ApiError) and error.status in _NOT_OFFERED):
                    fault = error
        if fault:
            raise ClusterError(f"cannot read the schema of {resource.kind}: {fault}")
        return None

    def _runs_shipped_version(self) -> bool:
        with self._version_lock:
            if self._same_version is None:
                try:
                    self._same_version = _minor(self._version()) == _minor(BUILTIN_VERSION)
                except ClusterError:  # The server's own schema is right for any version.
                    self._same_version = False
            return self._same_version

    def _published(self, resource: Resource) -> Shape | None:
        if resource.api_version not in self._schemas:
            self._schemas[resource.api_version] = self._schema(group_path(resource.api_version))
        schema = self._schemas[resource.api_version]
        return None if schema is None else schema.shape(resource.api_version, resource.kind)

    def _declared(self, resource: Resource) -> Shape | None:
        path = object_path(CRDS, "", f"{resource.plural}.{resource.group}")
        crd = self._transport.fetch(Request("GET", path), _decode_object).value
        return crd_shape(crd, resource.version)

    def _schema(self, group: str) -> Schema | None:
        link = self._links().get(group.removeprefix("/"))
        if link is None:
            return None
        # Only the hash is taken from the link, whose path knows nothing of a proxy's prefix.
        digest = parse_qs(urlsplit(link.url).query).get("hash", [""])[0]
        path, tag = f"/openapi/v3{group}", f"{DISTILLED_FORMAT} {digest}"
        kept_tag, kept = self._cache.load(path)
        if kept_tag == tag:
            return Schema(_decode_object(kept))
        try:
            document = self._transport.fetch(Request("GET", path, {"hash": digest}), _decode_object)
        except ApiError as error:
            if error.status != 301:
                raise
            # The document changed since the index was read.
            digest, document = "", self._transport.fetch(Request("GET", path), _decode_object)
        distilled = distil(document.value)
        if digest:
            self._cache.store(path, tag, msgspec.json.encode(distilled))
        return Schema(distilled)

    def _links(self) -> dict[str, _Link]:
        with self._index_lock:
            if self._index_fault and time.monotonic() < self._index_fault[0]:
                raise self._index_fault[1]
            if self._index is None:
                decode = msgspec.json.Decoder(_Index).decode
                try:
                    self._index = self._transport.fetch(Request("GET", "/openapi/v3"), decode).value
                except ClusterError as error:
                    self._index_fault = (time.monotonic() + _FAULT_SECONDS, error)
                    raise
            return self._index.paths


def _minor(version: str) -> list[str]:
    return re.findall(r"\d+", version)[:2]
