"""The new values that one key might be given, judged by what it holds now."""

import re
from collections.abc import Iterator
from typing import Any

from undrift.adopt.helm.regions import Region, regions, structure_in
from undrift.adopt.helm.weights import HOLDS_OLD, HOLDS_OTHER
from undrift.adopt.operations import carried
from undrift.model.paths import ABSENT, key_text, scalars, with_value
from undrift.model.yaml.scalars import resolve
from undrift.model.yaml.writer import dump

# The weight of what the key holds now, and its new value.
Offer = tuple[float, Any]

_EMPTY: tuple[Any, ...] = (ABSENT, None, "", {}, [])
# Helm prints a number of seven digits from a values file as 1e+06, so that stays text.
_PLAIN_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,5})(\.[0-9]*[1-9])?")


def offers(region: Region, forms: list[tuple[Any, Any]], held: Any) -> Iterator[Offer]:
    """Offers values for a key that has `held`. `forms` are the region's sides as maps or lists."""
    if isinstance(held, bool):
        comes_or_goes = (region.new if held else region.old) is ABSENT
        spells_it = _text(region.new).lower() == _text(not held)
        yield (0 if comes_or_goes or spells_it else HOLDS_OTHER), not held
        return
    if not (region.holds(dict) or region.holds(list) or isinstance(held, (dict, list))):
        yield from _for_scalar(region, held)
    elif region.new is ABSENT and held not in _EMPTY:
        yield HOLDS_OTHER, "" if isinstance(held, str) else ABSENT
    for old, new in forms:
        yield from _for_collection(old, new, held)


def _for_collection(old: Any, new: Any, held: Any) -> Iterator[Offer]:
    """For a key that a template copies into a map or list, whole or beside items of its own."""
    if held in _EMPTY:
        fit = 0 if held in (ABSENT, None, type(new)()) else HOLDS_OTHER
        # The template either adds the key to its own items, or takes it in place of them.
        for value in filter(None, (carried(old, new, type(new)()), new)):
            yield fit, value
            yield from [(fit, dump(value))] if held == "" else []
    elif isinstance(held, type(new)):
        yield _fit(old, held), carried(old, new, held)
        if isinstance(held, list) and held[-1] not in old and _leaves(held[-1]) <= _leaves(old):
            yield HOLDS_OLD, _in_own_form(old, new, held)
    elif isinstance(held, str) and "\n" in held:
        inner = structure_in(held)
        if isinstance(inner, type(new)):
            yield _fit(old, inner), dump(carried(old, new, inner))


def _fit(old: Any, held: Any) -> float:
    """Weighs a map or list by whether one of its entries or items was rendered as it is."""
    if isinstance(held, dict):
        is_shared = any(key in old and _text(old[key]) == _text(held[key]) for key in held)
    else:
        is_shared = any(item in old for item in held)
    return HOLDS_OLD if is_shared else HOLDS_OTHER


def _in_own_form(old: list[Any], new: list[Any], held: list[Any]) -> list[Any]:
    """Edits a list whose items the template reshapes. A new item is modelled on the last one."""
    if len(new) <= len(old):
        gone = [_leaves(item) for item in old if item not in new]
        return [item for item in held if not any(_leaves(item) <= leaves for leaves in gone)]
    added, item = next((item for item in new if item not in old), new[-1]), held[-1]
    swaps = {_text(r.old): r.new for r in regions(old[-1], added, ("",)) if r.new is not ABSENT}
    for place, leaf in scalars(held[-1]):
        item = with_value(item, place, swaps.get(_text(leaf), leaf))
    return [*held, item]


def _for_scalar(region: Region, held: Any) -> Iterator[Offer]:
    old, new, own = _text(region.old), _text(region.new), _text(held)
    if not own:
        # A flag with no value is switched on.
        yield 0, region.new if new or region.new is ABSENT else True
    elif region.new is ABSENT:
        cleared = ("", ABSENT) if isinstance(held, str) else (ABSENT,)
        yield from ((HOLDS_OLD if own == old else HOLDS_OTHER, value) for value in cleared)
    else:
        yield from ((HOLDS_OLD, _typed_like(held, text)) for text in _edited(old, new, own))
        yield HOLDS_OTHER, _typed_like(held, new)


def _edited(old: str, new: str, own: str) -> Iterator[str]:
    """What `own` must become, where it is all of `old`, a part of it, or a template of it."""
    for found in re.finditer(re.escape(own), old) if own in old else ():
        before, after = old[: found.start()], old[found.end() :]
        if new.startswith(before) and new.removeprefix(before).endswith(after):
            yield new.removeprefix(before).removesuffix(after)
    if "\n" in own or "{{" in own:
        separator = "\n" if "\n" in own else " "
        old_parts, new_parts, parts = (text.split(separator) for text in (old, new, own))
        if any(part.strip() for part in set(old_parts) & set(parts)):
            yield separator.join(carried(old_parts, new_parts, parts))


def _typed_like(held: Any, text: str) -> Any:
    """Keeps a number a number, since the chart's schema may insist on the type."""
    return resolve(text) if not isinstance(held, str) and _PLAIN_NUMBER.fullmatch(text) else text


def _leaves(value: Any) -> set[str]:
    return {_text(leaf) for _, leaf in scalars(value)}


def _text(value: Any) -> str:
    return "" if value is ABSENT or value is None else key_text(value)
