"""Records the times in which the daemon was not watching, or could not check something."""

from collections.abc import Iterable

from undrift.daemon.history.rows import NEVER_WATCHED, SILENCE_SECONDS
from undrift.daemon.history.store import HistoryStore
from undrift.daemon.results import Change, Key
from undrift.model.clock import Clock
from undrift.model.report import Failure

# Each render makes its app's objects Unknown for a moment, which is no gap worth a record.
_UNKNOWN_SECONDS = 5

# A cluster and an app. None stands for all of them.
_Place = tuple[str | None, str | None]


class GapRecorder:
    """One thread calls it, inside a transaction of the store."""

    def __init__(self, store: HistoryStore, clock: Clock) -> None:
        self._store, self._execute, self._clock = store, store.execute, clock
        self._failures = store.failures
        # Since when each object has been Unknown.
        self._unknown: dict[Key, float] = {}
        # None until this process has watched for the first time.
        self._last: float | None = None
        # The clusters and apps that have an open gap.
        self._unchecked: set[_Place] = set()

    def observe(self, change: Change) -> None:
        """Notes which objects are Unknown, because the report may have no error for them."""
        if change.result and change.result.report.status == "Unknown":
            self._unknown.setdefault(change.key, change.time.timestamp())
        else:
            self._unknown.pop(change.key, None)

    def watching(self, errors: Iterable[Failure]) -> None:
        """Records a heartbeat, and a gap for what cannot be checked. Call it every few seconds."""
        now = self._clock.now().timestamp()
        if self._last is None:
            self._execute(f"UPDATE complete_since SET instant = ? WHERE {NEVER_WATCHED}", now)
        lost_writes, self._failures = self._store.failures != self._failures, self._store.failures
        # A process that was suspended, or could not store what it saw, was not watching either.
        if self._last is None or now - self._last > SILENCE_SECONDS or lost_writes:
            self.stopping()
            self._execute("UPDATE gaps SET ended = ? WHERE ended IS NULL", now)
        failing = self._failing(errors, now)
        for place in failing.keys() - self._unchecked:
            statement = "INSERT INTO gaps VALUES (?, NULL, 'could not check', ?, ?)"
            self._execute(statement, failing[place], *place)
        for place in self._unchecked - failing.keys():
            statement = (
                "UPDATE gaps SET ended = ? WHERE ended IS NULL AND cluster IS ? AND app IS ?"
            )
            self._execute(statement, now, *place)
        self._unchecked, self._last = set(failing), now
        self._execute("INSERT OR REPLACE INTO last_watched (rowid, instant) VALUES (1, ?)", now)

    def stopping(self) -> None:
        """Begins a gap at the last heartbeat, if there is one."""
        self._execute(
            "UPDATE gaps SET ended = (SELECT instant FROM last_watched)"
            " WHERE ended IS NULL AND cause = 'could not check'"
        )
        self._execute(
            "INSERT INTO gaps (began, cause) SELECT instant, 'not running' FROM last_watched"
        )
        self._execute("DELETE FROM last_watched")
        self._unchecked = set()

    def _failing(self, errors: Iterable[Failure], now: float) -> dict[_Place, float]:
        """The places that cannot be checked, and since when."""
        failing = {(error.cluster, error.app): self._last or now for error in errors}
        for key, since in self._unknown.items():
            wider = ((None, None), (key.cluster, None), (None, key.app))
            if now - since >= _UNKNOWN_SECONDS and failing.keys().isdisjoint(wider):
                failing.setdefault((key.cluster, key.app), since)
        return failing
