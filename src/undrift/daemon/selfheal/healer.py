"""The self-heal loop. It runs on one thread, so at most one write is ever in progress."""

import queue
import threading
from collections import Counter
from collections.abc import Mapping

from msgspec import Struct

from undrift.daemon.controller.manager import Manager
from undrift.daemon.election import Election
from undrift.daemon.history.tracker import Tracker
from undrift.daemon.logs import log
from undrift.daemon.notify.announcer import Announcer
from undrift.daemon.notify.notification import Notification, Reason, listed, phrase
from undrift.daemon.policy_watcher import PolicyWatcher
from undrift.daemon.results import Change, Key
from undrift.daemon.selfheal.schedule import (
    FIRST_PAUSE,
    Finding,
    RateLimit,
    Schedule,
    WorkItem,
    findings_of,
)
from undrift.heal.brakes.tracker import BrakeTracker
from undrift.heal.evidence.signs import ControllerSigns
from undrift.heal.journal import Journal
from undrift.heal.outcome import Outcome
from undrift.heal.plan import Plan, plan_automatic
from undrift.heal.steps import Step
from undrift.heal.write.run import Run
from undrift.model.clock import Clock
from undrift.model.errors import UndriftError, bug
from undrift.model.objects import Ref
from undrift.model.policy import SelfHeal
from undrift.sources.app import AppRef
from undrift.sources.target import Target

_TICK_SECONDS = 0.25
_LONGEST_PAUSE_IF_REFUSED, _LONGEST_PAUSE_IF_FAILED = 30, 900
_DONE = {"patch": "reverted", "create": "created again", "delete": "pruned"}


class _Due(Struct, frozen=True):
    """An object, and those of its findings that are due."""

    item: WorkItem
    findings: list[Finding]

    def named_in(self, outcome: Outcome) -> list[Finding]:
        """The findings that an outcome is about. One that names none is about the whole object."""
        ids = {finding.id for finding in outcome.resource.findings}
        return [finding for finding in self.findings if finding.id in ids or not ids]


