"""The check of one object, for the command and the daemon: compare, then confirm by a dry run."""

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
from undrift.compare.links import with_links
from undrift.compare.schema import UNKNOWN_KIND, Shape
from undrift.compare.severity import object_severity
from undrift.compare.sides import Context
from undrift.compare.validation import Problem
from undrift.model.clock import SYSTEM_CLOCK, Clock
from undrift.model.hooks import is_hook
from undrift.model.manifest_files import locate
from undrift.model.objects import Desired, Notice, Object, Ref
from undrift.model.paths import with_value
from undrift.model.policy import Policy
from undrift.model.report import SEVERITIES, ResourceReport, Status
from undrift.scan.context import Lookups, context_of
from undrift.scan.deletion import deletion_drifts, expires
from undrift.scan.holds import Holds, holds_of, with_hold
from undrift.scan.lister import Lister, Unreadable
from undrift.scan.matches import Matches
from undrift.scan.placement import ResolvedObject
from undrift.scan.record import dissent, field_mismatch, unlisted_mismatch, unrendered_mismatch
from undrift.scan.results import (
    AbsentHook,
    CheckResult,
    Compared,
    Missing,
    Orphaned,
    Unknown,
    UnknownCause,
)
from undrift.scan.selection import Selection
from undrift.sources.target import Target

_MASKED = Notice("not-comparable", "Argo CD's API masks Secret values, so only keys are compared")
_NO_SCHEMA = Notice("no-schema", "the kind's schema is not known, so a default may show as drift")
_TERMINATING = Notice("terminating", "the object is being deleted, and goes once its finalizers do")
_HOOK = Notice("hook", "a hook exists only around a sync, so it is not Missing")
_EXPIRED = Notice("expired-job", "it is gone, as its ttlSecondsAfterFinished asks once it has run")
_NO_HOLDS = Holds()
_MATCH = Comparison()


class Unconfirmed(Struct, frozen=True, kw_only=True):
    """A comparison that awaits a dry run, as the server itself may have caused its differences."""

    resolved: ResolvedObject
    resource: Resource
    live: Live
    shape: Shape
    context: Context
    comparison: Comparison
    warnings: tuple[Notice, ...]
    unread: tuple[Unreadable, ...]

    def dry_run(self) -> Object | None:
        """Asks the server what it would store for Git's manifest. None if it will not say."""
        manifest = without_unknown(self.resolved.source.manifest, self.comparison.problems)
        manifest = with_value(manifest, ("metadata", "resourceVersion"), self.live.resource_version)
        manifest = with_value(manifest, ("metadata", "uid"), self.live.uid)
        return self.resolved.target.cluster.dry_run_replace(self.resource, manifest)


