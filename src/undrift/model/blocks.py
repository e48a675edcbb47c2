"""Typed views of the parts of a Kubernetes object, or of a tool's settings."""

from typing import Any, TypeVar

import msgspec
from msgspec import Struct

from undrift.model.errors import RenderError

T = TypeVar("T")

# A null in these is a value: it deletes one of a chart's defaults.
_FREE_FORM = ("values", "valuesObject")


class Block(Struct, frozen=True, rename="camel", omit_defaults=True, kw_only=True):
    """A part of an object, with keys in camel case. Keys that it does not list are ignored."""


def typed(value: Any, shape: type[T], what: str) -> T:
    """Converts `value` to `shape`, treating null as absent. An error never quotes a value."""
    # Most values hold no null, and `repr` shows that far sooner than a walk would.
    may_hold_null = "None" in repr(value)
    try:
        return msgspec.convert(_without_nulls(value) if may_hold_null else value, shape)
    except msgspec.ValidationError as error:
        raise RenderError(f"{what} is not valid: {error}") from None


def _without_nulls(value: Any) -> Any:
    if isinstance(value, list):
        return [_without_nulls(item) for item in value if item is not None]
    if not isinstance(value, dict):
        return value
    kept = ((key, item) for key, item in value.items() if item is not None)
    return {key: item if key in _FREE_FORM else _without_nulls(item) for key, item in kept}
