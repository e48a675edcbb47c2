"""Random objects from a server's own OpenAPI document, rich in nulls and zero values."""

from undrift.model.paths import ABSENT, value_at, with_value

QUANTITIES = [0, 1, 0.5, 0.0001, "0", "1", "0.1", "100m", "1500u", "1Gi", "1024Mi", "1.5Gi", "1e3"]
_SCALARS = {
    "string": ["", "a", "b", "a", "web:latest", "example.com/a", "/a"],
    "integer": [0, 0, 1, 2, 80, 3600],
    "number": [0, 1, 1.0, 2.5],
    "boolean": [False, False, True],
    "byte": ["", "aGk=", "aG\nk=\n", "aGl="],
    "Quantity": QUANTITIES,
    "IntOrString": [0, 1, 80, "", "25%", "http"],
    "Time": ["2026-01-31T09:00:00Z", "2026-01-31T09:00:00.5+02:00"],
    "MicroTime": ["2026-01-31T09:00:00.000000Z", "2026-01-31T09:00:00.123456+02:00"],
}
_FREE_FORM = [{}, {"a": None, "b": [], "c": {"d": 1.0, "e": ""}}]
_NOT_GENERATED = {"status", "apiVersion", "kind"}
_METADATA = ("labels", "annotations", "finalizers")


class Generator:
    """`skip(name, schema)` tells which fields never to set."""

    def __init__(self, document, rng, skip=lambda name, schema: False):
        self._schemas, self._rng, self._skip = document["components"]["schemas"], rng, skip

    def root(self, kind):
        return next(
            {"$ref": name}
            for name, schema in self._schemas.items()
            if any(g["kind"] == kind for g in schema.get("x-kubernetes-group-version-kind", ()))
        )

    def value(self, schema, depth):
        name, schema = self._resolve(schema)
        choose, count = self._rng.choice, self._rng.choice([0, 1, 1, 2]) if depth else 0
        if self._rng.random() < 0.06:
            return None
        if "enum" in schema:
            return choose([*schema["enum"], ""])
        if schema.get("x-kubernetes-int-or-string"):
            name = "IntOrString"
        for scalar in (name, schema.get("format"), schema.get("type")):
            if scalar in _SCALARS:
                return choose(_SCALARS[scalar])
        if "items" in schema:
            return [self.value(schema["items"], depth - 1) for _ in range(count)]
        if values := schema.get("additionalProperties"):
            return {key: self.value(values, depth - 1) for key in ("cpu", "memory")[:count]}
        if "properties" not in schema:
            empty_struct = name not in ("", "JSON", "RawExtension")
            return {} if empty_struct else choose(_FREE_FORM)
        fields = self._fields(name, schema)
        wanted = set(self._rng.sample(sorted(fields), min(len(fields), count * 2)))
        wanted |= set(schema.get("required", ())) if depth > 0 else set()
        return {k: self.value(v, max(0, depth - 1)) for k, v in fields.items() if k in wanted}

    def edit(self, obj, schema):
        """A copy of `obj` with one field set, most often in a part that it already has."""
        path = ()
        while True:
            name, resolved = self._resolve(schema)
            node = value_at(obj, path)
            if isinstance(node, list) and node and self._rng.random() < 0.8:
                path, schema = (*path, self._rng.randrange(len(node))), resolved.get("items", {})
                continue
            fields = self._fields(name, resolved)
            if not fields or not (isinstance(node, dict) or self._rng.random() < 0.5):
                return with_value(obj, path, self.value(schema, 3))
            held = [k for k in fields if isinstance(value_at(node, (k,)), (dict, list))]
            held = [k for k in held if k != "metadata"]
            field = self._rng.choice(held if held and self._rng.random() < 0.7 else list(fields))
            path, schema = (*path, field), fields[field]
            if value_at(obj, path) is not ABSENT and len(path) > 1 and self._rng.random() < 0.03:
                return with_value(obj, path, ABSENT)

    def _fields(self, name, schema):
        fields = schema.get("properties", {})
        if name == "ObjectMeta":
            return {k: fields[k] for k in _METADATA}
        whole_object = "metadata" in fields and "kind" in fields
        return {
            k: v
            for k, v in fields.items()
            if not (whole_object and k in _NOT_GENERATED) and not self._skip(f"{name}.{k}", v)
        }

    def _resolve(self, schema):
        reference = schema.get("$ref") or schema.get("allOf", [{}])[0].get("$ref")
        if not reference:
            return "", schema
        name = reference.rpartition("/")[2]
        if "JSONSchemaPropsOr" in name:
            name = name.partition("OrArray")[0].partition("OrBool")[0].partition("OrString")[0]
        return name.rpartition(".")[2], self._schemas[name]
