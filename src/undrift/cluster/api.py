"""A cluster behind an API server. It adds writes and watches to what a scan reads."""

import hashlib
import threading
from collections.abc import Collection, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from typing import Any, Literal

import msgspec
from msgspec import Struct

from undrift.cluster import queries
from undrift.cluster.addresses import collection_path, object_path
from undrift.cluster.base import Early, Listing, Name, OnPage, Reading
from undrift.cluster.cache import Cache
from undrift.cluster.discover import discover
from undrift.cluster.endpoint import Endpoint
from undrift.cluster.errors import ApiError
from undrift.cluster.live import Live
from undrift.cluster.reading import Reader, subject
from undrift.cluster.resources import NAMESPACES, Discovery, Resource
from undrift.cluster.shapes import Shapes
from undrift.cluster.transport import Request, Transport
from undrift.cluster.watch import Watch
from undrift.compare.schema import Shape
from undrift.model.errors import ClusterError
from undrift.model.objects import Object
from undrift.model.paths import value_at, with_value

# What a deletion does to dependents: deletes them afterwards, deletes them first, or keeps them.
Propagation = Literal["Background", "Foreground", "Orphan"]

_WORKERS = 8
_SMALL_PAGE = 12
_DRY_RUN_ATTEMPTS = 5
_WATCH_GRACE_SECONDS = 2
_JSON = "application/json"
_UNSAFE_IN_YAML = {
    code: f"\\u{code:04x}" for code in (*range(0x7F, 0xA0), 0x2028, 0x2029, 0xFEFF, 0xFFFE, 0xFFFF)
}


class _Version(Struct, rename="camel"):
    git_version: str


