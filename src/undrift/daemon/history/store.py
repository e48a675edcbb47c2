"""When each finding began and how it ended, in SQLite. It holds no value, desired or live."""

import contextlib
import sqlite3
import threading
from collections import deque
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path

from msgspec import Struct
from msgspec.structs import asdict

from undrift.daemon.history.rows import episode_of, gaps_of, history_of, hold_of
from undrift.daemon.history.schema import migrate, require_known
from undrift.daemon.logs import log
from undrift.daemon.results import Key
from undrift.model.clock import Clock
from undrift.model.errors import InputError, UndriftError
from undrift.model.folders import make_private
from undrift.model.history import Ending, Episode, EpisodeHold, Gap, History, HistoryQuery
from undrift.model.objects import Ref
from undrift.model.policy import History as Retention
from undrift.model.report import Severity
from undrift.scan.attribution.change import NOBODY, Author

_OBJECT = "cluster = ? AND api_group = ? AND kind = ? AND namespace = ? AND name = ?"
_OPEN = f"{_OBJECT} AND app = ? AND finding = ? AND ended IS NULL"
_EPISODES_SHOWN = 200
_REVISED_AS_IS = ("path", "type", "severity", "manager", "project", "desired_digest", "live_digest")


class OpenEpisode(Struct, frozen=True, kw_only=True):
    """An episode that has not ended. `finding` is a finding's id, or `missing` or `orphaned`."""

    finding: str
    path: str
    type: str
    severity: Severity
    manager: str | None = None
    began: datetime
    # A hash of Git's value, which shows later whether Git was changed. Empty for a Secret.
    desired_digest: str = ""
    announced: bool = False
    author: Author = NOBODY
    # A hash of the masked live value, which shows after a restart whether `author` still holds.
    live_digest: str = ""
    project: str | None = None
    revision: str | None = None
    hold: EpisodeHold | None = None


