"""Classifies who made a change, which decides who may revert it."""

import enum
from collections.abc import Iterable, Sequence
from typing import Any

from undrift.compare.attribution import is_uncatalogued, shares_values
from undrift.compare.catalogue import entries_for
from undrift.compare.difference import Difference
from undrift.compare.ownership import Entry, Ownership
from undrift.compare.patterns import any_glob, covers
from undrift.compare.sides import Sides
from undrift.model.paths import ABSENT, Path
from undrift.model.policy import Policy


class Writer(enum.Enum):
    """Who made a change. A writer that left no record, as of a deletion, counts as a machine."""

    PERSON = enum.auto()
    # The deployer of this object, or undrift.
    DEPLOYER = enum.auto()
    OTHER_DEPLOYER = enum.auto()
    # A machine changed or removed only what Git declares.
    MACHINE_CHANGED = enum.auto()
    # A machine added something that Git does not declare, and may have changed more in the same
    # list.
    MACHINE_ADDED = enum.auto()


def writer_of(sides: Sides, owners: Sequence[Entry], parts: Iterable[Difference]) -> Writer:
    """Classifies a change. Of several owners, the one that is riskiest to revert decides."""
    attribution = sides.attribution
    actors = {attribution.actor(owner) for owner in owners}
    if not actors or not actors <= {"person", "deployer"}:
        return Writer.MACHINE_CHANGED if all(map(sides.declares, parts)) else Writer.MACHINE_ADDED
    if any(map(attribution.is_other_deployer, owners)):
        return Writer.OTHER_DEPLOYER
    return Writer.PERSON if "person" in actors else Writer.DEPLOYER


def maybe_earlier(sides: Sides, owners: Sequence[Entry], parts: Sequence[Difference]) -> list[Path]:
    """Lists the parts of an atomic value that a controller may have added before the last write.

    The last writer changed something, so if only one part differs, that part is the last writer's.
    """
    if len(parts) < 2:
        return []
    policy, ownership = sides.context.policy, sides.attribution.ownership
    last = {owner.manager for owner in owners}
    others = {entry.manager for entry in ownership.entries} - last
    has_controller = sides.shape.custom and not signs_in(ownership, policy) <= last
    granted = [
        path
        for entry in entries_for(sides.ref, sides.desired, policy)
        if any(any_glob(entry.managers, manager) for manager in others)
        for path in entry.paths
    ]

    def may_be(part: Difference) -> bool:
        is_field = isinstance(part.path[-1], str)
        if part.desired in (None, ""):
            return is_field and part.live is not ABSENT and sides.shape.custom
        is_added = part.desired is ABSENT and (is_field or isinstance(part.live, dict))
        return is_added and (has_controller or covers(granted, part.trail))

    return [part.path for part in parts if may_be(part)]


def controller_signs(managed_fields: Iterable[Any], policy: Policy) -> frozenset[str]:
    """Names the managers that act like a controller: they write the status or hold a finalizer.

    A manager in the catalogue is left out, since anyone can borrow its name. One that is known to
    keep its state inside a value that Git declares is always included.
    """
    return signs_in(Ownership(managed_fields), policy)


def signs_in(ownership: Ownership, policy: Policy) -> frozenset[str]:
    """`controller_signs`, for a record that is parsed already."""
    signed = (
        entry.manager
        for entry in ownership.entries
        if (entry.writes_status or ownership.find(entry, ("metadata", "finalizers")) is not None)
        and not entry.is_servers
        and is_uncatalogued(entry.manager, policy)
    )
    return frozenset({*signed, *filter(shares_values, (e.manager for e in ownership.entries))})
