"""Reads `managedFields`: which managers own a path."""

import json
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from msgspec import Struct

from undrift.model.objects import LAST_APPLIED
from undrift.model.paths import Key, Path, Step, key_text

# The server gives this manager all that had no owner at an object's first server-side apply.
BEFORE_FIRST_APPLY = "before-first-apply"
# The server merges an object's oldest entries into this one when there are more than ten.
ANCIENT_CHANGES = "ancient-changes"

FieldSet = dict[str, Any]


class Entry(Struct, frozen=True, eq=False):
    """One item of `managedFields`. `time` is that of the manager's last write to the object."""

    manager: str
    operation: str
    subresource: str
    api_version: str
    time: str | None
    fields: FieldSet

    @property
    def is_servers(self) -> bool:
        """Whether the server created the entry itself, so that it names no real writer."""
        return self.manager in (BEFORE_FIRST_APPLY, ANCIENT_CHANGES)

    @property
    def writes_status(self) -> bool:
        """Whether it wrote the status. An empty one, which Go clients send, does not count."""
        return self.subresource == "status" or bool(self.fields.get("f:status"))


def member_step(value: Any) -> Key:
    """The step by which an item of a set is looked up."""
    return Key((("", key_text(value)),))


@lru_cache(maxsize=16384)
def step_of(name: str) -> Step | None:
    """Reads a FieldsV1 key, such as `f:image` or `k:{"name":"app"}`. None for `.` and nonsense."""
    prefix, _, rest = name.partition(":")
    if prefix == "f":
        return rest
    try:
        value = json.loads(rest)
    except (ValueError, RecursionError):
        return None
    if prefix == "k" and isinstance(value, dict):
        return Key.of(value, tuple(sorted(value)))
    return member_step(value) if prefix == "v" else None


class Ownership:
    """One object's `managedFields`. Clients can write it, so any part may be malformed."""

    def __init__(self, managed_fields: Iterable[Any]) -> None:
        self.entries = tuple(_entry(raw) for raw in managed_fields if isinstance(raw, dict) and raw)
        self._items: dict[tuple[Entry, Path], dict[Step | None, Any]] = {}

    def owners(self, path: Path, *, maybe_atomic: bool = False) -> list[Entry]:
        """Lists the entries that own `path`, then those that own only something below it.

        With `maybe_atomic`, which is for a value with no schema, a leaf above `path` owns it too.
        """
        found = [(self.find(entry, path, maybe_atomic), entry) for entry in self.entries]
        owning = [(bool(node) and "." not in node, e) for node, e in found if node is not None]
        return [entry for _, entry in sorted(owning, key=lambda pair: pair[0])]

    def owns_last_applied(self, entry: Entry) -> bool:
        return self.find(entry, ("metadata", "annotations", LAST_APPLIED)) is not None

    def find(self, entry: Entry, path: Path, maybe_atomic: bool = False) -> FieldSet | None:
        """What `entry` owns at and below `path`: empty for a leaf, None for nothing."""
        node = entry.fields
        for depth, step in enumerate(path):
            if depth and not node and maybe_atomic:
                break
            if isinstance(step, Key):
                # Each list is indexed once, since it may be searched once for each of its items.
                if (items := self._items.get((entry, path[:depth]))) is None:
                    items = self._items[entry, path[:depth]] = _by_step(node)
                child = items.get(_sorted(step))
            else:
                child = node.get(f"f:{step}")
            if not isinstance(child, dict):
                return None
            node = child
        return node

    def child(self, node: FieldSet, step: Step) -> FieldSet | None:
        child = (
            _by_step(node).get(_sorted(step)) if isinstance(step, Key) else node.get(f"f:{step}")
        )
        return child if isinstance(child, dict) else None


def _by_step(node: FieldSet) -> dict[Step | None, Any]:
    return {step_of(name): child for name, child in node.items()}


def _sorted(key: Key) -> Key:
    return Key(tuple(sorted(key.pairs)))


def _entry(raw: dict[str, Any]) -> Entry:
    def text(name: str) -> str:
        value = raw.get(name)
        return value if isinstance(value, str) else ""

    fields = raw.get("fieldsV1")
    return Entry(
        text("manager") or "unknown",
        text("operation"),
        text("subresource"),
        text("apiVersion"),
        text("time") or None,
        fields if isinstance(fields, dict) else {},
    )
