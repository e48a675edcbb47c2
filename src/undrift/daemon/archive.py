"""Finds the histories that daemons have kept on this machine, and reads them without a write."""

import contextlib
import sqlite3
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from undrift.cluster.connect import Clusters
from undrift.daemon.history.rows import history_of
from undrift.daemon.history.schema import migrate, require_known
from undrift.daemon.identity import history_files, job_of, state_folder
from undrift.model.errors import InputError
from undrift.model.history import Episode, History, HistoryQuery
from undrift.model.times import now
from undrift.scan.request import Request
from undrift.sources import registry
from undrift.sources.options import Sources


def read_history(request: Request, query: HistoryQuery) -> History:
    """The history of the daemon that had these sources. Raises InputError if there is none.

    Apps and projects that no daemon had as its sources narrow all histories instead.
    """
    sources, files = request.sources, list[Path]()
    query = replace(query, namespace=request.selection.app_namespace)
    if registry.named(sources):
        with Clusters(request.cluster) as clusters:
            home = clusters.current()
            files = history_files(job_of(request, home.namespace), home.name)
    narrowing = Sources(apps=sources.apps, projects=sources.projects, all_apps=sources.all_apps)
    if not files and sources == narrowing:
        files = history_files()
        query = replace(query, apps=sources.apps, projects=sources.projects)
    if not files:
        raise InputError(
            f"{state_folder()} has no history of these sources: give the flags and the "
            "UNDRIFT_STATE_DIR that `undrift watch` had, or ask its /api/v1/history"
        )
    return _merged([read_file(path, query) for path in files])


def read_file(path: Path, query: HistoryQuery) -> History:
    """Reads a copy in memory, because a daemon of an older release may be using the file."""
    try:
        with contextlib.ExitStack() as stack:
            uri = f"{path.absolute().as_uri()}?mode=ro"
            file = stack.enter_context(contextlib.closing(sqlite3.connect(uri, uri=True)))
            db = stack.enter_context(contextlib.closing(sqlite3.connect(":memory:")))
            file.backup(db)
            migrate(db, require_known(db, path))
            db.row_factory = sqlite3.Row
            return history_of(lambda sql, *values: db.execute(sql, values).fetchall(), query, now())
    except sqlite3.Error as error:
        raise InputError(f"cannot read the history {path}: {error}: move it away") from None


def _merged(histories: Sequence[History]) -> History:
    """Joins histories. An episode that two daemons saw is kept once, and all gaps are kept."""
    kept: dict[tuple[object, ...], list[Episode]] = {}
    for history in histories:
        new = [
            episode
            for episode in history.episodes
            if not any(_overlap(episode, other) for other in kept.get(_place(episode), ()))
        ]
        for episode in new:
            kept.setdefault(_place(episode), []).append(episode)
    episodes = (episode for same_place in kept.values() for episode in same_place)
    gaps = dict.fromkeys(gap for history in histories for gap in history.gaps)
    return History(
        episodes=tuple(sorted(episodes, key=lambda episode: episode.began)),
        gaps=tuple(sorted(gaps, key=lambda gap: gap.start)),
    )


def _place(e: Episode) -> tuple[object, ...]:
    return e.cluster, e.app, e.group, e.kind, e.namespace, e.name, e.path, e.type


def _overlap(one: Episode, other: Episode) -> bool:
    """An open episode overlaps no ended one, since a daemon that stopped may have left it open."""
    ends = [episode.ended for episode in (one, other) if episode.ended]
    return len(ends) != 1 and all(max(one.began, other.began) <= end for end in ends)
