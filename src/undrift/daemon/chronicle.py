"""Turns changes of verdict into episodes: it logs them, stores them, and knows which are open."""

import hashlib
import os
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime

import msgspec
from msgspec.structs import replace

from undrift.compare.severity import object_severity
from undrift.daemon.board import Change, Key
from undrift.daemon.history import History, Open
from undrift.daemon.logs import log
from undrift.daemon.view import Ending
from undrift.model.paths import ABSENT, Path, parse_path, value_at
from undrift.model.times import now
from undrift.scan.checker import Checked

# Lives only in memory, so that no stored digest lets anyone test a guess at a Secret.
_SALT = os.urandom(16)


class Chronicle:
    """For one thread, but for the heals to expect. While an object is Unknown, nothing ends."""

    def __init__(self, history: History, explain: Callable[[Key], Checked | None]) -> None:
        self._history, self._explain = history, explain
        self.open: dict[Key, dict[str, Open]] = {}
        for key, episode in history.unfinished():
            self.open.setdefault(key, {})[episode.finding] = episode
        # Those with an open episode that are not on the board, and since when.
        self.absent: dict[Key, datetime] = dict.fromkeys(self.open, now())
        self._paths: dict[tuple[Key, str], tuple[Path, str]] = {}
        self._healing: set[tuple[Key, str]] = set()

    def expect_heal(self, key: Key, findings: Iterable[str]) -> None:
        """Before the write, since its event may come before its reply."""
        self._healing.update([(key, finding) for finding in findings])

    def unexpect_heal(self, key: Key, findings: Iterable[str]) -> None:
        self._healing.difference_update([(key, finding) for finding in findings])

    def record(self, change: Change) -> None:
        key, checked = change.key, change.checked
        if checked is None:
            self.absent.update({key: change.time} if key in self.open else {})
            return
        self.absent.pop(key, None)
        if checked.report.status == "Unknown":
            return
        old, new = self.open.pop(key, {}), {}
        for path, episode in _episodes(checked, change.time):
            if known := old.pop(episode.finding, None):
                manager = episode.manager or known.manager
                episode = replace(
                    episode, began=known.began, announced=known.announced, manager=manager
                )
                if episode != known:
                    self._history.revise(key, episode)
            else:
                if change.write and episode.type in ("removed", "missing") and not episode.manager:
                    episode = replace(episode, manager=change.write.manager_of(checked.live))
                log("warning", "finding", **key.fields, **_fields(episode))
                self._history.begin(key, episode)
            new[episode.finding] = episode
            self._paths[key, episode.finding] = path, _digest(checked, path)
        for episode in old.values():
            self._end(key, episode, self._ending(key, episode, checked), change.time)
        if new:
            self.open[key] = new

    def close_absent(self, key: Key) -> None:
        time = self.absent.pop(key)
        for episode in self.open.pop(key).values():
            self._end(key, episode, "healed" if self._was_healed(key, episode) else "gone", time)

    def mark_announced(self, key: Key, episode: Open) -> None:
        self.open[key][episode.finding] = told = replace(episode, announced=True)
        self._history.revise(key, told)

    def _end(self, key: Key, episode: Open, ending: Ending, time: datetime) -> None:
        self._paths.pop((key, episode.finding), None)
        self._healing.discard((key, episode.finding))
        log("info", "finding ended", **key.fields, **_fields(episode), ending=ending)
        self._history.end(key, episode, ending, time)

    def _was_healed(self, key: Key, episode: Open) -> bool:
        return (key, episode.finding) in self._healing

    def _ending(self, key: Key, episode: Open, checked: Checked) -> Ending:
        if self._was_healed(key, episode):
            return "healed"
        if episode.type == "orphaned":
            return "adopted"
        if checked.live is None or checked.expected is None:
            return "gone"
        if episode.type == "missing":
            return "put back"
        path, digest = self._paths.get((key, episode.finding)) or _stored(episode)
        if digest and digest != _digest(checked, path):
            return "adopted"
        explained = self._explain(key)
        rules = {e.path: e.rule for e in explained.report.explained} if explained else {}
        return "ignored" if rules.get(episode.path) in ("ignored", "controller") else "put back"


def _episodes(checked: Checked, began: datetime) -> Iterator[tuple[Path, Open]]:
    """A Missing or Orphaned object counts as one finding."""
    if checked.report.status in ("Missing", "Orphaned"):
        whole, severity = checked.report.status.lower(), object_severity(checked.ref)
        yield (), Open(finding=whole, path="", type=whole, severity=severity, began=began)
    for drift in checked.drifts:
        finding, path = drift.finding, drift.difference.path
        episode = Open(
            finding=finding.id,
            path=finding.path,
            type=finding.type,
            severity=finding.severity,
            manager=finding.manager,
            began=began,
            desired_digest="" if checked.ref.is_secret else _digest(checked, path),
        )
        yield path, episode


def _stored(episode: Open) -> tuple[Path, str]:
    return parse_path(episode.path), episode.desired_digest


def _digest(checked: Checked, path: Path) -> str:
    if checked.expected is None:
        return ""
    manifest, secret = checked.expected.source.manifest, checked.ref.is_secret
    value = value_at(manifest, path)
    if secret and value is ABSENT:
        value = value_at(manifest, ("stringData", *path[1:]))
    text = b"" if value is ABSENT else msgspec.json.encode(value, order="sorted")
    return hashlib.blake2b(text, digest_size=8, key=_SALT if secret else b"").hexdigest()


def _fields(episode: Open) -> dict[str, str | None]:
    return {
        "path": episode.path or None,
        "type": episode.type,
        "severity": episode.severity,
        "manager": episode.manager,
    }
