"""Strategic merge patches: what a Kustomize overlay holds, and what `kubectl patch` takes."""

from typing import Any

from undrift.adopt.operations import aligned
from undrift.compare.schema import Shape
from undrift.model.objects import Object, identical
from undrift.model.paths import ABSENT, with_value

# Kustomize moves the items that a patch names to the front, and here position has meaning.
_ORDERED = ("containers", "initContainers", "env")


def patch_for(old: Object, new: Object, shape: Shape) -> Object:
    """A whole patch, with the identity of its object."""
    head = {"apiVersion": old["apiVersion"], "kind": old["kind"]}
    patch: Object = extended(
        head | {"metadata": {"name": old["metadata"]["name"]}}, old, new, shape
    )
    return patch


def extended(patch: Any, old: Any, new: Any, shape: Shape, name: str = "") -> Any:
    """Changes a patch that helped to make `old`, so that it makes `new`."""
    if identical(old, new):
        return patch
    # Nulling a whole list or map would also drop what the base adds to it later.
    is_keyed = _merges_by_key(shape)
    if new is ABSENT and old and (is_keyed or shape.is_map):
        new = type(old)()
    elif old is ABSENT and patch is not ABSENT and patch and (is_keyed or shape.is_map):
        old = type(new)()
    elif patch is None and isinstance(new, dict):
        return new | {"$patch": "replace"}
    if isinstance(old, dict) and isinstance(new, dict):
        result = patch if isinstance(patch, dict) else {}
        for key in {**old, **new}:
            sides = result.get(key, ABSENT), old.get(key, ABSENT), new.get(key, ABSENT)
            result = with_value(result, (key,), extended(*sides, shape.field(key), key))
        return result
    if isinstance(old, list) and isinstance(new, list) and is_keyed:
        own = [item for item in patch if isinstance(item, dict)] if isinstance(patch, list) else []
        return _items(own, old, new, shape, ordered=name in _ORDERED)
    return None if new is ABSENT else new


def _merges_by_key(shape: Shape) -> bool:
    """Whether kustomize merges this list by key.

    Kustomize knows no schema of a custom kind, and replaces its lists whole.
    """
    return bool(shape.keys) and not shape.custom


def _items(
    patch: list[Object], old: list[Any], new: list[Any], shape: Shape, *, ordered: bool
) -> list[Any]:
    def key(item: Object) -> Object:
        return {name: item[name] for name in shape.keys if name in item}

    def find(items: list[Any], item: Object) -> Any:
        known = key(item)
        alike = (o for o in items if all(o.get(name, known[name]) == known[name] for name in known))
        return next(alike, ABSENT)

    entries = []
    for item in new:
        before, own = find(old, item), find(patch, item)
        start = key(item) if own is ABSENT else own
        entry = item if before is ABSENT else extended(start, before, item, shape.item)
        entries.append((entry, before is ABSENT or own is not ABSENT or entry != key(item)))
    last = max((n for n, (_, needed) in enumerate(entries) if needed), default=-1)
    if ordered and any(
        find(new, old[i]) is not ABSENT for i, j in aligned(old, new) if j is None and i is not None
    ):
        last = len(entries)
    listed = [
        entry for n, (entry, needed) in enumerate(entries) if needed or (ordered and n < last)
    ]
    removed = [key(item) | {"$patch": "delete"} for item in old if find(new, item) is ABSENT]
    others = [item for item in patch if find(new, item) is ABSENT and find(old, item) is ABSENT]
    return [*listed, *others, *removed]
