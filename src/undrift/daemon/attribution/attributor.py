"""Puts an author on each finding of the daemon, and remembers it while the value stands."""

import threading
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Protocol

from msgspec import Struct
from msgspec.structs import replace

from undrift.cluster.base import Cluster
from undrift.cluster.informer import Write
from undrift.cluster.live import Live
from undrift.cluster.resources import Resource
from undrift.compare.findings import Drift
from undrift.daemon.attribution.follower import Follower
from undrift.daemon.attribution.seen import SeenWrite, SeenWrites, live_value
from undrift.daemon.history.episodes import live_digest
from undrift.daemon.history.store import OpenEpisode
from undrift.daemon.results import Change, Key, Results
from undrift.daemon.workqueue import WorkQueue
from undrift.model.clock import Clock
from undrift.model.objects import Ref, identical
from undrift.model.paths import Path
from undrift.model.threads import Spawner
from undrift.scan.attribution.audit.formats import Event, ObjectKey
from undrift.scan.attribution.audit.log import AuditLog, object_key
from undrift.scan.attribution.change import NOBODY, Author, AuthorSource, FieldChange, seconds
from undrift.scan.attribution.deduction import deleter
from undrift.scan.attribution.step import DeployerRecords, author_of, changes_of, with_authors
from undrift.scan.results import CheckResult, Compared, Missing

_POLL_SECONDS, _EXPIRE_SECONDS = 0.5, 10
# A deploy tool records its user only after the write, so it is asked again after these pauses.
_PAUSES = (1, 5)


class LiveSource(AuthorSource, Protocol):
    """A source that answers at once, from memory."""

    def deleter(self, cluster: str, ref: Ref) -> Author: ...


class _Learned(Struct, frozen=True):
    """The author of one finding's live value."""

    author: Author
    value: Any
    uid: str
    # The write that made the value, if it was seen: its resourceVersion and its manager.
    version: str | None = None
    manager: str | None = None


