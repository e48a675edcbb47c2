"""Checks one object: the comparison with its context, the dry run, holds, and the verdict."""

from collections.abc import Iterable
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from undrift.cluster.live import Live
from undrift.cluster.resources import Resource
from undrift.compare.canonical import canonical
from undrift.compare.engine import Comparison, compare, confirm, problems_of, without_unknown
from undrift.compare.findings import Drift
from undrift.compare.keys import keyed
from undrift.compare.schema import UNKNOWN_KIND, Shape
from undrift.compare.severity import object_severity
from undrift.compare.sides import Context
from undrift.compare.validation import Problem
from undrift.model.hooks import is_hook
from undrift.model.manifest_files import locate
from undrift.model.objects import Desired, Notice, Object, Ref
from undrift.model.paths import Path, with_value
from undrift.model.policy import Policy
from undrift.model.report import SEVERITIES, ResourceReport, Status
from undrift.scan.autoscalers import Autoscalers
from undrift.scan.expected import Expected
from undrift.scan.holds import holds_on, with_hold
from undrift.scan.selection import Selection
from undrift.sources.target import Target

_MASKED = Notice("not-comparable", "Argo CD's API masks Secret values, so only keys are compared")
_NO_SCHEMA = Notice("no-schema", "the kind's schema is not known, so a default may show as drift")
_TERMINATING = Notice("terminating", "the object is being deleted")
_HOOK = Notice("hook", "a hook exists only around a sync, so it is not Missing")


class Checked(Struct, frozen=True, kw_only=True):
    """A verdict, and what it was made from. Only `report` is masked: show nothing else."""

    report: ResourceReport
    target: Target
    ref: Ref
    resource: Resource | None
    # None for an orphan.
    expected: Expected | None = None
    # Of an orphan, it may hold only the metadata.
    live: Live | None = None
    shape: Shape = UNKNOWN_KIND
    # One for each of the report's findings, held ones too.
    drifts: tuple[Drift, ...] = ()

    @property
    def doubtful(self) -> bool:
        return any(drift.doubtful for drift in self.drifts)


class Checker(Struct, frozen=True):
    """Thread-safe. `explain` fills each report's `explained`."""

    policy: Policy = Policy()
    selection: Selection = Selection()
    explain: bool = False

    def check(
        self,
        expected: Expected,
        live: Live | None,
        autoscalers: Autoscalers,
        notices: Iterable[Notice] = (),
        *,
        dry_run: bool = True,
    ) -> Checked:
        """`live` is None if the object does not exist. `dry_run` is step 5: it asks the server."""
        if expected.obstacle:
            return unknown(expected, expected.obstacle, notices)
        cluster, resource = expected.target.cluster, expected.resource
        known = cluster.shape(resource) if resource else None
        shape = known or UNKNOWN_KIND
        if live is None or resource is None:
            return _missing(expected, shape, notices)

        body = live.body()
        context = self._context(expected, body, autoscalers)
        comparison = compare(expected.source, body, live.managed_fields, shape, context)
        warnings = [*notices, *comparison.warnings]
        if comparison.problems:
            if invalid := _invalid(expected.source, comparison.problems):
                return replace(unknown(expected, invalid, warnings), live=live, shape=shape)
            warnings += _pruned(expected.source, comparison.problems)
        if comparison.drifts:
            paths = self._selected_paths(expected, body, shape)
            kept = (d for d in comparison.drifts if self.selection.keeps(d, paths))
            comparison = replace(comparison, drifts=tuple(kept))
            if dry_run:
                comparison = _confirmed(comparison, expected, resource, body, shape, context)
            warnings += [] if known else [_NO_SCHEMA]
        warnings += [_MASKED] if expected.source.masked else []
        warnings += [_TERMINATING] if "deletionTimestamp" in body["metadata"] else []

        drifts = comparison.drifts
        if drifts:
            holds, bad_holds = holds_on(body, self.policy)
            drifts = tuple(with_hold(drift, holds) for drift in drifts)
            warnings += bad_holds
        findings = tuple([drift.finding for drift in drifts])
        severities = [finding.severity for finding in findings if not finding.held_until]
        return _checked(
            expected,
            "Drifted" if findings else "Synced",
            warnings,
            live=live,
            shape=shape,
            drifts=drifts,
            severity=max(severities, key=SEVERITIES.index, default=None),
            findings=findings,
            explained=comparison.explained,
        )

    def orphan(self, target: Target, resource: Resource, live: Live) -> Checked:
        """The verdict on an object that `target` tracks and Git no longer has."""
        ref = Ref(resource.group, resource.kind, live.namespace, live.name)
        holds, warnings = holds_on(live.body(), self.policy)
        warnings += [Notice("held", f"held until {hold.until}: {hold.reason}") for hold in holds]
        report = _report(
            target,
            ref,
            resource.api_version,
            "Orphaned",
            severity=None if holds else object_severity(ref),
            warnings=tuple(warnings),
        )
        return Checked(report=report, target=target, ref=ref, resource=resource, live=live)

    def _selected_paths(self, expected: Expected, live: Object, shape: Shape) -> list[Path]:
        """A user may pick a list item by its index, or by a field that is not its key."""
        paths = list(self.selection.paths(expected.ref, expected.resource).values())
        sides = [canonical(o, shape) for o in (live, expected.source.manifest) if any(paths)]
        return [*paths, *(keyed(side, path, shape) for side in sides for path in paths)]

    def _context(self, expected: Expected, live: Object, autoscalers: Autoscalers) -> Context:
        target = expected.target
        marks: dict[Path, str] = {}
        if target.tracking:
            own = target.tracking.marks(expected.ref)
            labels = own.former_labels | own.labels
            for field, values in (("labels", labels), ("annotations", own.annotations)):
                marks.update({("metadata", field, key): value for key, value in values.items()})
        scaled = _replicas(expected.source.manifest) != _replicas(live)
        return Context(
            cluster=target.cluster.name,
            select=_select,
            policy=self.policy,
            ignore=target.ignore,
            known_types=target.known_types,
            deployed_by=target.deployer.manager if target.deployer else None,
            marks=marks,
            autoscaler=autoscalers.range_for(expected.ref) if scaled else None,
            explain=self.explain,
        )


