"""GET and paged LIST. An object counts as absent only if the API server itself says so."""

from collections.abc import Iterator

import msgspec
from msgspec import Raw, Struct

from undrift.cluster.addresses import collection_path, object_path
from undrift.cluster.errors import ApiError, ReplyTooLarge
from undrift.cluster.live import Live
from undrift.cluster.resources import Resource
from undrift.cluster.transport import Request, Transport

PAGE_SIZE = 500
_RESTARTS = 3
_METADATA_ONLY = "application/json;as={};g=meta.k8s.io;v=v1,application/json"


class Page(Struct, frozen=True):
    """One page of a list. If `first`, drop earlier pages: the list may have begun again."""

    items: list[Live]
    first: bool
    resource_version: str
    # How many items follow, if the server says.
    remaining: int | None
    warnings: tuple[str, ...]


class _ListMeta(Struct, rename="camel"):
    resource_version: str = ""
    token: str = msgspec.field(name="continue", default="")
    remaining_item_count: int | None = None


class _List(Struct, rename="camel"):
    # All are required, so that no stray JSON passes for an empty list.
    api_version: str
    metadata: _ListMeta
    items: list[Raw] | None


_decode_list = msgspec.json.Decoder(_List).decode


def accept_metadata(kind: str) -> dict[str, str]:
    return {"Accept": _METADATA_ONLY.format(kind)}


def get(
    transport: Transport, resource: Resource, namespace: str, name: str
) -> tuple[Live | None, tuple[str, ...]]:
    """The object or None, and the server's warnings."""
    request = Request("GET", object_path(resource, namespace, name))
    try:
        reply = transport.fetch(request, lambda b: Live(resource.api_version, resource.kind, b))
    except ApiError as error:
        absent = error.about in ((resource.plural, name), ("namespaces", namespace))
        if absent and (error.status, error.reason) == (404, "NotFound"):
            return None, error.warnings
        raise
    return reply.value, reply.warnings


def pages(
    transport: Transport,
    resource: Resource,
    namespace: str | None,
    *,
    labels: str = "",
    fields: str = "",
    metadata_only: bool = False,
    first_size: int | None = None,
) -> Iterator[Page]:
    """Lists in pages. If the first is smaller than usual, each later one is twice the last."""

    def parse(body: bytes) -> tuple[_ListMeta, list[Live]]:
        listed = _decode_list(body)
        api_version, kind = resource.api_version, resource.kind
        if listed.api_version not in (api_version, "meta.k8s.io/v1"):
            raise ValueError("a list of something else")
        # Copied, so that an item that is kept does not keep its whole page.
        return listed.metadata, [Live(api_version, kind, bytes(raw)) for raw in listed.items or ()]

    path = collection_path(resource, namespace)
    headers = accept_metadata("PartialObjectMetadataList") if metadata_only else {}
    selectors = {"labelSelector": labels, "fieldSelector": fields}
    token, size, restarts = "", first_size or PAGE_SIZE, 0
    largest = PAGE_SIZE
    while True:
        query = {**selectors, "limit": str(size), "continue": token}
        try:
            reply = transport.fetch(Request("GET", path, query, headers), parse)
        except ReplyTooLarge:
            size = largest = size // 10
            if not size:
                raise
            continue
        except ApiError as error:
            if error.status != 410 or not token or restarts == _RESTARTS:
                raise
            # Larger pages finish before the next compaction.
            size = largest = largest * 2
            token, restarts = "", restarts + 1
            continue
        meta, items = reply.value
        yield Page(
            items, not token, meta.resource_version, meta.remaining_item_count, reply.warnings
        )
        if not meta.token:
            return
        if meta.token == token:
            raise ApiError(f"the list {path} does not advance: check any proxy on the way", 502)
        token, size = meta.token, min(2 * size, largest)
