"""Decides what a log of writes proves about one change. Where it proves nothing, nobody is named.

managedFields keep only the time of a manager's last write, and all users of one tool share a
manager. So the write at that time need not be the one that set a given field.
"""

from collections.abc import Sequence
from datetime import UTC, datetime

from undrift.model.times import format_time
from undrift.model.writes import LoggedWrite, WriteLog
from undrift.scan.attribution.change import NOBODY, Author, FieldChange, Subject, seconds
from undrift.scan.attribution.patches import Effect, ask_the_same, effect_of

_REPLICAS = ("spec", "replicas")
# A log may end this many seconds before the object's last write, and still count as current.
_LAG = 5
# undrift's managers that write only its own records, and so never take a field from a user.
_BOOKKEEPERS = frozenset({"undrift-hold", "undrift-reveal"})


def deduce(change: FieldChange, log: WriteLog, known: Author) -> Author:
    """Returns `known` with what the log adds. A user in the log replaces the known one."""
    born = change.subject.created or 0
    writes = [write for write in log.writes if write.latest >= born and _may_make(write, change)]
    written = seconds(change.entry.time) if change.entry else None
    if (moment := seconds(known.changed_at)) is not None:
        # With no time in managedFields, the known one is by this machine's clock.
        slack = 1 if written is None else 0
        found = _agreed([w for w in writes if w.overlaps(moment - slack, moment + 1 + slack)])
    elif written is None:
        found = _of_untimed(change, log, writes)
    else:
        found = _of_timed(change, log, writes, written)
    named = found if found.user else known
    changed_at = known.changed_at or found.changed_at
    return Author(user=named.user, impersonated=named.impersonated, changed_at=changed_at)


def creator(subject: Subject, log: WriteLog) -> Author:
    """Who created the object that lives now, and not an earlier one of the same name."""
    if (born := subject.created) is None:
        return NOBODY
    creations = [w for w in log.writes if w.verb == "create" and w.overlaps(born, born + 1)]
    return _agreed(creations, born)


def deleter(log: WriteLog, moment: float) -> Author:
    """Who deleted an object that was seen to go at `moment`."""
    writes = [w for w in log.writes if w.verb == "delete" and w.overlaps(moment - 1, moment + 2)]
    return _agreed(writes, moment)


def _may_make(write: LoggedWrite, change: FieldChange) -> bool:
    if write.verb == "delete":
        return change.path == ("metadata", "deletionTimestamp")
    if entry := change.entry:
        fits = write.subresource == entry.subresource and write.is_by(entry.manager)
    else:
        fits = not write.subresource or (write.subresource, change.path) == ("scale", _REPLICAS)
    return fits and _effect(write, change) != "leaves"


def _effect(write: LoggedWrite, change: FieldChange) -> Effect:
    if write.subresource == "scale" or write.verb == "delete":
        return "sets"
    return effect_of(write.patch, change.path)


def _of_timed(
    change: FieldChange, log: WriteLog, writes: Sequence[LoggedWrite], written: float
) -> Author:
    """Attributes a field whose manager last wrote to the object in the second `written`."""
    second = written, written + 1
    manager = change.entry.manager if change.entry else ""
    if not any(write.is_by(manager) and write.overlaps(*second) for write in log.writes):
        # The log is too old, or is another cluster's.
        return NOBODY
    writes = [write for write in writes if write.earliest < written + 1]
    last = [write for write in writes if write.overlaps(*second)]
    if last and change.is_all_that_entry_owns and not _written_since(change, log, last[0]):
        return _agreed(last, written)
    suspects = _back_to_proof(change, log, writes)
    born = change.subject.created
    if suspects is None and born is not None and log.since < born + 1:
        suspects = writes
    return _agreed(suspects or (), written if suspects == last else None)


def _of_untimed(change: FieldChange, log: WriteLog, writes: Sequence[LoggedWrite]) -> Author:
    """Attributes a removal or a scale, for which `managedFields` keep no time."""
    if log.until + _LAG < max(change.subject.recorded_times, default=0):
        return NOBODY
    if change.entry is None and not change.removed and _was_scaled(change, writes):
        # Any other write that set the replicas would own them now.
        writes = [write for write in writes if write.subresource == "scale"]
    return _agreed(_back_to_proof(change, log, writes) or ())


def _was_scaled(change: FieldChange, writes: Sequence[LoggedWrite]) -> bool:
    """Whether the replicas are 0 and have no owner, which is what a scale to 0 leaves."""
    spec = change.subject.live.body().get("spec")
    at_zero = change.path == _REPLICAS and isinstance(spec, dict) and spec.get("replicas") == 0
    return at_zero and any(write.subresource == "scale" for write in writes)


def _back_to_proof(
    change: FieldChange, log: WriteLog, writes: Sequence[LoggedWrite]
) -> Sequence[LoggedWrite] | None:
    """The last write that is known to have made the change, and all later ones that may have."""
    wanted = "removes" if change.removed else "sets"
    for index in reversed(range(len(writes))):
        effect = _effect(writes[index], change)
        if effect == wanted:
            return [_first_of_repeats(change, log, writes[index]), *writes[index + 1 :]]
        if effect != "unknown":
            # It did the opposite, so one of the later writes made the change.
            return writes[index + 1 :]
    return None


def _first_of_repeats(change: FieldChange, log: WriteLog, write: LoggedWrite) -> LoggedWrite:
    """Goes back to the first of several identical requests, as the later ones changed nothing."""
    for earlier in reversed(log.writes[: log.writes.index(write)]):
        if _effect(earlier, change) == "leaves":
            continue
        if not ask_the_same(earlier.patch, write.patch, change.path):
            break
        write = earlier
    return write


def _written_since(change: FieldChange, log: WriteLog, write: LoggedWrite) -> bool:
    """Whether a later write may have taken over another field that `write` had set."""
    own = change.entry.time if change.entry else None
    entries = (e for e in change.subject.ownership.entries if e.subresource != "status")
    later = {entry.manager for entry in entries if (entry.time or "") > (own or "")}
    later |= {other.manager for other in log.writes if other.time > write.time}
    return bool(later - _BOOKKEEPERS)


def _agreed(writes: Sequence[LoggedWrite], moment: float | None = None) -> Author:
    """Names the user if all the writes have the same one, and the time if there is one write."""
    if not writes:
        return NOBODY
    if moment is None and len(writes) == 1:
        moment = writes[0].time
    users, roles = {w.user for w in writes}, {w.impersonated for w in writes}
    return Author(
        user=writes[0].user if len(users) == 1 else None,
        impersonated=writes[0].impersonated if len(users) == len(roles) == 1 else None,
        changed_at=None if moment is None else format_time(datetime.fromtimestamp(moment, UTC)),
    )
