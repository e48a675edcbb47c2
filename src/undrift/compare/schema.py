"""The structure of a kind: its fields, their types, and how its lists are keyed."""

import functools
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from undrift.compare.distil import (
    DISTILLED_FORMAT,
    JSON_SCHEMA,
    OBJECT_META,
    Node,
    distil,
    distil_crd,
    is_builtin,
)
from undrift.model.objects import Object

__all__ = [
    "ANY",
    "BUILTIN_VERSION",
    "DISTILLED_FORMAT",
    "UNKNOWN_KIND",
    "BuiltinKind",
    "Schema",
    "Shape",
    "builtin_kinds",
    "builtin_shape",
    "builtin_type",
    "crd_shape",
    "distil",
]

BUILTIN_VERSION = "1.34"
SCHEMA_FILE = Path(__file__).with_name("data") / "schema.json"


class Shape:
    """One node of a schema. Children are built on first use, so types may be recursive.

    `type` is `object`, `array`, `any`, or one of `distil`'s scalar types. `custom` is true if the
    server stores the node as written, and false if it decodes it into a Go type.
    """

    __slots__ = (
        "_children",
        "_item",
        "_node",
        "_schema",
        "atomic",
        "compiled",
        "custom",
        "default",
        "is_map",
        "is_open",
        "is_set",
        "keys",
        "name",
        "nullable",
        "type",
    )

    def __init__(self, node: dict[str, Any], schema: "Schema", name: str, custom: bool) -> None:
        self._node, self._schema = node, schema
        self._children: dict[str | None, Shape] = {}
        self._item: Shape | None = None
        self.name, self.custom = name, custom
        self.type: str = node["type"]
        self.keys: tuple[str, ...] = tuple(node.get("keys", ()))
        self.is_set: bool = node.get("set", False)
        self.atomic: bool = node.get("atomic", False)
        self.is_map: bool = "values" in node
        self.is_open: bool = node.get("open", False)
        self.nullable: bool = node.get("nullable", False)
        self.default: Any = node.get("default")
        # The converters for this node. They are cached here so that they are freed with the schema.
        self.compiled: dict[object, Callable[[Any], Any]] = {}

    @property
    def fields(self) -> Collection[str]:
        """The names of a struct's fields."""
        names: Collection[str] = self._node.get("fields", ())
        return names

    @property
    def definition(self) -> object:
        """All that this shape and its children are built from, besides the shipped schema."""
        types = None if self._schema.is_shipped else self._schema.types
        return self.name, self.custom, self._node, types

    def field(self, name: str) -> "Shape":
        """A struct's field or a map's value; ANY when the schema does not know it."""
        child = self._children.get(name)
        if child is not None:
            return child
        fields = self._node.get("fields", ())
        if name in fields:
            return self._children.setdefault(name, self._child(fields[name]))
        return self.value

    @property
    def value(self) -> "Shape":
        """Any value of a map."""
        if not self.is_map:
            return ANY
        if None not in self._children:
            self._children[None] = self._child(self._node["values"])
        return self._children[None]

    @property
    def item(self) -> "Shape":
        if self._item is None:
            self._item = self._child(self._node["items"]) if "items" in self._node else ANY
        return self._item

    def _child(self, node: Node) -> "Shape":
        return self._schema.resolve(node, custom=self.custom)

    def __repr__(self) -> str:
        return f"<Shape {self.name or self.type}>"


class Schema:
    """The shapes in a distilled document. A type that it lacks comes from the shipped schema."""

    def __init__(self, distilled: dict[str, Any], *, is_shipped: bool = False) -> None:
        self.is_shipped = is_shipped
        self._kinds: dict[str, str] = distilled["kinds"]
        self.types: dict[str, Node] = distilled["types"]
        self._named: dict[str, Shape] = {}

    def shape(self, api_version: str, kind: str) -> Shape | None:
        name = self._kinds.get(f"{api_version}/{kind}")
        return None if name is None else self.resolve(name, custom=True)

    def resolve(self, node: Node, *, custom: bool) -> Shape:
        """The shape of a distilled node. What a field says overrides what its type says."""
        if isinstance(node, dict):
            return self._build(node, custom)
        if "." not in node:
            return ANY if node == "any" else self._build({"type": node}, custom)
        if node not in self._named:
            self._named[node] = self._build({"type": node}, custom)
        return self._named[node]

    def _build(self, node: dict[str, Any], custom: bool) -> Shape:
        name = JSON_SCHEMA if node["type"] == "schema-or-other" else node["type"]
        if "." not in name:
            return Shape(node, self, "", custom)
        definition = self.types.get(name) or _shipped()["types"].get(name, "any")
        base = {"type": definition} if isinstance(definition, str) else definition
        kind = base["type"] if name == node["type"] else node["type"]
        return Shape({**base, **node, "type": kind}, self, name, not is_builtin(name))


class BuiltinKind(Struct, frozen=True, rename="camel"):
    api_version: str
    kind: str
    plural: str
    namespaced: bool
    short_names: tuple[str, ...] = ()


_NO_TYPES = Schema({"kinds": {}, "types": {}})
ANY = Shape({"type": "any"}, _NO_TYPES, "", custom=True)
UNKNOWN_KIND = Shape(
    {"type": "object", "fields": {"metadata": OBJECT_META}, "open": True},
    _NO_TYPES,
    "",
    custom=True,
)


@functools.cache
def _shipped() -> dict[str, Any]:
    return msgspec.json.decode(SCHEMA_FILE.read_bytes(), type=dict[str, Any])


@functools.cache
def _builtin_schema() -> Schema:
    return Schema(_shipped(), is_shipped=True)


def builtin_shape(api_version: str, kind: str) -> Shape | None:
    return _builtin_schema().shape(api_version, kind)


def builtin_type(name: str) -> Shape:
    """The shape of a built-in type, by its OpenAPI name or the name of a scalar type."""
    return _builtin_schema().resolve(name, custom=False)


@functools.cache
def builtin_kinds() -> tuple[BuiltinKind, ...]:
    """Every shipped kind. The preferred version of a group comes before its others."""
    return msgspec.convert(_shipped()["resources"], tuple[BuiltinKind, ...])


def crd_shape(crd: Object, version: str) -> Shape | None:
    """The shape that a CustomResourceDefinition gives one of its versions."""
    node = distil_crd(crd, version)
    return None if node is None else _NO_TYPES.resolve(node, custom=True)
