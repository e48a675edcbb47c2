"""Names the user behind a finding, from the reviews that the watch has confirmed.

A review proves nothing by itself: another webhook may refuse the write, or it may conflict. It
counts once the watch delivers that very change, from the same version of the same object.
"""

import hashlib
import threading
from collections import OrderedDict
from typing import TypeVar

import msgspec
from msgspec import Struct

from undrift.cluster.informer import Write, digest_of
from undrift.cluster.live import Live
from undrift.compare.canonical import canonical
from undrift.compare.difference import Difference, differences
from undrift.compare.schema import Shape
from undrift.daemon.admission.review import Review
from undrift.model.clock import Clock
from undrift.model.objects import Ref
from undrift.model.paths import ABSENT, Path, is_within, value_at
from undrift.model.times import format_time
from undrift.scan.attribution.change import NOBODY, Author, FieldChange

K = TypeVar("K")
V = TypeVar("V")

# How long a review waits for its write to arrive.
_PENDING_SECONDS = 30
_MOST_OBJECTS, _MOST_EDITS = 50_000, 200
_REPLICAS, _DELETED_AT = ("spec", "replicas"), ("metadata", "deletionTimestamp")

# What a write leaves: a digest of the object, a count of replicas, or None for a deletion.
_Outcome = bytes | int | None


class _Pending(Struct, frozen=True):
    outcome: _Outcome
    author: Author
    expires: float


class _Edit(Struct, frozen=True):
    """One place that a stored write changed. `author` is NOBODY if no review matched the write."""

    path: Path
    author: Author
    removes: bool = False
    # It reordered the list at `path`, and changed nothing in it.
    reorders: bool = False

    def made(self, change: FieldChange) -> bool:
        """Whether this edit alone accounts for the field as it is."""
        if self.reorders or (self.path and isinstance(self.path[-1], int)):
            # The index of a set's member that is gone does not say which member it was.
            return self.path == change.path and not (self.removes or change.removed)
        return is_within(change.path, self.path) and self.removes == change.removed

    def touches(self, change: FieldChange) -> bool:
        path = self.path[:-1] if self.path and isinstance(self.path[-1], int) else self.path
        inside = is_within(path, change.path)
        return inside or (is_within(change.path, path) and not self.reorders)


class _Edits(Struct, frozen=True):
    """An unbroken run of an object's edits, the oldest first, and the state that they left."""

    edits: tuple[_Edit, ...]
    digest: bytes


