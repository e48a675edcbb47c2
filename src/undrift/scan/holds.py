"""Reads an object's holds, and marks the findings that they cover."""

from collections.abc import Collection, Iterable
from datetime import datetime, timedelta

from msgspec import Struct
from msgspec.structs import replace

from undrift.compare.difference import present
from undrift.compare.findings import Drift
from undrift.model.errors import InputError
from undrift.model.holds import Hold, read_holds
from undrift.model.objects import Notice, Object
from undrift.model.paths import Path, format_path
from undrift.model.policy import Policy
from undrift.model.scrub.values import scrub_value
from undrift.model.times import format_duration, format_time

# The clock of whoever set the hold may run ahead of this one.
_CLOCK_SKEW = timedelta(minutes=5)


class Holds(Struct, frozen=True):
    """The holds in force on an object. `notices` tell of those that do not count."""

    active: tuple[Hold, ...] = ()
    notices: tuple[Notice, ...] = ()


class UnreadableHolds(Struct, frozen=True):
    """The annotation cannot be read, so any part of the object may be held."""

    reason: str

    @property
    def notices(self) -> tuple[Notice, ...]:
        return (Notice("bad-hold", self.reason),)


def holds_of(live: Object, policy: Policy, moment: datetime) -> Holds | UnreadableHolds:
    """Reads an object's holds. Anyone can write the annotation, so the policy's cap applies."""
    cap = policy.holds.max_duration
    try:
        holds = read_holds(live, moment)
    except InputError as error:
        return UnreadableHolds(str(error))
    too_long = [hold for hold in holds if hold.expiry > moment + cap + _CLOCK_SKEW]
    notices = [
        Notice(
            "bad-hold",
            f"the hold until {format_time(hold.expiry)} does not count: "
            f"the policy allows {format_duration(cap)} at most",
        )
        for hold in too_long
    ]
    return Holds(tuple(hold for hold in holds if hold not in too_long), tuple(notices))


def covering(holds: Iterable[Hold], paths: Collection[Path]) -> list[Hold]:
    """The holds that cover any of these paths."""
    return [hold for hold in holds if any(hold.covers(format_path(path)) for path in paths)]


def place_to_hold(drift: Drift) -> str:
    """The path that names just this finding. A masked member of a set has only its list's path."""
    difference, finding = drift.difference, drift.finding
    if difference.form == "member":
        member = present(difference.live, difference.desired)
        if member not in (finding.desired, finding.live) or scrub_value(member) != member:
            return format_path(difference.path[:-1])
    return format_path(difference.place)


def with_hold(drift: Drift, holds: Iterable[Hold]) -> Drift:
    """Marks the drift's finding with the longest of the holds that cover it."""
    if not (found := covering(holds, drift.spellings)):
        return drift
    last = max(found, key=lambda hold: hold.expiry)
    until = format_time(last.expiry)
    held = replace(drift.finding, held_until=until, held_reason=last.reason, held_by=last.by)
    return replace(drift, finding=held)