class HistoryStore:
    """Thread-safe. Raises InputError if the file cannot be opened, or is of a newer undrift."""

    def __init__(self, path: Path, clock: Clock) -> None:
        self._path, self._clock, self._lock = path, clock, threading.RLock()
        self.failures = 0
        self._failing = False
        try:
            try:
                self._db = self._connect()
            except sqlite3.DatabaseError as error:
                if not _is_damage(error):
                    raise
                self._set_aside()
                self._db = self._connect()
        except (OSError, sqlite3.Error) as error:
            cause = getattr(error, "strerror", None) or error
            way_out = "set UNDRIFT_STATE_DIR to a folder that can be written"
            raise InputError(f"cannot keep history in {path}: {cause}: {way_out}") from None

    def close(self) -> None:
        with self._lock:
            self._db.close()

    @contextlib.contextmanager
    def transaction(self) -> Iterator[None]:
        """Commits all that is written in the block at once."""
        with self._lock:
            yield
            with self._guarded():
                if self._db.in_transaction:
                    self._db.commit()
                    self._failing = False

    def begin(self, key: Key, episode: OpenEpisode) -> None:
        fixed = {"began": episode.began.timestamp(), "revision": episode.revision}
        values = {**fixed, **_revisable(episode)}
        self.execute(
            "INSERT OR IGNORE INTO episodes (cluster, api_group, kind, namespace, name, app,"
            f" finding, {', '.join(values)}) VALUES (?, ?, ?, ?, ?, ?, ?{', ?' * len(values)})",
            *_identity(key, episode),
            *values.values(),
        )

    def revise(self, key: Key, episode: OpenEpisode) -> None:
        values = _revisable(episode)
        self.execute(
            f"UPDATE episodes SET {', '.join(f'{name} = ?' for name in values)} WHERE {_OPEN}",
            *values.values(),
            *_identity(key, episode),
        )

    def end(self, key: Key, episode: OpenEpisode, ending: Ending, time: datetime) -> None:
        statement = f"UPDATE episodes SET ended = ?, ending = ? WHERE {_OPEN}"
        self.execute(statement, time.timestamp(), ending, *_identity(key, episode))

    def unfinished(self) -> Iterator[tuple[Key, OpenEpisode]]:
        for row in self.execute("SELECT * FROM episodes WHERE ended IS NULL"):
            episode = OpenEpisode(
                **{name: row[name] for name in ("finding", "revision", *_REVISED_AS_IS)},
                author=Author(**{name: row[name] for name in Author.__struct_fields__}),
                hold=hold_of(row),
                began=datetime.fromtimestamp(row["began"], UTC),
                announced=bool(row["announced"]),
            )
            ref = Ref(row["api_group"], row["kind"], row["namespace"], row["name"])
            yield Key(row["cluster"], row["app"] or None, ref), episode

    def episodes(self, cluster: str, ref: Ref) -> list[Episode]:
        """One object's episodes, the newest first."""
        rows = self.execute(
            f"SELECT * FROM episodes WHERE {_OBJECT}"
            f" ORDER BY began DESC, rowid DESC LIMIT {_EPISODES_SHOWN}",
            *(cluster, ref.group, ref.kind, ref.namespace, ref.name),
        )
        return [episode_of(row) for row in rows]

    def past(self, query: HistoryQuery) -> History:
        """Raises UndriftError on a failure, since an empty history would read as "no drift"."""

        def read(statement: str, *values: object) -> list[sqlite3.Row]:
            with self._lock:
                return self._db.execute(statement, values).fetchall()

        try:
            return history_of(read, query, self._clock.now())
        except sqlite3.Error as error:
            raise UndriftError(f"cannot read the history {self._path}: {error}") from None

    def gaps(self, since: datetime) -> list[Gap]:
        return gaps_of(self.execute, HistoryQuery(since=since), self._clock.now())

    def trend(self, instants: Sequence[datetime]) -> list[int | None]:
        """The most episodes open at once in the step up to each instant, as `View.trend` says."""
        times = [instant.timestamp() for instant in instants]
        rows = self.execute(
            "SELECT began, ended FROM episodes WHERE began <= ?2"
            " AND (ended IS NULL OR ended > max(?1, began))",
            times[0],
            times[-1],
        )
        starts, ends = ((r[0], 1) for r in rows), ((r[1], -1) for r in rows if r[1] is not None)
        changes, standing, peaks = deque(sorted([*starts, *ends])), 0, list[int]()
        for at in times:
            peak = standing
            while changes and changes[0][0] <= at:
                standing += changes.popleft()[1]
                peak = max(peak, standing)
            peaks.append(peak if peaks else standing)
        since = self.execute("SELECT min(instant) FROM complete_since")
        return [
            p if since and at >= since[0][0] else None for at, p in zip(times, peaks, strict=True)
        ]

    def trim(self, retention: Retention) -> None:
        """Forgets the ended episodes that are too old, or too many."""
        with self.transaction():
            surplus = self.execute(
                "SELECT ended FROM episodes WHERE ended IS NOT NULL"
                " ORDER BY ended DESC LIMIT 1 OFFSET ?",
                retention.max_episodes,
            )
            too_old = self._clock.now().timestamp() - retention.retention.total_seconds()
            cutoff = max([too_old, 0, *(row[0] for row in surplus)])
            self.execute("DELETE FROM episodes WHERE ended <= ?", cutoff)
            self.execute("DELETE FROM gaps WHERE ended <= ?", cutoff)
            self.execute("UPDATE complete_since SET instant = ?1 WHERE instant < ?1", cutoff)

    def _connect(self) -> sqlite3.Connection:
        make_private(self._path.parent)
        self._path.touch(mode=0o600)
        db = sqlite3.connect(self._path, timeout=10, check_same_thread=False)
        try:
            version = require_known(db, self._path)
            if db.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
                raise sqlite3.DatabaseError("it fails its integrity check")
            db.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL")
            migrate(db, version)
            db.row_factory = sqlite3.Row
            with db:
                statement = "INSERT INTO complete_since SELECT ? WHERE NOT EXISTS"
                now = self._clock.now().timestamp()
                db.execute(f"{statement} (SELECT 1 FROM complete_since)", [now])
        except BaseException:
            db.close()
            raise
        return db

    def _set_aside(self) -> None:
        aside = f"{self._path}.damaged-{self._clock.now():%Y%m%dT%H%M%S%f}"
        for suffix in ("-wal", "-shm", ""):
            with contextlib.suppress(FileNotFoundError):
                Path(f"{self._path}{suffix}").rename(f"{aside}{suffix}")
        log("warning", "the history was damaged, so a new one begins", keptAs=aside)

    def execute(self, statement: str, *values: object) -> list[sqlite3.Row]:
        """Runs one statement. A failure is counted and logged, and gives no rows."""
        with self._lock, self._guarded():
            return self._db.execute(statement, values).fetchall()
        return []

    @contextlib.contextmanager
    def _guarded(self) -> Iterator[None]:
        """Counts and logs a failure. A full disk loses history, but must not stop the watching."""
        try:
            yield
        except (sqlite3.Error, UnicodeError) as error:
            self.failures += 1
            if not self._failing:
                log("error", "cannot keep history", file=str(self._path), reason=str(error))
            self._failing = True


def _is_damage(error: sqlite3.DatabaseError) -> bool:
    """Whether the file is corrupt. The error's subclasses mean a lock, a full disk and so on."""
    return type(error) is sqlite3.DatabaseError


def _identity(key: Key, episode: OpenEpisode) -> tuple[str, ...]:
    ref = key.ref
    return key.cluster, ref.group, ref.kind, ref.namespace, ref.name, key.app or "", episode.finding


def _revisable(episode: OpenEpisode) -> dict[str, object]:
    """The columns that may change while an episode is open."""
    hold = episode.hold
    return {
        **{name: getattr(episode, name) for name in (*_REVISED_AS_IS, "announced")},
        **asdict(episode.author),
        "held_until": hold and hold.until,
        "held_reason": hold and hold.reason,
        "held_by": hold and hold.by,
    }
