"""Kubernetes objects: their identity, and where a desired one was declared."""

from typing import Any, Literal

import msgspec
from msgspec import Struct

from undrift.model.paths import Path
from undrift.model.scrub.seen import SEEN

Object = dict[str, Any]

LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"


class Ref(Struct, frozen=True, order=True):
    """One object in one cluster, whatever its API version.

    The core group, and the namespace of a cluster-scoped object, are empty strings.
    """

    group: str
    kind: str
    namespace: str
    name: str

    @classmethod
    def of(cls, obj: Object) -> "Ref":
        metadata = obj["metadata"]
        group = group_of(obj["apiVersion"])
        return cls(group, obj["kind"], metadata.get("namespace") or "", metadata["name"])

    @property
    def is_secret(self) -> bool:
        return self.kind == "Secret" and not self.group

    def __str__(self) -> str:
        return f"{self.kind}/{self.name}"


class Origin(Struct, frozen=True):
    """Where a desired object came from. `line` counts from 1, and is None for rendered output."""

    file: str
    line: int | None = None
    revision: str | None = None

    def __str__(self) -> str:
        return self.file if self.line is None else f"{self.file}:{self.line}"


class Notice(Struct, frozen=True):
    """A warning about an object: worth knowing, but not drift."""

    type: str
    message: str
    replacement: str | None = None


class DeployerGrant(Struct, frozen=True):
    """A label or annotation that tells the deployer to leave an object, or additions, alone."""

    covers: Literal["everything", "additions"]
    # In words, such as "the mark kustomize.toolkit.fluxcd.io/ssa: Merge".
    mark: str


class Desired(Struct, frozen=True):
    """An object as Git declares it. It has an apiVersion, a kind and a name, all strings."""

    manifest: Object
    origin: Origin
    warnings: tuple[Notice, ...] = ()
    # Places where two renders differ. A list step is an index into `manifest`.
    volatile: tuple[Path, ...] = ()
    # Its Secret values arrived masked, so only their keys can be compared.
    masked: bool = False
    # It is encrypted in Git. The values that cannot be read are `volatile` and `sensitive`.
    encrypted: bool = False
    # Places whose value is a secret, though the object is no Secret. Steps are as in `volatile`.
    sensitive: tuple[Path, ...] = ()
    # Places where the deployer filled in a variable. Steps are as in `volatile`.
    variables: tuple[Path, ...] = ()
    grant: DeployerGrant | None = None

    def __post_init__(self) -> None:
        metadata = self.manifest.get("metadata") or {}
        SEEN.add_names((metadata.get("name"), metadata.get("namespace")))
        if self.manifest.get("kind") == "Secret":
            SEEN.add(self.manifest)


def group_of(api_version: str) -> str:
    return api_version.rpartition("/")[0]


def labels_of(obj: Object) -> dict[str, str]:
    return _metadata_map(obj, "labels")


def annotations_of(obj: Object) -> dict[str, str]:
    return _metadata_map(obj, "annotations")


def _metadata_map(obj: Object, name: str) -> dict[str, str]:
    found = (obj.get("metadata") or {}).get(name)
    return found if isinstance(found, dict) else {}


def maps_in(items: object) -> list[Object]:
    """Returns the maps in a list, or none if a malformed object has no list there."""
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []


_sorted_json = msgspec.json.Encoder(order="sorted").encode


def identical(one: Any, other: Any) -> bool:
    """Compares JSON values with their types, since in Python `True == 1`."""
    if one != other:
        return False
    if isinstance(one, (dict, list)):
        return _sorted_json(one) == _sorted_json(other)
    return isinstance(one, bool) == isinstance(other, bool)
