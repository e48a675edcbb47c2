"""Warnings about API versions that are deprecated, or no longer served."""

from functools import cache
from pathlib import Path

from msgspec import Struct

from undrift.cluster.resources import Discovery, Resource
from undrift.compare.schema import BUILTIN_VERSION
from undrift.compare.tables import load_table
from undrift.model.objects import Notice, group_of
from undrift.model.regex import regex

_NAMED_VERSION = regex(r"(?i)\buse ([a-z0-9.-]+/v[0-9][a-z0-9]*)")
_RELEASE = regex(r"v?([0-9]{1,3})\.([0-9]{1,3})(?:\.[0-9]+)?(?:[-+].*)?")

Release = tuple[int, int]
SHIPPED_RELEASE: Release = (1, int(BUILTIN_VERSION.partition(".")[2]))


class Removal(Struct, frozen=True, rename="camel", forbid_unknown_fields=True):
    """A built-in API version, and the release that removes it. No `kinds` means all its kinds."""

    api_version: str
    # None if it is deprecated, but its removal is not planned.
    removed: str | None = None
    deprecated: str | None = None
    kinds: tuple[str, ...] = ()
    replacement: str | None = None


@cache
def _removals() -> tuple[Removal, ...]:
    return load_table(Path(__file__).parent / "data" / "removals.yaml", tuple[Removal, ...])


def release_of(version: str) -> Release | None:
    """Reads `1.36`, `v1.36` or a server's `v1.36.2-eks-1`. None for anything else."""
    match = _RELEASE.fullmatch(version)
    return (int(match[1]), int(match[2])) if match else None


def is_reached(version: str | None, release: Release) -> bool:
    """Whether `release` is `version` or a later one."""
    wanted = release_of(version or "")
    return wanted is not None and wanted <= release


def removal_of(api_version: str, kind: str) -> Removal | None:
    rows = (row for row in _removals() if row.api_version == api_version)
    return next((row for row in rows if not row.kinds or kind in row.kinds), None)


def deprecated(resource: Resource, warning: str, discovery: Discovery) -> Notice:
    """Turns the server's warning into a notice, with the version it names or the preferred one."""
    named = (v for v in _NAMED_VERSION.findall(warning) if v != resource.api_version)
    preferred = discovery.versions(resource.group, resource.kind)[0].api_version
    replacement = next(named, None if preferred == resource.api_version else preferred)
    return Notice("deprecated-api", warning, replacement)


def removed(api_version: str, kind: str, discovery: Discovery) -> Notice | None:
    """Makes the notice for a version that is not served. None if the kind is wholly unknown."""
    served = discovery.versions(group_of(api_version), kind)
    removal = removal_of(api_version, kind)
    if removal is None and not served:
        return None
    replacement = served[0].api_version if served else removal.replacement if removal else None
    cause = "is not served"
    # A beta API whose removal lies ahead is off by default.
    if removal and is_reached(removal.removed, SHIPPED_RELEASE):
        cause = f"was removed in Kubernetes {removal.removed}"
    way_out = f"use {replacement}" if replacement else "it has no replacement"
    return Notice("removed-api", f"{api_version} {kind} {cause}: {way_out}", replacement)
