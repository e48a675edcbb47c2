"""Tells when a controller has only written a value of a custom kind back in Go's spelling."""

from functools import cache
from typing import Any

from msgspec import Struct

from undrift.compare.difference import Difference, present
from undrift.compare.known_types import KnownType, same_duration
from undrift.compare.patterns import any_glob, covers, names
from undrift.compare.quantities import canonical_quantity
from undrift.compare.schema import ANY
from undrift.compare.sides import Sides, Why
from undrift.compare.tables import load_table
from undrift.model.paths import ABSENT

_DURATION = Why("respelled", "the same duration, as Go spells it")
_QUANTITY = Why("respelled", "the same quantity, as Go spells it")
_ZERO = Why("respelled", "to the controller an empty value is the same as none")


class _Table(Struct, frozen=True, forbid_unknown_fields=True):
    """`data/respellings.yaml`, which describes the fields."""

    embedded: dict[str, str]
    quantities: tuple[str, ...]
    meaningful: tuple[str, ...]
    opaque: tuple[str, ...]


@cache
def _table() -> _Table:
    return load_table("respellings.yaml", _Table)


def respelled(sides: Sides, at: Difference) -> Why | None:
    """Explains two spellings of one value in a custom kind, which is stored as it was sent."""
    if not sides.shape.custom or at.form != "value" or at.path[0] == "metadata":
        return None
    if covers(_table().opaque, at.trail):
        return None
    if embedded := _embedded_type(sides, at):
        same = embedded.equates(at)
        return Why("respelled", f"the same value, read as a {embedded.type}") if same else None
    why = _zero(sides, at) if at.one_sided else _same_amount(at)
    return why if why and not _by_hand_or_deployed(sides, at) else None


def _embedded_type(sides: Sides, at: Difference) -> KnownType | None:
    """The built-in type that `at` lies in, if that type has such a field."""
    fields = [step for step in at.path if isinstance(step, str)]
    for depth in range(1, len(fields)):
        dotted = ".".join(fields[:depth])
        for ending, type_ in _table().embedded.items():
            known = KnownType(sides.ref.group, sides.ref.kind, dotted, type_)
            if dotted.endswith(f".{ending}") and known.has(at.path):
                return known
    return None


def _by_hand_or_deployed(sides: Sides, at: Difference) -> bool:
    """Whether the record shows that no machine wrote the value.

    The deployer owns an unkeyed list after a heal, whatever a machine did inside it before.
    """
    actors = {sides.attribution.actor(owner) for owner in sides.attribution.owners(at)}
    return "person" in actors or (actors == {"deployer"} and at.desired is ABSENT)


def _same_amount(at: Difference) -> Why | None:
    desired, live = at.desired, at.live
    if same_duration(desired, live):
        return _DURATION
    # The versions 1.10 and 1.1 are equal as quantities, so it takes a unit or a telling name.
    has_unit = any(isinstance(side, str) and side[-1:].isalpha() for side in (desired, live))
    if isinstance(live, str) and (has_unit or names(_table().quantities, at.trail)):
        amount = canonical_quantity(desired)
        return _QUANTITY if amount is not None and amount == canonical_quantity(live) else None
    return None


def _zero(sides: Sides, at: Difference) -> Why | None:
    """Explains an empty value that a controller's Go types added or dropped."""
    name, value = at.path[-1], present(at.live, at.desired)
    if not isinstance(name, str) or not _is_zero(name, value) or not _parents_agree(sides, at):
        return None
    if at.desired is ABSENT:
        return _ZERO if sides.attribution.owners(at) else None
    # Go drops an empty map, but never a struct. Nobody is on record for a field that is gone.
    if isinstance(value, dict) and (value or not (at.shape is ANY or at.shape.is_map)):
        return None
    # A write of the status or the scale cannot have dropped it.
    entries = (entry for entry in sides.attribution.ownership.entries if not entry.subresource)
    return (
        _ZERO if value in ([], {}, "") or any(map(sides.attribution.is_machine, entries)) else None
    )


def _is_zero(name: str, value: Any) -> bool:
    if any_glob(_table().meaningful, name):
        return False
    if isinstance(value, dict):
        return all(_is_zero(*field) for field in value.items())
    return not value


def _parents_agree(sides: Sides, at: Difference) -> bool:
    """Whether both sides have the enclosing map. Even `automated: {prune: false}` has an effect."""
    return all(isinstance(parent, dict) for parent in sides.parents(at))
