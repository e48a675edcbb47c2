"""When each finding is due for a heal: after its grace period, and outside its back-off."""

from collections import deque
from collections.abc import Callable, Iterable
from datetime import datetime

from msgspec import Struct

from undrift.daemon.results import Change, Key
from undrift.model.clock import Clock
from undrift.scan.results import CheckResult, Missing, Orphaned

FIRST_PAUSE = 2
# How long a finding is left alone after a write, unless the watch brings the result sooner.
_SETTLE_SECONDS = 10
_MINUTE = 60


class Finding(Struct, frozen=True):
    """A finding, or a whole object that is Missing or Orphaned. `id` is as in the history."""

    id: str
    type: str
    path: str = ""
    manager: str | None = None


def findings_of(result: CheckResult) -> list[Finding]:
    if isinstance(result, Missing | Orphaned):
        whole = result.report.status.lower()
        # An orphan that is held has no severity, and neither has a Job that expired by itself.
        return [Finding(whole, whole)] if result.report.severity else []
    found = result.report.findings
    return [Finding(f.id, f.type, f.path, f.manager) for f in found if not f.held_until]


class _Timer(Struct):
    """The timing of one finding, on the monotonic clock."""

    since: float
    not_before: float = float("-inf")
    # The last back-off, and the reason for it.
    pause: float = 0
    reason: str = ""
    # Whether a change of the app may lift that reason.
    refused: bool = False
    written: datetime | None = None


class WorkItem:
    """One object with findings that await a heal."""

    def __init__(self, key: Key, result: CheckResult, clock: Clock) -> None:
        self.key, self.result, self._clock = key, result, clock
        self._timers: dict[Finding, _Timer] = {}

    @property
    def findings(self) -> list[Finding]:
        return list(self._timers)

    def update(self, result: CheckResult, findings: list[Finding], time: datetime) -> None:
        """Takes the result of `time`. The grace period of a new finding is counted from then."""
        since = self._clock.monotonic() - max(0, (self._clock.now() - time).total_seconds())
        self.result = result
        self._timers = {f: self._timers.get(f) or _Timer(since) for f in findings}
        for finding, timer in self._timers.items():
            if timer.written and time > timer.written:
                self._timers[finding] = _Timer(timer.since)

    def due(self, grace: float) -> list[Finding]:
        moment = self._clock.monotonic()
        return [
            finding
            for finding, timer in self._timers.items()
            if moment >= max(timer.since + grace, timer.not_before)
        ]

    def restart_grace(self) -> None:
        for timer in self._timers.values():
            timer.since = self._clock.monotonic()

    def back_off(
        self, findings: Iterable[Finding], reason: str, longest: float, *, refused: bool = False
    ) -> bool:
        """Delays the next try, twice as long each time for the same reason, up to `longest`.

        Returns whether the reason is new.
        """
        is_new = False
        for timer in self._timers_of(findings):
            is_new = is_new or reason != timer.reason
            timer.pause = min(2 * timer.pause, longest) if reason == timer.reason else FIRST_PAUSE
            timer.not_before = self._clock.monotonic() + timer.pause
            timer.reason, timer.refused = reason, refused
        return is_new

    def postpone(self, findings: Iterable[Finding]) -> None:
        """Keeps a try that came to no outcome from being repeated at once."""
        for timer in self._timers_of(findings):
            timer.not_before = max(timer.not_before, self._clock.monotonic() + FIRST_PAUSE)

    def retry_refused(self) -> None:
        """Cuts the back-off of refused findings to the shortest, because their app has changed."""
        for timer in self._timers.values():
            if timer.refused and timer.pause > FIRST_PAUSE:
                timer.not_before -= timer.pause - FIRST_PAUSE
                timer.pause = FIRST_PAUSE

    def await_result(self, findings: Iterable[Finding], written: datetime) -> None:
        """Waits for the watch to bring the result of a write, so that it is not sent twice."""
        moment = self._clock.monotonic()
        for finding in self._timers.keys() & set(findings):
            self._timers[finding] = _Timer(moment, moment + _SETTLE_SECONDS, written=written)

    def _timers_of(self, findings: Iterable[Finding]) -> list[_Timer]:
        return [self._timers[finding] for finding in findings if finding in self._timers]


class Schedule:
    """Every object with a finding that no hold covers. It is for one thread."""

    def __init__(
        self, clock: Clock, wanted: Callable[[CheckResult], list[Finding]] = findings_of
    ) -> None:
        self._clock, self._wanted = clock, wanted
        self.items: dict[Key, WorkItem] = {}

    def observe(self, change: Change) -> None:
        """Follows a change of result. New desired state starts the object's timing afresh."""
        key, result = change.key, change.result
        findings = self._wanted(result) if result else []
        if result is None or not findings:
            self.items.pop(key, None)
            return
        if key not in self.items or not _desires_same(self.items[key].result, result):
            self.items[key] = WorkItem(key, result, self._clock)
        self.items[key].update(result, findings, change.time)


class RateLimit:
    """Allows so many heals within any minute."""

    def __init__(self, per_minute: int, clock: Clock) -> None:
        self.per_minute, self._clock = per_minute, clock
        self._times = deque[float]()

    @property
    def reached(self) -> bool:
        while self._times and self._clock.monotonic() - self._times[0] >= _MINUTE:
            self._times.popleft()
        return len(self._times) >= self.per_minute

    def count(self) -> None:
        self._times.append(self._clock.monotonic())


def _desires_same(old: CheckResult, new: CheckResult) -> bool:
    return old.target is new.target or old.target.desires_same(new.target)
