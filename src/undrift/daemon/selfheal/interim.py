"""The rules of self-heal, behind the interface of the gate that replaces them."""

import time
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime

from msgspec.structs import replace

from undrift.compare.attribution import actor_named
from undrift.compare.findings import Drift
from undrift.daemon.results import Change, Key
from undrift.daemon.selfheal.schedule import Finding
from undrift.heal.apply import apply
from undrift.heal.guards import Refusal, check
from undrift.heal.journal import Journal
from undrift.heal.outcome import Outcome, Result
from undrift.heal.plan import Plan, Step, plan
from undrift.model.holds import HOLD_ANNOTATION
from undrift.model.objects import Object, Ref, annotations_of, labels_of
from undrift.model.paths import ABSENT, value_at
from undrift.model.policy import Policy, SelfHeal
from undrift.model.report import Report
from undrift.model.times import format_time, now, parse_time
from undrift.scan.checker import Checker
from undrift.scan.holds import holds_on
from undrift.scan.results import CheckResult
from undrift.scan.run import Scan
from undrift.sources.target import Loaded, Target
from undrift.sources.write_policy import PAUSE_ANNOTATION


class BrakeTracker:
    def __init__(self, policy: Policy, journal: Journal) -> None:
        self.policy, self.fights = policy, Fights(policy.self_heal)
        self.undone, self.first = Undone(journal, policy.self_heal), FirstSyncs()
        self.erased = ErasedHolds(policy)

    def observe(
        self, before: CheckResult | None, after: CheckResult | None, *, leading: bool
    ) -> str | None:
        if after:
            change = Change(Key.of(after.target, after.ref), after, now(), None, before)
            self.first.note(change)
            self.erased.note(change)
            if before and after.report.status != "Unknown":
                standing = {fault.id for fault in faults_of(after, self.policy)}
                for fault in faults_of(before, self.policy):
                    if fault.id not in standing:
                        self.undone.note_end(change.key, fault)
        return None

    def begin_fights(self, checked: CheckResult, paths: list[str]) -> list[str]:
        key = Key.of(checked.target, checked.ref)
        return [path for path in paths if self.fights.begins(key, Finding("", "", path))]

    def is_fight(self, checked: CheckResult, path: str) -> bool:
        return self.fights.is_on(Key.of(checked.target, checked.ref), Finding("", "", path))

    def refusal(self, checked: CheckResult, fault: Finding) -> str | None:
        key, application = Key.of(checked.target, checked.ref), checked.target.application
        if application:
            if not application.self_heal:
                return "the Application does not have selfHeal on"
            if PAUSE_ANNOTATION in annotations_of(application.raw):
                return f"the Application has the annotation {PAUSE_ANNOTATION}"
            if self.first.is_awaited(checked.target):
                return "the Application awaits its first sync to this destination"
            if checked.report.status == "Orphaned" and not application.prune:
                return "the Application does not have prune on"
        if end := self.erased.until(key):
            return f"an edit erased its hold, which stands until {format_time(end)} or a new hold"
        if may_have_finished(checked):
            return "a Job with ttlSecondsAfterFinished may have run already"
        if self.fights.is_on(key, fault):
            return "it keeps coming back"
        return "its heal was undone" if self.undone.covers(key, fault) else None


def plan_automatic(
    results: Sequence[CheckResult],
    checker: Checker,
    *,
    due: Mapping[Ref, Collection[str]],
    brakes: BrakeTracker,
) -> Plan:
    brakes.undone.read()
    view, left = [], []
    for result in results:
        kept = []
        for fault in faults_of(result, checker.policy):
            if result.ref not in due or (fault.path and fault.id not in due[result.ref]):
                continue
            if reason := brakes.refusal(result, fault):
                found = tuple(f for f in result.report.findings if f.id == fault.id)
                left.append(_skipped(result, found, reason))
            else:
                kept.append(fault.id)
        drifts = tuple(d for d in result.drifts if d.finding.id in kept or d.finding.held_until)
        if kept or drifts or result.report.status == "Synced":
            view.append(replace(result, drifts=drifts))
    target = results[0].target
    scan = Scan(Report(), tuple(view), Loaded(targets=(target,)), checker)
    planned = plan(scan, prune=bool(target.application and target.application.prune))
    steps = []
    for step in planned.steps:
        try:
            check(step, automatic=True)
            steps.append(step)
        except Refusal as refusal:
            left.append(_skipped(step.checked, (), str(refusal)))
    return replace(planned, steps=tuple(steps), left=(*planned.left, *left))