def unknown(expected: Expected, reason: str, notices: Iterable[Notice] = ()) -> Checked:
    """The verdict on an object that could not be checked."""
    return _checked(expected, "Unknown", notices, reason=reason)


def _missing(expected: Expected, shape: Shape, notices: Iterable[Notice]) -> Checked:
    source = expected.source
    flaws = problems_of(source, shape)
    if invalid := _invalid(source, flaws):
        return unknown(expected, invalid, notices)
    warnings = [*notices, *_pruned(source, flaws)]
    if is_hook(source.manifest):
        return _checked(expected, "Synced", [*warnings, _HOOK], shape=shape)
    severity = object_severity(expected.ref)
    return _checked(expected, "Missing", warnings, shape=shape, severity=severity)


def _confirmed(
    comparison: Comparison,
    expected: Expected,
    resource: Resource,
    live: Object,
    shape: Shape,
    context: Context,
) -> Comparison:
    if expected.source.masked or not any(drift.doubtful for drift in comparison.drifts):
        return comparison
    manifest = without_unknown(expected.source.manifest, comparison.problems)
    for field in ("resourceVersion", "uid"):
        manifest = with_value(manifest, ("metadata", field), live["metadata"].get(field))
    replaced = expected.target.cluster.dry_run_replace(resource, manifest)
    return comparison if replaced is None else confirm(comparison, replaced, live, shape, context)


def _select(expression: str, obj: Object) -> list[Any]:
    from undrift.scan.jq_paths import select_paths

    return select_paths(expression, obj)


def _replicas(obj: Object) -> Any:
    """Only a built-in workload is known to have 1 by default."""
    spec, default = obj.get("spec"), 1 if obj.get("apiVersion") == "apps/v1" else None
    return spec.get("replicas", default) if isinstance(spec, dict) else default


def _invalid(source: Desired, flaws: Iterable[Problem]) -> str | None:
    return next((_located(source, flaw) for flaw in flaws if flaw.type == "wrong-type"), None)


def _pruned(source: Desired, flaws: Iterable[Problem]) -> list[Notice]:
    return [Notice(flaw.type, _located(source, flaw)) for flaw in flaws]


def _located(source: Desired, flaw: Problem) -> str:
    return f"{locate(source.origin, flaw.path)}: {flaw.message}"


def _checked(
    expected: Expected,
    status: Status,
    notices: Iterable[Notice],
    *,
    live: Live | None = None,
    shape: Shape = UNKNOWN_KIND,
    drifts: tuple[Drift, ...] = (),
    **fields: Any,
) -> Checked:
    source = expected.source
    report = _report(
        expected.target,
        expected.ref,
        source.manifest["apiVersion"],
        status,
        origin=source.origin,
        warnings=(*source.warnings, *notices),
        **fields,
    )
    return Checked(
        report=report,
        target=expected.target,
        ref=expected.ref,
        resource=expected.resource,
        expected=expected,
        live=live,
        shape=shape,
        drifts=drifts,
    )


def _report(
    target: Target, ref: Ref, api_version: str, status: Status, **fields: Any
) -> ResourceReport:
    return ResourceReport(
        cluster=target.cluster.name,
        app=target.report.name if target.report else None,
        api_version=api_version,
        kind=ref.kind,
        namespace=ref.namespace or None,
        name=ref.name,
        status=status,
        **fields,
    )
