"""AdmissionReview v1: the request as the API server sends it, and the answer."""

from typing import Any, Literal

import msgspec
from msgspec import Raw, Struct

from undrift.cluster.live import Live
from undrift.model.errors import InputError
from undrift.model.objects import Ref

_NULL = Raw(b"null")


class User(Struct, frozen=True):
    username: str
    groups: tuple[str, ...] = ()


class Options(Struct, frozen=True, rename="camel"):
    """The fields of CreateOptions, UpdateOptions and DeleteOptions that tell clients apart."""

    field_manager: str = ""
    preconditions: dict[str, Any] | None = None


class _Kind(Struct, frozen=True):
    group: str
    version: str
    kind: str


class _Resource(Struct, frozen=True):
    group: str
    resource: str


class _Metadata(Struct, frozen=True, rename="camel"):
    name: str
    uid: str = ""
    resource_version: str = ""


class _Head(Struct, frozen=True):
    metadata: _Metadata


class _ScaleSpec(Struct, frozen=True):
    replicas: int = 0


class _Scale(Struct, frozen=True):
    spec: _ScaleSpec = _ScaleSpec()


class Request(Struct, frozen=True, rename="camel", kw_only=True):
    """The request. Its objects stay undecoded, since most are declared by no source."""

    uid: str
    operation: Literal["CREATE", "UPDATE", "DELETE"]
    kind: _Kind
    resource: _Resource
    sub_resource: Literal["", "scale"] = ""
    # Empty if a whole collection is being deleted.
    name: str = ""
    namespace: str = ""
    user_info: User
    options: Options | None = None
    dry_run: bool = False
    object: Raw = _NULL
    old_object: Raw = _NULL


class _Envelope(Struct, rename="camel"):
    api_version: Literal["admission.k8s.io/v1"]
    request: Request


class Review(Struct, frozen=True):
    """A request whose objects are known to be well-formed."""

    request: Request
    # The old object's, or for a creation the new one's. A Scale has that of its parent.
    metadata: _Metadata
    # For a write to the scale subresource: the count as it was, and as it will be.
    scale: tuple[int, int] | None = None

    @property
    def options(self) -> Options:
        return self.request.options or Options()

    @property
    def api_version(self) -> str:
        """The version in which the objects came."""
        return f"{self.request.kind.group}/{self.request.kind.version}".lstrip("/")

    def ref(self, kind: str, *, namespaced: bool) -> Ref:
        """The object's Ref. A review gives a Namespace its own name as its namespace."""
        namespace = self.request.namespace if namespaced else ""
        return Ref(self.request.resource.group, kind, namespace, self.metadata.name)

    def old(self) -> Live | None:
        request = self.request
        return None if request.operation == "CREATE" else self._live(request.old_object)

    def new(self) -> Live | None:
        request = self.request
        return None if request.operation == "DELETE" else self._live(request.object)

    def _live(self, json: Raw) -> Live:
        return Live(self.api_version, self.request.kind.kind, json)


class Answer(Struct, frozen=True):
    """The guard's answer. It allows the request, unless it has a `denial`."""

    warnings: tuple[str, ...] = ()
    denial: str | None = None


ALLOW = Answer()

_decode_envelope = msgspec.json.Decoder(_Envelope).decode
_decode_head = msgspec.json.Decoder(_Head).decode
_decode_scale = msgspec.json.Decoder(_Scale).decode


def read_review(body: bytes) -> Review:
    """Decodes a review. Raises InputError without quoting the body, which may hold a Secret."""
    try:
        request = _decode_envelope(body).request
        old, new = request.old_object, request.object
        sides = {"CREATE": [new], "UPDATE": [old, new], "DELETE": [old]}[request.operation]
        heads = [_decode_head(side) for side in sides]
        if request.sub_resource:
            counts = _decode_scale(old).spec.replicas, _decode_scale(new).spec.replicas
            return Review(request, heads[0].metadata, counts)
        return Review(request, heads[0].metadata)
    except (msgspec.DecodeError, RecursionError, UnicodeError):
        raise InputError("the body is not an AdmissionReview of admission.k8s.io/v1") from None


def encode_answer(review: Review, answer: Answer) -> bytes:
    response: dict[str, Any] = {"uid": review.request.uid, "allowed": answer.denial is None}
    if answer.warnings:
        response["warnings"] = answer.warnings
    if answer.denial is not None:
        response["status"] = {"code": 403, "reason": "Forbidden", "message": answer.denial}
    head = {"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview"}
    return msgspec.json.encode({**head, "response": response})
