"""Asks an API server which kinds it serves."""

from concurrent.futures import Executor

import msgspec
from msgspec import Struct

from undrift.cluster.addresses import group_path
from undrift.cluster.cache import Cache
from undrift.cluster.errors import ApiError
from undrift.cluster.resources import Discovery, Resource
from undrift.cluster.transport import Request, Transport
from undrift.model.errors import ClusterError

_AGGREGATED = "application/json;g=apidiscovery.k8s.io;v={};as=APIGroupDiscoveryList"
_ACCEPT = f"{_AGGREGATED.format('v2')},{_AGGREGATED.format('v2beta1')},application/json"
_UNAVAILABLE = "its APIService is not available: see `kubectl get apiservices`"


class _Wire(Struct, rename="camel"):
    """A part of a discovery document."""


class _Kind(_Wire):
    kind: str = ""


class _Served(_Wire):
    resource: str
    scope: str = ""
    response_kind: _Kind | None = None
    singular_resource: str = ""
    verbs: list[str] | None = None
    short_names: list[str] | None = None


class _Version(_Wire):
    version: str
    resources: list[_Served] | None = None
    freshness: str = ""


class _Named(_Wire):
    name: str = ""


class _Group(_Wire):
    metadata: _Named
    versions: list[_Version] | None = None


class _LegacyVersion(_Wire):
    group_version: str


class _LegacyGroup(_Wire):
    versions: list[_LegacyVersion] | None = None
    preferred_version: _LegacyVersion | None = None


class _Root(_Wire):
    """`/api` or `/apis`. An aggregated reply has `items`, and an older one the other fields."""

    kind: str
    items: list[_Group] | None = None
    versions: list[str] | None = None
    groups: list[_LegacyGroup] | None = None

    def __post_init__(self) -> None:
        if self.kind not in ("APIGroupDiscoveryList", "APIVersions", "APIGroupList"):
            raise ValueError("not a discovery document")


class _LegacyServed(_Wire):
    name: str
    kind: str
    namespaced: bool = False
    singular_name: str = ""
    verbs: list[str] | None = None
    short_names: list[str] | None = None


class _LegacyList(_Wire):
    resources: list[_LegacyServed] | None


_decode_root = msgspec.json.Decoder(_Root).decode


def discover(transport: Transport, cache: Cache, workers: Executor) -> Discovery:
    """Finds the served kinds, in one round trip if it can. One group may fail alone."""
    groups = workers.submit(_root, transport, cache, "/apis")
    roots = [_root(transport, cache, "/api"), groups.result()]
    resources: list[Resource] = []
    failures: dict[str, str] = {}
    for root in roots:
        for group in root.items or ():
            for version in group.versions or ():
                if version.freshness == "Stale":
                    api_version = f"{group.metadata.name}/{version.version}".lstrip("/")
                    failures[api_version] = _UNAVAILABLE
                else:
                    resources += _aggregated(group.metadata.name, version)
        asked = {name: workers.submit(_legacy, transport, name) for name in _legacy_versions(root)}
        for api_version, answer in asked.items():
            try:
                resources += answer.result()
            except ClusterError as error:
                failures[api_version] = str(error)
    return Discovery(resources, failures)


def _root(transport: Transport, cache: Cache, path: str) -> _Root:
    etag, kept = cache.load(path)
    headers = {"Accept": _ACCEPT, **({"If-None-Match": etag} if etag else {})}
    try:
        reply = transport.fetch(Request("GET", path, {}, headers), lambda b: (_decode_root(b), b))
    except ApiError as error:
        if error.status == 304 and etag:
            return _decode_root(kept)
        if error.status == 401:
            raise
        message = f"cannot ask {transport.label} which kinds it serves: {error}"
        raise ApiError(message, error.status, error.reason) from None
    root, body = reply.value
    if reply.etag:
        cache.store(path, reply.etag, body)
    return root


def _aggregated(group: str, version: _Version) -> list[Resource]:
    return [
        Resource(
            group,
            version.version,
            served.response_kind.kind,
            served.resource,
            served.scope == "Namespaced",
            frozenset(served.verbs or ()),
            _aliases(served.singular_resource, served.short_names),
        )
        for served in version.resources or ()
        if served.response_kind and served.response_kind.kind
    ]


def _legacy_versions(root: _Root) -> list[str]:
    names = list(root.versions or ())
    for group in root.groups or ():
        names += [v.group_version for v in (group.preferred_version, *(group.versions or ())) if v]
    return list(dict.fromkeys(names))


def _legacy(transport: Transport, api_version: str) -> list[Resource]:
    request = Request("GET", group_path(api_version))
    listed = transport.fetch(request, msgspec.json.Decoder(_LegacyList).decode).value
    group, _, version = api_version.rpartition("/")
    return [
        Resource(
            group,
            version,
            served.kind,
            served.name,
            served.namespaced,
            frozenset(served.verbs or ()),
            _aliases(served.singular_name, served.short_names),
        )
        for served in listed.resources or ()
        if "/" not in served.name
    ]


def _aliases(singular: str, short_names: list[str] | None) -> tuple[str, ...]:
    return tuple(filter(None, [singular, *(short_names or ())]))