def _skipped(result: CheckResult, findings: object, reason: str) -> Outcome:
    resource = replace(result.report, findings=findings)
    return Outcome(resource=resource, action="patch", state="skipped", reason=reason)


class Run:
    def __init__(self, planned: Plan, brakes: BrakeTracker) -> None:
        self._plan, self._brakes = planned, brakes

    def write(self, steps: Sequence[Step], journal: Journal) -> Result:
        one = replace(self._plan, steps=tuple(steps), left=())
        result = apply(one, journal=journal, automatic=True)
        key = Key.of(steps[0].checked.target, steps[0].checked.ref)
        for outcome in result.outcomes:
            if outcome.state == "done":
                for path in [finding.path for finding in outcome.resource.findings] or [""]:
                    self._brakes.fights.note_heal(key, Finding("", "", path))
        return result


def faults_of(checked: CheckResult, policy: Policy) -> list[Finding]:
    status = checked.report.status
    if status == "Missing":
        return [Finding("missing", "missing")]
    if status == "Orphaned":
        loses_keys = checked.ref.is_secret and not policy.self_heal.secret_keys
        prunable = checked.target.application and checked.report.severity and not loses_keys
        return [Finding("orphaned", "orphaned")] if prunable else []
    findings = (drift.finding for drift in checked.drifts if _may_heal(checked, drift, policy))
    return [Finding(f.id, f.type, f.path, f.manager) for f in findings]


def may_have_finished(checked: CheckResult) -> bool:
    """Whether it is a Missing Job that the cluster deletes by itself once it has run."""
    if (
        checked.live
        or not checked.resolved
        or (checked.ref.group, checked.ref.kind) != ("batch", "Job")
    ):
        return False
    ttl = value_at(checked.resolved.source.manifest, ("spec", "ttlSecondsAfterFinished"))
    return isinstance(ttl, int)


def _may_heal(checked: CheckResult, drift: Drift, policy: Policy) -> bool:
    finding, allowed = drift.finding, policy.self_heal
    removes_key = drift.difference.path[0] == "data" and drift.wanted is ABSENT
    if finding.held_until or (checked.ref.is_secret and removes_key and not allowed.secret_keys):
        return False
    if finding.type in ("stale", "removed") or (drift.declared and finding.type == "changed"):
        return True
    actors = {actor_named(manager, policy) for manager in finding.managers}
    by_people_alone = finding.actor == "person" and actors <= {"person", "deployer"}
    return by_people_alone or finding.actor == "deployer" or allowed.unknown_additions


class Fights:
    """Counts the heals of each path. Two apps that undo each other's heals are caught too."""

    def __init__(self, policy: SelfHeal) -> None:
        self._policy = policy
        self._heals: dict[tuple[Key, str], list[float]] = {}
        self._paused_until: dict[tuple[Key, str], float] = {}

    def note_heal(self, key: Key, fault: Finding) -> None:
        moment = time.monotonic()
        horizon = moment - self._policy.fight_window.total_seconds()
        self._heals = {path: times for path, times in self._heals.items() if times[-1] > horizon}
        self._paused_until = {path: end for path, end in self._paused_until.items() if end > moment}
        self._heals.setdefault((key, fault.path), []).append(moment)

    def begins(self, key: Key, fault: Finding) -> bool:
        """Asked when the fault is back. True once for each fight."""
        horizon = time.monotonic() - self._policy.fight_window.total_seconds()
        if (
            sum(t > horizon for t in self._heals.get((key, fault.path), ()))
            < self._policy.fight_after
        ):
            return False
        del self._heals[key, fault.path]
        pause = self._policy.fight_pause.total_seconds()
        self._paused_until[key, fault.path] = time.monotonic() + pause
        return True

    def is_on(self, key: Key, fault: Finding) -> bool:
        return time.monotonic() < self._paused_until.get((key, fault.path), 0)


