"""The self-heal loop. It runs on one thread, so one write at most is ever in progress."""

import itertools
import queue
import threading
from collections import Counter
from collections.abc import Sequence

from msgspec.structs import replace

from undrift.daemon.board import Board, Change, Key
from undrift.daemon.election import Election
from undrift.daemon.healing.brakes import Cap, ErasedHolds, Fights, FirstSyncs, Undone
from undrift.daemon.healing.cases import Case, Cases
from undrift.daemon.healing.faults import Fault, may_have_finished
from undrift.daemon.logs import log
from undrift.daemon.lookout import Lookout
from undrift.daemon.outlets.news import News, Reason, listed, phrase
from undrift.daemon.recorder import Recorder
from undrift.heal.apply import apply
from undrift.heal.guards import PAUSE_ANNOTATION, Refusal, check
from undrift.heal.journal import Journal
from undrift.heal.outcome import Outcome
from undrift.heal.plan import Plan, Step, plan
from undrift.model.errors import UndriftError, bug
from undrift.model.objects import annotations_of
from undrift.model.report import Report
from undrift.model.times import format_time, now
from undrift.scan.checker import Checked
from undrift.scan.run import Scan
from undrift.sources.target import Loaded, Target

_TICK_SECONDS = 0.25
_LONGEST_PAUSE_IF_REFUSED, _LONGEST_PAUSE_IF_FAILED = 30, 900
# Enough of an app's other objects to show how it is deployed.
_PEERS = 50
_DEEDS = {"patch": "reverted", "create": "created again", "delete": "pruned"}

_Due = dict[Key, tuple[Case, list[Fault]]]


