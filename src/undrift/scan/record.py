"""Checks a render against what the deployer itself recorded about the same revision.

A render is a reconstruction. Where the record contradicts it, the render is wrong and the cluster
is right, so the object gets no verdict. Where the deployer sees a difference that undrift does not,
the report says so.
"""

from collections.abc import Container, Iterable, Iterator

from msgspec.structs import replace

from undrift.cluster.live import Live
from undrift.compare.canonical import canonical
from undrift.compare.findings import Drift
from undrift.compare.ownership import Ownership
from undrift.compare.schema import Shape
from undrift.model.errors import UndriftError
from undrift.model.objects import Notice, Ref
from undrift.model.paths import ABSENT, Path, value_at
from undrift.scan.handwritten import last_applied
from undrift.scan.placement import ResolvedObject
from undrift.scan.results import CheckResult, Unknown
from undrift.sources.app import Record, Verdict
from undrift.sources.target import Target

_USUAL_CAUSES = (
    "a remote base or a chart has moved, or the deployer has another version of Helm or Kustomize"
)
_DIFFERS = Notice(
    "deployer-differs",
    "its deployer calls it out of sync at this revision, though undrift finds no drift: "
    "see --explain, and the deployer's own diff",
)
# The verdicts on an object that the deployer's own render has.
_RENDERED: tuple[Verdict, ...] = ("synced", "differs")


def _conclusion(record: Record) -> str:
    cause = "; ".join(record.caveats) or _USUAL_CAUSES
    return f"undrift's render is not what was deployed (a render mismatch). Likely cause: {cause}"


def record_of(target: Target) -> Record | None:
    """Returns the deployer's record, except during a release or for a revision the user chose."""
    status = target.app.status
    return None if status.deploying or status.basis == "chosen" else target.app.record


def unlisted_mismatch(resolved: ResolvedObject) -> str | None:
    """Gives the reason if the deployer's render lacks an object that undrift's has."""
    if record := record_of(resolved.target):
        verdict = record.objects.get(resolved.ref)
        if verdict == "extra":
            return f"its deployer wants it pruned at this very revision, so {_conclusion(record)}"
        if verdict is None and record.synced:
            return f"its deployer calls the app in sync without it, so {_conclusion(record)}"
    return None


def unrendered_mismatch(target: Target, ref: Ref) -> str | None:
    """Gives the reason if the deployer's render has this object, which undrift's lacks."""
    record = record_of(target)
    if record and record.objects.get(ref) in _RENDERED:
        return f"its deployer lists it as part of this very revision, so {_conclusion(record)}"
    return None


def field_mismatch(
    resolved: ResolvedObject, live: Live, shape: Shape, drifts: Iterable[Drift]
) -> str | None:
    """Gives the reason if the deployer calls the object in sync, and its own write differs."""
    record, deployer = record_of(resolved.target), resolved.target.deployer
    if not (record and deployer and record.objects.get(resolved.ref) == "synced"):
        return None
    for drift in drifts:
        finding = drift.finding
        # A deployer that changes its way of tracking stays in sync without the new marks.
        if not drift.declared or drift.difference.path in _mark_paths(resolved):
            continue
        if deployer.manager in finding.managers:
            proof = f"set {finding.path} itself"
        elif finding.type == "removed" and _never_applied(drift, live, shape, deployer.manager):
            proof = f"never set {finding.path}"
        else:
            continue
        return f"its deployer calls it in sync and {proof}, so {_conclusion(record)}"
    return None


def _mark_paths(resolved: ResolvedObject) -> list[Path]:
    if resolved.target.tracking is None:
        return []
    marks = resolved.target.tracking.marks(resolved.ref)
    fields = (("labels", marks.labels), ("annotations", marks.annotations))
    return [("metadata", field, key) for field, keys in fields for key in keys]


def _never_applied(drift: Drift, live: Live, shape: Shape, deployer: str) -> bool:
    """Whether the deployer's last-applied lacks the field, or its spec was never edited.

    An absent field has no owner to ask, and a server-side apply leaves no last-applied.
    """
    ownership, applied = Ownership(live.managed_fields()), last_applied(live.body())
    untouched = live.body()["metadata"].get("generation") == 1
    if untouched and drift.difference.path[0] == "spec":
        return any(entry.manager == deployer for entry in ownership.entries)
    writers = [entry.manager for entry in ownership.entries if ownership.owns_last_applied(entry)]
    if applied is None or deployer not in writers:
        return False
    difference = drift.difference
    return value_at(canonical(applied, shape), difference.unit or difference.path) is ABSENT


def dissent(resolved: ResolvedObject) -> tuple[Notice, ...]:
    """Gives the warning for an object with no drift, if its deployer says that it differs."""
    record = record_of(resolved.target)
    return (_DIFFERS,) if record and record.objects.get(resolved.ref) == "differs" else ()


def unreported(target: Target, accounted: Container[Ref]) -> Iterator[tuple[Ref, bool]]:
    """Gives the record's objects that are not `accounted`, and whether each is to be pruned."""
    if record := record_of(target):
        for ref, verdict in record.objects.items():
            if verdict != "unknown" and ref.name and ref not in accounted:
                yield ref, verdict == "extra"


def doubts_render(result: CheckResult) -> bool:
    """Whether a cached render may be to blame for this result.

    A `stale` finding counts too, since a field that only a newer render has looks just like one.
    """
    if isinstance(result, Unknown):
        return result.cause == "render-mismatch"
    stale = any(drift.finding.type == "stale" for drift in result.drifts)
    return stale and record_of(result.target) is not None


def rendered_afresh(target: Target) -> Target | None:
    """Renders the app again without any cache. None if that fails, or changes nothing."""
    try:
        objects = target.app.render_afresh()
    except UndriftError:
        return None
    fresh = target if objects is None else replace(target, objects=tuple(objects))
    return None if fresh.desires_same(target) else fresh
