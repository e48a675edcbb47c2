"""Helm releases: desired state is the manifest in the last record that was deployed."""

import base64
import binascii
import re

import msgspec
from msgspec import Struct

from undrift.cluster.base import Cluster
from undrift.cluster.connect import Clusters
from undrift.cluster.errors import ApiError
from undrift.cluster.live import Live
from undrift.cluster.resources import CONFIG_MAPS, SECRETS
from undrift.fetch.archives import gunzip
from undrift.model.errors import InputError, RenderError, UndriftError
from undrift.model.objects import Desired, Object, Ref, annotations_of, labels_of
from undrift.model.paths import value_at
from undrift.model.report import AppReport, Failure
from undrift.render.output import helm_objects
from undrift.sources.marking import is_copy, with_labels_overwritten
from undrift.sources.options import Sources
from undrift.sources.shards import in_shard
from undrift.sources.target import Deployer, Loaded, Marks, Target

# Namespace and name.
_Release = tuple[str, str]

_MANAGED_BY = {"app.kubernetes.io/managed-by": "Helm"}
_UNSETTLED = ("failed", "pending-install", "pending-upgrade", "pending-rollback", "uninstalling")


class _Record(Struct):
    manifest: str = ""
    apply_method: str = ""


class HelmTracking(Struct, frozen=True):
    """A `Tracking`."""

    namespace: str
    name: str

    def marks(self, ref: Ref) -> Marks:
        owner = {
            "meta.helm.sh/release-name": self.name,
            "meta.helm.sh/release-namespace": self.namespace,
        }
        return Marks(dict(_MANAGED_BY), owner)

    def claims(self, ref: Ref, live: Object) -> bool:
        marks, annotations = self.marks(ref), annotations_of(live)
        return (
            marks.annotations.items() <= annotations.items()
            and marks.labels.items() <= labels_of(live).items()
            and "helm.sh/hook" not in annotations
            and str(annotations.get("helm.sh/resource-policy")).strip().lower() != "keep"
            and not is_copy(ref, live, "helm")
        )

    def covers(self, group: str, kind: str) -> bool:
        return kind != "Event" or group not in ("", "events.k8s.io")


def load_releases(sources: Sources, clusters: Clusters) -> Loaded:
    """`--all-helm-releases` covers every namespace, unless `-n` names one."""
    cluster = clusters.current()
    records: dict[_Release, list[Live]] = {}
    missing: dict[str, str] = {}
    everywhere = sources.all_helm_releases and not clusters.options.namespace
    if sources.all_helm_releases:
        records = _records(cluster, None if everywhere else cluster.namespace)
    for text in sources.helm_releases:
        namespace, _, name = text.rpartition("/")
        found = _records(cluster, namespace or cluster.namespace, name)
        records |= found
        if not found:
            missing[text] = (
                f'there is no Helm release "{name}" in the namespace '
                f'"{namespace or cluster.namespace}": check the name and -n'
            )
    if not records:
        where = "" if everywhere else f' in the namespace "{cluster.namespace}"'
        raise InputError("; ".join(missing.values()) or f"there is no Helm release{where}")
    parts = [Loaded(errors=tuple(Failure(message=m, app=app) for app, m in missing.items()))]
    for (namespace, name), history in sorted(records.items()):
        label = name if namespace == cluster.namespace else f"{namespace}/{name}"
        if in_shard(f"{namespace}/{name}", sources.shard):
            parts.append(_load(cluster, label, HelmTracking(namespace, name), history))
    return Loaded.of(parts)


def _records(cluster: Cluster, namespace: str | None, name: str = "") -> dict[_Release, list[Live]]:
    """From Secrets, and from ConfigMaps, which is Helm's other driver."""
    if name and not re.fullmatch(r"[A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?", name, re.ASCII):
        return {}
    labels = f"owner=helm,status in (deployed,{','.join(_UNSETTLED)})"
    labels += f",name={name}" if name else ""
    items, refusal = list[Live](), None
    for resource in (SECRETS, CONFIG_MAPS):
        try:
            items += cluster.list(resource, namespace, labels=labels).items
        except ApiError as error:
            if error.status != 403:
                raise
            refusal = refusal or (error if resource is SECRETS else None)
    if refusal and not (name and items):
        raise refusal
    records: dict[_Release, list[Live]] = {}
    for live in items:
        if release := labels_of(live.body()).get("name"):
            records.setdefault((live.namespace, release), []).append(live)
    return records


def _load(cluster: Cluster, label: str, tracking: HelmTracking, history: list[Live]) -> Loaded:
    records = sorted((live.body() for live in history), key=_revision)
    deployed = [record for record in records if _status(record) == "deployed"]
    revision = str(_revision(deployed[-1])) if deployed else None
    report = AppReport(name=label, type="helm-release", cluster=cluster.name, revision=revision)
    latest = f"revision {_revision(records[-1])} is {_status(records[-1])}"
    try:
        if not deployed:
            raise RenderError(f"it has no deployed revision, and {latest}: see `helm history`")
        record = _decode(deployed[-1])
        objects = helm_objects(record.manifest, "the release's manifest")
    except UndriftError as error:
        failure = Failure(message=f"{label}: {error}", app=label, cluster=cluster.name)
        return Loaded(errors=(failure,), apps=(report,))
    unsettled = None if records[-1] is deployed[-1] else latest
    target = Target(
        cluster=cluster,
        namespace=tracking.namespace,
        objects=tuple(_as_deployed(desired, revision) for desired in objects),
        report=report,
        tracking=tracking,
        deployer=Deployer("helm", record.apply_method == "ssa"),
        unsettled=unsettled,
    )
    notes = (f"{label}: compared with revision {revision}, but {latest}",) if unsettled else ()
    return Loaded(targets=(target,), apps=(report,), notes=notes)


def _as_deployed(desired: Desired, revision: str | None) -> Desired:
    origin = msgspec.structs.replace(desired.origin, revision=revision)
    return with_labels_overwritten(msgspec.structs.replace(desired, origin=origin), _MANAGED_BY)


def _status(record: Object) -> str | None:
    return labels_of(record).get("status")


def _revision(record: Object) -> int:
    text = labels_of(record).get("version", "")
    return int(text) if text.isdecimal() else 0


def _decode(record: Object) -> _Record:
    what = f"the record {record['metadata']['name']}"
    try:
        data = base64.b64decode(value_at(record, ("data", "release")))
        if record["kind"] == "Secret":
            data = base64.b64decode(data)
        return msgspec.json.decode(gunzip(data, what), type=_Record)
    except (binascii.Error, TypeError, ValueError, RecursionError, msgspec.MsgspecError):
        raise RenderError(f"{what} is damaged: it holds no Helm release") from None
