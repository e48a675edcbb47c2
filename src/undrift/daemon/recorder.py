"""The thread that takes each change of a result to the history, and then to the announcer."""

import math
import queue

from undrift.daemon.controller.manager import Manager
from undrift.daemon.history.gaps import GapRecorder
from undrift.daemon.history.store import HistoryStore
from undrift.daemon.history.tracker import Tracker
from undrift.daemon.notify.announcer import PERIOD_SECONDS, Announcer
from undrift.daemon.results import Change
from undrift.model.clock import Clock
from undrift.model.policy import History as Retention

_TRIM_SECONDS, _HEARTBEAT_SECONDS = 600, 2
_CHANGES_PER_COMMIT = 500


class Recorder:
    """Gets every change in order. A work queue would merge changes, and lose a brief finding."""

    def __init__(
        self,
        manager: Manager,
        store: HistoryStore,
        tracker: Tracker,
        announcer: Announcer,
        retention: Retention,
        clock: Clock,
    ) -> None:
        self._manager, self._store, self._tracker = manager, store, tracker
        self._announcer, self._retention, self._clock = announcer, retention, clock
        self._gaps = GapRecorder(store, clock)
        self._changes: queue.SimpleQueue[Change | None] = queue.SimpleQueue()
        manager.results.subscribe(self._changes.put)

    def run(self) -> None:
        announce_at = trim_at = heartbeat_at = -math.inf
        watching = False
        while self._record_batch():
            moment = self._clock.monotonic()
            if moment >= announce_at:
                announce_at = moment + PERIOD_SECONDS
                with self._store.transaction():
                    self._close_absent()
                    self._announcer.announce_due()
            if moment >= trim_at:
                trim_at = moment + _TRIM_SECONDS
                self._store.trim(self._retention)
            if moment >= heartbeat_at and (watching := watching or self._manager.has_synced):
                heartbeat_at = moment + _HEARTBEAT_SECONDS
                with self._store.transaction():
                    self._gaps.watching(self._manager.errors())
        if watching:
            with self._store.transaction():
                self._gaps.watching(self._manager.errors())
                self._gaps.stopping()

    def stop(self) -> None:
        """Ends `run` once the changes so far are recorded."""
        self._changes.put(None)

    def _record_batch(self) -> bool:
        """Records the waiting changes in one transaction. Returns False after `stop`."""
        try:
            changes = [self._changes.get(timeout=PERIOD_SECONDS)]
        except queue.Empty:
            return True
        more = min(self._changes.qsize(), _CHANGES_PER_COMMIT)
        changes += (self._changes.get() for _ in range(more))
        with self._store.transaction():
            for change in changes:
                if change is None:
                    return False
                self._tracker.record(change)
                self._gaps.observe(change)
                self._announcer.observe(change)
        return True

    def _close_absent(self) -> None:
        """Ends the episodes of objects that have left the report, unless an error hides them."""
        if self._tracker.absent and self._manager.has_synced and self._changes.empty():
            for key in self._manager.known_absent(list(self._tracker.absent)):
                self._tracker.close_absent(key)
                # An open page of the object is drawn again only when the generation rises.
                self._manager.results.invalidate()