class Ledger:
    """An `AuthorSource`. It is thread-safe, and holds no value."""

    def __init__(self, clock: Clock) -> None:
        self._clock, self._lock = clock, threading.Lock()
        # By the uid and the resourceVersion that the write starts from.
        self._pending: OrderedDict[tuple[str, str], list[_Pending]] = OrderedDict()
        # By uid and apiVersion.
        self._objects: OrderedDict[tuple[str, str], _Edits] = OrderedDict()
        # By cluster and object.
        self._deleters: OrderedDict[tuple[str, Ref], Author] = OrderedDict()

    def expect(self, review: Review) -> None:
        """Notes a review that was allowed, and is no dry run."""
        outcome, now = _outcome(review), self._clock.monotonic()
        time = format_time(self._clock.now())
        author = Author(user=review.request.user_info.username or None, changed_at=time)
        creates = review.request.operation == "CREATE"
        key = review.metadata.uid, "" if creates else review.metadata.resource_version
        with self._lock:
            while self._pending and next(iter(self._pending.values()))[-1].expires < now:
                self._pending.popitem(last=False)
            earlier = [each for each in self._pending.get(key, ()) if each.expires >= now]
            _put(self._pending, key, [*earlier, _Pending(outcome, author, now + _PENDING_SECONDS)])

    def appeared(self, cluster: str, ref: Ref, live: Live | None) -> None:
        """Notes an object that came with no earlier state: it is new, or events were missed."""
        with self._lock:
            self._deleters.pop((cluster, ref), None)
            if live and (live.uid, "") in self._pending:
                author = self._match((live.uid, ""), [_content(live)])
                edits = _Edits((_Edit((), author),), digest_of(live))
                _put(self._objects, (live.uid, live.api_version), edits)

    def written(self, cluster: str, ref: Ref, write: Write, shape: Shape) -> None:
        """Notes a single write that the watch has delivered, and matches it to its review."""
        before, after = write.before, write.after
        key, start = (before.uid, before.api_version), (before.uid, before.resource_version)
        with self._lock:
            known = self._objects.pop(key, None)
            if known is None and start not in self._pending:
                return
            earlier = known.edits if known and known.digest == digest_of(before) else ()
            if write.deletes:
                # With finalizers, the write that lets it go is not the one that deleted it.
                asked = (edit.author for edit in earlier if edit.path == _DELETED_AT)
                author = next(asked, NOBODY) if _is_deleted(before) else self._match(start, [None])
                _put(self._deleters, (cluster, ref), author)
                return
            edits = self._edits_of(write, shape)
            paths = {edit.path for edit in edits if not edit.reorders}
            kept = (*(edit for edit in earlier if edit.path not in paths), *edits)
            _put(self._objects, key, _Edits(kept[-_MOST_EDITS:], digest_of(after)))

    def author(self, change: FieldChange, known: Author) -> Author:
        """The user whose write made the change, unless another has since changed a part of it."""
        live = change.subject.live
        run = self._objects.get((live.uid, live.api_version))
        if run is None or run.digest != digest_of(live):
            return known
        authors: list[Author] = []
        for edit in reversed(run.edits):
            if edit.touches(change):
                authors.append(edit.author)
            if edit.made(change):
                agreed = {author.user for author in authors} == {edit.author.user}
                return authors[0] if agreed and edit.author.user else known
        return known

    def deleter(self, cluster: str, ref: Ref) -> Author:
        """Who deleted an object that is Missing now."""
        return self._deleters.get((cluster, ref), NOBODY)

    def _edits_of(self, write: Write, shape: Shape) -> list[_Edit]:
        before, after = write.before, write.after
        start = before.uid, before.resource_version
        if _is_deleted(after) and not _is_deleted(before):
            return [_Edit(_DELETED_AT, self._match(start, [None]))]
        body = after.body()
        changed = differences(canonical(before.body(), shape), canonical(body, shape), shape)
        outcomes: list[_Outcome] = [_content(after)]
        if [difference.path for difference in changed] == [_REPLICAS]:
            outcomes.append(value_at(body, _REPLICAS))
        author = self._match(start, outcomes)
        return [_edit(difference, author) for difference in changed]

    def _match(self, start: tuple[str, str], outcomes: list[_Outcome]) -> Author:
        """The author of the reviews with such an outcome, or NOBODY if two users sent one."""
        now = self._clock.monotonic()
        waiting = self._pending.get(start, ())
        authors = [p.author for p in waiting if p.outcome in outcomes and p.expires >= now]
        return authors[-1] if len({author.user for author in authors}) == 1 else NOBODY


def _outcome(review: Review) -> _Outcome:
    if review.scale:
        return review.scale[1]
    new = review.new()
    return _content(new) if new else None


def _edit(difference: Difference, author: Author) -> _Edit:
    return _Edit(difference.path, author, difference.live is ABSENT, difference.form == "order")


def _is_deleted(live: Live) -> bool:
    return value_at(live.body(), _DELETED_AT) is not ABSENT


def _content(live: Live) -> bytes:
    """Hashes what is the same in a review and in storage. Times tell equal writes apart."""
    body = live.body()
    for field in ("resourceVersion", "generation", "selfLink"):
        body["metadata"].pop(field, None)
    times = sorted(f"{entry.get('manager')} {entry.get('time')}" for entry in live.managed_fields())
    text = msgspec.json.encode([body, times], order="sorted")
    return hashlib.blake2b(text, digest_size=16).digest()


def _put(table: OrderedDict[K, V], key: K, value: V) -> None:
    """Stores a value as the newest, and forgets the oldest if the table is full."""
    table[key] = value
    table.move_to_end(key)
    if len(table) > _MOST_OBJECTS:
        table.popitem(last=False)