class ApiCluster:
    """Implements `Cluster` over HTTP. Creating one sends no request.

    A write that is refused raises ApiError, and one whose outcome is unknown raises NoReply.
    """

    notes: tuple[str, ...] = ()

    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint, self._transport = endpoint, Transport(endpoint)
        self.name, self.namespace = endpoint.name, endpoint.namespace
        self.server = self._transport.server
        self._cache = Cache(self.server)
        self._workers = ThreadPoolExecutor(_WORKERS, "undrift-cluster")
        self._shapes = Shapes(self._transport, self._cache, self.version)
        self._discovery_lock, self._version_lock = threading.Lock(), threading.Lock()
        self._discovery: Discovery | None = None
        self._version: str | None = None
        self._no_dry_run: set[tuple[Resource, str]] = set()

    def close(self) -> None:
        self._transport.close()
        self._workers.shutdown(wait=False, cancel_futures=True)

    def version(self) -> str:
        """The server's version, such as `v1.34.3`. It is empty if the server will not say."""
        with self._version_lock:
            if self._version is None:
                decode = msgspec.json.Decoder(_Version).decode
                try:
                    reply = self._transport.fetch(Request("GET", "/version"), decode)
                    self._version = reply.value.git_version
                except ApiError as error:
                    if error.status not in (403, 404):
                        raise
                    self._version = ""
            return self._version

    def identity(self) -> str:
        """Identifies the cluster by kube-system's uid or, if that is denied, its address and CA."""
        try:
            if system := self.get(NAMESPACES, "", "kube-system"):
                return f"uid:{system.uid}"
        except ApiError as error:
            if error.status != 403:
                raise
        known = self.server.encode() + b"\n" + self._transport.endpoint.ca.strip()
        return f"server:{hashlib.sha256(known).hexdigest()[:32]}"

    def discovery(self, *, refresh: bool = False) -> Discovery:
        """The served kinds. `refresh` also forgets schemas, the version and refused dry runs."""
        with self._discovery_lock:
            if refresh:
                self._shapes = Shapes(self._transport, self._cache, self.version)
                self._no_dry_run.clear()
                with self._version_lock:
                    self._version = None
            if refresh or self._discovery is None:
                try:
                    # Every scan needs it next. If this fails, that call asks again.
                    self._workers.submit(self.version)
                    self._discovery = discover(self._transport, self._cache, self._workers)
                except (RuntimeError, CancelledError):
                    raise ClusterError(f'the connection to "{self.name}" was closed') from None
            return self._discovery

    def shape(self, resource: Resource) -> Shape | None:
        return self._shapes.shape(resource)

    def read(self, resource: Resource, names: Collection[Name], early: Early = None) -> Reading:
        return Reader(self._transport, self._workers, resource, early).read(names)

    def get(self, resource: Resource, namespace: str, name: str) -> Live | None:
        return queries.get(self._transport, resource, namespace, name)[0]

    def get_raw(self, path: str) -> bytes:
        """The body of a GET. `path` is sent as it is, so the caller encodes it."""
        return self._transport.fetch(Request("GET", "/" + path.lstrip("/")), bytes).value

    def list(
        self,
        resource: Resource,
        namespace: str | None = None,
        *,
        labels: str = "",
        fields: str = "",
        metadata_only: bool = False,
        on_page: OnPage = None,
    ) -> Listing:
        items: list[Live] = []
        try:
            for page in queries.pages(
                self._transport,
                resource,
                namespace,
                labels=labels,
                fields=fields,
                metadata_only=metadata_only,
                first_size=_SMALL_PAGE if on_page else None,
            ):
                if page.first:
                    items.clear()
                items += page.items
                if on_page:
                    on_page(page.items)
        except ApiError as error:
            user = error.denied_user
            cause = f' as "{user}": grant get and list' if user else f": {error}"
            message = f"cannot list {subject(resource, namespace)}{cause}"
            raise ApiError(message, error.status, error.reason, error.causes) from None
        return Listing(tuple(items), page.resource_version, page.warnings)

    def watch(
        self,
        resource: Resource,
        namespace: str | None,
        resource_version: str,
        *,
        metadata_only: bool = False,
        labels: str = "",
        seconds: int = 120,
    ) -> Watch:
        """Opens a stream of the changes after `resource_version`.

        The server is asked to end it after `seconds`. If it stays open much longer, it counts as
        broken.
        """
        query = {
            "watch": "true",
            "resourceVersion": resource_version,
            "allowWatchBookmarks": "true",
            "timeoutSeconds": str(seconds),
            "labelSelector": labels,
        }
        accept = queries.accept_metadata("PartialObjectMetadata") if metadata_only else {}
        path = collection_path(resource, namespace)
        headers = {**accept, "Accept-Encoding": "identity"}
        request = Request("GET", path, query, headers, seconds=seconds + _WATCH_GRACE_SECONDS)
        return Watch(resource, path, self._transport.stream(request))

    def dry_run_replace(self, resource: Resource, manifest: Object) -> Object | None:
        scope = (resource, _address(manifest)[0])
        if scope in self._no_dry_run:
            return None
        try:
            return self._dry_run_past_conflicts(resource, manifest)
        except ClusterError as error:
            # An admission policy also says 403, but about this one object.
            if isinstance(error, ApiError) and error.status == 403 and not error.is_admission:
                self._no_dry_run.add(scope)
            return None

    def _dry_run_past_conflicts(self, resource: Resource, manifest: Object) -> Object | None:
        """Retries a dry run that conflicts, as any write to the object's status makes it do."""
        for _ in range(_DRY_RUN_ATTEMPTS):
            try:
                return self.replace(resource, manifest, manager="undrift", dry_run=True).whole()
            except ApiError as error:
                if error.status != 409:
                    raise
            live = self.get(resource, *_address(manifest))
            if live is None or live.resource_version == manifest["metadata"].get("resourceVersion"):
                break
            manifest = with_value(manifest, ("metadata", "resourceVersion"), live.resource_version)
        return None

    def create(
        self,
        resource: Resource,
        manifest: Object,
        *,
        manager: str,
        dry_run: bool = False,
        server_side: bool = False,
    ) -> Live:
        """Creates an object, or fails with 409. `server_side` records `manager` as an Apply."""
        namespace, name = _address(manifest)
        if server_side:
            # An apply ignores the version when it creates. No existing object has version 1, so
            # this apply cannot overwrite one.
            guarded = with_value(manifest, ("metadata", "resourceVersion"), "1")
            try:
                return self.apply(resource, guarded, manager=manager, dry_run=dry_run)
            except ApiError as error:
                if error.status != 409:
                    raise
                message = f'{resource.plural} "{name}" already exists'
                raise ApiError(message, 409, "AlreadyExists") from None
        path = collection_path(resource, namespace)
        return self._write(resource, "POST", path, _JSON, manifest, _options(manager, dry_run))

    def replace(
        self, resource: Resource, manifest: Object, *, manager: str, dry_run: bool = False
    ) -> Live:
        path = object_path(resource, *_address(manifest))
        return self._write(resource, "PUT", path, _JSON, manifest, _options(manager, dry_run))

    def patch(
        self,
        resource: Resource,
        namespace: str,
        name: str,
        patch: Sequence[Object] | Object,
        *,
        manager: str,
        dry_run: bool = False,
    ) -> Live:
        """Patches an object: with a JSON patch if given a list, else with a merge patch."""
        media = f"application/{'merge' if isinstance(patch, dict) else 'json'}-patch+json"
        path = object_path(resource, namespace, name)
        return self._write(resource, "PATCH", path, media, patch, _options(manager, dry_run))

    def apply(
        self,
        resource: Resource,
        manifest: Object,
        *,
        manager: str,
        force: bool = False,
        dry_run: bool = False,
    ) -> Live:
        """Server-side apply."""
        path, media = object_path(resource, *_address(manifest)), "application/apply-patch+yaml"
        query = {**_options(manager, dry_run), "force": "true" if force else ""}
        return self._write(resource, "PATCH", path, media, manifest, query)

    def delete(
        self,
        resource: Resource,
        namespace: str,
        name: str,
        *,
        uid: str | None,
        resource_version: str | None,
        propagation: Propagation = "Background",
        dry_run: bool = False,
    ) -> None:
        """Deletes an object. Fails with 409 if its uid or version is not the one given."""
        guards = {"uid": uid, "resourceVersion": resource_version}
        options = {
            "apiVersion": "v1",
            "kind": "DeleteOptions",
            "preconditions": {field: value for field, value in guards.items() if value},
            "propagationPolicy": propagation,
            # Where there is a body, the server reads no option from the query.
            "dryRun": ["All"] if dry_run else [],
        }
        path, body = object_path(resource, namespace, name), msgspec.json.encode(options)
        request = Request("DELETE", path, _options("", dry_run), {"Content-Type": _JSON}, body)
        self._transport.fetch(request, msgspec.json.Decoder(Object).decode)

    def user(self) -> str | None:
        """The name by which the server knows this client. None if it will not say."""
        review = {"apiVersion": "authentication.k8s.io/v1", "kind": "SelfSubjectReview"}
        path, body = f"/apis/{review['apiVersion']}/selfsubjectreviews", msgspec.json.encode(review)
        request = Request("POST", path, {}, {"Content-Type": _JSON}, body)
        try:
            reply = self._transport.fetch(request, msgspec.json.Decoder(Object).decode).value
        except ClusterError:
            return None
        name = value_at(reply, ("status", "userInfo", "username"))
        return name if isinstance(name, str) else None

    def _write(
        self,
        resource: Resource,
        method: str,
        path: str,
        media: str,
        content: Any,
        query: dict[str, str],
    ) -> Live:
        # An apply is read as YAML, which refuses or folds some characters that JSON leaves bare.
        body = _encode_for_yaml(content) if media.endswith("yaml") else msgspec.json.encode(content)
        request = Request(method, path, query, {"Content-Type": media}, body)
        api_version, kind = resource.api_version, resource.kind
        return self._transport.fetch(request, lambda reply: Live(api_version, kind, reply)).value


def _encode_for_yaml(content: Any) -> bytes:
    text = msgspec.json.encode(content).decode()
    return text.translate(_UNSAFE_IN_YAML).encode()


def _options(manager: str, dry_run: bool) -> dict[str, str]:
    return {"fieldManager": manager, "dryRun": "All" if dry_run else ""}


def _address(manifest: Object) -> Name:
    metadata = manifest["metadata"]
    return metadata.get("namespace") or "", metadata.get("name") or ""
