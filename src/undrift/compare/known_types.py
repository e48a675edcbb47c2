"""Argo CD's `knownTypeFields`: fields of a custom kind that hold a built-in type."""

from typing import Any

from msgspec import Struct

from undrift.compare.converters import Mode, converter
from undrift.compare.difference import Difference, present
from undrift.compare.schema import ANY, Shape, builtin_type
from undrift.model.errors import InputError
from undrift.model.objects import identical
from undrift.model.paths import Path
from undrift.model.times import parse_duration

_DURATION = "meta/v1/Duration"
_AS_WRITTEN = Mode(defaults=False)


class KnownType(Struct, frozen=True):
    """`field` is dotted, and passes through lists. `type` is like `core/v1/PodSpec`."""

    group: str
    kind: str
    field: str
    type: str

    def equates(self, difference: Difference) -> bool:
        """Whether the two sides are spellings of one value. Always false for an unknown type."""
        inner = self._below(difference.path)
        if inner is None or difference.form != "value":
            return False
        desired, live = difference.desired, difference.live
        if self.type == _DURATION:
            return same_duration(desired, live)
        if difference.one_sided:
            if not inner or not isinstance(name := inner[-1], str):
                return False
            inner, desired, live = inner[:-1], {name: present(desired, live)}, {}
        convert = converter(self._shape_at(inner), _AS_WRITTEN)
        return identical(convert(desired), convert(live))

    def has(self, path: Path) -> bool:
        """Whether `path` is a field that the type knows."""
        inner = self._below(path)
        return inner is not None and self._shape_at(inner) is not ANY

    def _below(self, path: Path) -> Path | None:
        """What follows the field in `path`, or None if it is elsewhere."""
        names = self.field.split(".")
        named = [index for index, step in enumerate(path) if isinstance(step, str)][: len(names)]
        return path[named[-1] + 1 :] if [path[index] for index in named] == names else None

    def _shape_at(self, path: Path) -> Shape:
        name = f"io.k8s.api.{self.type.replace('/', '.')}"
        shape = builtin_type("quantity" if self.type == "core/Quantity" else name)
        for step in path:
            if isinstance(step, str):
                shape = shape.field(step)
            elif shape.type == "array":
                shape = shape.item
        return shape


def same_duration(desired: Any, live: Any) -> bool:
    texts = isinstance(desired, str) and isinstance(live, str)
    try:
        return texts and parse_duration(desired) == parse_duration(live)
    except InputError:
        return False
