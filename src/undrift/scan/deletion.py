"""Declared objects that are being deleted, and those that are meant to go by themselves."""

from undrift.compare.difference import Difference
from undrift.compare.findings import Drift, finding_id
from undrift.compare.schema import ANY
from undrift.compare.severity import object_severity
from undrift.compare.writers import Writer
from undrift.model.hooks import is_hook
from undrift.model.objects import Object
from undrift.model.paths import ABSENT, format_path, value_at
from undrift.model.report import Finding
from undrift.scan.placement import ResolvedObject

_DELETED_AT = ("metadata", "deletionTimestamp")


def expires(resolved: ResolvedObject) -> bool:
    """Whether it is a Job that Kubernetes deletes once it has finished."""
    ttl = value_at(resolved.source.manifest, ("spec", "ttlSecondsAfterFinished"))
    return (resolved.ref.group, resolved.ref.kind) == ("batch", "Job") and isinstance(ttl, int)


def deletion_drifts(resolved: ResolvedObject, live: Object) -> tuple[Drift, ...]:
    """Gives the drift of an object that someone has deleted, and that only finalizers keep."""
    if is_hook(resolved.source.manifest) or expires(resolved):
        return ()
    when, path = value_at(live, _DELETED_AT), format_path(_DELETED_AT)
    finding = Finding(
        id=finding_id(resolved.target.cluster.name, resolved.ref, path),
        type="added",
        severity=object_severity(resolved.ref),
        path=path,
        live=when,
    )
    drift = Drift(
        finding=finding,
        difference=Difference(_DELETED_AT, ABSENT, when, ANY, _DELETED_AT),
        wanted=ABSENT,
        writer=Writer.MACHINE_CHANGED,
        declared=False,
    )
    return (drift,)
