"""The entries of `managedFields` as sets, so that fields can be moved from one to another."""

from collections.abc import Iterator
from typing import Any

from undrift.model.objects import Object

# One owned node, as the FieldsV1 keys that lead to it.
Member = tuple[str, ...]


def identity_of(entry: Object) -> tuple[Any, ...]:
    """What the server tells entries apart by."""
    version = entry.get("apiVersion") if entry.get("operation") == "Update" else None
    return entry.get("manager"), entry.get("operation"), entry.get("subresource") or "", version


def members_of(entry: Object) -> set[Member]:
    def walk(node: Object, path: Member) -> Iterator[Member]:
        for name, child in node.items():
            if name == ".":
                yield path
            elif child and isinstance(child, dict):
                yield from walk(child, (*path, name))
            else:
                yield (*path, name)

    fields = entry.get("fieldsV1")
    return set(walk(fields, ())) if isinstance(fields, dict) else set()


def owning(entry: Object, members: set[Member]) -> Object:
    """The entry with just these members."""
    root: Object = {}
    # Children come first, so a member that has any is marked with a dot.
    for member in sorted(members, reverse=True):
        node = root
        for name in member:
            node = node.setdefault(name, {})
        if node:
            node["."] = {}
    return {**entry, "fieldsV1": root}


def less(entry: Object, members: set[Member]) -> list[Object]:
    """The entry without these members, or nothing if it has no others."""
    if not members:
        return [entry]
    left = members_of(entry) - members
    return [owning(entry, left)] if left else []


def granted(entries: list[Object], heir: Object, members: set[Member]) -> list[Object]:
    """The entries, in which the one like `heir` also has these members. It is added if need be."""
    if not members:
        return entries
    for i, entry in enumerate(entries):
        if identity_of(entry) == identity_of(heir):
            return [*entries[:i], owning(entry, members_of(entry) | members), *entries[i + 1 :]]
    return [*entries, owning(heir, members)]
