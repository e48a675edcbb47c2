"""Records the times in which the daemon was not watching, or could not check something."""

from collections.abc import Iterable

from undrift.daemon.history.rows import SILENCE_SECONDS
from undrift.daemon.history.store import HistoryStore
from undrift.model.clock import Clock
from undrift.model.report import Failure


class GapRecorder:
    """One thread calls it, inside a transaction of the store."""

    def __init__(self, store: HistoryStore, clock: Clock) -> None:
        self._execute, self._clock = store.execute, clock
        # None until this process has watched for the first time.
        self._last: float | None = None
        # The clusters and apps that have an open gap.
        self._unchecked: set[tuple[str | None, str | None]] = set()

    def watching(self, errors: Iterable[Failure]) -> None:
        """Notes that all but `errors` is being watched now. Call it every few seconds."""
        now = self._clock.now().timestamp()
        # A process that was suspended was not watching either.
        if self._last is None or now - self._last > SILENCE_SECONDS:
            self.stopping()
            self._execute("UPDATE gaps SET ended = ? WHERE ended IS NULL", now)
        failing = {(error.cluster, error.app) for error in errors}
        for place in failing - self._unchecked:
            statement = "INSERT INTO gaps VALUES (?, NULL, 'could not check', ?, ?)"
            self._execute(statement, self._last or now, *place)
        for place in self._unchecked - failing:
            statement = (
                "UPDATE gaps SET ended = ? WHERE ended IS NULL AND cluster IS ? AND app IS ?"
            )
            self._execute(statement, now, *place)
        self._unchecked, self._last = failing, now
        self._execute("INSERT OR REPLACE INTO last_watched (rowid, instant) VALUES (1, ?)", now)

    def stopping(self) -> None:
        """Turns the last sign of life, if there is one, into the beginning of a gap."""
        self._execute(
            "UPDATE gaps SET ended = (SELECT instant FROM last_watched)"
            " WHERE ended IS NULL AND cause = 'could not check'"
        )
        self._execute(
            "INSERT INTO gaps (began, cause) SELECT instant, 'not running' FROM last_watched"
        )
        self._execute("DELETE FROM last_watched")
        self._unchecked = set()