class Attributor:
    """Thread-safe. The constructor raises InputError if an audit log does not exist.

    A verdict never waits for attribution. `sources` and the watch's own writes are asked as a
    result is stored. Audit logs and deploy tools are asked on a thread, which stores it again.
    """

    def __init__(
        self,
        results: Results,
        sources: Sequence[LiveSource],
        audit_logs: Sequence[str],
        stored: Iterable[tuple[Key, OpenEpisode]],
        clock: Clock,
    ) -> None:
        self._results, self._sources, self._clock = results, sources, clock
        self._seen, self._queue, self._lock = SeenWrites(), WorkQueue[Key](clock), threading.Lock()
        self._learned: dict[Key, dict[str, _Learned]] = {}
        self._deletions: dict[Key, Author] = {}
        # How often the thread has asked about each object since its last new finding.
        self._asked: dict[Key, int] = {}
        # What the last process knew. Each item is used at its object's first verdict.
        self._stored: dict[Key, dict[str, OpenEpisode]] = {}
        for key, episode in stored:
            self._stored.setdefault(key, {})[episode.finding] = episode
        self._log, self._log_is_read = AuditLog(), False
        self._follower = Follower(audit_logs, self._add_events) if audit_logs else None
        self._in_log: dict[ObjectKey, frozenset[Key]] = {}
        results.attribute = self._attribute
        results.subscribe(self._forget_removed)

    def start(
        self, threads: Spawner, has_synced: Callable[[], bool], stop: threading.Event
    ) -> None:
        threads.spawn("attribution", self._run)
        threads.spawn("audit", lambda: self._follow(threads, has_synced, stop))

    def observe(self, cluster: Cluster, _: Resource, ref: Ref, write: Write | Live | None) -> None:
        if isinstance(write, Write):
            self._seen.add(cluster.name, ref, SeenWrite(write, self._clock.now()))

    def deletion(self, key: Key) -> Author:
        """Who deleted a Missing object."""
        return self._deletions.get(key, NOBODY)

    def last_manager(self, key: Key, path: Path) -> str | None:
        """The manager of the last write to that field, if it was seen just now."""
        writes = self._seen.to(key.cluster, key.ref)
        return next((seen.manager for seen in writes if seen.changed(path)), None)

    def _attribute(self, key: Key, result: CheckResult) -> CheckResult:
        with self._lock:
            if self._follower and result.resource:
                name = object_key(result.resource, key.ref.namespace, key.ref.name)
                self._in_log[name] = self._in_log.get(name, frozenset()) | {key}
            if isinstance(result, Compared) and result.drifts:
                return self._with_authors(key, result)
            if isinstance(result, Missing):
                self._learned.pop(key, None)
                self._learn_deletion(key)
            elif result.report.status != "Unknown":
                self._forget(key)
            return result

    def _with_authors(self, key: Key, result: Compared) -> Compared:
        self._deletions.pop(key, None)
        old, stored = self._learned.get(key, {}), self._stored.pop(key, {})
        body, writes, new = result.live.body(), self._seen.to(key.cluster, key.ref), {}
        for drift, change in zip(result.drifts, changes_of(result), strict=True):
            value, finding = live_value(body, drift.difference), drift.finding.id
            seen = next((each for each in writes if each.made(drift.difference, value)), None)
            learned = old.get(finding)
            if learned is None or not _stands(learned, result.live, value, seen):
                learned = _first_known(result, drift, value, seen, stored.get(finding))
                self._ask_soon(key)
            new[finding] = self._with_live_sources(learned, change)
        self._learned[key] = new
        result = with_authors(result, [new[drift.finding.id].author for drift in result.drifts])
        # Only the report gets the manager of a removal: what is healed rests on managedFields.
        findings = [
            replace(f, manager=f.manager or new[f.id].manager) for f in result.report.findings
        ]
        return replace(result, report=replace(result.report, findings=tuple(findings)))

    def _with_live_sources(self, learned: _Learned, change: FieldChange) -> _Learned:
        if learned.author.user:
            return learned
        return replace(learned, author=author_of(change, self._sources, learned.author))

    def _learn_deletion(self, key: Key) -> None:
        if self.deletion(key).user:
            return
        named = (source.deleter(key.cluster, key.ref) for source in self._sources)
        writes = self._seen.to(key.cluster, key.ref)
        if author := next((author for author in named if author.user), None):
            self._deletions[key] = author
        elif writes and writes[0].write.deletes and key not in self._deletions:
            self._deletions[key] = Author(changed_at=writes[0].time)
            self._ask_soon(key)

    def _ask_soon(self, key: Key) -> None:
        self._asked[key] = 0
        self._queue.add(key)

    def _forget_removed(self, change: Change) -> None:
        if change.result is None:
            with self._lock:
                self._forget(change.key)

    def _forget(self, key: Key) -> None:
        for memory in (self._learned, self._deletions, self._stored, self._asked):
            memory.pop(key, None)

    def _run(self) -> None:
        for key in self._queue:
            result = self._results.settled(key)
            if (isinstance(result, Compared) and self._ask_about_findings(key, result)) or (
                isinstance(result, Missing) and self._ask_about_deletion(key, result)
            ):
                self._results.refresh(key)

    def _ask_about_findings(self, key: Key, result: Compared) -> bool:
        """Asks the slow sources. Returns whether they knew more."""
        with self._lock:
            before, times = dict(self._learned.get(key, {})), self._asked.get(key, len(_PAUSES))
            if times < len(_PAUSES):
                self._asked[key] = times + 1
                self._queue.add_after(key, _PAUSES[times])
        if self._results.settled(key) is not result:
            self._queue.add(key)
            return False
        sources: list[AuthorSource] = [self._log] if self._log_is_read else []
        sources.append(DeployerRecords())
        learned_more = False
        for drift, change in zip(result.drifts, changes_of(result), strict=True):
            if (learned := before.get(drift.finding.id)) is None:
                continue
            author = author_of(change, sources, learned.author)
            with self._lock:
                current = self._learned.get(key, {})
                if author != learned.author and current.get(drift.finding.id) is learned:
                    current[drift.finding.id], learned_more = replace(learned, author=author), True
        return learned_more

    def _ask_about_deletion(self, key: Key, result: Missing) -> bool:
        known = self.deletion(key)
        moment = seconds(known.changed_at)
        if known.user or moment is None or result.resource is None:
            return False
        name = object_key(result.resource, key.ref.namespace, key.ref.name)
        author = deleter(self._log.writes_to(name), moment)
        with self._lock:
            if author.user and self._deletions.get(key) is known:
                self._deletions[key] = author
        return bool(author.user)

    def _follow(
        self, threads: Spawner, has_synced: Callable[[], bool], stop: threading.Event
    ) -> None:
        """Reads the audit logs, once it is known which objects matter, and forgets what is old."""
        follower, expire_at = self._follower, 0.0
        while not stop.wait(_POLL_SECONDS):
            if self._clock.monotonic() >= expire_at:
                expire_at = self._clock.monotonic() + _EXPIRE_SECONDS
                self._expire()
            if follower and (self._log_is_read or has_synced()):
                follower.poll()
                if not self._log_is_read:
                    self._log_is_read = True
                    self._queue.add_all(list(self._learned))
                    if follower.reads_stdin:
                        threads.spawn("audit input", follower.read_stdin)
        self._queue.shut_down()
        if follower:
            follower.close()

    def _expire(self) -> None:
        self._seen.expire(self._clock.now())
        if self._follower is None:
            return
        current = {Key.of(result.target, result.ref) for result in self._results.all()}
        self._log.several_clusters = len({key.cluster for key in current}) > 1
        with self._lock:
            for name, keys in list(self._in_log.items()):
                if not any(map(self._results.get, keys)):
                    del self._in_log[name]
        self._log.retain(self._in_log)

    def _add_events(self, events: list[Event]) -> None:
        for name in self._log.add(events, self._in_log):
            keys = self._in_log.get(name, ())
            self._queue.add_all(k for k in keys if k in self._learned or k in self._deletions)


def _stands(learned: _Learned, live: Live, value: Any, seen: SeenWrite | None) -> bool:
    """Whether the value is still the one whose author was learned, and was not written anew."""
    rewritten = seen is not None and seen.write.after.resource_version != learned.version
    return learned.uid == live.uid and identical(learned.value, value) and not rewritten


def _first_known(
    result: Compared, drift: Drift, value: Any, seen: SeenWrite | None, stored: OpenEpisode | None
) -> _Learned:
    uid = result.live.uid
    if seen:
        version = seen.write.after.resource_version
        return _Learned(Author(changed_at=seen.time), value, uid, version, seen.manager)
    if stored and stored.live_digest == live_digest(result, drift):
        return _Learned(stored.author, value, uid, manager=stored.manager)
    # The server merges its oldest managers once an object has ten, and then no longer names it.
    return _Learned(NOBODY, value, uid, manager=drift.finding.manager)
