"""Checks for the second question: whose change is it?"""

from collections.abc import Sequence

from undrift.compare.handovers import ReplicaRange
from undrift.compare.patterns import any_glob
from undrift.compare.writers import Writer
from undrift.heal.changes import Creation, Repair, Revelation, Revert
from undrift.model.objects import Object, identical
from undrift.model.paths import ABSENT, format_path
from undrift.sources.app import AppRef
from undrift.sources.source import Claimant

_REPLICAS = ("spec", "replicas")


def other_deployer(change: Revert) -> str | None:
    if change.drift.writer is not Writer.OTHER_DEPLOYER:
        return None
    manager = change.drift.finding.manager
    if isinstance(change, Revelation) and any_glob(change.policy.reveal.managers, manager or ""):
        return None
    return f"another deployer, {manager}, wrote it: keep it in one tool, or run undrift heal"


def machine_addition(change: Revert) -> str | None:
    allowed, finding = change.policy.self_heal, change.drift.finding
    named = any(any_glob(_listed(change), manager) for manager in finding.managers)
    if change.drift.writer is not Writer.MACHINE_ADDED or allowed.unknown_additions or named:
        return None
    return (
        f"{finding.manager or 'a manager that left no record'} added it, and may need it: "
        "run undrift heal, or set selfHeal.managers or selfHeal.unknownAdditions"
    )


def secret_keys(change: Repair) -> str | None:
    removes = change.path[:1] == ("data",) and change.value is ABSENT
    loses = change.ref.is_secret and (removes or change.action == "delete")
    if loses and not change.policy.self_heal.secret_keys:
        return "it would remove a Secret's key: run undrift heal, or set selfHeal.secretKeys"
    return None


def controller(change: Revert, controllers: Sequence[str]) -> str | None:
    named = _listed(change) if change.automatic else change.selection.named_managers
    for manager in controllers:
        if not any_glob(named, manager):
            way = (
                "list it in selfHeal.managers" if change.automatic else f"pass --manager {manager}"
            )
            return (
                f"{manager} wrote it, and writes a status or holds a finalizer as a controller "
                f"does: add it to the policy's controllers or, to revert it, {way}"
            )
    return None


def shared_list(change: Revert) -> str | None:
    """Stops the revert of an unkeyed list that a controller may have added to.

    Such a list has only its last writer on record. An object that was edited once had no other.
    """
    drift, edited_once = change.drift, change.metadata.get("generation") in (1, 2)
    if not drift.maybe_earlier or edited_once or drift.writer is Writer.DEPLOYER:
        return None
    return (
        f"a controller may have written {format_path(drift.maybe_earlier[0])} before the last edit "
        f"of this list: undo that edit by hand or, to revert both, pass --only {drift.finding.id}"
    )


def unread_handover(change: Revert) -> str | None:
    """Refuses a field that may be a controller's, by an object that could not be read.

    Replicas that a person or the deployer set are not an autoscaler's, so they may go back to the
    number in Git. But to remove `replicas` is to set 1, which is safe only if nothing scales them.
    """
    drift = change.drift
    scaled_by_hand = change.path == _REPLICAS and drift.writer in (Writer.PERSON, Writer.DEPLOYER)
    if not drift.unread or (scaled_by_hand and drift.declared):
        return None
    return (
        f"another object may hand this field to a controller, and {drift.unread[0]}; "
        f"to heal it anyway, pass --only {drift.finding.id}"
    )


def autoscaled(change: Revert, allowed: ReplicaRange | None) -> str | None:
    live = change.drift.difference.live
    if allowed is None or not isinstance(live, int) or live <= allowed.most:
        return None
    return (
        f"Git sets no replicas, and {allowed.scaler} brings them back within its range: "
        "wait for it, or scale the workload yourself"
    )


def declared_twice(change: Revert, declarations: dict[AppRef, Object]) -> str | None:
    """Lets only the app that tracks an object heal it, lest two apps heal it back and forth."""
    tracking, ours = change.target.tracking, change.result.resolved.source.manifest
    for app, manifest in declarations.items():
        if tracking and not identical(manifest, ours):
            if tracking.claims(change.ref, change.live):
                return None
            other = f'the app "{app.name}" declares' if app.name else "the files declare"
            return f"{other} it too, differently: keep it in one app"
    return None


def taken_over(change: Creation, successors: Sequence[Claimant]) -> str | None:
    for other in successors:
        return (
            f"{other.title} has taken it or its app over: heal that app or, "
            f"to insist, run undrift heal with --only {change.ref}"
        )
    return None


def tracked_elsewhere(_: Revert, trackers: Sequence[Claimant]) -> str | None:
    return next((f"{other.title} tracks it now: heal that app" for other in trackers), None)


def _listed(change: Revert) -> tuple[str, ...]:
    """Globs over the managers whose writes the policy tells the daemon to take."""
    revealed = change.policy.reveal.managers if isinstance(change, Revelation) else ()
    return (*change.policy.self_heal.managers, *revealed)
