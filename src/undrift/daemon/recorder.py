"""The thread that takes changes off the board, records them, and announces those that last."""

import queue
import time
from collections.abc import Sequence

from undrift.daemon.board import Board, Change, Key
from undrift.daemon.chronicle import Chronicle
from undrift.daemon.election import Election
from undrift.daemon.history import History, Open
from undrift.daemon.lookout import Lookout
from undrift.daemon.outlets.news import News, Outlet, listed, phrase
from undrift.daemon.view import API_WARNINGS
from undrift.model.policy import Policy
from undrift.model.report import SEVERITIES
from undrift.scan.checker import Checked

_TICK_SECONDS, _TRIM_SECONDS = 0.5, 600
_CHANGES_A_COMMIT = 500


class Recorder:
    def __init__(
        self,
        board: Board,
        lookout: Lookout,
        history: History,
        election: Election,
        outlets: Sequence[Outlet],
        policy: Policy,
    ) -> None:
        self._board, self._lookout, self._history = board, lookout, history
        self._election, self._outlets, self._policy = election, outlets, policy
        self.chronicle = Chronicle(history, lookout.inspect)
        self._changes: queue.SimpleQueue[Change | None] = queue.SimpleQueue()
        # When each object may be announced, on the monotonic clock.
        self._due: dict[Key, float] = {}
        self._deprecated: set[Key] = set()
        board.listeners.append(self._changes.put)

    def run(self) -> None:
        tick_at = trim_at = 0.0
        while self._record_some():
            if time.monotonic() >= tick_at:
                tick_at = time.monotonic() + _TICK_SECONDS
                with self._history.transaction():
                    self._close_absent()
                    self._announce_due()
            if time.monotonic() >= trim_at:
                trim_at = time.monotonic() + _TRIM_SECONDS
                self._history.trim(self._policy.history)

    def stop(self) -> None:
        """After the changes so far."""
        self._changes.put(None)

    def tell(self, news: News) -> None:
        for outlet in self._outlets:
            outlet.tell(news)

    def _record_some(self) -> bool:
        try:
            changes = [self._changes.get(timeout=_TICK_SECONDS)]
        except queue.Empty:
            return True
        changes += (
            self._changes.get() for _ in range(min(self._changes.qsize(), _CHANGES_A_COMMIT))
        )
        with self._history.transaction():
            for change in changes:
                if change is None:
                    return False
                self.chronicle.record(change)
                self._schedule(change)
        return True

    def _schedule(self, change: Change) -> None:
        key, checked = change.key, change.checked
        if checked is None:
            self._deprecated.discard(key)
        if checked and (self._unannounced(key, checked) or self._api_warnings(key, checked)):
            delay = self._policy.notifications.delay.total_seconds()
            self._due.setdefault(key, time.monotonic() + delay)
        else:
            self._due.pop(key, None)

    def _close_absent(self) -> None:
        """A row that is away because its app or cluster cannot be seen has not ended."""
        if self.chronicle.absent and self._lookout.settled and self._changes.empty():
            in_doubt = self._lookout.doubter()
            for key in [key for key in self.chronicle.absent if not in_doubt(key)]:
                self.chronicle.close_absent(key)

    def _announce_due(self) -> None:
        election, moment = self._election, time.monotonic()
        # With no Lease to be had, telling twice is better than not at all.
        speaks = election.leads or election.obstacle is not None
        # A replica that stands by lets go only of what the leader has lived long enough to tell.
        horizon = moment if speaks else election.rival_alive_at - _TICK_SECONDS
        for key in [key for key, due in self._due.items() if due <= horizon]:
            checked = self._board.get(key)
            if checked and self._lookout.is_deploying(checked.target):
                self._due[key] = moment + self._policy.notifications.delay.total_seconds()
                continue
            del self._due[key]
            for news in self._take_news(key, checked) if checked else ():
                if speaks:
                    self.tell(news)

    def _take_news(self, key: Key, checked: Checked) -> list[News]:
        found = [News("DeprecatedAPI", checked, w, "low") for w in self._api_warnings(key, checked)]
        self._deprecated.update([key] if found else [])
        if episodes := self._unannounced(key, checked):
            episodes.sort(key=lambda episode: -SEVERITIES.index(episode.severity))
            text = listed([phrase(e.type, e.path, e.manager) for e in episodes])
            found.append(News("Drifted", checked, text, episodes[0].severity))
        for episode in episodes:
            self.chronicle.mark_announced(key, episode)
        return found

    def _unannounced(self, key: Key, checked: Checked) -> list[Open]:
        if checked.report.severity is None:
            return []
        held = {finding.id for finding in checked.report.findings if finding.held_until}
        episodes = self.chronicle.open.get(key, {}).values()
        return [e for e in episodes if not e.announced and e.finding not in held]

    def _api_warnings(self, key: Key, checked: Checked) -> list[str]:
        warnings = () if key in self._deprecated else checked.report.warnings
        return [warning.message for warning in warnings if warning.type in API_WARNINGS]
