"""Creates a Missing object as its deployer would have."""

from collections.abc import Collection

from msgspec.structs import replace

from undrift.cluster.errors import ApiError
from undrift.cluster.live import Live
from undrift.heal.deployers import UNCLAIMED
from undrift.heal.kinds import CRD, NAMESPACE, kind_of
from undrift.heal.last_applied import recorded
from undrift.heal.outcome import Outcome
from undrift.heal.retry import (
    as_deployer,
    attempts,
    gave_up,
    is_rejection,
    served,
    without_server_fields,
    writable,
)
from undrift.heal.steps import Step
from undrift.heal.write.rejections import lacks_namespace
from undrift.heal.write.writer import TOO_LONG, Writer
from undrift.model.errors import ClusterError
from undrift.model.objects import Object, Ref
from undrift.model.paths import with_value
from undrift.scan.results import Missing

_CREATED_BY_OTHER = "someone else has created it, unlike Git: heal again"


def create(
    writer: Writer, step: Step, missing: Missing, written: Collection[tuple[str, Ref]]
) -> list[Outcome]:
    """Creates the object. `written` has what this run has written so far. Raises UndriftError."""
    cluster, ref, method = writable(missing.target.cluster), missing.ref, step.method or UNCLAIMED
    manifest = _as_deployed(step)
    annotated = recorded(manifest, manifest) if method.last_applied else manifest
    sent, notes = annotated or manifest, [] if annotated else [TOO_LONG]
    new_kind = missing.resource is None and any(
        (name, kind_of(other), other.name.partition(".")[2]) == (cluster.name, CRD, ref.group)
        for name, other in written
    )
    if new_kind and writer.dry_run:
        stopped = writer.vet(step, {})[1]
        return stopped or [step.outcome.ended("not-validated", "its CRD does not exist yet")]
    resource = missing.resource or served(cluster, manifest["apiVersion"], ref.kind, wait=new_kind)

    def request() -> Live:
        return as_deployer(missing.target).create(
            resource,
            sent,
            manager=method.manager,
            server_side=method.server_side,
            dry_run=writer.dry_run,
        )

    last, conflicts = None, dict[str, str]()
    for _ in attempts():
        if stopped := writer.vet(step, conflicts)[1]:
            return stopped
        try:
            writer.recorder.send(step, resource, None, sent, request)
        except ClusterError as error:
            last = error
            new_namespace = (cluster.name, Ref(*NAMESPACE, "", ref.namespace)) in written
            if writer.dry_run and new_namespace and lacks_namespace(error, ref):
                return [step.outcome.ended("not-validated", "its namespace does not exist yet")]
            exists = isinstance(error, ApiError) and error.status == 409
            if is_rejection(error) and not exists:
                raise
            if (live := cluster.get(resource, ref.namespace, ref.name)) is None:
                continue
            if exists:
                theirs = writer.check(replace(missing.resolved, resource=resource), live)
                if theirs.report.status == "Synced":
                    return [step.outcome.needless("someone else has created it")]
                conflicts[""] = _CREATED_BY_OTHER
                continue
        return [step.outcome.ended(writer.success, None, *notes)]
    raise gave_up(last)


def _as_deployed(step: Step) -> Object:
    """Git's manifest, with the marks by which its deployer will know it."""
    manifest, tracking = without_server_fields(step.subject), step.checked.target.tracking
    if tracking and step.tracked:
        marks = tracking.marks(step.checked.ref)
        for field, values in (("labels", marks.labels), ("annotations", marks.annotations)):
            for key, value in values.items():
                manifest = with_value(manifest, ("metadata", field, key), value)
    return manifest