class Checker(Struct, frozen=True):
    """Checks objects, and is thread-safe. With `explain`, reports also list what is no drift."""

    policy: Policy = Policy()
    selection: Selection = Selection()
    explain: bool = False
    clock: Clock = SYSTEM_CLOCK
    matches: Matches | None = None

    def check(
        self,
        resolved: ResolvedObject,
        live: Live | None,
        lister: Lister,
        notices: Iterable[Notice] = (),
        *,
        dry_run: bool = True,
    ) -> CheckResult:
        """Reads the schema, compares and confirms, for a caller that can wait for the server."""
        shape = resolved.target.cluster.shape(resolved.resource) if resolved.resource else None
        found = self.compare(resolved, live, shape, lister, notices)
        if isinstance(found, Unconfirmed):
            return self.confirm(found, found.dry_run() if dry_run else None)
        return found

    def compare(
        self,
        resolved: ResolvedObject,
        live: Live | None,
        schema: Shape | None,
        lister: Lister,
        notices: Iterable[Notice] = (),
    ) -> CheckResult | Unconfirmed:
        """Compares one object, and reads nothing from the cluster except through `lister`.

        `live` is None if the object does not exist, and `schema` is None if its kind has none.
        """
        if resolved.obstacle:
            return unknown(resolved, resolved.obstacle, notices, cause="unresolved")
        source, shape = resolved.source, schema or UNKNOWN_KIND
        if live is None or resolved.resource is None:
            return _missing(resolved, shape, notices)

        lookups = Lookups(lister)
        context = context_of(resolved, lookups, self._policy_for(resolved), explain=self.explain)
        key = self.matches and self.matches.key(source, live, shape, context)
        if self.matches and key and self.matches.has(key):
            comparison = _MATCH
        else:
            comparison = compare(source, live.body(), live.managed_fields, shape, context)
            if self.matches and key and comparison == _MATCH and not lookups.were_used:
                self.matches.add(key)
        warnings = [*notices, *comparison.warnings]
        if comparison.problems:
            if invalid := _invalid(source, comparison.problems):
                result = unknown(resolved, invalid, warnings, cause="invalid")
                return replace(result, live=live, shape=shape)
            warnings += _pruned(source, comparison.problems)
        if comparison.drifts and schema is None:
            warnings.append(_NO_SCHEMA)
        if source.masked:
            warnings.append(_MASKED)
        if live.is_terminating:
            warnings.append(_TERMINATING)
        found = Unconfirmed(
            resolved=resolved,
            resource=resolved.resource,
            live=live,
            shape=shape,
            context=context,
            comparison=comparison,
            warnings=tuple(warnings),
            unread=lookups.lister.unread,
        )
        if comparison.drifts and not source.masked and any(d.doubtful for d in comparison.drifts):
            return found
        return self.confirm(found, None)

    def confirm(self, found: Unconfirmed, replaced: Object | None) -> CheckResult:
        """Gives the verdict. `replaced` is the dry run's result. If None, all findings stand."""
        resolved, comparison = found.resolved, found.comparison
        if replaced is not None:
            comparison = confirm(
                comparison, replaced, found.live.body(), found.shape, found.context
            )
        drifts, warnings = comparison.drifts, found.warnings
        if reason := _mismatch(found, drifts):
            return _unknown_live(found, reason, "render-mismatch")
        if found.live.is_terminating:
            drifts += deletion_drifts(resolved, found.live.body())
        if drifts:
            drifts = self._selected(found, with_links(drifts, found.live.body()))
        else:
            warnings += dissent(resolved)
        if drifts and (failed := [each for each in found.unread if not each.forbidden]):
            return _unknown_live(found, failed[0].reason, "unreadable")
        holds = holds_of(found.live.body(), self.policy, self.clock.now()) if drifts else _NO_HOLDS
        if drifts:
            warnings += holds.notices
            if isinstance(holds, Holds):
                drifts = tuple(with_hold(drift, holds.active) for drift in drifts)
        findings = tuple([drift.finding for drift in drifts])
        severities = [finding.severity for finding in findings if not finding.held_until]
        report = _declared_report(
            resolved,
            "Drifted" if findings else "Synced",
            warnings,
            severity=max(severities, key=SEVERITIES.index, default=None),
            findings=findings,
            explained=comparison.explained,
        )
        return Compared(
            report=report,
            target=resolved.target,
            ref=resolved.ref,
            resource=found.resource,
            resolved=resolved,
            live=found.live,
            shape=found.shape,
            drifts=drifts,
            holds=holds,
            terminating=found.live.is_terminating,
        )

    def orphan(self, target: Target, resource: Resource, live: Live) -> Orphaned | Unknown:
        """Gives the verdict on an object that `target` tracks and Git no longer has."""
        ref = Ref(resource.group, resource.kind, live.namespace, live.name)
        holds = holds_of(live.body(), self.policy, self.clock.now())
        active = holds.active if isinstance(holds, Holds) else ()
        held = [Notice("held", f"held until {hold.until}: {hold.reason}") for hold in active]
        report = _report(
            target,
            ref,
            resource.api_version,
            "Orphaned",
            severity=None if held else object_severity(ref),
            warnings=(*holds.notices, *held),
        )
        orphan = Orphaned(
            report=report, target=target, ref=ref, resource=resource, live=live, holds=holds
        )
        reason = unrendered_mismatch(target, ref)
        return unknown_orphan(orphan, reason, cause="render-mismatch") if reason else orphan

    def _policy_for(self, resolved: ResolvedObject) -> Policy:
        """The policy with only the ignore rules that may count for this object now."""
        if not self.policy.ignore_differences:
            return self.policy
        target, names = resolved.target, ("", resolved.ref.name)
        rules = tuple([rule for rule in self.policy.ignore_differences if rule.name in names])
        app = target.report.name if target.report else None
        own = replace(self.policy, ignore_differences=rules)
        return own.in_force(target.cluster.name, app, self.clock.now())

    def _selected(self, found: Unconfirmed, drifts: tuple[Drift, ...]) -> tuple[Drift, ...]:
        """Keeps the chosen drifts. A user may pick a list item by its index, or by any field."""
        resolved, shape = found.resolved, found.shape
        paths = list(self.selection.paths(resolved.ref, resolved.resource).values())
        if any(paths):
            sides = [canonical(obj, shape) for obj in (found.live.body(), resolved.source.manifest)]
            paths += [keyed(side, path, shape) for side in sides for path in paths]
        return self.selection.chosen(drifts, paths)


