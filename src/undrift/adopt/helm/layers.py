"""The values that an app lays over its chart's, and how a change is written to one of them."""

import re
from collections.abc import Iterator, Sequence
from functools import reduce
from typing import Any

from msgspec import Struct

from undrift.adopt.operations import Place
from undrift.model.objects import Object, identical
from undrift.model.paths import ABSENT, value_at, with_value
from undrift.model.values import merged
from undrift.model.yaml.scalars import resolve
from undrift.sources.workspace import HelmParameter

_STEP = re.compile(r"((?:[^.\[\\]|\\.)+)|\[([0-9]{1,4})\]")


class Layer(Struct, frozen=True):
    """One source of values.

    `name` is a file's from the root of the checkout, or None for the inline values.
    """

    name: str | None
    values: Object
    editable: bool


def stacked(layers: Sequence[Layer]) -> Object:
    values: Object = reduce(merged, (layer.values for layer in layers), {})
    return values


def changes(old: Any, new: Any, place: Place = ()) -> Iterator[tuple[Place, Any]]:
    """Yields each changed key with its new value.

    A list is one value, as Helm replaces it whole.
    """
    if isinstance(old, dict) and isinstance(new, dict):
        for key in {**old, **new}:
            yield from changes(old.get(key, ABSENT), new.get(key, ABSENT), (*place, key))
    elif not identical(old, new):
        yield place, new


def with_change(values: Object, below: Object, key: Place, value: Any) -> Object:
    """Sets or removes one key of a layer.

    A key that `below` has is taken away with null. Any other is simply left out.
    """
    if value is ABSENT and value_at(below, key) is not ABSENT:
        value = None
    result: Object = with_value(values, key, value)
    while value is ABSENT and len(key) > 1 and value_at(result, key := key[:-1]) == {}:
        if value_at(below, key) is not ABSENT:
            result = with_value(result, key, ABSENT)
    return result


def place_of_parameter(parameter: HelmParameter) -> Place:
    steps = _STEP.findall(parameter.name)
    return tuple(re.sub(r"\\(.)", r"\1", name) if name else int(index) for name, index in steps)


def value_of_parameter(parameter: HelmParameter) -> Any:
    text = parameter.value
    if text.startswith("{") and text.endswith("}"):
        return text[1:-1].split(",")
    is_typed = not parameter.force_string and re.fullmatch(r"true|false|0|-?[1-9][0-9]{0,17}", text)
    return resolve(text) if is_typed else text
