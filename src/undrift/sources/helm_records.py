"""The records that Helm keeps of a release, one for each revision. Flux keeps the same ones."""

import base64
import binascii
import re
from functools import cached_property

import msgspec
from msgspec import Struct, field

from undrift.cluster.base import Cluster
from undrift.cluster.errors import ApiError
from undrift.cluster.live import Live
from undrift.cluster.resources import CONFIG_MAPS, SECRETS
from undrift.fetch.archives import gunzip
from undrift.model.errors import RenderError
from undrift.model.objects import Desired, Object, Ref, labels_of
from undrift.model.paths import value_at
from undrift.render.output import read_helm_output
from undrift.sources.app import AppRef
from undrift.sources.helm_tracking import RELEASE

# The namespace of a release's records, and its name.
ReleaseKey = tuple[str, str]

PENDING = ("pending-install", "pending-upgrade", "pending-rollback")
_CURRENT = ("deployed", "failed", "uninstalling", *PENDING)


class ChartFile(Struct, frozen=True):
    name: str
    data: bytes | None = None


class Chart(Struct, frozen=True):
    """A chart as a record holds it, which is without its subcharts. Go writes none as null."""

    metadata: Object = {}
    values: Object | None = None
    templates: tuple[ChartFile, ...] | None = None
    files: tuple[ChartFile, ...] | None = None


class Content(Struct, frozen=True):
    """What one revision deployed."""

    name: str = ""
    manifest: str = ""
    # Where its objects go. The record itself may be stored elsewhere.
    namespace: str = ""
    apply_method: str = ""
    chart: Chart = field(default_factory=Chart)
    # The values that the release lays over its chart's.
    config: Object | None = None

    def __repr__(self) -> str:
        # Its values and its manifest hold Secrets.
        return f"Content({self.name!r})"

    def objects(self) -> list[Desired]:
        return list(read_helm_output(self.manifest, "the release's manifest").objects)


class Revision(Struct, frozen=True, dict=True):
    """Helm's record of one revision of a release."""

    number: int
    status: str
    live: Live

    def __str__(self) -> str:
        return f"revision {self.number} is {self.status}"

    def declares(self, ref: Ref) -> bool:
        """Whether it has the object, in that very namespace. Raises RenderError."""
        return ref in self._refs

    @cached_property
    def _refs(self) -> frozenset[Ref]:
        """Each object in its namespace, and also in none, since its kind may be cluster-scoped."""
        content = self.content()
        return frozenset(
            msgspec.structs.replace(ref, namespace=namespace)
            for ref in (Ref.of(desired.manifest) for desired in content.objects())
            for namespace in ("", ref.namespace or content.namespace)
        )

    def content(self) -> Content:
        """Raises RenderError if the record is damaged."""
        record, what = self.live.body(), f"the record {self.live.name}"
        try:
            data = base64.b64decode(value_at(record, ("data", "release")))
            if record["kind"] == "Secret":
                data = base64.b64decode(data)
            content = msgspec.json.decode(gunzip(data, what), type=Content)
        except (binascii.Error, TypeError, ValueError, RecursionError, msgspec.MsgspecError):
            raise RenderError(f"{what} is damaged: it holds no Helm release") from None
        return msgspec.structs.replace(content, namespace=content.namespace or self.live.namespace)


def release_ref(cluster: Cluster, key: ReleaseKey) -> AppRef:
    """Names a release as reports and `--helm-release` do."""
    return AppRef(RELEASE, key[1] if key[0] == cluster.namespace else "/".join(key))


def read_revisions(
    cluster: Cluster,
    namespace: str | None,
    name: str = "",
    *,
    superseded: bool = False,
    metadata_only: bool = False,
) -> dict[ReleaseKey, list[Revision]]:
    """The revisions of one release or of all, oldest first. Raises ClusterError.

    Helm stores them in Secrets or in ConfigMaps, so both are read.
    """
    if name and not re.fullmatch(r"[A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?", name, re.ASCII):
        return {}
    statuses = (*_CURRENT, "superseded") if superseded else _CURRENT
    labels = f"owner=helm,status in ({','.join(statuses)})" + (f",name={name}" if name else "")
    items, refusal = list[Live](), None
    for resource in (SECRETS, CONFIG_MAPS):
        try:
            listing = cluster.list(resource, namespace, labels=labels, metadata_only=metadata_only)
            items += listing.items
        except ApiError as error:
            if error.status != 403:
                raise
            refusal = refusal or (error if resource is SECRETS else None)
    if refusal and not (name and items):
        raise refusal
    found: dict[ReleaseKey, list[Revision]] = {}
    for live in items:
        marks = labels_of(live.body())
        if release := marks.get("name"):
            number = int(text) if (text := marks.get("version", "")).isdecimal() else 0
            revision = Revision(number, marks.get("status", ""), live)
            found.setdefault((live.namespace, release), []).append(revision)
    return {key: sorted(each, key=lambda r: r.number) for key, each in found.items()}