class FirstSyncs:
    """An app's first release to a place is Argo CD's to make, with its hooks and waves."""

    def __init__(self) -> None:
        # The destination of each app when one of its objects was last seen live.
        self._places: dict[str | None, tuple[str, str]] = {}

    def note(self, change: Change) -> None:
        app, checked = change.key.app, change.result
        if checked is None:
            return
        # An orphan in another namespace may be left from a former destination.
        if checked.live and (checked.resolved or checked.ref.namespace == checked.target.namespace):
            self._places[app] = _place_of(checked.target)

    def is_awaited(self, target: Target) -> bool:
        assert target.report
        assert target.application
        if place := self._places.get(target.report.name):
            return place != _place_of(target)
        return target.application.basis == "target"


def _place_of(target: Target) -> tuple[str, str]:
    return target.cluster.name, target.namespace


class Undone:
    """Whoever ran `undrift undo` wants the change to stand, so it is not healed again."""

    def __init__(self, journal: Journal, policy: SelfHeal) -> None:
        self._journal, self._policy = journal, policy
        # The heal that was undone last at each place, if none was made there since.
        self._heals: dict[tuple[str, Ref, str], str | None] = {}
        self._over: set[tuple[str, Ref, str, str]] = set()

    def read(self) -> None:
        """Raises JournalError."""
        self._heals = {}
        for heal in self._journal.heals():
            made = parse_time(heal.header.time)
            if made and now() - made > self._policy.fight_pause:
                break
            for write in heal.writes:
                for path in write.intent.paths or ("",):
                    undone = write.state == "undone" or path in write.undone_paths
                    place = (write.intent.cluster.name, write.intent.ref, path)
                    self._heals.setdefault(place, heal.id if undone else None)
        self._over = {over for over in self._over if self._heals.get(over[:3]) == over[3]}

    def covers(self, key: Key, fault: Finding) -> bool:
        place = (key.cluster, key.ref, fault.path)
        heal = self._heals.get(place)
        return heal is not None and (*place, heal) not in self._over

    def note_end(self, key: Key, fault: Finding) -> None:
        """If the same is done again later, it is new drift."""
        place = (key.cluster, key.ref, fault.path)
        if heal := self._heals.get(place):
            self._over.add((*place, heal))


class ErasedHolds:
    """`kubectl rollout undo` and `kubectl replace` erase the annotation, but mean no release."""

    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        self._ends: dict[Key, datetime] = {}

    def note(self, change: Change) -> None:
        before, after = change.before, change.result
        if after is None or after.report.status == "Synced":
            self._ends.pop(change.key, None)
        elif after.live and before and before.live:
            old, new = before.live.body(), after.live.body()
            had, has = ({*holds_on(obj, self._policy)[0]} for obj in (old, new))
            if had - has and _content(old) != _content(new):
                self._ends[change.key] = max(hold.expiry for hold in had - has)
            elif has - had and _content(old) == _content(new):
                self._ends.pop(change.key, None)

    def until(self, key: Key) -> datetime | None:
        end = self._ends.get(key)
        return end if end and end > now() else None


def _content(obj: Object) -> Object:
    """All that setting or releasing a hold leaves as it is."""
    annotations = {**annotations_of(obj), HOLD_ANNOTATION: None}
    return {**obj, "metadata": [labels_of(obj), annotations]}