def unknown(
    resolved: ResolvedObject,
    reason: str,
    notices: Iterable[Notice] = (),
    *,
    cause: UnknownCause = "unreadable",
) -> Unknown:
    """Gives the result for a declared object that could not be checked."""
    report = _declared_report(resolved, "Unknown", notices, reason=reason)
    return Unknown(report=report, cause=cause, **_identity(resolved))


def unknown_orphan(
    orphan: Orphaned | Unknown, reason: str, *, cause: UnknownCause = "unreadable"
) -> Unknown:
    """Withdraws the verdict on an orphan, as when its cluster or its app can no longer be read."""
    return Unknown(
        report=replace(orphan.report, status="Unknown", reason=reason, severity=None),
        target=orphan.target,
        ref=orphan.ref,
        resource=orphan.resource,
        live=orphan.live,
        cause=cause,
    )


def unrendered(target: Target, ref: Ref, resource: Resource | None) -> Unknown:
    """Gives the result for an object that the deployer's record lists and the render lacks."""
    api_version = resource.api_version if resource else f"{ref.group}/".lstrip("/")
    report = _report(target, ref, api_version, "Unknown", reason=unrendered_mismatch(target, ref))
    return Unknown(
        report=report, target=target, ref=ref, resource=resource, cause="render-mismatch"
    )


def _unknown_live(found: Unconfirmed, reason: str, cause: UnknownCause) -> Unknown:
    result = unknown(found.resolved, reason, found.warnings, cause=cause)
    return replace(result, live=found.live, shape=found.shape)


def _mismatch(found: Unconfirmed, drifts: tuple[Drift, ...]) -> str | None:
    if found.resolved.target.app.record is None or is_hook(found.resolved.source.manifest):
        return None
    resolved = found.resolved
    return unlisted_mismatch(resolved) or field_mismatch(resolved, found.live, found.shape, drifts)


def _missing(resolved: ResolvedObject, shape: Shape, notices: Iterable[Notice]) -> CheckResult:
    source = resolved.source
    flaws = problems_of(source, shape)
    if invalid := _invalid(source, flaws):
        return unknown(resolved, invalid, notices, cause="invalid")
    warnings = [*notices, *_pruned(source, flaws)]
    if is_hook(source.manifest):
        report = _declared_report(resolved, "Synced", [*warnings, _HOOK])
        return AbsentHook(report=report, shape=shape, **_identity(resolved))
    if reason := unlisted_mismatch(resolved):
        return unknown(resolved, reason, warnings, cause="render-mismatch")
    if expires(resolved) and resolved.target.app.status.basis != "undeployed":
        report = _declared_report(resolved, "Synced", [*warnings, _EXPIRED, *dissent(resolved)])
    else:
        severity = object_severity(resolved.ref)
        report = _declared_report(resolved, "Missing", warnings, severity=severity)
    return Missing(report=report, shape=shape, **_identity(resolved))


def _invalid(source: Desired, flaws: Iterable[Problem]) -> str | None:
    return next((_located(source, flaw) for flaw in flaws if flaw.type == "wrong-type"), None)


def _pruned(source: Desired, flaws: Iterable[Problem]) -> list[Notice]:
    return [Notice(flaw.type, _located(source, flaw)) for flaw in flaws]


def _located(source: Desired, flaw: Problem) -> str:
    return f"{locate(source.origin, flaw.path)}: {flaw.message}"


def _identity(resolved: ResolvedObject) -> dict[str, Any]:
    return {
        "target": resolved.target,
        "ref": resolved.ref,
        "resource": resolved.resource,
        "resolved": resolved,
    }


def _declared_report(
    resolved: ResolvedObject, status: Status, notices: Iterable[Notice], **fields: Any
) -> ResourceReport:
    source = resolved.source
    return _report(
        resolved.target,
        resolved.ref,
        source.manifest["apiVersion"],
        status,
        origin=source.origin,
        warnings=(*source.warnings, *notices),
        **fields,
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
