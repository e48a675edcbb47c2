"""Finds the keys that a chart takes, though they may have no value now."""

from collections.abc import Iterable, Iterator
from typing import Any

from undrift.adopt.helm.chart import Chart
from undrift.adopt.helm.usage import Mention
from undrift.adopt.operations import Place, nodes
from undrift.model.objects import Object
from undrift.model.paths import ABSENT, value_at


def mentioned(node: Any, mention: Mention, place: Place = ()) -> Iterator[Place]:
    """The keys that a template's mention may mean. A key below a scalar or a list is left out."""
    if not mention:
        yield from [place] if place else []
    elif mention[0] == "*":
        steps = (
            node if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ()
        )
        for step in steps:
            yield from mentioned(node[step], mention[1:], (*place, step))
    elif isinstance(node, dict) or node is ABSENT or node is None:
        yield from mentioned(value_at(node, mention[:1]), mention[1:], (*place, mention[0]))


def beside_own(own: Object, fields: Iterable[str]) -> set[Place]:
    """A key with each field's name, in each map that the user has written.

    A library chart copies such maps whole, so that no template shows which keys it reads.
    """
    maps = [place for place, node in nodes(own) if isinstance(node, dict)]
    return {(*place, name) for name in fields for place in maps}


def in_schemas(chart: Chart, values: Object) -> Iterator[Place]:
    """The keys that a `values.schema.json` allows in the maps that the values have."""
    for scope, schema in chart.schemas.items():
        yield from _properties(schema, [schema], value_at(values, scope), scope)


def _properties(root: Object, schemas: list[Any], node: Any, place: Place) -> Iterator[Place]:
    if not isinstance(node, dict):
        return
    named: dict[str, list[Any]] = {}
    others = []
    for schema in _alternatives(root, schemas):
        for name, inner in _map(schema.get("properties")).items():
            named.setdefault(name, []).append(inner)
        others += [
            schema.get("additionalProperties"),
            *_map(schema.get("patternProperties")).values(),
        ]
    yield from ((*place, name) for name in named)
    for name, child in node.items():
        yield from _properties(root, named.get(name, others), child, (*place, name))


def _alternatives(root: Object, schemas: list[Any]) -> Iterator[Object]:
    """The schemas, with those that they combine or refer to within their file."""
    waiting, seen = list(schemas), set[str]()
    while waiting:
        schema = _map(waiting.pop())
        yield schema
        for word in ("allOf", "anyOf", "oneOf"):
            waiting += schema[word] if isinstance(schema.get(word), list) else []
        target = str(schema.get("$ref"))
        if target.startswith("#") and target not in seen:
            seen.add(target)
            waiting.append(value_at(root, tuple(target.split("/")[1:])))


def _map(value: Any) -> Object:
    return value if isinstance(value, dict) else {}
