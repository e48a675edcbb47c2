"""Reduces an OpenAPI v3 document to what the comparison needs.

A distilled node is a string, which names a scalar type or one of the document's types, or a dict
with a `type` and any of `fields`, `values`, `items`, `keys`, `set`, `atomic`, `default`,
`nullable` and `open` (unknown fields are preserved).
"""

from typing import Any

from undrift.model.objects import Object

# Part of the cache key of distilled documents: raise it when the output of `distil` changes.
DISTILLED_FORMAT = 2

Node = str | dict[str, Any]

OBJECT_META = "io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta"
_EXTENSIONS = "io.k8s.apiextensions-apiserver.pkg.apis.apiextensions.v1."
JSON_SCHEMA = _EXTENSIONS + "JSONSchemaProps"
_BUILTIN_PREFIXES = (
    "io.k8s.api.",
    "io.k8s.apimachinery.",
    "io.k8s.apiextensions-apiserver.",
    "io.k8s.kube-aggregator.",
)
# Types with their own JSON encoding, which OpenAPI describes loosely or not at all.
_ENCODED = {
    "io.k8s.apimachinery.pkg.api.resource.Quantity": "quantity",
    "io.k8s.apimachinery.pkg.util.intstr.IntOrString": "int-or-string",
    "io.k8s.apimachinery.pkg.apis.meta.v1.Time": "time",
    "io.k8s.apimachinery.pkg.apis.meta.v1.MicroTime": "microtime",
    "io.k8s.apimachinery.pkg.apis.meta.v1.FieldsV1": "any",
    "io.k8s.apimachinery.pkg.runtime.RawExtension": "any",
    _EXTENSIONS + "JSON": "any",
    _EXTENSIONS + "JSONSchemaPropsOrArray": "schema-or-other",
    _EXTENSIONS + "JSONSchemaPropsOrBool": "schema-or-other",
    _EXTENSIONS + "JSONSchemaPropsOrStringArray": "schema-or-other",
}
_PLAIN = ("string", "integer", "number", "boolean")
_FORMATS = {("string", "byte"): "bytes", ("integer", "int32"): "int32"}
_RESOURCE_FIELDS = {"apiVersion": "string", "kind": "string", "metadata": OBJECT_META}


def is_builtin(type_name: str) -> bool:
    return type_name.startswith(_BUILTIN_PREFIXES)


def distil(document: dict[str, Any]) -> dict[str, Any]:
    """The kinds of one group version, and the types that they use outside `status`."""
    schemas = _mapping(_mapping(document.get("components")).get("schemas"))
    kinds = {
        f"{gvk.get('group', '')}/{gvk.get('version')}/{gvk.get('kind')}".lstrip("/"): name
        for name, schema in schemas.items()
        if _is_resource(schema)
        for gvk in schema["x-kubernetes-group-version-kind"]
    }
    types: dict[str, Node] = {}
    pending = list(kinds.values())
    while pending:
        name = pending.pop()
        if name in schemas and name not in types:
            distiller = _Distiller(builtin=is_builtin(name))
            convert = distiller.resource if _is_resource(schemas[name]) else distiller.node
            types[name] = convert(schemas[name])
            pending += distiller.references
    return {"kinds": kinds, "types": types}


def distil_crd(crd: Object, version: str) -> Node | None:
    """The root node of one version of a CustomResourceDefinition, if it has a schema."""
    versions = _mapping(crd.get("spec")).get("versions")
    for entry in map(_mapping, versions if isinstance(versions, list) else ()):
        schema = _mapping(entry.get("schema")).get("openAPIV3Schema")
        if entry.get("name") == version and isinstance(schema, dict):
            return _Distiller(builtin=False).resource(schema)
    return None


def _mapping(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _is_resource(schema: object) -> bool:
    """Whether the type is a resource. Lists and options have a kind too, but no ObjectMeta."""
    if not _mapping(schema).get("x-kubernetes-group-version-kind"):
        return False
    metadata = _mapping(_mapping(schema).get("properties")).get("metadata")
    return _reference(_mapping(metadata)).startswith(OBJECT_META)


def _reference(schema: dict[str, Any]) -> str:
    wrapped = schema.get("allOf")
    inner = _mapping(wrapped[0]) if isinstance(wrapped, list) and wrapped else {}
    return str(schema.get("$ref") or inner.get("$ref") or "").rpartition("/")[2]


class _Distiller:
    def __init__(self, *, builtin: bool) -> None:
        self._builtin = builtin
        self.references: list[str] = []

    def resource(self, schema: dict[str, Any]) -> Node:
        properties = {**_mapping(schema.get("properties")), "status": {}}
        return self.node(
            {**schema, "properties": properties, "x-kubernetes-embedded-resource": True}
        )

    def node(self, schema: object) -> Node:
        schema = _mapping(schema)
        node = self._structure(schema)
        if "x-kubernetes-map-type" in schema:
            node["atomic"] = schema["x-kubernetes-map-type"] == "atomic"
        if schema.get("nullable"):
            node["nullable"] = True
        # In a built-in type, a zero default only says that the field is no pointer.
        default = schema.get("default")
        if default or default == {} or (default is not None and not self._builtin):
            node["default"] = default
        return node if len(node) > 1 else str(node["type"])

    def _structure(self, schema: dict[str, Any]) -> dict[str, Any]:
        kind = schema.get("type")
        if name := _reference(schema):
            if name not in _ENCODED:
                self.references.append(name)
            return {"type": _ENCODED.get(name, name)}
        if schema.get("x-kubernetes-int-or-string"):
            return {"type": "int-or-string"}
        if kind in _PLAIN:
            # The server stores the scalars of a custom kind as they were written.
            form = str(schema.get("format")) if self._builtin else ""
            return {"type": _FORMATS.get((kind, form), kind)}
        if kind == "array":
            items = _mapping(schema.get("items")) | ({"default": None} if self._builtin else {})
            return {"type": "array", "items": self.node(items), **_list_type(schema)}
        if kind == "object" or "properties" in schema:
            return self._object(schema)
        return {"type": "any"}

    def _object(self, schema: dict[str, Any]) -> dict[str, Any]:
        node: dict[str, Any] = {"type": "object"}
        fields = {k: self.node(v) for k, v in _mapping(schema.get("properties")).items()}
        if schema.get("x-kubernetes-embedded-resource"):
            fields |= _RESOURCE_FIELDS
            self.references.append(OBJECT_META)
        if fields:
            node["fields"] = fields
        values = schema.get("additionalProperties")
        if values is True or isinstance(values, dict):
            node["values"] = self.node(values)
        elif schema.get("x-kubernetes-preserve-unknown-fields"):
            node["open"] = True
        return node


def _list_type(schema: dict[str, Any]) -> dict[str, Any]:
    """Reads how a list is keyed. With no list type the patch strategy decides, as on the server."""
    kind, keys = schema.get("x-kubernetes-list-type"), schema.get("x-kubernetes-list-map-keys")
    if kind is None and "merge" in str(schema.get("x-kubernetes-patch-strategy")):
        key = schema.get("x-kubernetes-patch-merge-key")
        kind, keys = ("map", [key]) if key else ("set", None)
    if kind == "map" and isinstance(keys, list):
        return {"keys": [str(key) for key in keys]}
    return {"set": True} if kind == "set" else {}
