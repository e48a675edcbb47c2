"""Checks for the third question: what else would the change destroy?"""

from collections.abc import Sequence

from msgspec.structs import replace

from undrift.compare.inside import nodes
from undrift.compare.patterns import covers
from undrift.heal.changes import Change, Creation, Prune, Repair, Revert, TakeBack
from undrift.heal.evidence.facts import Gap
from undrift.heal.evidence.neighbours import Neighbour
from undrift.heal.kinds import (
    DERIVED,
    ISSUED_TOKENS,
    JOB,
    LOAD_BALANCED,
    RETENTION,
    WHEN_SCALED,
    is_custom,
    kind_of,
    takes_contents_along,
)
from undrift.model.objects import Ref
from undrift.model.paths import ABSENT, format_path, is_within, value_at
from undrift.sources.source import Claimant


def terminating(change: Repair) -> str | None:
    going = "deletionTimestamp" in change.metadata
    return "it is being deleted: heal again once it is gone" if going else None


def job(change: Change) -> str | None:
    if kind_of(change.ref) != JOB or value_at(change.value, ("spec", "suspend")) is True:
        return None
    is_new = isinstance(change, Creation) and change.target.app.status.basis == "undeployed"
    if is_new and not change.automatic:
        return None
    return f"the Job may have run already, and runs again if it is created: {_insist(change)}"


def claims_at_risk(change: Change) -> str | None:
    def written(path: tuple[str, ...]) -> object:
        if is_within(path, change.path):
            return value_at(change.value, path[len(change.path) :])
        return value_at(change.live, path)

    for path in RETENTION:
        if written(path) == "Delete" != value_at(change.live, path):
            return f"with {format_path(path)}: Delete, a claim's data may go: {_insist(change)}"
    if value_at(change.live, WHEN_SCALED) != "Delete":
        return None
    old, new = value_at(change.live, ("spec", "replicas")), written(("spec", "replicas"))
    fewer = isinstance(old, int) and (new if isinstance(new, int) else 1) < old
    if fewer or is_within(change.path, ("spec", "ordinals")):
        return f"the StatefulSet deletes the claims of the pods that this ends: {_insist(change)}"
    return None


def emptied_secret(change: Revert) -> str | None:
    replaces = change.value == "" and change.drift.difference.live not in ("", ABSENT)
    if change.ref.is_secret and change.path[0] == "data" and replaces:
        return f"Git leaves this value empty, so a heal would erase it: {_insist(change)}"
    return None


def issued_token(change: Revert) -> str | None:
    fields = ISSUED_TOKENS.get(kind_of(change.ref), ())
    if not fields or change.selection.names_manager(change.drift):
        return None
    parts = nodes(replace(change.drift.difference, desired=change.drift.wanted))
    if any(part.live is not ABSENT and covers(fields, part.trail) for part in parts):
        return f"it records a token that someone may be using: {_insist(change)}"
    return None


def prune_not_asked(change: Prune) -> str | None:
    return None if change.asked else "it is deleted only with --prune"


def kept(change: Prune) -> str | None:
    mark = change.target.app.object_options(change.live).keep
    return mark and f"it has {mark}: remove that, or delete it yourself"


def owned(change: Prune) -> str | None:
    for owner in change.metadata.get("ownerReferences") or ():
        return f"it belongs to {owner.get('kind')}/{owner.get('name')}: delete it through its owner"
    return None


def empty_render(change: Prune) -> str | None:
    if not change.target.objects:
        return "its app renders no object at all, which is often a mistake: delete it yourself"
    flaw = None if change.named else change.target.incomplete
    return flaw and f"{flaw}: {_insist(change)}"


def holds_data(change: Prune) -> str | None:
    if takes_contents_along(change.ref, change.live):
        return f"undo cannot bring back what it holds: {_insist(change)}"
    return None


def has_contents(_: TakeBack, contents: str | None) -> str | None:
    return contents and f"it holds {contents}: delete it yourself, or keep it"


def finalizer(change: Change) -> str | None:
    for name in change.metadata.get("finalizers") or ():
        if is_custom(change.ref.group) or kind_of(change.ref) in LOAD_BALANCED:
            return f"its finalizer {name} may destroy what undo cannot restore: {_insist(change)}"
    return None


def app_incomplete(_: Prune, gap: Gap | None) -> str | None:
    if gap is None:
        return None
    return f"its app's {gap.ref} is {gap.state}, and may need or replace it: settle that first"


def listed_elsewhere(_: Prune, claimants: Sequence[Claimant]) -> str | None:
    return next((f"{other.title} wants it: sync that app first" for other in claimants), None)


def not_deployed_here(_: Prune, deployed_once: bool) -> str | None:
    if deployed_once:
        return None
    return "it has the app's marks, but the app has no record of deploying it: delete it yourself"


def in_use(_: Change, user: Ref | None) -> str | None:
    return None if user is None else f"{user} still refers to it: try again once nothing does"


def dependents(change: Change, found: Sequence[Neighbour]) -> str | None:
    """Stops a deletion that would take other objects along.

    What a built-in controller made does not count, since it is made again when its owner is back.
    """
    for each in found:
        if is_custom(change.ref.group) or each.ref.kind not in DERIVED:
            return f"{each.ref} would be deleted with it: {_insist(change)}"
    return None


def _insist(change: Change) -> str:
    if isinstance(change, Revert):
        return f"to insist, run undrift heal with --only {change.drift.finding.id}"
    verb = "undo" if isinstance(change, TakeBack) else "heal"
    return f"to insist, run undrift {verb} with --only {change.ref}"
