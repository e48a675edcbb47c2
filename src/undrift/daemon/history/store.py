"""When each finding began and how it ended, in SQLite. It holds no value, desired or live."""

import contextlib
import sqlite3
import threading
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path

from msgspec import Struct

from undrift.daemon.logs import log
from undrift.daemon.results import Key
from undrift.daemon.view import Ending, Episode
from undrift.model.clock import Clock
from undrift.model.errors import InputError
from undrift.model.folders import make_private
from undrift.model.objects import Ref
from undrift.model.policy import History as Retention
from undrift.model.report import Severity

SCHEMA_VERSION = 1
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS episodes (
    cluster TEXT NOT NULL, app TEXT NOT NULL,
    api_group TEXT NOT NULL, kind TEXT NOT NULL, namespace TEXT NOT NULL, name TEXT NOT NULL,
    finding TEXT NOT NULL, path TEXT NOT NULL, type TEXT NOT NULL, severity TEXT NOT NULL,
    manager TEXT, began REAL NOT NULL, desired_digest TEXT NOT NULL, announced INTEGER NOT NULL,
    ended REAL, ending TEXT
);
CREATE INDEX IF NOT EXISTS by_object ON episodes (cluster, api_group, kind, namespace, name);
CREATE INDEX IF NOT EXISTS by_end ON episodes (ended);
CREATE UNIQUE INDEX IF NOT EXISTS open_once
    ON episodes (cluster, app, api_group, kind, namespace, name, finding) WHERE ended IS NULL;
CREATE TABLE IF NOT EXISTS complete_since (instant REAL NOT NULL);
PRAGMA user_version = {SCHEMA_VERSION};
COMMIT;
"""
_OBJECT = "cluster = ? AND api_group = ? AND kind = ? AND namespace = ? AND name = ?"
_OPEN = f"{_OBJECT} AND app = ? AND finding = ? AND ended IS NULL"
_EPISODES_SHOWN = 200


class OpenEpisode(Struct, frozen=True, kw_only=True):
    """An episode that has not ended. `finding` is a finding's id, or `missing` or `orphaned`."""

    finding: str
    path: str
    type: str
    severity: Severity
    manager: str | None = None
    began: datetime
    # Of what Git said there, to tell later whether Git or the cluster gave way. Empty for a Secret.
    desired_digest: str = ""
    announced: bool = False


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
        e = episode
        self._execute(
            "INSERT OR IGNORE INTO episodes (cluster, api_group, kind, namespace, name, app,"
            " finding, path, type, severity, manager, began, desired_digest, announced)"
            " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            *_identity(key, e),
            *(e.path, e.type, e.severity, e.manager, e.began.timestamp()),
            *(e.desired_digest, e.announced),
        )

    def revise(self, key: Key, episode: OpenEpisode) -> None:
        e = episode
        self._execute(
            "UPDATE episodes SET path = ?, type = ?, severity = ?, manager = ?, desired_digest = ?,"
            f" announced = ? WHERE {_OPEN}",
            *(e.path, e.type, e.severity, e.manager, e.desired_digest, e.announced),
            *_identity(key, e),
        )

    def end(self, key: Key, episode: OpenEpisode, ending: Ending, time: datetime) -> None:
        statement = f"UPDATE episodes SET ended = ?, ending = ? WHERE {_OPEN}"
        self._execute(statement, time.timestamp(), ending, *_identity(key, episode))

    def unfinished(self) -> Iterator[tuple[Key, OpenEpisode]]:
        rows = self._execute(
            "SELECT cluster, app, api_group, kind, namespace, name, finding, path, type,"
            " severity, manager, began, desired_digest, announced"
            " FROM episodes WHERE ended IS NULL"
        )
        for row in rows:
            cluster, app, *ref = row[:6]
            finding, path, type_, severity, manager, began, digest, announced = row[6:]
            episode = OpenEpisode(
                finding=finding,
                path=path,
                type=type_,
                severity=severity,
                manager=manager,
                began=_instant(began),
                desired_digest=digest,
                announced=bool(announced),
            )
            yield Key(cluster, app or None, Ref(*ref)), episode

    def episodes(self, cluster: str, ref: Ref) -> list[Episode]:
        """One object's episodes, the newest first."""
        rows = self._execute(
            "SELECT path, type, severity, manager, began, ended, ending FROM episodes"
            f" WHERE {_OBJECT} ORDER BY began DESC, rowid DESC LIMIT {_EPISODES_SHOWN}",
            *(cluster, ref.group, ref.kind, ref.namespace, ref.name),
        )
        return [
            Episode(
                path=path,
                type=type_,
                severity=severity,
                manager=manager,
                began=_instant(began),
                ended=_instant(ended) if ended else None,
                ending=ending,
            )
            for path, type_, severity, manager, began, ended, ending in rows
        ]

    def trend(self, instants: Sequence[datetime]) -> list[int | None]:
        """How many episodes were open at each instant, or None before the history begins."""

        def count(at: float) -> int | None:
            rows = self._execute(
                "SELECT count(*), (SELECT min(instant) FROM complete_since) FROM episodes"
                " WHERE began <= ?1 AND (ended IS NULL OR ended > ?1)",
                at,
            )
            return rows[0][0] if rows and at >= rows[0][1] else None

        return [count(instant.timestamp()) for instant in instants]

    def trim(self, retention: Retention) -> None:
        """Forgets the ended episodes that are too old, or too many."""
        with self.transaction():
            surplus = self._execute(
                "SELECT ended FROM episodes WHERE ended IS NOT NULL"
                " ORDER BY ended DESC LIMIT 1 OFFSET ?",
                retention.max_episodes,
            )
            too_old = self._clock.now().timestamp() - retention.retention.total_seconds()
            cutoff = max([too_old, 0, *(row[0] for row in surplus)])
            self._execute("DELETE FROM episodes WHERE ended <= ?", cutoff)
            self._execute("UPDATE complete_since SET instant = ?1 WHERE instant < ?1", cutoff)

    def _connect(self) -> sqlite3.Connection:
        make_private(self._path.parent)
        self._path.touch(mode=0o600)
        db = sqlite3.connect(self._path, timeout=10, check_same_thread=False)
        try:
            (version,) = db.execute("PRAGMA user_version").fetchone()
            if version > SCHEMA_VERSION:
                raise InputError(
                    f"{self._path} has schema {version}, and this undrift knows {SCHEMA_VERSION}: "
                    "upgrade undrift, or move the file away"
                )
            if db.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
                raise sqlite3.DatabaseError("it fails its integrity check")
            db.executescript(f"PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; {_SCHEMA}")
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

    def _execute(self, statement: str, *values: object) -> list[sqlite3.Row]:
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


def _instant(timestamp: float) -> datetime:
    return datetime.fromtimestamp(timestamp, UTC)
