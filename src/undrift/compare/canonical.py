"""Converts an object to one canonical form, so that equal objects compare equal."""

from typing import Any

from undrift.compare.conditional import ILL_TYPED, RULES, Rule, fill
from undrift.compare.converters import Mode, converter, verbatim
from undrift.compare.defaults import facts_of
from undrift.compare.schema import Shape
from undrift.model.objects import LAST_APPLIED, Object, identical

SERVER_METADATA = frozenset(
    {
        "creationTimestamp",
        "deletionGracePeriodSeconds",
        "deletionTimestamp",
        "generation",
        "managedFields",
        "resourceVersion",
        "selfLink",
        "uid",
    }
)
_SERVER_ANNOTATIONS = frozenset(
    {
        LAST_APPLIED,
        "deprecated.daemonset.template.generation",
        # The status of an autoscaler, when it is read as autoscaling/v1.
        "autoscaling.alpha.kubernetes.io/conditions",
        "autoscaling.alpha.kubernetes.io/current-metrics",
    }
)
_FILLED, _DECLARED = Mode(defaults=True), Mode(defaults=False)


def canonical(obj: Object, shape: Shape, *, defaults: bool = True) -> Object:
    """Returns a copy of `obj` as the server would store it, without what only the server sets.

    Unknown fields and values of the wrong type are kept. Without `defaults`, only list keys are
    filled in, so the result holds just what `obj` declares.
    """
    obj = obj.copy()
    obj.pop("status", None)
    metadata = obj.get("metadata")
    if type(metadata) is dict:
        metadata = obj["metadata"] = _without(metadata, SERVER_METADATA)
        annotations = metadata.get("annotations")
        if type(annotations) is dict:
            metadata["annotations"] = _without(annotations, _SERVER_ANNOTATIONS)
    result: Object = converter(shape, _FILLED if defaults else _DECLARED)(obj)
    if shape.custom:
        result.pop("status", None)
    return result


def _without(node: Object, names: frozenset[str]) -> Object:
    return {name: value for name, value in node.items() if name not in names}


def without_defaults(obj: Object, shape: Shape) -> Object:
    """Returns a copy of a canonical object without its default values. List keys are kept."""
    result: Object = verbatim(obj)
    _strip(result, shape, ())
    return result


def _strip(node: Any, shape: Shape, keys: tuple[str, ...]) -> None:
    """Undoes the steps of a converter in reverse: the rule, then own defaults, then children."""
    if type(node) is list and shape.type == "array":
        for item in node:
            _strip(item, shape.item, shape.keys)
    if type(node) is not dict or not (shape.fields or shape.is_map):
        return
    if rule := RULES.get(shape.name):
        _strip_rule(node, rule)
    facts = facts_of(shape)
    for name, value in list(node.items()):
        field = shape.field(name)
        default = facts.defaults.get(name) if name not in keys else None
        if default is not None and identical(value, converter(field, _FILLED)(default)):
            del node[name]
        elif isinstance(value, (dict, list)):
            _strip(value, field, ())
            if value == {} and field.type == "object" and name in facts.omitted:
                del node[name]


def _strip_rule(node: Object, rule: Rule) -> None:
    """Removes each field that the rule would put back, trying each in turn as they interact."""
    try:
        candidates = list(rule(node))
    except ILL_TYPED:
        return
    whole = verbatim(node)
    for holder, name, default in reversed(candidates):
        if type(holder) is not dict or name not in holder:
            continue
        if default is not None and not identical(holder[name], default):
            continue
        before = holder.copy()
        del holder[name]
        filled = fill(rule, node)
        restored = identical(node, whole)
        for parent, field in filled:
            del parent[field]
        if not restored:
            holder.clear()
            holder.update(before)
