"""A live object, kept as the server's JSON so that only what is needed gets decoded."""

from typing import Any, TypedDict

import msgspec
from msgspec import Raw

from undrift.model.objects import Object
from undrift.model.reveals import REVEALS_FIELD, unrevealed
from undrift.model.scrub.seen import SEEN

_decode = msgspec.json.Decoder().decode
_split = msgspec.json.Decoder(dict[str, Raw]).decode


class Live:
    """Immutable. Each method decodes afresh, so callers may keep or change what they get."""

    __slots__ = (
        "api_version",
        "is_terminating",
        "json",
        "kind",
        "name",
        "namespace",
        "resource_version",
        "uid",
    )

    def __init__(self, api_version: str, kind: str, json: bytes | Raw) -> None:
        """Wraps `json`. The items of a built-in list have no apiVersion or kind of their own."""
        self.api_version, self.kind, self.json = api_version, kind, json
        identity = _identify(json).metadata
        self.namespace, self.name = identity.namespace, identity.name
        self.uid, self.resource_version = identity.uid, identity.resource_version
        self.is_terminating = identity.deletion_timestamp is not msgspec.UNSET
        if kind == "Secret":
            SEEN.add(_decode(json))

    @classmethod
    def of(cls, obj: Object) -> "Live":
        return cls(obj["apiVersion"], obj["kind"], msgspec.json.encode(obj))

    def whole(self) -> Object:
        return {**_decode(self.json), "apiVersion": self.api_version, "kind": self.kind}

    def body(self) -> Object:
        """The object without `status` and `managedFields`, which are most of its bytes."""
        parts = _split(self.json)
        body = {k: _decode(v) for k, v in parts.items() if k not in ("status", "metadata")}
        metadata = _split(parts["metadata"])
        body["metadata"] = {k: _decode(v) for k, v in metadata.items() if k != "managedFields"}
        body["apiVersion"], body["kind"] = self.api_version, self.kind
        if self.kind == "Secret":
            SEEN.add(body)  # A daemon forgets the values that it has long ceased to look at.
        return body

    def labels_and_annotations(self) -> Object:
        """The object with nothing else, which is far cheaper to decode than `body`."""
        return dict(_labelled(self.json))

    @property
    def has_reveals(self) -> bool:
        """A quick test, which may also be true of an object that only mentions the word."""
        return REVEALS_FIELD.encode() in bytes(self.json)

    def managed_fields(self) -> list[dict[str, Any]]:
        """Returns `managedFields` with reveals undone, so each field shows its real writer."""
        if self.has_reveals:
            return unrevealed(self.whole())["metadata"].get("managedFields") or []
        return self.stored_managed_fields()

    def stored_managed_fields(self) -> list[dict[str, Any]]:
        raw = _split(_split(self.json)["metadata"]).get("managedFields")
        return (raw is not None and _decode(raw)) or []


class _Identity(msgspec.Struct, rename="camel"):
    name: str
    namespace: str = ""
    uid: str = ""
    resource_version: str = ""
    deletion_timestamp: Any = msgspec.UNSET


class _Head(msgspec.Struct):
    metadata: _Identity


class _LabelsAndAnnotations(TypedDict, total=False):
    labels: Any
    annotations: Any


class _Labelled(TypedDict):
    metadata: _LabelsAndAnnotations


_labelled = msgspec.json.Decoder(_Labelled).decode
_identify = msgspec.json.Decoder(_Head).decode
