"""The parts of an object that must change, in each form in which values might hold them."""

import contextlib
import re
from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from undrift.adopt.operations import aligned
from undrift.model.errors import InputError
from undrift.model.objects import identical
from undrift.model.paths import ABSENT
from undrift.model.yaml.reader import read_one

# The names of the fields and items that lead to a place in an object.
Trail = tuple[str, ...]

_FLAG = re.compile(r"(--?[\w.-]+)(?:[= ](.*))?", re.DOTALL)
_SETTING = re.compile(r"^[ \t]*([\w.-]+)[ \t]*[=: ][ \t]*(.*?);?[ \t]*$", re.MULTILINE)
_MAPS_OF_SETTINGS = ("annotations", "labels", "data")
_VALUES = ("value", "valueFrom", "containerPort", "port")


class Region(Struct, frozen=True):
    """One part of an object, before and after the change. A side that lacks it is ABSENT."""

    trail: Trail
    old: Any
    new: Any
    # The trail ends in the name of a flag, a variable or such a map's key, and this is its value.
    is_setting: bool = False

    def holds(self, kind: type) -> bool:
        return all(side is ABSENT or isinstance(side, kind) for side in (self.old, self.new))

    def sides(self, empty: Any) -> tuple[Any, Any]:
        return (
            empty if self.old is ABSENT else self.old,
            empty if self.new is ABSENT else self.new,
        )


def regions(old: Any, new: Any, trail: Trail = ()) -> Iterator[Region]:
    """Every node that differs, down to the settings within a flag or a configuration file."""
    if identical(old, new):
        return
    is_setting = len(trail) > 1 and trail[-2] in _MAPS_OF_SETTINGS
    here = Region(trail, _or_absent(old), _or_absent(new), is_setting)
    if trail:
        yield here
    if here.holds(dict):
        before, after = here.sides({})
        for key in {**before, **after}:
            yield from regions(before.get(key, ABSENT), after.get(key, ABSENT), (*trail, key))
    elif here.holds(list):
        before, after = here.sides([])
        for i, j in aligned(before, after):
            yield from _item(
                ABSENT if i is None else before[i], ABSENT if j is None else after[j], trail
            )
    elif here.holds(str) and any("\n" in side or side.startswith("{") for side in here.sides("")):
        before, after = map(_settings, here.sides(""))
        yield from regions(before, after, trail)


def _or_absent(value: Any) -> Any:
    return ABSENT if value is None else value


def _item(old: Any, new: Any, trail: Trail) -> Iterator[Region]:
    """The regions of one list item. An item with a name, or a flag, adds that to the trail."""
    if identical(old, new):
        return
    sides = [side for side in (old, new) if side is not ABSENT]
    if isinstance(sides[0], dict) and isinstance(name := sides[0].get("name"), str):
        for region in regions(old, new, (*trail, name)):
            # A variable is known by its name, and not by the word `value`.
            if region.trail == (*trail, name, "value"):
                yield Region((*trail, name), region.old, region.new, True)
            elif region.trail != (*trail, name, "name"):
                yield region
    elif all(_flags([side]) for side in sides):
        before, after = _flags([old]), _flags([new])
        for flag in before | after:
            yield Region((*trail, flag), before.get(flag, ABSENT), after.get(flag, ABSENT), True)
    else:
        yield from regions(old, new, trail)


def structure_in(text: str) -> Any:
    """The map or list that a text spells in YAML or JSON, or None."""
    with contextlib.suppress(InputError):
        if isinstance(value := read_one(text, "a value"), (dict, list)):
            return value
    return None


def _settings(text: str) -> Any:
    return structure_in(text) or dict(_SETTING.findall(text))


def _flags(items: list[Any]) -> dict[str, str]:
    found = (_FLAG.fullmatch(item) for item in items if isinstance(item, str))
    return {flag[1]: flag[2] or "" for flag in found if flag}


def _list_forms(items: list[Any]) -> list[Any]:
    """The forms in which charts take a list, the most usual first."""
    texts = [item for item in items if isinstance(item, str)]
    named = {
        item["name"]: {key: value for key, value in item.items() if key != "name"}
        for item in items
        if isinstance(item, dict) and isinstance(item.get("name"), str)
    }
    return [
        items,
        # Variables, ports or other items by name, with their one value or with all their fields.
        {
            name: next(filter(None, map(rest.get, _VALUES)), rest or "")
            for name, rest in named.items()
        },
        named,
        list(named),
        # Flags by name, without their dashes, or as the values of one flag that is repeated.
        {flag.lstrip("-"): value for flag, value in _flags(texts).items()},
        [text.lstrip("-") for text in texts],
        [text.partition("=")[2] for text in texts if "=" in text],
    ]


def forms(region: Region) -> list[tuple[Any, Any]]:
    """The two sides, in each form in which a map or list of values might hold them."""
    if region.holds(dict):
        return [region.sides({})]
    if region.holds(list):
        pairs = zip(*map(_list_forms, region.sides([])), strict=True)
        return [(old, new) for old, new in pairs if old != new]
    if region.holds(str) and "," in "".join(region.sides("")):
        old, new = region.sides("")
        return [(old.split(",") if old else [], new.split(",") if new else [])]
    return []
