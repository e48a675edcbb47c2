"""Finds every place where two canonical objects differ, in both directions."""

from collections.abc import Iterator
from typing import Any, Literal

from msgspec import Struct

from undrift.compare.ownership import member_step
from undrift.compare.patterns import Trail
from undrift.compare.schema import Shape
from undrift.model.objects import Object, identical
from undrift.model.paths import ABSENT, ORDER, Key, Path, is_within, key_text

# Keyed lists in which position has meaning. In an atomic list it always has.
_ORDERED = frozenset({"env", "initContainers"})


class Difference(Struct, frozen=True):
    """Canonical values at one path. A side that lacks the path is ABSENT.

    `form` says how to read them:
    - value: the values themselves.
    - member: an item of a set. The path ends in its index on the side that has it.
    - repeats: lists of all the items that share the path's last key, which should be unique.
    - order: the `Key`s that both sides of the list at the path have, each in its own order.
    """

    path: Path
    desired: Any
    live: Any
    shape: Shape
    trail: Trail = ()
    # The path that `managedFields` records, if it is not `path`: that of the enclosing atomic
    # value, or of a set's member.
    unit: Path | None = None
    form: Literal["value", "member", "repeats", "order"] = "value"
    # Inside an atomic list the two sides' indexes may differ. `path` then has the live ones.
    desired_path: Path | None = None

    def field(self, name: str) -> "Difference":
        """Returns the difference at one field of these two maps."""
        return Difference(
            (*self.path, name),
            ABSENT if self.desired is ABSENT else self.desired.get(name, ABSENT),
            ABSENT if self.live is ABSENT else self.live.get(name, ABSENT),
            self.shape.field(name),
            (*self.trail, name),
            self.unit or (self.path if self.shape.atomic else None),
            desired_path=self.desired_path and (*self.desired_path, name),
        )

    def holds(self, container: type) -> bool:
        """Whether each side is either absent or of this container type."""
        return (self.desired is ABSENT or isinstance(self.desired, container)) and (
            self.live is ABSENT or isinstance(self.live, container)
        )

    @property
    def one_sided(self) -> bool:
        return self.desired is ABSENT or self.live is ABSENT

    @property
    def place(self) -> Path:
        """The path that names just this: `env[order]` for an order, and a member by its value."""
        if self.form == "member":
            return (*self.path[:-1], member_step(present(self.live, self.desired)))
        return (*self.path, ORDER) if self.form == "order" else self.path

    @property
    def spellings(self) -> tuple[Path, ...]:
        """The paths by which a hold may name it. A member may also be named by its index."""
        return (self.place, self.path) if self.form == "member" else (self.place,)

    @property
    def is_in_atomic(self) -> bool:
        """Whether this is part of a value that is owned as a whole, such as an unkeyed list."""
        return self.unit is not None and self.form != "member"

    @property
    def field_names(self) -> list[str]:
        """The fields of two maps: Git's in Git's order, then those that are only live."""
        return list({**present(self.desired, {}), **present(self.live, {})})

    def overlaps(self, other: "Difference") -> bool:
        if self.form == other.form == "member":
            return self.unit == other.unit
        return is_within(self.path, other.path) or is_within(other.path, self.path)


def present(value: Any, otherwise: Any) -> Any:
    return otherwise if value is ABSENT else value


def differences(desired: Object, live: Object, shape: Shape) -> list[Difference]:
    return [] if identical(desired, live) else list(_fields(Difference((), desired, live, shape)))


def narrow(here: Difference) -> Iterator[Difference]:
    """Splits `here` into the highest nodes at which its two sides differ."""
    if here.holds(dict) and (not here.one_sided or _always_by_key(here.path)):
        yield from _fields(here)
    elif here.holds(list) and here.shape.is_set:
        yield from _members(here)
    elif here.holds(list) and here.shape.keys and _all_maps(here):
        yield from _keyed_items(here)
    else:
        yield here


def _always_by_key(path: Path) -> bool:
    """Whether a map is compared key by key even if one side lacks all of it."""
    return (
        path[-1] == "metadata"
        or path[-2:] in (("metadata", "labels"), ("metadata", "annotations"))
        or path in (("data",), ("binaryData",))
    )


def _fields(here: Difference) -> Iterator[Difference]:
    desired, live = present(here.desired, {}), present(here.live, {})
    for name in here.field_names:
        if not identical(desired.get(name, ABSENT), live.get(name, ABSENT)):
            yield from narrow(here.field(name))


def _members(here: Difference) -> Iterator[Difference]:
    desired, live = present(here.desired, []), present(here.live, [])
    for side, other in ((desired, live), (live, desired)):
        # With the type, so that "1" is not 1.
        known = {(type(item), key_text(item)) for item in other}
        for index, item in enumerate(side):
            if (type(item), key_text(item)) not in known:
                yield Difference(
                    (*here.path, index),
                    item if side is desired else ABSENT,
                    item if side is live else ABSENT,
                    here.shape.item,
                    (*here.trail, item if isinstance(item, dict) else {}),
                    here.unit or (*here.path, member_step(item)),
                    "member",
                )


def _all_maps(here: Difference) -> bool:
    items = [*present(here.desired, []), *present(here.live, [])]
    keys = here.shape.keys
    return all(isinstance(item, dict) and not item.keys().isdisjoint(keys) for item in items)


def _by_key(items: Any, fields: tuple[str, ...]) -> dict[Key, list[Object]]:
    grouped: dict[Key, list[Object]] = {}
    for item in present(items, []):
        grouped.setdefault(Key.of(item, fields), []).append(item)
    return grouped


def _keyed_items(here: Difference) -> Iterator[Difference]:
    desired, live = _by_key(here.desired, here.shape.keys), _by_key(here.live, here.shape.keys)
    for key in {**desired, **live}:
        wanted, found = desired.get(key, []), live.get(key, [])
        if identical(wanted, found):
            continue
        path, trail = (*here.path, key), (*here.trail, (found or wanted)[-1])
        if len(wanted) > 1 or len(found) > 1:
            sides = wanted or ABSENT, found or ABSENT
            yield Difference(path, *sides, here.shape, trail, here.unit, "repeats")
        else:
            items = wanted[0] if wanted else ABSENT, found[0] if found else ABSENT
            yield from narrow(Difference(path, *items, here.shape.item, trail, here.unit))
    if here.path[-1] in _ORDERED:
        orders = [key for key in desired if key in live], [key for key in live if key in desired]
        if orders[0] != orders[1]:
            yield Difference(here.path, *orders, here.shape, here.trail, here.unit, "order")
