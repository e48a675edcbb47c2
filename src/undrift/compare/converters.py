"""Compiles a shape into a function that returns the canonical copy of a value.

This is the hot path. So the schema is consulted once, when compiling, and a plain scalar costs no
function call.
"""

from collections.abc import Callable
from typing import Any

from msgspec import Struct

from undrift.compare.conditional import RULES, fill
from undrift.compare.defaults import ZEROS, facts_of
from undrift.compare.quantities import canonical_quantity
from undrift.compare.rewrites import REWRITES
from undrift.compare.scalars import READERS
from undrift.compare.schema import ANY, UNKNOWN_KIND, Shape
from undrift.model.objects import Object

Converter = Callable[[Any], Any]

# A scalar that already has this Python type needs no conversion.
_PLAIN = {
    "string": str,
    "integer": int,
    "int32": int,
    "number": int,
    "int-or-string": int,
    "boolean": bool,
}


class Mode(Struct, frozen=True):
    defaults: bool
    # The keys of the list that holds this node: their defaults are always filled.
    keys: tuple[str, ...] = ()
    milli: bool = False


def converter(shape: Shape, mode: Mode) -> Converter:
    """The cached converter for a shape. It never raises, and copies a value of the wrong type."""
    convert = shape.compiled.get(mode)
    if convert is None:
        convert = shape.compiled[mode] = _compile(shape, mode)
    return convert


def _compile(shape: Shape, mode: Mode) -> Converter:
    if shape.type == "array":
        return _list(shape, mode)
    if shape.is_map and not shape.fields:
        return _map(shape, mode)
    if shape.type in ("object", "schema-or-other"):
        return _struct(shape, mode)
    if mode.milli:
        return lambda value: canonical_quantity(value, milli=True) or verbatim(value)
    if read := READERS.get(shape.type):
        return lambda value: verbatim(value) if (text := read(value)) is None else text
    return _free_form


def verbatim(value: Any) -> Any:
    """Makes a deep copy in which whole floats become ints, as they do on the server."""
    kind = type(value)
    if kind is dict:
        return {k: v if type(v) is str else verbatim(v) for k, v in value.items()}
    if kind is list:
        return [v if type(v) is str else verbatim(v) for v in value]
    return int(value) if kind is float and value.is_integer() else value


def _free_form(value: Any, keep_nulls: bool = True) -> Any:
    kind = type(value)
    if kind is dict:
        out = {
            k: v if type(v) is str else _free_form(v, keep_nulls)
            for k, v in value.items()
            if keep_nulls or v is not None
        }
        if "resources" in out:
            _spell_resources(out, ANY)
        return out
    if kind is list:
        return [v if type(v) is str else _free_form(v, keep_nulls) for v in value]
    return int(value) if kind is float and value.is_integer() else value


def _schemaless(value: Any) -> Any:
    """Copies a value without its nulls, since no schema says which ones the server keeps."""
    return _free_form(value, keep_nulls=False)


def _spell_resources(node: Object, shape: Shape) -> None:
    """Normalizes resource quantities, which operators respell. Fields typed as numbers stay."""
    resources = node.get("resources")
    for section in ("requests", "limits") if type(resources) is dict else ():
        amounts = node["resources"].get(section)
        if type(amounts) is dict:
            types = shape.field("resources").field(section)
            for name, amount in amounts.items():
                if types.field(name).type not in ("integer", "number"):
                    amounts[name] = canonical_quantity(amount) or amount


def _for_null(shape: Shape) -> Any:
    """Returns what the server reads for a null list item or map value."""
    if not shape.custom:
        return "0" if shape.type == "quantity" else ZEROS.get(shape.type)
    return None if shape.nullable else shape.default


def _list(shape: Shape, mode: Mode) -> Converter:
    item = shape.item
    convert = converter(item, Mode(mode.defaults, shape.keys))
    plain, null = _PLAIN.get(item.type), _for_null(item)

    def convert_list(items: Any) -> Any:
        if type(items) is not list:
            return verbatim(items)
        return [v if type(v) is plain else convert(null if v is None else v) for v in items]

    return convert_list


def _map(shape: Shape, mode: Mode) -> Converter:
    value = shape.value
    convert = converter(value, Mode(mode.defaults, milli=mode.milli))
    plain, null = _PLAIN.get(value.type), _for_null(value)
    custom = shape.custom
    # The server reads a null as "", but client-side apply leaves the key out: it declares nothing.
    prune = (null is None and not value.nullable) or not (custom or mode.defaults)

    def convert_map(node: Any) -> Any:
        if type(node) is not dict:
            return verbatim(node)
        out = node.copy()
        for k, v in node.items():
            if type(v) is plain:
                continue
            if v is None and prune:
                del out[k]
            else:
                out[k] = convert(null if v is None else v)
        if custom and "resources" in out:
            _spell_resources(out, shape)
        return out

    return convert_map


class _Fields(dict[str, Converter]):
    """The converters of a struct's fields, compiled on first use because types may be recursive."""

    def __init__(self, shape: Shape, mode: Mode, milli: tuple[str, ...]) -> None:
        self._shape, self._mode, self._milli = shape, mode, milli

    def __missing__(self, name: str) -> Converter:
        if self._shape is UNKNOWN_KIND and name not in self._shape.fields:
            return _schemaless
        field = self._shape.field(name)
        convert = converter(field, Mode(self._mode.defaults, milli=name in self._milli))
        if not self._shape.custom and field.type == "any":
            convert = verbatim
        if name in self._shape.fields:
            self[name] = convert
        return convert


def _struct(shape: Shape, mode: Mode) -> Converter:
    facts = facts_of(shape)
    fields = _Fields(shape, mode, facts.milli)
    plain = {name: _PLAIN.get(shape.field(name).type) for name in shape.fields}.get
    omitted = {name: type(ZEROS.get(shape.field(name).type)) for name in facts.omitted}.get
    prunable = {name for name in shape.fields if not shape.field(name).nullable}
    keep_nulls = shape.custom and shape is not UNKNOWN_KIND
    defaults = {k: v for k, v in facts.defaults.items() if mode.defaults or (k in mode.keys and v)}
    if mode.defaults:
        # A struct that is no pointer is there even when it is absent, and so are its defaults.
        structs = [k for k in facts.omitted if shape.field(k).fields and k not in defaults]
        defaults |= {k: {} for k in structs if fields[k]({})}
    fills = [(k, fields[k](v), isinstance(v, (dict, list))) for k, v in defaults.items()]
    rewrite = _rewrite(shape)
    rule = RULES.get(shape.name) if mode.defaults else None

    def convert_struct(node: Any) -> Any:
        if type(node) is not dict:
            return verbatim(node)
        out = node.copy()
        for k, v in node.items():
            if type(v) is plain(k) and v:
                continue
            if v is None:
                if not keep_nulls or k in prunable:
                    del out[k]
            elif (v := fields[k](v)) or type(v) is not omitted(k):
                out[k] = v
            else:
                del out[k]
        for k, v, mutable in fills:
            if k not in out:
                out[k] = verbatim(v) if mutable else v
        if rewrite:
            rewrite(out)
        if rule:
            fill(rule, out)
        return out

    return convert_struct


def _rewrite(shape: Shape) -> Callable[[Object], None] | None:
    if shape.custom and (shape.is_open or "resources" in shape.fields):
        return lambda node: _spell_resources(node, shape)
    return REWRITES.get(shape.name)
