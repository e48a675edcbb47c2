"""Decides whether an API version is current, deprecated or removed in one cluster.

It goes by the server's warning first, then by the CRD, and then by the shipped table.
"""

import base64
import hashlib
import re
from collections.abc import Iterable
from typing import Any, Literal

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from undrift.cluster.addresses import group_path
from undrift.cluster.base import Cluster, Name
from undrift.cluster.definitions import Definition
from undrift.cluster.resources import CRDS, Discovery, Resource
from undrift.compare.schema import builtin_kinds
from undrift.model.errors import ClusterError
from undrift.model.objects import Object, group_of
from undrift.model.paths import Key, value_at
from undrift.scan.deprecations import (
    SHIPPED_RELEASE,
    Release,
    Removal,
    deprecated,
    is_reached,
    release_of,
    removal_of,
    removed,
)
from undrift.scan.inventory import is_snapshot

ApiStatus = Literal["current", "deprecated", "removed", "unknown"]

_DEPRECATED_IN = re.compile(r"deprecated in v(1\.[0-9]+)\+")
_REMOVED_IN = re.compile(r"unavailable in v(1\.[0-9]+)\+")


class Lifecycle(Struct, frozen=True, rename="camel", kw_only=True):
    """The state of one API version. `preferred` and `stored` are versions in the same group."""

    status: ApiStatus
    message: str | None = None
    deprecated_in: str | None = None
    removed_in: str | None = None
    replacement: str | None = None
    preferred: str | None = None
    stored: tuple[str, ...] = ()


class Lifecycles:
    """Judges by the release `target`, or by default the cluster's own. Thread-safe."""

    def __init__(self, cluster: Cluster, target: Release | None, crds: Iterable[Object]) -> None:
        """`crds` are those in Git, which speak for the kinds that the cluster does not have yet."""
        self._cluster, self._discovery, self._target = cluster, cluster.discovery(), target
        self._release = target or release_of(cluster.version() or "") or SHIPPED_RELEASE
        self._planned = {(d.group, d.names.kind): d for d in map(Definition.of, crds) if d}

    def of(self, api_version: str, kind: str, sample: Name) -> Lifecycle:
        """Judges one version by requesting `sample`. The server warns even if that is absent."""
        served = self._discovery.versions(group_of(api_version), kind)
        crd = self._crd(served[0]) if served else None
        row = removal_of(api_version, kind) or Removal(api_version)
        known = Lifecycle(
            status="current",
            deprecated_in=row.deprecated,
            removed_in=row.removed,
            replacement=row.replacement,
            preferred=served[0].version if served else None,
            stored=self._stored(served, crd),
        )
        resource = self._discovery.find(api_version, kind)
        if resource is None:
            return self._not_served(known, api_version, kind)
        found = self._served(known, resource, sample, Definition.of(crd or {}))
        return self._by_release(found, f"{api_version} {kind}")

    def _served(
        self, known: Lifecycle, resource: Resource, sample: Name, definition: Definition | None
    ) -> Lifecycle:
        name = (sample[0] or "default") * resource.namespaced, sample[1]
        reading = self._cluster.read(resource, [name])
        if warnings := reading.warnings or _warnings_of(definition, resource):
            return _warned(known, resource, warnings[0], self._discovery)
        if definition or _is_built_in(resource):
            return known
        if is_snapshot(self._cluster):
            why = f"the snapshot does not hold the CRD of {resource.kind}: save it too"
            return replace(known, status="unknown", message=why)
        failure = reading.failures.get(name)
        return replace(known, status="unknown", message=failure) if failure else known

    def _not_served(self, known: Lifecycle, api_version: str, kind: str) -> Lifecycle:
        if cause := self._discovery.failures.get(api_version):
            message = f"cannot discover {api_version}: {cause}"
            return replace(known, status="unknown", message=message)
        if definition := self._planned.get((group_of(api_version), kind)):
            planned = Discovery(definition.resources())
            if resource := planned.find(api_version, kind):
                warnings = _warnings_of(definition, resource)
                return _warned(known, resource, warnings[0], planned) if warnings else known
        if notice := removed(api_version, kind, self._discovery):
            message, replacement = notice.message, notice.replacement
            return replace(known, status="removed", message=message, replacement=replacement)
        way_out = f"check the spelling, install its CRD, or pass --exclude {kind}"
        message = f"the cluster has no kind {kind} in {api_version}: {way_out}"
        return replace(known, status="unknown", message=message)

    def _by_release(self, found: Lifecycle, subject: str) -> Lifecycle:
        """Applies the release dates to a served version. Only a target release can lack it."""
        if self._target and is_reached(found.removed_in, self._target):
            message = f"{subject} is removed in Kubernetes {found.removed_in}"
            return replace(found, status="removed", message=message)
        if found.status == "current" and is_reached(found.deprecated_in, self._release):
            end = f", and removed in {found.removed_in}" if found.removed_in else ""
            message = f"{subject} is deprecated in Kubernetes {found.deprecated_in}{end}"
            return replace(found, status="deprecated", message=message)
        return found

    def _crd(self, resource: Resource) -> Object | None:
        if _is_built_in(resource):
            return None
        name = "", f"{resource.plural}.{resource.group}"
        live = self._cluster.read(CRDS, [name]).objects.get(name)
        return live.whole() if live else None

    def _stored(self, served: list[Resource], crd: Object | None) -> tuple[str, ...]:
        versions = value_at(crd, ("status", "storedVersions"))
        if isinstance(versions, list):
            return tuple(map(str, versions))
        digest = self._storage_hash(served[0]) if served else None
        return tuple(resource.version for resource in served if _hash_of(resource) == digest)

    def _storage_hash(self, resource: Resource) -> Any:
        """Reads the hash by which discovery names the version that a kind is stored in."""
        from undrift.cluster.api import ApiCluster

        if not isinstance(self._cluster, ApiCluster):
            return None
        try:
            listed = msgspec.json.decode(self._cluster.get_raw(group_path(resource.api_version)))
        except (ClusterError, msgspec.DecodeError):
            return None
        entry = ("resources", Key((("name", resource.plural),)))
        return value_at(listed, (*entry, "storageVersionHash"))


def _hash_of(resource: Resource) -> str:
    digest = hashlib.sha256(f"{resource.group}/{resource.version}/{resource.kind}".encode())
    return base64.b64encode(digest.digest()[:8]).decode()


def _is_built_in(resource: Resource) -> bool:
    groups = {group_of(known.api_version) for known in builtin_kinds()}
    return resource.group in groups or removal_of(resource.api_version, resource.kind) is not None


def _warnings_of(definition: Definition | None, resource: Resource) -> tuple[str, ...]:
    """Returns a CRD's deprecation warning, and supplies one if the CRD has silenced it."""
    if definition and any(v.deprecated and v.name == resource.version for v in definition.versions):
        plain = f"{resource.api_version} {resource.kind} is deprecated"
        return definition.warnings(resource.version) or (plain,)
    return ()


def _warned(known: Lifecycle, resource: Resource, warning: str, discovery: Discovery) -> Lifecycle:
    since, until = _DEPRECATED_IN.search(warning), _REMOVED_IN.search(warning)
    return replace(
        known,
        status="deprecated",
        message=warning,
        deprecated_in=since[1] if since else known.deprecated_in,
        removed_in=until[1] if until else known.removed_in,
        replacement=deprecated(resource, warning, discovery).replacement or known.replacement,
    )