class Healer:
    def __init__(
        self,
        board: Board,
        lookout: Lookout,
        election: Election,
        recorder: Recorder,
        journal: Journal,
        stopping: threading.Event,
    ) -> None:
        self._board, self._lookout, self._election = board, lookout, election
        self._recorder, self._journal, self._stopping = recorder, journal, stopping
        policy = lookout.checker.policy
        self._brakes, self._cases = policy.self_heal, Cases(policy)
        self._cap, self._fights = Cap(self._brakes.max_per_minute), Fights(self._brakes)
        self._undone, self._first_syncs = Undone(journal, self._brakes), FirstSyncs(lookout.roster)
        self._erased = ErasedHolds(policy)
        self._changes: queue.SimpleQueue[Change] = queue.SimpleQueue()
        # Held during a write.
        self.writing = threading.Lock()
        self.heals: Counter[tuple[str, ...]] = Counter()
        board.listeners.append(self._changes.put)

    def fights(self) -> Counter[tuple[str, ...]]:
        return Counter(
            (case.key.cluster, case.key.app or "")
            for case in list(self._cases.by_key.values())
            for fault in case.since
            if self._fights.is_on(case.key, fault)
        )

    def run(self) -> None:
        while not self._stopping.wait(_TICK_SECONDS):
            while not self._changes.empty():
                change = self._changes.get()
                self._first_syncs.note(change)
                self._erased.note(change)
                for fault in self._cases.note(change):
                    self._undone.note_end(change.key, fault)
            for due in self._due_by_target():
                try:
                    reason = self._heal(due)
                except UndriftError as error:
                    reason = str(error)
                except Exception as error:  # One odd object must not end the watching.
                    reason = bug(error)
                for case, _ in due.values() if reason else ():
                    case.wait(str(reason), longest=_LONGEST_PAUSE_IF_REFUSED)

    def _due_by_target(self) -> list[_Due]:
        groups: dict[int, _Due] = {}
        grace = self._brakes.grace.total_seconds()
        for key, case in self._cases.by_key.items():
            if not (ripe := case.ripe(grace)):
                continue
            if reason := self._reason_to_wait(case):
                case.wait(reason)
            elif faults := self._without_fights(case, ripe):
                groups.setdefault(id(case.checked.target), {})[key] = case, faults
            else:
                case.wait("it keeps coming back")
        return list(groups.values())

    def _reason_to_wait(self, case: Case) -> str | None:
        """What can be known with no request. The cluster is asked again just before the write."""
        target = self._lookout.roster.current(case.checked.target)
        if target is None or self._lookout.is_deploying(case.checked.target):
            case.restart_grace()
            return "a release is under way"
        if application := target.application:
            if not application.self_heal:
                return "the Application does not have selfHeal on"
            if PAUSE_ANNOTATION in annotations_of(application.raw):
                return f"the Application has the annotation {PAUSE_ANNOTATION}"
            if self._first_syncs.is_awaited(target):
                return "the Application awaits its first sync to this destination"
            if case.checked.report.status == "Orphaned" and not application.prune:
                return "the Application does not have prune on"
        if end := self._erased.until(case.key):
            return f"an edit erased its hold, which stands until {format_time(end)} or a new hold"
        if may_have_finished(case.checked):
            return "a Job with ttlSecondsAfterFinished may have run already"
        if not self._election.leads:
            return self._election.obstacle or "this replica does not lead"
        if self._cap.reached:
            return f"selfHeal.maxPerMinute allows {self._brakes.max_per_minute} heals a minute"
        return None

    def _without_fights(self, case: Case, faults: list[Fault]) -> list[Fault]:
        for fault in faults:
            if self._fights.begins(case.key, fault):
                known = self._recorder.chronicle.open.get(case.key, {}).get(fault.id)
                manager = fault.manager or (known.manager if known else None)
                log("error", "fight", **case.key.fields, path=fault.path or None, manager=manager)
                text = (
                    f"{fault.path or 'the object'} came back {self._brakes.fight_after} times,"
                    f" by {manager or 'a manager that leaves no record'}, so self-heal has stopped:"
                    " change Git, add an ignore rule, or stop that manager"
                )
                self._recorder.tell(News("HealFight", case.checked, text, "high"))
        return [fault for fault in faults if not self._fights.is_on(case.key, fault)]

    def _heal(self, due: _Due) -> str | None:
        """Heals objects of one target. Returns why none of them may be healed, if so."""
        watched = next(iter(due.values()))[0].checked.target
        self._drop_undone(due)
        planned = self._plan(watched, due)
        # The app's rules are asked first, because that costs far less than reading its sources.
        if planned is None or not self._vet(planned.steps, due):
            return None
        if reason := self._lookout.followed.follower_of(watched).reload(watched):
            return reason
        planned = self._plan(watched, due)
        for step in planned.steps if planned else ():
            assert planned
            with self.writing:
                stopped = self._stopping.is_set() or self._cap.reached or not self._election.leads
                if stopped or self._lookout.is_deploying(watched):
                    break
                if self._lookout.roster.current(watched):
                    self._write(replace(planned, steps=(step,), left=()), due)
        return None

    def _drop_undone(self, due: _Due) -> None:
        self._undone.read()
        for key, (case, faults) in list(due.items()):
            faults[:] = [fault for fault in faults if not self._undone.covers(key, fault)]
            if not faults:
                case.wait("its heal was undone", longest=_LONGEST_PAUSE_IF_FAILED)
                del due[key]

    def _vet(self, steps: Sequence[Step], due: _Due) -> bool:
        """Whether a step is allowed. The objects that are refused on the way leave `due`."""
        for step in steps:
            try:
                check(step, automatic=True)
            except Refusal as refusal:
                if entry := due.pop(Key.of(step.checked.target, step.checked.ref), None):
                    entry[0].wait(str(refusal), longest=_LONGEST_PAUSE_IF_REFUSED)
            else:
                return True
        return False

    def _plan(self, watched: Target, due: _Due) -> Plan | None:
        """None if the target has been replaced."""
        target = self._lookout.roster.current(watched)
        if target is None:
            return None
        rows = [row for row in self._board.rows() if row.target is watched]
        chosen = [
            _narrowed(case.checked, faults)
            for case, faults in due.values()
            if self._is_current(case)
        ]
        peers = itertools.islice((row for row in rows if row.report.status == "Synced"), _PEERS)
        # What is held may still name an orphan.
        held = (
            replace(row, drifts=tuple(d for d in row.drifts if d.finding.held_until))
            for row in rows
            if row.drifts and Key.of(target, row.ref) not in due
        )
        checked = tuple([_retargeted(row, target) for row in (*chosen, *peers, *held)])
        scan = Scan(Report(), checked, Loaded(targets=(target,)), self._lookout.checker)
        planned = plan(scan, prune=bool(target.application and target.application.prune))
        for outcome in planned.left:
            if entry := due.get(Key.of(target, outcome.resource.ref)):
                entry[0].wait(str(outcome.reason), longest=_LONGEST_PAUSE_IF_REFUSED)
        return planned

    def _is_current(self, case: Case) -> bool:
        row = self._board.get(case.key)
        return row is not None and row.report == case.checked.report

    def _write(self, planned: Plan, due: _Due) -> None:
        checked = planned.steps[0].checked
        key = Key.of(checked.target, checked.ref)
        # A Namespace that CreateNamespace=true makes has no case.
        case, faults = due.get(key) or (Case(key, checked), [])
        if key in due and not self._is_current(case):
            return
        chronicle, began = self._recorder.chronicle, now()
        chronicle.expect_heal(key, [fault.id for fault in faults])
        result = apply(planned, journal=self._journal, automatic=True)
        if result.id or any(outcome.state == "failed" for outcome in result.outcomes):
            self._cap.count()
        for outcome in sorted(result.outcomes, key=lambda outcome: outcome.state != "done"):
            ids = [finding.id for finding in outcome.resource.findings]
            about = [fault for fault in faults if fault.id in ids or not ids]
            if outcome.state == "done":
                case.await_result(began)
                self._note_done(case, about, outcome, result.id)
            else:
                chronicle.unexpect_heal(key, [fault.id for fault in about])
                self._note_stopped(case, outcome)

    def _note_done(
        self, case: Case, faults: list[Fault], outcome: Outcome, heal: str | None
    ) -> None:
        for fault in faults:
            self._fights.note_heal(case.key, fault)
        self.heals[case.key.cluster, case.key.app or "", "healed"] += 1
        paths = [fault.path for fault in faults if fault.path]
        log("info", "healed", **case.key.fields, action=outcome.action, paths=paths, heal=heal)
        what = listed([phrase(f.type, f.path, f.manager) for f in faults if f.path])
        self._tell("Healed", case, _DEEDS[outcome.action] + (f": {what}" if what else ""))

    def _note_stopped(self, case: Case, outcome: Outcome) -> None:
        reason = str(outcome.reason)
        if outcome.state != "failed":
            case.wait(reason, longest=_LONGEST_PAUSE_IF_REFUSED)
            return
        self.heals[case.key.cluster, case.key.app or "", "failed"] += 1
        if case.wait(reason, longest=_LONGEST_PAUSE_IF_FAILED):
            self._tell("HealFailed", case, f"cannot {outcome.action}: {reason}")

    def _tell(self, reason: Reason, case: Case, text: str) -> None:
        self._recorder.tell(News(reason, case.checked, text, case.checked.report.severity or "low"))


def _narrowed(checked: Checked, faults: list[Fault]) -> Checked:
    ids = {fault.id for fault in faults}
    return replace(checked, drifts=tuple(d for d in checked.drifts if d.finding.id in ids))


def _retargeted(checked: Checked, target: Target) -> Checked:
    expected = replace(checked.expected, target=target) if checked.expected else None
    return replace(checked, target=target, expected=expected)
