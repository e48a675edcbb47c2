"""An audit log as a source of attribution. It keeps only the writes to the objects asked for."""

import math
import threading
from collections import Counter
from collections.abc import Container, Iterable, Sequence

from undrift.cluster.resources import Resource
from undrift.model.errors import InputError
from undrift.model.writes import LoggedWrite, WriteLog
from undrift.scan.attribution.audit.files import Parser, batches, files_of, opened
from undrift.scan.attribution.audit.formats import MALFORMED, Event, ObjectKey
from undrift.scan.attribution.change import Author, FieldChange, Subject, seconds
from undrift.scan.attribution.deduction import creator, deduce

_WRITES_KEPT = 200


class AuditLog:
    """The logged writes to the wanted objects. Thread-safe.

    With `several_clusters`, a write counts only if the log matches the times that the object
    records.
    """

    def __init__(self, *, several_clusters: bool = False) -> None:
        self.several_clusters = several_clusters
        self.notes: list[str] = []
        # Wanted events whose user or status could not be decoded.
        self.malformed = 0
        self._lock = threading.Lock()
        # Sets, because a rotated file and its archive hold the same events.
        self._writes: dict[ObjectKey, set[LoggedWrite]] = {}
        # For an object with too many writes, the time up to which they were dropped.
        self._dropped_until: dict[ObjectKey, float] = {}
        self._until = -math.inf
        # The clusters that an export names. One of a cloud project or a workspace has several.
        self._clusters: set[str] = set()

    def add(self, events: Sequence[Event], wanted: Container[ObjectKey]) -> set[ObjectKey]:
        """Keeps the writes to the wanted objects, in any order, and returns those objects."""
        written = set()
        with self._lock:
            for event in events:
                if (key := event.key) and key in wanted and (write := self._write_of(event)):
                    self._keep(key, write)
                    written.add(key)
            self._clusters.update([event.cluster for event in events if event.cluster])
            for event in (*events[:1], *events[-1:]):
                self._until = max(self._until, seconds(event.stage_timestamp) or -math.inf)
        return written

    def retain(self, wanted: Container[ObjectKey]) -> None:
        """Forgets all other objects."""
        with self._lock:
            for key in [key for key in self._writes if key not in wanted]:
                del self._writes[key]
                self._dropped_until.pop(key, None)

    def writes_to(self, key: ObjectKey) -> WriteLog:
        with self._lock:
            writes = sorted(self._writes.get(key, ()), key=lambda write: write.time)
        return self._log_of(writes)

    def author(self, change: FieldChange, known: Author) -> Author:
        if known.user:
            return known
        subject = change.subject
        log = self.writes_to(_key_of(subject))
        if len(self._clusters) > 1 or (self.several_clusters and not known.changed_at):
            log = self._of_own_cluster(log, subject)
        return deduce(change, log, known)

    def creator(self, subject: Subject) -> Author:
        """Who created the object, if the log reaches back so far."""
        return creator(subject, self.writes_to(_key_of(subject)))

    def _of_own_cluster(self, log: WriteLog, subject: Subject) -> WriteLog:
        """The writes of the one cluster that best matches the times that the object records."""
        matches = Counter(
            cluster
            for time in set(subject.recorded_times)
            for cluster in {w.cluster for w in log.writes if w.overlaps(time, time + 1)}
        )
        most = max(matches.values(), default=0)
        best = [cluster for cluster, count in matches.items() if count == most]
        return self._log_of([write for write in log.writes if best == [write.cluster]])

    def _log_of(self, writes: Sequence[LoggedWrite]) -> WriteLog:
        if not writes:
            return WriteLog()
        return WriteLog(tuple(writes), writes[0].earliest, max(self._until, writes[-1].latest))

    def _write_of(self, event: Event) -> LoggedWrite | None:
        try:
            return event.write()
        except MALFORMED:
            self.malformed += 1
            return None

    def _keep(self, key: ObjectKey, write: LoggedWrite) -> None:
        if write.time <= self._dropped_until.get(key, -math.inf):
            return
        writes = self._writes.setdefault(key, set())
        writes.add(write)
        if len(writes) > 2 * _WRITES_KEPT:
            cut = self._dropped_until[key] = sorted(each.time for each in writes)[_WRITES_KEPT]
            self._writes[key] = {each for each in writes if each.time > cut}


def object_key(resource: Resource, namespace: str, name: str) -> ObjectKey:
    return resource.group, resource.plural, namespace, name


def read_audit_logs(
    paths: Sequence[str], subjects: Iterable[Subject], *, several_clusters: bool = False
) -> AuditLog:
    """Reads files, folders and `-` in one pass. Raises InputError if one is no audit log."""
    log, wanted = AuditLog(several_clusters=several_clusters), set(map(_key_of, subjects))
    for path in dict.fromkeys(paths):
        events = skipped = log.malformed = 0
        for name in files_of([path]):
            parser = Parser()
            with opened(name) as stream:
                for batch in batches(stream, parser):
                    log.add(batch, wanted)
                    # With nothing to look for, it is enough to see that this is an audit log.
                    if parser.events and not wanted:
                        break
                else:
                    log.add(parser.finish(), wanted)
            events, skipped = events + parser.events, skipped + parser.skipped
        skipped += log.malformed
        if skipped and not events:
            raise InputError(
                f"{path} holds no Kubernetes audit event: pass the API server's log, "
                "or an export from EKS, GKE or AKS, as JSON in UTF-8"
            )
        if skipped:
            lines = "1 line that is" if skipped == 1 else f"{skipped} lines that are"
            log.notes.append(f"skipped {lines} torn or no audit event in {path}")
        elif not events:
            log.notes.append(f"the audit log {path} is empty")
    return log


def _key_of(subject: Subject) -> ObjectKey:
    return object_key(subject.resource, subject.ref.namespace, subject.ref.name)
