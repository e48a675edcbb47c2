"""The entries of `managedFields` as sets, so that fields can be moved from one to another."""

from collections.abc import Iterator
from typing import Any

from undrift.model.objects import Object

# One owned node, as the FieldsV1 keys that lead to it.
Member = tuple[str, ...]


def identity_of(entry: Object) -> tuple[Any, ...]:
    """Returns the fields by which the server tells one entry from another."""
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
    """Returns a copy of the entry that owns exactly these members."""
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
    """Returns a list of the entry without these members. It is empty if no member is left."""
    if not members:
        return [entry]
    left = members_of(entry) - members
    return [owning(entry, left)] if left else []


def granted(entries: list[Object], heir: Object, members: set[Member]) -> list[Object]:
    """Adds the members to the entry that has `heir`'s identity, and creates it if need be."""
    if not members:
        return entries
    for i, entry in enumerate(entries):
        if identity_of(entry) == identity_of(heir):
            return [*entries[:i], owning(entry, members_of(entry) | members), *entries[i + 1 :]]
    return [*entries, owning(heir, members)]
