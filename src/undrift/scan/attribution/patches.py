"""Says what a logged patch did to one field."""

import zlib
from typing import Any, Literal

import msgspec

from undrift.model.paths import ABSENT, Key, Path, index_in, value_at

Effect = Literal["sets", "removes", "leaves", "unknown"]

# No list item's key is longer than this, and an annotation that copies a manifest always is.
_LONGEST_KEY = 253
_LARGEST_OUTLINE = 8192


def outline(body: Any) -> bytes | None:
    """Reduces a patch to what `effect_of` needs. None if it is too large, or a whole object."""
    if isinstance(body, dict):
        body = {name: value for name, value in body.items() if name != "@type"}
        if "kind" in body:
            return None
    elif not isinstance(body, list):
        return None
    text = msgspec.json.encode(_without_values(body))
    return text if body and len(text) <= _LARGEST_OUTLINE else None


def effect_of(patch: bytes | None, path: Path) -> Effect:
    """Says what the outline of a JSON, merge or strategic merge patch did to `path`."""
    body = msgspec.json.decode(patch) if patch else None
    if isinstance(body, list):
        effects = (_of_operation(operation, path) for operation in reversed(body))
        return next((effect for effect in effects if effect != "leaves"), "leaves")
    # The server moves a Secret's stringData into its data.
    return _of_merge(body, path) if body and "stringData" not in body else "unknown"


def ask_the_same(one: bytes | None, other: bytes | None, path: Path) -> bool:
    """Whether two outlines are known to give the field the same value, or both to remove it."""
    if not (one and other) or effect_of(one, path) not in ("sets", "removes"):
        return False
    first, second = (value_at(msgspec.json.decode(patch), path) for patch in (one, other))
    return one == other or (first is not ABSENT and first == second)


def _without_values(node: Any, in_item: bool = False) -> Any:
    """Replaces values with checksums, except nulls, directives and possible keys of list items."""
    if isinstance(node, list):
        return [_without_values(item, in_item=True) for item in node]
    if not isinstance(node, dict):
        return node if node is None else zlib.crc32(msgspec.json.encode(node))
    return {
        name: value
        if (in_item or name == "$patch") and _may_be_key(value)
        else _without_values(value)
        for name, value in node.items()
    }


def _may_be_key(value: Any) -> bool:
    return isinstance(value, int) or (isinstance(value, str) and len(value) <= _LONGEST_KEY)


def _of_merge(node: Any, path: Path) -> Effect:
    # Without this directive a list may have been sent whole, with its unchanged items.
    merges_items = False
    for step in path:
        if isinstance(step, str) and isinstance(node, dict):
            if step not in node:
                names_it = any(name.endswith(f"/{step}") for name in node if name.startswith("$"))
                replaces = "$patch" in node or "$retainKeys" in node
                return "unknown" if names_it or replaces else "leaves"
            merges_items = f"$setElementOrder/{step}" in node
            node = node[step]
        elif isinstance(step, Key) and isinstance(node, list) and merges_items:
            # A patch names an item by one merge key, where a path may have several.
            if index_in(node, step) is None:
                partly = any(Key((pair,)).matches(item) for pair in step.pairs for item in node)
                return "unknown" if partly else "leaves"
            node = value_at(node, (step,))
        else:
            return "unknown"
        if node is None or (isinstance(node, dict) and node.get("$patch") == "delete"):
            return "removes"
    return "sets"


def _of_operation(operation: Any, path: Path) -> Effect:
    if not isinstance(operation, dict) or not isinstance(pointer := operation.get("path"), str):
        return "unknown"
    if operation.get("op") in ("test", "move"):
        return "leaves" if operation["op"] == "test" else "unknown"
    tokens = [token.replace("~1", "/").replace("~0", "~") for token in pointer.split("/")[1:]]
    pairs = list(zip(tokens, path, strict=False))
    if any(isinstance(step, str) and token != step for token, step in pairs):
        return "leaves"
    # An index says nothing of which item stood there at the time.
    if not all(isinstance(step, str) for _, step in pairs):
        return "unknown"
    if operation.get("op") == "remove" and len(tokens) <= len(path):
        return "removes"
    return "sets" if len(tokens) >= len(path) else "unknown"
