"""Marks the findings that a hold lets stand."""

from datetime import timedelta

from msgspec.structs import replace

from undrift.compare.findings import Drift
from undrift.model.errors import InputError
from undrift.model.holds import Hold, read_holds
from undrift.model.objects import Notice, Object
from undrift.model.policy import Policy
from undrift.model.times import format_duration, format_time, now

# The clock of whoever set the hold may run ahead of this one.
_CLOCK_SKEW = timedelta(minutes=5)


def holds_on(live: Object, policy: Policy) -> tuple[list[Hold], list[Notice]]:
    """The holds in force. Anyone can write the annotation, so the policy's cap applies here too."""
    moment, cap = now(), policy.holds.max_duration
    try:
        holds = read_holds(live, moment)
    except InputError as error:
        return [], [Notice("bad-hold", str(error))]
    too_long = [hold for hold in holds if hold.expiry > moment + cap + _CLOCK_SKEW]
    notices = [
        Notice(
            "bad-hold",
            f"the hold until {format_time(hold.expiry)} does not count: "
            f"the policy allows {format_duration(cap)} at most",
        )
        for hold in too_long
    ]
    return [hold for hold in holds if hold not in too_long], notices


def with_hold(drift: Drift, holds: list[Hold]) -> Drift:
    covering = [hold for hold in holds if hold.covers(drift.finding.path)]
    if not covering:
        return drift
    last = max(covering, key=lambda hold: hold.expiry)
    held = replace(drift.finding, held_until=format_time(last.expiry), held_reason=last.reason)
    return replace(drift, finding=held)
