"""Turns a scan into the writes that would make the cluster match Git. Planning never writes."""

import contextlib
import functools
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from undrift.cluster.resources import NAMESPACES
from undrift.compare.findings import Drift
from undrift.heal.deployers import Method, method_of, usual_method
from undrift.heal.disputes import dispute
from undrift.heal.kinds import rank, restarts_pods
from undrift.heal.outcome import Action, Outcome, State
from undrift.heal.prune import reason_to_spare, user_of
from undrift.heal.typos import possible_typo
from undrift.model.errors import InputError
from undrift.model.objects import Desired, Object, Origin, Ref
from undrift.model.paths import ABSENT, key_text, value_at
from undrift.model.report import Failure, Finding
from undrift.scan.autoscalers import Autoscalers
from undrift.scan.checker import Checked, Checker
from undrift.scan.expected import Expected
from undrift.scan.run import Scan
from undrift.sources.target import Target

_ARGOCD_MASK = re.compile(r"\+{8}")
_MASKED = "Argo CD's API masks this Secret's values: sync it in Argo CD, or drop --argocd-server"


class Step(Struct, frozen=True, kw_only=True):
    """One write. Only `outcome` is masked: show nothing else."""

    action: Action
    checked: Checked
    # For a patch, the findings to heal.
    drifts: tuple[Drift, ...] = ()
    # None if nothing shows who deploys the object.
    method: Method | None = None
    # False for the Namespace that CreateNamespace=true makes, which carries no tracking marks.
    tracked: bool = True

    @property
    def outcome(self) -> Outcome:
        checked, paths = self.checked, [drift.difference.path for drift in self.drifts]
        live = checked.live.body() if checked.live and paths else {}
        return Outcome(
            action=self.action,
            resource=replace(checked.report, findings=tuple(d.finding for d in self.drifts)),
            restarts_pods=restarts_pods(checked.ref, live, paths),
            notes=(*_fights(self), *_warnings(checked, "ignore-rule-miss", "unknown-field")),
        )

    @property
    def manifest(self) -> Object:
        assert self.checked.expected
        return self.checked.expected.source.manifest

    def of(self, drifts: list[Drift]) -> "Step":
        return replace(self, drifts=tuple(drifts))


class Plan(Struct, frozen=True, kw_only=True):
    """It can be applied for as long as its scan's clusters stay connected."""

    # In the order in which they are made.
    steps: tuple[Step, ...]
    # What differs from Git, but is skipped or refused.
    left: tuple[Outcome, ...]
    errors: tuple[Failure, ...]
    checker: Checker

    def __repr__(self) -> str:
        # Its steps hold Secret values.
        return f"Plan({len(self.steps)} steps)"

    @property
    def outcomes(self) -> tuple[Outcome, ...]:
        """What would be done and what is left, fit to be shown."""
        return (*(step.outcome for step in self.steps), *self.left)

    def narrowed(self, wants: Callable[[Outcome], bool]) -> "Plan":
        """Keeps what `wants` accepts. It is asked about each finding, creation and deletion."""
        steps = []
        for step in self.steps:
            drifts = [drift for drift in step.drifts if wants(step.of([drift]).outcome)]
            if drifts or (not step.drifts and wants(step.outcome)):
                steps.append(step.of(drifts))
        return replace(self, steps=tuple(steps))


def plan(scan: Scan, *, prune: bool = False) -> Plan:
    """Raises InputError for a snapshot. Applications' rules are checked by `apply` and `vetted`."""
    if any(item.target.cluster.version() is None for item in _one_per_target(scan)):
        raise InputError("a snapshot cannot be healed: drop --live, and name a cluster")
    policy = scan.checker.policy

    @functools.cache
    def usual(target_id: int) -> Method | None:
        return usual_method((c for c in scan.checked if id(c.target) == target_id), policy)

    declaring = defaultdict[tuple[int, Ref], list[Checked]](list)
    for item in scan.checked:
        declaring[id(item.target.cluster), item.ref].append(item)

    # An object that the cluster cannot take may be an orphan under a misspelt kind.
    unplaced = {id(c.target): c.ref for c in scan.checked if c.expected and c.expected.obstacle}

    standing = [
        (item, drift)
        for item in (scan.checked if prune else ())
        for drift in item.drifts
        if reason_to_leave(item, drift, scan.checker)
    ]

    steps, left = [], []
    for item in scan.checked:
        for part in _parts(item, scan.checker, prune):
            if isinstance(part, Outcome):
                left.append(part)
            elif reason := dispute(item, declaring[id(item.target.cluster), item.ref]):
                left.append(part.outcome.ended("refused", reason))
            elif part.action == "delete" and (flawed := unplaced.get(id(item.target))):
                left.append(part.outcome.ended("skipped", f"correct its app's {flawed} first"))
            elif part.action == "delete" and (user := user_of(item, standing)):
                left.append(part.outcome.ended("skipped", f"{user} is not healed, and names it"))
            elif part.action == "delete":
                steps.append(part)
            else:
                method = method_of(item, policy) or usual(id(item.target))
                steps.append(replace(part, method=method))
    steps += _namespaces(steps, scan.checker)
    unknown = (item.report for item in scan.checked if item.report.status == "Unknown")
    errors = [
        Failure(message=f"{r.ref}: {r.reason}", app=r.app, cluster=r.cluster) for r in unknown
    ]
    return Plan(
        steps=_in_order(steps),
        left=tuple(left),
        errors=(*scan.report.errors, *errors),
        checker=scan.checker,
    )


