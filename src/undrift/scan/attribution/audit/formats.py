"""Decodes audit events, as the API server writes them and as EKS, GKE and AKS export them."""

from collections.abc import Callable, Iterator
from typing import Any
from urllib.parse import parse_qs

import msgspec
from msgspec import Raw, Struct, field
from msgspec.structs import replace

from undrift.model.writes import LoggedWrite
from undrift.scan.attribution.change import seconds
from undrift.scan.attribution.patches import outline

# Group, plural, namespace and name: a log does not have the kind.
ObjectKey = tuple[str, str, str, str]

WRITE_VERBS = frozenset({"create", "update", "patch", "delete"})
# What a damaged record raises.
MALFORMED = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)

_NULL = Raw(b"null")
_GKE_DRY_RUN = "command.gke.io/dryRun"


class _ObjectRef(Struct, rename="camel", gc=False):
    api_group: str = ""
    resource: str = ""
    namespace: str = ""
    name: str = ""
    subresource: str = ""


class _User(Struct):
    username: str = ""


class _Status(Struct):
    code: int = 0


class Event(Struct, rename="camel", gc=False):
    """An audit.k8s.io event. Its larger fields are decoded only for the writes that are wanted."""

    verb: str
    stage: str = "ResponseComplete"
    object_ref: _ObjectRef | None = None
    request_uri: str | None = field(default=None, name="requestURI")
    user_agent: str = ""
    user: Raw = _NULL
    impersonated_user: Raw = _NULL
    response_status: Raw = _NULL
    request_object: Raw = _NULL
    request_received_timestamp: str | None = None
    stage_timestamp: str | None = None
    # What an export calls the cluster. The API server's own events do not say.
    cluster: str = field(default="", name="undrift/cluster")

    @property
    def key(self) -> ObjectKey | None:
        """The object that it asks to write. None for a read, and for a write of the status."""
        ref = self.object_ref
        if self.verb not in WRITE_VERBS or ref is None or ref.subresource == "status":
            return None
        # A request about a Namespace gives that as its namespace too.
        is_namespace = (ref.api_group, ref.resource) == ("", "namespaces")
        return ref.api_group, ref.resource, "" if is_namespace else ref.namespace, ref.name

    def write(self) -> LoggedWrite | None:
        """Converts it to a write. None for a dry run, a refused request, or a request's start."""
        status, time = _status(self.response_status), seconds(self.stage_timestamp)
        if self.stage != "ResponseComplete" or time is None or self.object_ref is None:
            return None
        query = parse_qs((self.request_uri or "").partition("?")[2])
        if status is None or not 200 <= status.code < 300 or "dryRun" in query:
            return None
        # The options of a deletion are in its body.
        body = _decode(self.request_object) if self.verb in ("patch", "delete") else None
        if self.verb == "delete" and isinstance(body, dict) and body.get("dryRun"):
            return None
        received, agent = seconds(self.request_received_timestamp), self.user_agent.split("/")[0]
        created = self.verb == "create" or status.code == 201
        return LoggedWrite(
            user=_username(self.user),
            impersonated=_username(self.impersonated_user),
            verb="delete" if self.verb == "delete" else "create" if created else "update",
            manager=query.get("fieldManager", [agent])[0]
            if self.request_uri
            else agent.removesuffix(".exe"),
            manager_is_prefix=not self.request_uri,
            subresource=self.object_ref.subresource,
            earliest=time - 1 if received is None else received,
            latest=time + 1 if received is None else time,
            time=time,
            patch=outline(body) if self.verb == "patch" else None,
            cluster=self.cluster,
        )


class _GkeAuthentication(Struct, rename="camel"):
    principal_email: str = ""


class _GkeRequest(Struct, rename="camel"):
    caller_supplied_user_agent: str = ""


class _GkePayload(Struct, rename="camel"):
    service_name: str = ""
    method_name: str = ""
    resource_name: str = ""
    authentication_info: _GkeAuthentication = field(default_factory=_GkeAuthentication)
    request_metadata: _GkeRequest = field(default_factory=_GkeRequest)
    status: _Status = field(default_factory=_Status)
    request: Raw = _NULL


class _GkeOperation(Struct):
    first: bool = False
    last: bool = False


class _GkeResource(Struct):
    labels: dict[str, str] = {}

    @property
    def cluster(self) -> str:
        parts = (self.labels.get(name) for name in ("project_id", "location", "cluster_name"))
        return "/".join(filter(None, parts))


