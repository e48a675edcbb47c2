"""Turns changes of verdict into episodes: it logs them, stores them, and knows which are open."""

from collections.abc import Callable, Iterable, Mapping
from datetime import datetime
from typing import Protocol

from msgspec.structs import replace

from undrift.compare.attribution import UNDRIFT
from undrift.daemon.history.episodes import desired_digest, episodes_in
from undrift.daemon.history.heals import CommandHeals
from undrift.daemon.history.store import HistoryStore, OpenEpisode
from undrift.daemon.logs import log
from undrift.daemon.results import Change, Key
from undrift.model.clock import Clock
from undrift.model.history import Ending
from undrift.model.paths import Path, parse_path
from undrift.model.reveals import reveals_of
from undrift.scan.attribution.change import Author
from undrift.scan.results import CheckResult


class Writers(Protocol):
    """Names the authors of writes that leave no finding: a deletion, or a field put back."""

    def deletion(self, key: Key) -> Author: ...

    def last_manager(self, key: Key, path: Path) -> str | None: ...


class Tracker:
    """Knows the open episodes. While an object is Unknown, none of its episodes ends.

    One thread records. Any thread may read, and may say which heals to expect.
    """

    def __init__(
        self,
        store: HistoryStore,
        explain: Callable[[Key], CheckResult | None],
        clock: Clock,
        writers: Writers | None = None,
        heals: CommandHeals | None = None,
    ) -> None:
        self._store, self._explain = store, explain
        self._writers, self._heals = writers, heals
        self._open: dict[Key, dict[str, OpenEpisode]] = {}
        for key, episode in store.unfinished():
            self._open.setdefault(key, {})[episode.finding] = episode
        # The objects that have an open episode but no result, and since when.
        self.absent: dict[Key, datetime] = dict.fromkeys(self._open, clock.now())
        # Each open finding's path, and a digest of what Git says there.
        self._paths: dict[tuple[Key, str], tuple[Path, str]] = {}
        self._healing: set[tuple[Key, str]] = set()
        # The paths that were revealed at each object's last result.
        self._revealed: dict[Key, set[str]] = {}

    @property
    def expects_heals(self) -> bool:
        """Whether the result of a heal has yet to be recorded."""
        return bool(self._healing)

    def open_episodes(self, key: Key) -> Mapping[str, OpenEpisode]:
        """The object's open episodes, by finding."""
        return self._open.get(key, {})

    def expect_heal(self, key: Key, findings: Iterable[str]) -> None:
        """Makes these findings end as `healed`.

        Call it before the write, because the watch's event may come before the write's reply.
        """
        self._healing.update([(key, finding) for finding in findings])

    def unexpect_heal(self, key: Key, findings: Iterable[str]) -> None:
        self._healing.difference_update([(key, finding) for finding in findings])

    def record(self, change: Change) -> None:
        """Begins, revises and ends the object's episodes to match its new result."""
        key, result = change.key, change.result
        if result is None:
            if key in self._open:
                self.absent[key] = change.time
            return
        self.absent.pop(key, None)
        if result.report.status == "Unknown":
            return
        old, new = self._open.pop(key, {}), {}
        for path, episode in episodes_in(result, change.time):
            if episode.type == "missing" and self._writers:
                episode = replace(episode, author=self._writers.deletion(key))
            known = old.pop(episode.finding, None)
            if known and _has_another_author(known, episode, result):
                self._end(key, known, "changed again", change.time)
                known = None
            if known:
                episode = _continued(known, episode)
                if episode != known:
                    self._store.revise(key, episode)
            else:
                if change.write and episode.type in ("removed", "missing") and not episode.manager:
                    episode = replace(episode, manager=change.write.manager_of(result.live))
                log("warning", "finding", **key.log_fields, **_fields(episode))
                self._store.begin(key, episode)
            new[episode.finding] = episode
            self._paths[key, episode.finding] = path, desired_digest(result, path)
        for episode in old.values():
            self._end(key, episode, self._ending(key, episode, result), change.time)
        self._revealed.pop(key, None)
        if new:
            self._open[key] = new
            if revealed := _revealed_paths(result):
                self._revealed[key] = revealed

    def close_absent(self, key: Key) -> None:
        """Ends the episodes of an object that is known to have left the report for good."""
        time = self.absent.pop(key)
        self._revealed.pop(key, None)
        for episode in self._open.pop(key).values():
            ending: Ending = "healed" if self._was_healed(key, episode, None) else "gone"
            self._end(key, episode, ending, time)

    def mark_announced(self, key: Key, episode: OpenEpisode) -> None:
        self._open[key][episode.finding] = announced = replace(episode, announced=True)
        self._store.revise(key, announced)

    def _end(self, key: Key, episode: OpenEpisode, ending: Ending, time: datetime) -> None:
        self._paths.pop((key, episode.finding), None)
        self._healing.discard((key, episode.finding))
        log("info", "finding ended", **key.log_fields, **_fields(episode), ending=ending)
        self._store.end(key, episode, ending, time)

    def _was_healed(self, key: Key, episode: OpenEpisode, uid: str | None) -> bool:
        """Whether this daemon healed it, or a command on this machine did."""
        if (key, episode.finding) in self._healing:
            return True
        return bool(self._heals and self._heals.healed(key.ref, uid, episode.path, episode.began))

    def _ending(self, key: Key, episode: OpenEpisode, result: CheckResult) -> Ending:
        if self._was_healed(key, episode, result.live.uid if result.live else None):
            return "healed"
        if episode.type == "orphaned":
            return "adopted"
        if result.live is None or result.resolved is None:
            return "gone"
        if episode.type == "missing":
            return "put back"
        path, digest = self._paths.get((key, episode.finding)) or _stored(episode)
        if digest and digest != desired_digest(result, path):
            return "adopted"
        explained = self._explain(key)
        rules = {e.path: e.rule for e in explained.report.explained} if explained else {}
        if rules.get(episode.path) in ("ignored", "controller"):
            return "ignored"
        elsewhere = self._writers and self._writers.last_manager(key, path) == UNDRIFT
        if elsewhere:
            return "healed"
        # Only the deployer's sync takes away a revealed field and its record together.
        synced = episode.path in self._revealed.get(key, set()) - _revealed_paths(result)
        return "removed by deployer" if synced else "put back"


