"""The fixed defaults of built-in types, and the fields that the server omits or rounds.

`scripts/derive_tables` observes these facts on a real API server. Defaults that depend on other
fields are in `conditional`.
"""

import functools
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from undrift.compare.schema import Shape
from undrift.model.regex import regex

FACTS_FILE = Path(__file__).with_name("data") / "defaults.json"
# A type that only an older server has takes the facts of the version that it became.
_PRERELEASE = regex(r"(\.v\d+)(?:alpha|beta)\d+\.")

# The Go zero value of each type that has one in JSON.
ZEROS: dict[str, Any] = {
    "string": "",
    "bytes": "",
    "integer": 0,
    "int32": 0,
    "number": 0,
    "int-or-string": 0,
    "boolean": False,
    "array": [],
    "object": {},
}


class Facts(Struct, frozen=True, omit_defaults=True):
    """What the server defaults, omits and rounds among the fields of one type."""

    # The value that an absent field is given.
    defaults: dict[str, Any] = {}
    # Fields whose zero value ("", 0, false, [] or {}) is the same to the server as no value.
    omitted: tuple[str, ...] = ()
    # Maps of quantities that are rounded up to 1m.
    milli: tuple[str, ...] = ()


@functools.cache
def _table() -> dict[str, Facts]:
    return msgspec.json.decode(FACTS_FILE.read_bytes(), type=dict[str, Facts])


@functools.lru_cache(maxsize=2048)
def facts_of(shape: Shape) -> Facts:
    """Combines the table's facts with the schema's, which covers custom kinds and newer fields."""
    fields = {name: shape.field(name) for name in shape.fields}
    declared = {name: field.default for name, field in fields.items() if field.default is not None}
    if shape.custom:
        return Facts(declared)
    table = _table()
    known = table.get(shape.name) or table.get(_PRERELEASE.sub(r"\1.", shape.name), Facts())
    # Objects are stored as protobuf, which has no empty list or map. A struct with the default {}
    # is no pointer, so it is there whether or not it is written.
    empty = [
        name
        for name, field in fields.items()
        if field.is_map or field.type == "array" or (field.type == "object" and field.default == {})
    ]
    defaults = {name: value for name, value in declared.items() if value} | known.defaults
    defaults = {name: value for name, value in defaults.items() if name in fields}
    return Facts(defaults, (*known.omitted, *empty), known.milli)