class _GkeEntry(Struct, rename="camel"):
    """A LogEntry of Cloud Logging. It has one time, and no URI and so no field manager."""

    proto_payload: _GkePayload
    timestamp: str
    labels: dict[str, str] = {}
    operation: _GkeOperation = field(default_factory=_GkeOperation)
    resource: _GkeResource = field(default_factory=_GkeResource)

    def event(self) -> Event:
        payload = self.proto_payload
        stored = payload.service_name == "k8s.io" and not self.labels.get(_GKE_DRY_RUN)
        started = self.operation.first and not self.operation.last
        return Event(
            verb=payload.method_name.rpartition(".")[2] if stored else "",
            stage="RequestReceived" if started else "ResponseComplete",
            object_ref=_gke_ref(payload.resource_name),
            user_agent=payload.request_metadata.caller_supplied_user_agent,
            user=_raw(_User(payload.authentication_info.principal_email)),
            # Its codes are gRPC's, where 0 is success.
            response_status=_raw(_Status(500 if payload.status.code else 200)),
            request_object=payload.request,
            stage_timestamp=self.timestamp,
            cluster=self.resource.cluster,
        )


class _AksRow(Struct, rename="pascal"):
    """A row of the tables AKSAudit and AKSAuditAdmin."""

    verb: str
    stage: str
    request_uri: str
    request_received_time: str
    stage_received_time: str
    user_agent: str | None = None
    object_ref: Raw = _NULL
    user: Raw = _NULL
    response_status: Raw = _NULL
    request_object: Raw = _NULL

    def event(self) -> Event:
        return Event(
            verb=self.verb,
            stage=self.stage,
            object_ref=_object_ref(_column(self.object_ref)),
            request_uri=self.request_uri,
            user_agent=self.user_agent or "",
            user=_column(self.user),
            response_status=_column(self.response_status),
            request_object=_column(self.request_object),
            request_received_timestamp=self.request_received_time,
            stage_timestamp=self.stage_received_time,
        )


_decode = msgspec.json.Decoder().decode
_members = msgspec.json.Decoder(dict[str, Raw] | list[Raw] | str).decode
# Some exports turn numbers into text.
_status = msgspec.json.Decoder(_Status | None, strict=False).decode
_user = msgspec.json.Decoder(_User | None).decode
_object_ref = msgspec.json.Decoder(_ObjectRef | None).decode
decode_event = msgspec.json.Decoder(Event).decode

# Each form of an event, by a member that only it has.
_FORMS: dict[str, Callable[[bytes | Raw], Event]] = {
    "verb": decode_event,
    "protoPayload": lambda text: msgspec.json.decode(text, type=_GkeEntry).event(),
    "Verb": lambda text: msgspec.json.decode(text, type=_AksRow).event(),
}
# The members in which an export holds a list of records.
LISTS = (
    "items",  # The API server's webhook
    "events",  # aws logs filter-log-events
    "logEvents",  # A CloudWatch subscription
    "records",  # Azure Event Hubs
)
# The members in which an export holds one record, as JSON or as a string of JSON.
_WRAPPERS = (
    "message",  # CloudWatch
    "@message",  # CloudWatch Logs Insights, from its console
    "results",  # aws logs get-query-results, with `value` inside
    "value",
    "properties",  # An Azure storage account, with `log` inside
    "log",
    "log_s",  # The table AzureDiagnostics
)
# The members in which an export names the cluster: CloudWatch's, then Azure's.
_CLUSTERS = ("logGroup", "resourceId", "ResourceId", "_ResourceId")


def events_in(text: bytes | Raw) -> Iterator[Event]:
    """The events in one JSON value, however an export wrapped them. Raises one of MALFORMED."""
    value = _members(text)
    if isinstance(value, str):
        if value.startswith("{"):
            yield from events_in(value.encode())
    elif isinstance(value, list):
        for item in value:
            yield from events_in(item)
    elif cluster := next(filter(None, (_decode(value.get(n, _NULL)) for n in _CLUSTERS)), None):
        # Azure spells one id in both cases.
        yield from (replace(e, cluster=str(cluster).lower()) for e in _unwrapped(text, value))
    else:
        yield from _unwrapped(text, value)


def _unwrapped(text: bytes | Raw, members: dict[str, Raw]) -> Iterator[Event]:
    if form := next((name for name in _FORMS if name in members), None):
        yield _FORMS[form](text)
    elif inner := next((name for name in (*LISTS, *_WRAPPERS) if name in members), None):
        yield from events_in(members[inner])


def _gke_ref(resource_name: str) -> _ObjectRef | None:
    """Reads `GROUP/VERSION/[namespaces/NS/]PLURAL/NAME[/SUBRESOURCE]`."""
    parts = resource_name.split("/")
    group, rest, namespace = "" if parts[0] == "core" else parts[0], parts[2:], ""
    if len(rest) >= 4 and rest[0] == "namespaces":
        namespace, rest = rest[1], rest[2:]
    return _ObjectRef(group, rest[0], namespace, rest[1], "/".join(rest[2:])) if rest[1:] else None


def _column(value: Raw) -> Raw:
    """A dynamic column. `az` gives it as a string of JSON, or as a word if it has no value."""
    inner = _decode(value)
    if not isinstance(inner, str):
        return value
    return Raw(inner.encode()) if inner.startswith(("{", "[")) else _NULL


def _username(user: Raw) -> str | None:
    found = _user(user)
    return (found.username or None) if found else None


def _raw(value: Any) -> Raw:
    return Raw(msgspec.json.encode(value))