def _revealed_paths(result: CheckResult) -> set[str]:
    live = result.live
    return {r.path for r in reveals_of(live.whole())} if live and live.has_reveals else set()


def _has_another_author(known: OpenEpisode, new: OpenEpisode, result: CheckResult) -> bool:
    """Whether a later write has replaced that of a named user, who must stay on record."""
    was, now = known.author, new.author
    rewritten = now.user is None or was.changed_at not in (None, now.changed_at)
    # A program that rewrites a field again and again must not crowd out the rest of the history.
    by_hand = any(f.id == new.finding and f.actor == "person" for f in result.report.findings)
    return bool(was.user and new.path) and rewritten and (by_hand or new.manager != known.manager)


def _continued(known: OpenEpisode, new: OpenEpisode) -> OpenEpisode:
    """The newer state of an episode, with what only the older one knew."""
    return replace(
        new,
        began=known.began,
        announced=known.announced,
        revision=known.revision,
        manager=new.manager or known.manager,
        author=new.author if new.path or new.author.changed_at else known.author,
        hold=new.hold or known.hold,
    )


def _stored(episode: OpenEpisode) -> tuple[Path, str]:
    return parse_path(episode.path), episode.desired_digest


def _fields(episode: OpenEpisode) -> dict[str, str | None]:
    return {
        "path": episode.path or None,
        "type": episode.type,
        "severity": episode.severity,
        "manager": episode.manager,
        "user": episode.author.user,
    }
