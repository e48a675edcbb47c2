"""Reads episodes and gaps from a history's tables."""

import sqlite3
from collections.abc import Callable, Iterator
from datetime import UTC, datetime

from undrift.model.history import Episode, EpisodeHold, Gap, History, HistoryQuery

# Runs one statement with its parameters.
Execute = Callable[..., list[sqlite3.Row]]

# A daemon that has recorded no heartbeat for this long is not watching.
SILENCE_SECONDS = 30
# True until a daemon has finished its first check. After that, one of the two always has a row.
NEVER_WATCHED = "NOT EXISTS (SELECT 1 FROM last_watched) AND NOT EXISTS (SELECT 1 FROM gaps)"


def history_of(execute: Execute, query: HistoryQuery, now: datetime) -> History:
    since = query.since.timestamp() if query.since else 0
    rows = execute("SELECT * FROM episodes WHERE ended IS NULL OR ended >= ? ORDER BY began", since)
    episodes = filter(query.keeps, map(episode_of, rows))
    return History(episodes=tuple(episodes), gaps=tuple(gaps_of(execute, query, now)))


def gaps_of(execute: Execute, query: HistoryQuery, now: datetime) -> list[Gap]:
    return sorted(filter(query.keeps_gap, _gaps(execute, query, now)), key=lambda gap: gap.start)


def episode_of(row: sqlite3.Row) -> Episode:
    same = ("cluster", "project", "kind", "name", "path", "type", "severity", "manager", "user")
    return Episode(
        **{name: row[name] for name in (*same, "impersonated", "changed_at", "revision", "ending")},
        app=row["app"] or None,
        group=row["api_group"],
        namespace=row["namespace"] or None,
        hold=hold_of(row),
        began=_second(row["began"]),
        ended=_second(row["ended"]) if row["ended"] else None,
    )


def hold_of(row: sqlite3.Row) -> EpisodeHold | None:
    until = row["held_until"]
    return EpisodeHold(until, row["held_reason"], row["held_by"]) if until else None


def _gaps(execute: Execute, query: HistoryQuery, now: datetime) -> Iterator[Gap]:
    earliest = query.since or query.until
    for start, never_watched in execute(f"SELECT instant, {NEVER_WATCHED} FROM complete_since"):
        if earliest and earliest < _second(start):
            yield Gap(start=earliest.replace(microsecond=0), end=_second(start), cause="no history")
        if never_watched:
            yield Gap(start=_second(start), end=None, cause="not running")
    for began, ended, cause, cluster, app in execute("SELECT * FROM gaps"):
        end = _second(ended) if ended else None
        yield Gap(start=_second(began), end=end, cause=cause, cluster=cluster, app=app)
    for (last,) in execute("SELECT instant FROM last_watched"):
        if now.timestamp() - last > SILENCE_SECONDS:
            yield Gap(start=_second(last), end=None, cause="not running")


def _second(timestamp: float) -> datetime:
    return datetime.fromtimestamp(int(timestamp), UTC)
