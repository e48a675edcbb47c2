"""The objects that await a heal, and when each may be tried."""

import time
from datetime import datetime

from undrift.daemon.board import Change, Key
from undrift.daemon.healing.faults import Fault, faults_of
from undrift.daemon.logs import log
from undrift.model.policy import Policy
from undrift.model.times import now
from undrift.scan.checker import Checked

_FIRST_PAUSE = 2
# Unless the watch brings the result of a write sooner.
_SETTLE_SECONDS = 10


class Case:
    """One object with faults. Times are on the monotonic clock."""

    def __init__(self, key: Key, checked: Checked) -> None:
        self.key, self.checked = key, checked
        self.since: dict[Fault, float] = {}
        self.not_before = 0.0
        self._pause: float = _FIRST_PAUSE
        self._told = ""
        self.written: datetime | None = None

    def ripe(self, grace: float) -> list[Fault]:
        moment = time.monotonic()
        if moment < self.not_before:
            return []
        return [fault for fault, since in self.since.items() if moment - since >= grace]

    def restart_grace(self) -> None:
        self.since = dict.fromkeys(self.since, time.monotonic())

    def wait(self, reason: str, *, longest: float = _FIRST_PAUSE) -> bool:
        """Tries again later, ever more slowly up to `longest`. False if the reason is not new."""
        self._pause = min(self._pause, longest) if reason == self._told else _FIRST_PAUSE
        self.not_before, self._pause = time.monotonic() + self._pause, 2 * self._pause
        if reason == self._told:
            return False
        self._told = reason
        log("info", "not healed", **self.key.fields, reason=reason)
        return True

    def await_result(self, written: datetime) -> None:
        self.restart_grace()
        self.written, self.not_before = written, time.monotonic() + _SETTLE_SECONDS


class Cases:
    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        self.by_key: dict[Key, Case] = {}

    def note(self, change: Change) -> list[Fault]:
        """Returns the faults that are known to have ended."""
        key, checked = change.key, change.checked
        faults = faults_of(checked, self._policy) if checked else []
        case = self.by_key.get(key)
        unknown = checked is not None and checked.report.status == "Unknown"
        standing = {fault.id for fault in faults}
        ended = [f for f in case.since if f.id not in standing] if case and not unknown else []
        if checked is None or not faults:
            self.by_key.pop(key, None)
            return ended
        if case is None or case.checked.target is not checked.target:
            case = self.by_key[key] = Case(key, checked)
        began = time.monotonic() - max(0, (now() - change.time).total_seconds())
        news = not case.since.keys() >= set(faults)
        if news or (case.written and change.time > case.written):
            case.not_before, case.written = 0.0, None
        case.checked, case.since = checked, {f: case.since.get(f, began) for f in faults}
        return ended
