"""The reveal loop. It has self-heal's timing and limits, and leaves removal to the deployer."""

from typing import Any

from undrift.daemon.logs import log
from undrift.daemon.notify.notification import listed, phrase
from undrift.daemon.results import Change, Key
from undrift.daemon.selfheal.healer import Healer
from undrift.daemon.selfheal.schedule import FIRST_PAUSE, Finding, WorkItem
from undrift.heal.exposure import lapsed, revealable
from undrift.heal.outcome import Outcome
from undrift.heal.retry import writable
from undrift.heal.revealing import Refreshes, hide
from undrift.model.errors import UndriftError, bug
from undrift.scan.results import CheckResult, Compared

_RETRY_SECONDS = 30


class RevealLoop(Healer):
    """Reveals what is due, and hides again what has been held or ignored since."""

    _reveals = True

    def __init__(self, *parts: Any, after_self_heal: bool) -> None:
        """`parts` are a Healer's arguments. With `after_self_heal`, self-heal tries first."""
        super().__init__(*parts)
        self._after_self_heal = after_self_heal
        # The objects that have reveals, and when to look whether any has lapsed.
        self._to_review: dict[Key, float] = {}
        self._manager.results.subscribe(self._note_reveals)

    @property
    def _grace(self) -> float:
        grace = super()._grace
        return 2 * grace + FIRST_PAUSE if self._after_self_heal else grace

    @staticmethod
    def _findings_of(result: CheckResult) -> list[Finding]:
        found = (drift.finding for drift in revealable(result))
        return [Finding(f.id, f.type, f.path, f.manager) for f in found]

    def _note_done(
        self, item: WorkItem, findings: list[Finding], outcome: Outcome, heal: str | None
    ) -> None:
        key, paths = item.key, [finding.path for finding in findings]
        self.heals[key.cluster, key.app or "", "revealed"] += 1
        log("info", "revealed", **key.log_fields, paths=paths, heal=heal, notes=outcome.notes)
        what = listed([phrase(f.type, f.path, f.manager) for f in findings])
        self._notify("Revealed", item, f"revealed to its deployer: {what}")

    def _note_reveals(self, change: Change) -> None:
        if isinstance(change.result, Compared) and change.result.live.has_reveals:
            self._to_review[change.key] = self._clock.monotonic()

    def _tick(self) -> None:
        for key, moment in self._to_review.copy().items():
            if self._election.leads and moment <= self._clock.monotonic():
                del self._to_review[key]
                try:
                    with self._writing:
                        self._review(key)
                except Exception as error:  # One odd object must not end the watching.
                    reason = str(error) if isinstance(error, UndriftError) else bug(error)
                    log("warning", "not hidden", **key.log_fields, reason=reason)
                    self._to_review[key] = self._clock.monotonic() + _RETRY_SECONDS
        super()._tick()

    def _review(self, key: Key) -> None:
        result = self._manager.results.get(key)
        if self._stopped.is_set() or not isinstance(result, Compared):
            return
        # The app's settings say what a reveal must be, and may be newer than the result.
        result = result.with_target(self._manager.targets.current(result.target) or result.target)
        if revealer := result.target.app.revealer():
            cluster, paths = writable(result.target.cluster), lapsed(result)
            if hidden := hide(cluster, result.resource, result.live, lambda r: r.path in paths):
                notes = Refreshes().of_app(result.target.app.ref, revealer.refresh)
                log("info", "hidden", **key.log_fields, paths=hidden, notes=notes)
