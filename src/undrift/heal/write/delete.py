"""Prunes an orphan."""

from msgspec.structs import replace

from undrift.cluster.errors import ApiError
from undrift.cluster.live import Live
from undrift.heal.outcome import Outcome
from undrift.heal.retry import (
    as_deployer,
    attempts,
    gave_up,
    has_moved,
    is_rejection,
    may_be_a_race,
    writable,
)
from undrift.heal.steps import Step
from undrift.heal.write.writer import CHANGED, Writer
from undrift.model.errors import ClusterError
from undrift.model.objects import identical
from undrift.scan.results import Orphaned


def delete(writer: Writer, step: Step, orphan: Orphaned) -> list[Outcome]:
    """Deletes the orphan, unless it was edited since the plan. Raises UndriftError."""
    cluster, ref = writable(orphan.target.cluster), orphan.ref
    last, unanswered = None, False
    for _ in attempts():
        live = cluster.get(orphan.resource, ref.namespace, ref.name)
        if unanswered and (live is None or "deletionTimestamp" in live.body()["metadata"]):
            return [step.outcome.ended(writer.success)]
        if live is None:
            return [step.outcome.needless("someone else has deleted it")]
        fresh = replace(orphan, live=live)
        conflicts = {"": CHANGED} if _was_edited(orphan.live, live) else {}
        if stopped := writer.vet(replace(step, checked=fresh), conflicts)[1]:
            return stopped
        try:
            _send(writer, step, fresh)
        except ClusterError as error:
            last, unanswered = error, unanswered or not is_rejection(error)
            invalid = isinstance(error, ApiError) and error.status == 422
            if invalid or not may_be_a_race(error):
                raise
            continue
        finalizers = ", ".join(live.body()["metadata"].get("finalizers") or ())
        notes = [f"it goes once these have finished: {finalizers}"] if finalizers else []
        return [step.outcome.ended(writer.success, None, *notes)]
    raise gave_up(last)


def _send(writer: Writer, step: Step, orphan: Orphaned) -> None:
    live = orphan.live

    def request() -> None:
        as_deployer(orphan.target).delete(
            orphan.resource,
            live.namespace,
            live.name,
            uid=live.uid,
            resource_version=live.resource_version,
            propagation=orphan.target.app.object_options(live.body()).propagation,
            dry_run=writer.dry_run,
        )

    writer.recorder.send(step, orphan.resource, live, None, request)


def _was_edited(seen: Live, live: Live) -> bool:
    """Whether more than its status has changed. Of `seen`, only the metadata may be known."""
    if not has_moved(seen, live):
        return False
    if seen.uid != live.uid or "status" not in live.whole():
        return True

    def marks(version: Live) -> list[object]:
        metadata = version.body()["metadata"]
        entries = [e for e in version.managed_fields() if e.get("subresource") != "status"]
        return [entries, *(metadata.get(name) for name in ("generation", "labels", "annotations"))]

    return not identical(marks(seen), marks(live))