def reason_to_leave(checked: Checked, drift: Drift, checker: Checker) -> tuple[State, str] | None:
    """None if the finding may be healed."""
    assert checked.expected
    finding: Finding = drift.finding
    if _warnings(checked, "terminating"):
        return "skipped", "it is being deleted"
    if finding.held_until:
        return "skipped", "held"
    if failed := _warnings(checked, "ignore-rule"):
        return "refused", f"an ignore rule may cover this, so correct it first: {failed[0]}"
    if checked.expected.source.masked and _needs_a_value(drift):
        return "refused", _MASKED
    if finding.id not in checker.selection.only and (typo := possible_typo(checked, drift)):
        return "refused", f"{typo}; correct Git, or name this finding's id with --only"
    if scaler := _scaling_down(checked, drift):
        return "skipped", f"Git sets no replicas, and {scaler} brings them back within its range"
    return None


def _warnings(checked: Checked, *types: str) -> list[str]:
    return [warning.message for warning in checked.report.warnings if warning.type in types]


def _scaling_down(checked: Checked, drift: Drift) -> str | None:
    """To remove `replicas` is to set 1, which no workload that is above its range would survive."""
    live = drift.difference.live
    if drift.declared or drift.difference.path != ("spec", "replicas") or not isinstance(live, int):
        return None
    allowed = Autoscalers(checked.target.cluster).range_for(checked.ref)
    return allowed.scaler if allowed and live > allowed.most else None


def _needs_a_value(drift: Drift) -> bool:
    if drift.wanted is ABSENT:
        return False
    return drift.difference.path[0] == "data" or bool(_ARGOCD_MASK.search(key_text(drift.wanted)))


def _one_per_target(scan: Scan) -> list[Checked]:
    return list({id(item.target): item for item in scan.checked}.values())


def _parts(item: Checked, checker: Checker, prune: bool) -> Iterator[Step | Outcome]:
    status = item.report.status
    if status == "Missing":
        step = Step(action="create", checked=item)
        reason = _reason_not_to_create(item, checker)
        yield step.outcome.ended("refused", reason) if reason else step
    elif status == "Orphaned" and item.live:
        step = Step(action="delete", checked=item)
        reason = reason_to_spare(item, item.live.body(), checker)
        reason = reason or (None if prune else "it is deleted only with --prune")
        yield step.outcome.ended("skipped", reason) if reason else step
    elif status == "Drifted":
        fates: dict[tuple[State, str] | None, list[Drift]] = {}
        for drift in item.drifts:
            fates.setdefault(reason_to_leave(item, drift, checker), []).append(drift)
        for fate, drifts in fates.items():
            step = Step(action="patch", checked=item, drifts=tuple(drifts))
            yield step.outcome.ended(*fate) if fate else step


def _reason_not_to_create(item: Checked, checker: Checker) -> str | None:
    assert item.expected
    if item.expected.source.masked:
        return _MASKED
    if not checker.selection.names(item.ref, item.resource) and (typo := possible_typo(item, None)):
        return f"{typo}; correct Git, or name this object with --only"
    return None


def _namespaces(steps: list[Step], checker: Checker) -> list[Step]:
    """The destinations that Argo CD would make for the objects to be created."""
    creations = [step.checked for step in steps if step.action == "create"]
    known = {(id(c.target.cluster), c.ref) for c in creations}
    made = []
    for checked in creations:
        target, ref = checked.target, Ref("", "Namespace", "", checked.ref.namespace)
        options = target.application.sync_options if target.application else ()
        wanted = "CreateNamespace=true" in options and ref.name and ref.name == target.namespace
        if not wanted or (id(target.cluster), ref) in known:
            continue
        known.add((id(target.cluster), ref))
        reading = target.cluster.read(NAMESPACES, [("", ref.name)])
        if not reading.objects and not reading.failures:
            expected = Expected(target, _namespace(target), ref, NAMESPACES)
            missing = checker.check(expected, None, Autoscalers(target.cluster))
            method = Method("argocd-controller", server_side=True)
            made.append(Step(action="create", checked=missing, method=method, tracked=False))
    return made


def _namespace(target: Target) -> Desired:
    assert target.application
    managed = value_at(target.application.raw, ("spec", "syncPolicy", "managedNamespaceMetadata"))
    metadata: dict[str, Any] = {"name": target.namespace}
    with contextlib.suppress(AttributeError):
        metadata |= {key: managed[key] for key in ("labels", "annotations") if managed.get(key)}
    manifest = {"apiVersion": "v1", "kind": "Namespace", "metadata": metadata}
    return Desired(manifest, Origin("CreateNamespace=true"))


def _in_order(steps: list[Step]) -> tuple[Step, ...]:
    """Deletions come last and in reverse, so that nothing is taken away while it is in use."""

    def place(step: Step) -> tuple[int, int, int]:
        live = step.checked.live
        return rank(
            step.checked.ref, live.body() if step.action == "delete" and live else step.manifest
        )

    writes = sorted((step for step in steps if step.action != "delete"), key=place)
    deletions = sorted((step for step in steps if step.action == "delete"), key=place, reverse=True)
    return (*writes, *deletions)


def _fights(step: Step) -> Iterator[str]:
    application = step.checked.target.application
    if application is None:
        return
    if application.basis == "override" and application.self_heal:
        prunes = " and prune what it lacks" if application.prune else ""
        yield f"Argo CD's self-heal is on, and will go back to its own revision{prunes}"
    elif application.basis == "history" and _is_ahead(application.raw, application.revisions):
        yield (
            "Argo CD syncs automatically, and a newer revision awaits: it may change this again"
            if application.automated
            else "this goes back to the last sync; Git has moved on, and may hold the live value"
        )


def _is_ahead(raw: Object, rendered: tuple[str, ...]) -> bool:
    sync = value_at(raw, ("status", "sync"))
    compared = (sync.get("revisions") or [sync.get("revision")]) if isinstance(sync, dict) else []
    return any(revision and revision not in rendered for revision in compared)
