"""The parts of an object that must change, in each form in which values might hold them."""

import contextlib
import re
from collections.abc import Callable, Iterator
from typing import Any

from msgspec import Struct

from undrift.adopt.helm.ranking import Trail
from undrift.adopt.operations import aligned
from undrift.model.errors import InputError
from undrift.model.objects import identical
from undrift.model.paths import ABSENT
from undrift.model.yaml.reader import read_one

_FLAG = re.compile(r"(--?[\w.-]+)(?:[= ](.*))?", re.DOTALL)
_SETTING = re.compile(r"^[ \t]*([\w.-]+)[ \t]*[=: ][ \t]*(.*?);?[ \t]*$", re.MULTILINE)
_MAPS_OF_SETTINGS = ("annotations", "labels", "data")


class Region(Struct, frozen=True):
    """A side that lacks it is ABSENT."""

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
    if identical(old, new):
        return
    sides = [side for side in (old, new) if side is not ABSENT]
    flags = [_FLAG.fullmatch(side) if isinstance(side, str) else None for side in sides]
    if isinstance(sides[0], dict) and isinstance(name := sides[0].get("name"), str):
        for region in regions(old, new, (*trail, name)):
            # A variable is known by its name, and not by the word `value`.
            is_value = region.trail[len(trail) + 1 :] == ("value",)
            if region.trail[len(trail) + 1 :] != ("name",):
                yield (
                    Region(region.trail[:-1], region.old, region.new, True) if is_value else region
                )
    elif all(flags):
        settings = [_flags([side]) if side is not ABSENT else {} for side in (old, new)]
        for flag in {**settings[0], **settings[1]}:
            before, after = (side.get(flag, ABSENT) for side in settings)
            yield Region((*trail, flag), before, after, True)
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


def _flags(items: list[Any]) -> dict[str, Any]:
    found = (_FLAG.fullmatch(item) for item in items if isinstance(item, str))
    return {flag[1]: "" if flag[2] is None else flag[2] for flag in found if flag}


def _bare_flags(items: list[Any]) -> dict[str, Any]:
    return {flag.lstrip("-"): value for flag, value in _flags(items).items()}


def _named(items: list[Any]) -> dict[str, Any]:
    named = (item for item in items if isinstance(item, dict) and isinstance(item.get("name"), str))
    return {item["name"]: {k: v for k, v in item.items() if k != "name"} for item in named}


def _variables(items: list[Any]) -> dict[str, Any]:
    return {
        n: rest.get("value", "") if set(rest) <= {"value"} else rest
        for n, rest in _named(items).items()
    }


def _numbers(items: list[Any]) -> dict[str, Any]:
    """Ports by name."""
    ports = ((n, rest.get("containerPort", rest.get("port"))) for n, rest in _named(items).items())
    return {name: number for name, number in ports if number is not None}


def _references(items: list[Any]) -> dict[str, Any]:
    return {name: rest["valueFrom"] for name, rest in _named(items).items() if "valueFrom" in rest}


# Other forms in which values hold a list, the most usual first.
_LIST_FORMS: tuple[Callable[[list[Any]], Any], ...] = (
    _variables,
    _bare_flags,
    _numbers,
    _named,
    _references,
    lambda items: list(_named(items)),
    lambda items: [item.lstrip("-") for item in items if isinstance(item, str)],
    lambda items: [
        item.partition("=")[2] for item in items if isinstance(item, str) and "=" in item
    ],
)


def forms(region: Region) -> Iterator[tuple[Any, Any]]:
    """The two sides as a map or list of values might hold them."""
    if region.holds(dict):
        yield region.sides({})
    elif region.holds(list):
        old, new = region.sides([])
        yield old, new
        seen = [(old, new)]
        for form in _LIST_FORMS:
            sides = form(old), form(new)
            if sides[0] != sides[1] and sides not in seen:
                seen.append(sides)
                yield sides
    elif region.holds(str):
        old, new = region.sides("")
        if "," in old + new:
            yield (
                [part for part in old.split(",") if part],
                [part for part in new.split(",") if part],
            )
