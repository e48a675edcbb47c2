"""Checks for what someone has asked to let stand: holds and brakes."""

from collections.abc import Callable, Sequence

from undrift.compare.canonical import canonical
from undrift.heal.brakes.record import Brake, Cause
from undrift.heal.changes import Change, Repair, SideEffects
from undrift.model.holds import Hold
from undrift.model.objects import identical
from undrift.model.paths import parse_path, value_at
from undrift.scan.holds import Holds, UnreadableHolds, covering, holds_of

_RELEASE = "undrift hold --release"
_BRAKED: dict[Cause, str] = {
    "undo": "its heal was undone, so it stands until {until}: heal it with undrift heal",
    "fight": (
        "it keeps coming back, so it stands until {until}: change Git, add an ignore rule, "
        "or stop whatever writes it"
    ),
    "erased-hold": f"an edit erased its hold, so it stands until {{until}} or {_RELEASE}",
    "adopt": f"it was adopted and awaits its sync, until {{until}} or {_RELEASE}",
}


def unreadable_hold(change: Change) -> str | None:
    holds = holds_of(change.live or {}, change.policy, change.now)
    if isinstance(holds, UnreadableHolds):
        return f"it may be held, and {holds.reason}; {_RELEASE} removes it"
    return None


def held(change: Change) -> str | None:
    holds = _active(change)
    for hold in covering(holds, change.spellings) if change.path else holds:
        return f"it is held until {hold.until} ({hold.reason}): end that with {_RELEASE}"
    return None


def held_side_effect(change: SideEffects) -> str | None:
    """Refuses a patch with which the server would change a held field.

    For example, it drops a Service's traffic policy when the type changes.
    """
    sides = [canonical(obj, change.shape) for obj in (change.live, change.value)]
    for path in filter(None, (hold.place for hold in _active(change))):
        if not identical(*(value_at(side, parse_path(path)) for side in sides)):
            return f"the server would change {path} with it, and that is held: see {_RELEASE}"
    return None


def braked(cause: Cause) -> Callable[[Repair, Sequence[Brake]], str | None]:
    """The check for the brakes of one cause."""

    def check(_: Repair, brakes: Sequence[Brake]) -> str | None:
        until = max((brake.until for brake in brakes if brake.cause == cause), default=None)
        return until and _BRAKED[cause].format(until=until)

    return check


def _active(change: Change) -> tuple[Hold, ...]:
    holds = holds_of(change.live or {}, change.policy, change.now)
    return holds.active if isinstance(holds, Holds) else ()
