"""What stops self-heal from doing too much: a cap, fights, first syncs, undos, erased holds."""

import time
from collections import deque
from datetime import datetime

from undrift.daemon.board import Change, Key
from undrift.daemon.desired.roster import Roster
from undrift.daemon.healing.faults import Fault
from undrift.heal.journal import Journal
from undrift.model.holds import HOLD_ANNOTATION
from undrift.model.objects import Object, Ref, annotations_of, labels_of
from undrift.model.policy import Policy, SelfHeal
from undrift.model.times import now, parse_time
from undrift.scan.holds import holds_on
from undrift.sources.target import Target

_MINUTE = 60


class Cap:
    def __init__(self, per_minute: int) -> None:
        self._times: deque[float] = deque(maxlen=per_minute)

    @property
    def reached(self) -> bool:
        full = len(self._times) == self._times.maxlen
        return full and time.monotonic() - self._times[0] < _MINUTE

    def count(self) -> None:
        self._times.append(time.monotonic())


class Fights:
    """Counts the heals of each path. Two apps that undo each other's heals are caught too."""

    def __init__(self, policy: SelfHeal) -> None:
        self._policy = policy
        self._heals: dict[tuple[Key, str], list[float]] = {}
        self._paused_until: dict[tuple[Key, str], float] = {}

    def note_heal(self, key: Key, fault: Fault) -> None:
        moment = time.monotonic()
        horizon = moment - self._policy.fight_window.total_seconds()
        self._heals = {path: times for path, times in self._heals.items() if times[-1] > horizon}
        self._paused_until = {path: end for path, end in self._paused_until.items() if end > moment}
        self._heals.setdefault((key, fault.id), []).append(moment)

    def begins(self, key: Key, fault: Fault) -> bool:
        """Asked when the fault is back. True once for each fight."""
        horizon = time.monotonic() - self._policy.fight_window.total_seconds()
        if (
            sum(t > horizon for t in self._heals.get((key, fault.id), ()))
            < self._policy.fight_after
        ):
            return False
        del self._heals[key, fault.id]
        pause = self._policy.fight_pause.total_seconds()
        self._paused_until[key, fault.id] = time.monotonic() + pause
        return True

    def is_on(self, key: Key, fault: Fault) -> bool:
        return time.monotonic() < self._paused_until.get((key, fault.id), 0)


class FirstSyncs:
    """An app's first release to a place is Argo CD's to make, with its hooks and waves."""

    def __init__(self, roster: Roster) -> None:
        self._roster = roster
        # The destination of each app when one of its objects was last seen live.
        self._places: dict[str | None, tuple[str, str]] = {}

    def note(self, change: Change) -> None:
        app, checked = change.key.app, change.checked
        if checked is None:
            if not self._roster.latest(("application", app)):
                self._places.pop(app, None)
        # An orphan in another namespace may be left from a former destination.
        elif checked.live and (
            checked.expected or checked.ref.namespace == checked.target.namespace
        ):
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

    def covers(self, key: Key, fault: Fault) -> bool:
        place = (key.cluster, key.ref, fault.path)
        heal = self._heals.get(place)
        return heal is not None and (*place, heal) not in self._over

    def note_end(self, key: Key, fault: Fault) -> None:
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
        before, after = change.before, change.checked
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
