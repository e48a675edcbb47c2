"""Turns changes of verdict into episodes: it logs them, stores them, and knows which are open."""

import hashlib
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import datetime
from typing import Protocol

import msgspec
from msgspec.structs import replace

from undrift.compare.attribution import UNDRIFT
from undrift.compare.findings import Drift
from undrift.compare.severity import object_severity
from undrift.daemon.history.heals import CommandHeals
from undrift.daemon.history.store import HistoryStore, OpenEpisode
from undrift.daemon.logs import log
from undrift.daemon.results import Change, Key
from undrift.model.clock import Clock
from undrift.model.history import Ending, EpisodeHold
from undrift.model.paths import ABSENT, Path, parse_path, value_at
from undrift.model.report import MASK
from undrift.model.reveals import reveals_of
from undrift.model.scrub.output import scrubbed
from undrift.scan.attribution.change import Author
from undrift.scan.holds import Holds
from undrift.scan.results import CheckResult, Orphaned

# Lives only in memory, so that no stored digest lets anyone test a guess at a Secret.
_SALT = os.urandom(16)


class Writers(Protocol):
    """What is known of the writes that leave no finding to carry an author."""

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
        for path, episode in _episodes(result, change.time):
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
            self._paths[key, episode.finding] = path, _digest(result, path)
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
        if digest and digest != _digest(result, path):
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


def live_digest(result: CheckResult, drift: Drift) -> str:
    """Hashes the masked live value. Behind a mask, any later write counts as a change."""
    finding = drift.finding
    value = msgspec.json.encode(scrubbed(finding.live), order="sorted")
    time = finding.time if MASK.encode() in value else None
    owner = msgspec.json.encode([result.live and result.live.uid, finding.manager, time])
    return hashlib.blake2b(owner + value, digest_size=8).hexdigest()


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


def _episodes(result: CheckResult, began: datetime) -> Iterator[tuple[Path, OpenEpisode]]:
    """Yields an episode for each finding. A Missing or Orphaned object counts as one."""
    app, origin = result.target.report, result.report.origin
    project = app.project if app else None
    revision = (app.revision if app else None) or (origin.revision if origin else None)
    if result.report.status in ("Missing", "Orphaned"):
        whole, severity = result.report.status.lower(), object_severity(result.ref)
        held = (
            isinstance(result, Orphaned) and isinstance(result.holds, Holds) and result.holds.active
        )
        episode = OpenEpisode(
            finding=whole,
            path="",
            type=whole,
            severity=severity,
            began=began,
            project=project,
            revision=revision,
            hold=EpisodeHold(held[0].until, held[0].reason, held[0].by) if held else None,
        )
        yield (), episode
    for f, drift in zip(result.report.findings, result.drifts, strict=True):
        path = drift.difference.path
        episode = OpenEpisode(
            finding=f.id,
            path=f.path,
            type=f.type,
            severity=f.severity,
            manager=f.manager,
            author=Author(user=f.user, impersonated=f.impersonated, changed_at=f.changed_at),
            live_digest=live_digest(result, drift),
            project=project,
            revision=revision,
            hold=EpisodeHold(f.held_until, scrubbed(f.held_reason or ""), f.held_by)
            if f.held_until
            else None,
            began=began,
            desired_digest="" if result.ref.is_secret else _digest(result, path),
        )
        yield path, episode


def _stored(episode: OpenEpisode) -> tuple[Path, str]:
    return parse_path(episode.path), episode.desired_digest


def _digest(result: CheckResult, path: Path) -> str:
    """Hashes the desired value at `path`, to tell later whether Git changed."""
    if result.resolved is None:
        return ""
    manifest, secret = result.resolved.source.manifest, result.ref.is_secret
    value = value_at(manifest, path)
    if secret and value is ABSENT:
        value = value_at(manifest, ("stringData", *path[1:]))
    text = b"" if value is ABSENT else msgspec.json.encode(value, order="sorted")
    return hashlib.blake2b(text, digest_size=8, key=_SALT if secret else b"").hexdigest()


def _fields(episode: OpenEpisode) -> dict[str, str | None]:
    return {
        "path": episode.path or None,
        "type": episode.type,
        "severity": episode.severity,
        "manager": episode.manager,
        "user": episode.author.user,
    }
