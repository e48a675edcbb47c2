"""Finds the values in a manifest that the server would reject or prune.

Messages never quote a value, since it may be a Secret's.
"""

from collections.abc import Callable, Iterator
from typing import Any, Literal

from msgspec import Struct

from undrift.compare.scalars import READERS
from undrift.compare.schema import Shape
from undrift.model.manifests import type_name
from undrift.model.objects import Object
from undrift.model.paths import Path, format_path


class Problem(Struct, frozen=True):
    """One such value. `path` picks list items by index, and `message` names the path."""

    type: Literal["wrong-type", "unknown-field"]
    path: Path
    message: str


def _is_integer(value: Any, bits: int = 64) -> bool:
    whole = type(value) is int or (type(value) is float and value.is_integer())
    return whole and bool(-(2 ** (bits - 1)) <= value < 2 ** (bits - 1))


def _readable(kind: str) -> Callable[[Any], bool]:
    return lambda value: READERS[kind](value) is not None


_EXPECTED: dict[str, tuple[str, Callable[[Any], bool]]] = {
    "object": ("a map", lambda value: isinstance(value, dict)),
    "array": ("a list", lambda value: isinstance(value, list)),
    "string": ("a string", lambda value: isinstance(value, str)),
    "boolean": ("true or false", lambda value: isinstance(value, bool)),
    "number": ("a number", lambda value: type(value) in (int, float)),
    "integer": ("a whole number", _is_integer),
    "int32": ("a whole number", lambda value: _is_integer(value, 32)),
    "int-or-string": (
        "a whole number or a string",
        lambda value: isinstance(value, str) or _is_integer(value),
    ),
    "bytes": ("base64 text", _readable("bytes")),
    "quantity": ("a quantity such as 500m or 1Gi", _readable("quantity")),
    "time": ("a time such as 2026-01-31T09:00:00Z", _readable("time")),
    "microtime": ("a time such as 2026-01-31T09:00:00.000000Z", _readable("microtime")),
}


def problems(manifest: Object, shape: Shape) -> list[Problem]:
    """Lists a manifest's problems in the order written. `status` and nulls are not checked."""
    return list(_check({k: v for k, v in manifest.items() if k != "status"}, shape, ()))


def _check(value: Any, shape: Shape, path: Path) -> Iterator[Problem]:
    if value is None or shape.type == "any":
        return
    expected = _EXPECTED.get(shape.type)
    if expected and not expected[1](value):
        yield Problem("wrong-type", path, _wrong_type(value, shape, path))
    elif isinstance(value, list) and shape.type == "array":
        for index, item in enumerate(value):
            yield from _check(item, shape.item, (*path, index))
    elif isinstance(value, dict):
        for name, child in value.items():
            if shape.is_map or name in shape.fields:
                yield from _check(child, shape.field(name), (*path, name))
            elif not shape.is_open:
                yield Problem("unknown-field", (*path, name), _unknown(name, shape, path))


def _wrong_type(value: Any, shape: Shape, path: Path) -> str:
    message = f"{format_path(path)} must be {_EXPECTED[shape.type][0]}"
    found = type_name(value)
    if isinstance(value, str) and shape.type in READERS:
        return message
    if found == "a number" and shape.type.startswith("int"):
        return f"{message} that fits 32 bits" if shape.type == "int32" else message
    if shape.type == "string" and isinstance(value, (int, float)):
        return f"{message}, not {found}: put it in quotes"
    return f"{message}, not {found}"


def _unknown(name: str, shape: Shape, path: Path) -> str:
    import difflib

    known = {field.lower(): field for field in shape.fields}
    close = difflib.get_close_matches(name.lower(), known, n=1, cutoff=0.7)
    hint = f': did you mean "{known[close[0]]}"?' if close else ""
    return f"{format_path((*path, name))} is not a known field, so the server drops it{hint}"