class Healer:
    """Offers due findings to the gate, one app at a time, and writes what the gate allows."""

    # Whether it only reveals findings, and leaves their removal to the deployer.
    _reveals = False
    _findings_of = staticmethod(findings_of)

    def __init__(
        self,
        manager: Manager,
        election: Election,
        tracker: Tracker,
        announcer: Announcer,
        journal: Journal,
        policy_watcher: PolicyWatcher,
        clock: Clock,
    ) -> None:
        self._manager, self._election, self._tracker = manager, election, tracker
        self._announcer, self._journal, self._clock = announcer, journal, clock
        self._policy_watcher, self._checker = policy_watcher, manager.checker
        self._brakes = BrakeTracker(self._checker.policy, clock)
        self._signs = ControllerSigns(self._checker.policy)
        self._schedule = Schedule(clock, self._findings_of)
        self._limit = RateLimit(self._policy.max_per_minute, clock)
        # Each app's newest target at the last try, to notice that the app has changed since.
        self._tried_with: dict[AppRef, Target] = {}
        self._stopped, self._writing = threading.Event(), threading.Lock()
        # For the metrics: by cluster, app and result, and by cluster and app.
        self.heals: Counter[tuple[str, ...]] = Counter()
        self.fights: Mapping[tuple[str, ...], int] = {}
        self._changes: queue.SimpleQueue[Change] = queue.SimpleQueue()
        manager.results.subscribe(self._changes.put)

    def run(self) -> None:
        while not self._stopped.wait(_TICK_SECONDS):
            self._tick()

    def stop(self) -> None:
        """Returns when the write in progress, if any, has ended. No other begins."""
        self._stopped.set()
        with self._writing:
            pass

    @property
    def _policy(self) -> SelfHeal:
        return self._checker.policy.self_heal

    @property
    def _grace(self) -> float:
        return self._policy.grace.total_seconds()

    def _follow_policy(self) -> None:
        old, self._checker = self._checker.policy, self._manager.checker
        new = self._brakes.policy = self._checker.policy
        self._limit.per_minute = new.self_heal.max_per_minute
        if new.managers != old.managers:
            self._signs = ControllerSigns(new)
            for result in self._manager.results.all():
                self._signs.note(result)
        if new is not old:
            for item in self._schedule.items.values():
                item.retry_refused()

    def _tick(self) -> None:
        self._follow_policy()
        changed = self._observe_changes()
        batches = self._due_by_app()
        for batch in batches:
            self._try(batch)
        if changed or batches:
            self._count_fights()

    def _observe_changes(self) -> bool:
        """Takes in the changes of result so far. Returns whether there were any."""
        changes = [self._changes.get() for _ in range(self._changes.qsize())]
        for change in changes:
            leading = self._election.leads
            if warning := self._brakes.observe(change.before, change.result, leading=leading):
                log("warning", "cannot store a brake", **change.key.log_fields, reason=warning)
            if change.result:
                self._signs.note(change.result)
            elif change.before:
                self._signs.forget(change.before)
            self._schedule.observe(change)
        return bool(changes)

    def _due_by_app(self) -> list[dict[Ref, _Due]]:
        self._retry_changed_apps()
        batches: dict[AppRef, dict[Ref, _Due]] = {}
        for item in self._schedule.items.values():
            if not (findings := item.due(self._grace)):
                continue
            if self._is_releasing(item.result.target):
                item.restart_grace()
                self._back_off(item, findings, "a release is under way", FIRST_PAUSE)
            elif reason := self._reason_to_wait():
                self._back_off(item, findings, reason, FIRST_PAUSE)
            else:
                batch = batches.setdefault(item.result.target.app.ref, {})
                batch[item.key.ref] = _Due(item, findings)
        return list(batches.values())

    def _retry_changed_apps(self) -> None:
        """Tries refused findings sooner once their app has changed, as when a pause is lifted."""
        items: dict[AppRef, list[WorkItem]] = {}
        for item in self._schedule.items.values():
            items.setdefault(item.result.target.app.ref, []).append(item)
        for app, target in list(self._tried_with.items()):
            its_items = items.get(app, [])
            if its_items and self._manager.targets.current(its_items[0].result.target) is target:
                continue
            del self._tried_with[app]
            for item in its_items:
                item.retry_refused()

    def _is_releasing(self, watched: Target) -> bool:
        return self._manager.targets.current(watched) is None or self._manager.is_deploying(watched)

    def _reason_to_wait(self) -> str | None:
        if not self._election.leads:
            return self._election.refusal or "this replica does not lead"
        if self._limit.reached:
            return f"selfHeal.maxPerMinute allows {self._policy.max_per_minute} heals a minute"
        if reason := self._policy_watcher.reason_not_to_heal():
            return reason
        return None if self._checker is self._manager.checker else "the policy has just changed"

    def _try(self, batch: dict[Ref, _Due]) -> None:
        watched = next(iter(batch.values())).item.result.target
        try:
            reason = self._heal(watched, batch)
        except UndriftError as error:
            reason = str(error)
        except Exception as error:  # One odd object must not end the watching.
            reason = bug(error)
        for due in batch.values():
            if reason:
                self._back_off(due.item, due.findings, reason, _LONGEST_PAUSE_IF_REFUSED)
            else:
                due.item.postpone(due.findings)
        if target := self._manager.targets.current(watched):
            self._tried_with[target.app.ref] = target

    def _heal(self, watched: Target, batch: dict[Ref, _Due]) -> str | None:
        """Heals objects of one app. Returns why none of them may be healed, if so."""
        for due in batch.values():
            self._begin_fights(due)
        # The gate is asked first, because that costs far less than reading the source again.
        plan = self._plan(watched, batch)
        if plan is None or not plan.steps:
            return None
        if reason := self._manager.connection.watcher_of(watched).reload(watched):
            return reason
        if (plan := self._plan(watched, batch)) is None:
            return None
        run = Run(plan)
        for step in plan.steps:
            with self._writing:
                if self._stopped.is_set() or self._reason_to_wait() or self._is_releasing(watched):
                    break
                self._write(run, step, batch.get(step.checked.ref))
        return None

    def _plan(self, watched: Target, batch: dict[Ref, _Due]) -> Plan | None:
        """Hands the gate a complete view of the app. What it refuses leaves the batch.

        Returns None if the target has been replaced, or if its results are not all there yet.
        """
        target = self._manager.targets.current(watched)
        results = self._manager.complete_view(watched)
        if target is None or results is None:
            return None
        due_ids = {
            ref: [finding.id for finding in due.findings if finding.path]
            for ref, due in batch.items()
            if self._is_current(due.item)
        }
        view = [result.with_target(target) for result in results]
        plan = plan_automatic(
            view,
            self._checker,
            due=due_ids,
            brakes=self._brakes,
            signs=self._signs,
            reveal=self._reveals,
        )
        for outcome in plan.left:
            if due := batch.get(outcome.resource.ref):
                refused = due.named_in(outcome)
                self._note_refused(due.item, refused, outcome)
                due.findings[:] = [finding for finding in due.findings if finding not in refused]
                if not due.findings:
                    del batch[outcome.resource.ref]
        return plan

    def _is_current(self, item: WorkItem) -> bool:
        result = self._manager.results.get(item.key)
        return result is not None and result.report == item.result.report

    def _write(self, run: Run, step: Step, due: _Due | None) -> None:
        if due is None:
            # A prerequisite, such as the app's namespace, has no finding of its own.
            key = Key.of(step.checked.target, step.checked.ref)
            due = _Due(WorkItem(key, step.checked, self._clock), [])
        elif not self._is_current(due.item):
            return
        item, began, healed = due.item, self._clock.now(), list[Finding]()
        expected = [] if self._reveals else [finding.id for finding in due.findings]
        self._tracker.expect_heal(item.key, expected)
        try:
            result = run.write([step], self._journal)
            if result.id or any(outcome.state == "failed" for outcome in result.outcomes):
                self._limit.count()
            for outcome in result.outcomes:
                findings = due.named_in(outcome)
                if outcome.state == "done":
                    healed += findings
                    self._note_done(item, findings, outcome, result.id)
                elif outcome.state == "failed":
                    self._note_failed(item, findings, outcome)
                else:
                    self._note_refused(item, findings, outcome)
        finally:
            self._tracker.unexpect_heal(item.key, set(expected) - {f.id for f in healed})
        item.await_result(healed, began)

    def _note_done(
        self, item: WorkItem, findings: list[Finding], outcome: Outcome, heal: str | None
    ) -> None:
        key, fields = item.key, [finding for finding in findings if finding.path]
        self.heals[key.cluster, key.app or "", "healed"] += 1
        paths = [finding.path for finding in fields]
        log("info", "healed", **key.log_fields, action=outcome.action, paths=paths, heal=heal)
        what = listed([phrase(f.type, f.path, f.manager) for f in fields])
        self._notify("Healed", item, _DONE[outcome.action] + (f": {what}" if what else ""))

    def _note_failed(self, item: WorkItem, findings: list[Finding], outcome: Outcome) -> None:
        """Logs the server's reason, but notifies only of what failed: a reason may quote values."""
        self.heals[item.key.cluster, item.key.app or "", "failed"] += 1
        if self._back_off(item, findings, str(outcome.reason), _LONGEST_PAUSE_IF_FAILED):
            what = listed([finding.path for finding in findings if finding.path]) or "the object"
            text = f"cannot {outcome.action} {what}: undrift's log has the reason"
            self._notify("HealFailed", item, text)

    def _note_refused(self, item: WorkItem, findings: list[Finding], outcome: Outcome) -> None:
        reason = str(outcome.reason)
        if item.back_off(findings, reason, _LONGEST_PAUSE_IF_REFUSED, refused=True):
            log("info", "not healed", **item.key.log_fields, reason=reason, rule=outcome.rule)

    def _back_off(
        self, item: WorkItem, findings: list[Finding], reason: str, longest: float
    ) -> bool:
        """Delays the findings' next try, and logs why. Returns whether the reason is new."""
        # A prerequisite has no findings, and so no timer that could remember the reason.
        is_new = item.back_off(findings, reason, longest) or not findings
        if is_new:
            log("info", "not healed", **item.key.log_fields, reason=reason)
        return is_new

    def _begin_fights(self, due: _Due) -> None:
        """Announces each finding that has now come back too often."""
        key, result = due.item.key, due.item.result
        paths = self._brakes.begin_fights(result, [finding.path for finding in due.findings])
        if paths:
            self._count_fights()
        for finding in (finding for finding in due.findings if finding.path in paths):
            episode = self._tracker.open_episodes(key).get(finding.id)
            manager = finding.manager or (episode.manager if episode else None)
            log("error", "fight", **key.log_fields, path=finding.path or None, manager=manager)
            text = (
                f"{finding.path or 'the object'} came back {self._policy.fight_after} times,"
                f" by {manager or 'a manager that leaves no record'}, so self-heal has stopped:"
                " change Git, add an ignore rule, or stop that manager"
            )
            self._announcer.notify(Notification("HealFight", result, text, "high"))

    def _count_fights(self) -> None:
        self.fights = Counter(
            (item.key.cluster, item.key.app or "")
            for item in self._schedule.items.values()
            for finding in item.findings
            if self._brakes.is_fight(item.result, finding.path)
        )

    def _notify(self, reason: Reason, item: WorkItem, text: str) -> None:
        severity = item.result.report.severity or "low"
        self._announcer.notify(Notification(reason, item.result, text, severity))
