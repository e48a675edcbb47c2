"""Rewrites `managedFields` after a patch, which makes undrift the owner of all that it changed."""

from collections.abc import Sequence
from typing import Any

from undrift.compare.attribution import UNDRIFT, actor_named
from undrift.compare.ownership import step_of
from undrift.model.field_sets import Member, granted, identity_of, less, members_of
from undrift.model.objects import Object, identical
from undrift.model.paths import ABSENT, index_in
from undrift.model.policy import Policy
from undrift.sources.app import Method

Entries = Sequence[Object]


def handed_over(
    before: Entries, now: Entries, method: Method, written: Object, policy: Policy
) -> list[Object]:
    """The record in which the deployer owns what was healed, as if it had written it itself."""
    mine = _owned(now, UNDRIFT)
    gained = mine - _owned(before, UNDRIFT)
    declared = {member for member in mine if _is_declared(member, written)}
    if not mine or method.manager == UNDRIFT:
        return list(now)
    # A server-side apply owns no defaults, so it is given only what Git declares. What undrift
    # owned before, and Git lacks, stays with undrift and is reported as stale.
    given = declared if method.server_side else declared | gained
    own = next(entry for entry in now if entry.get("manager") == UNDRIFT)
    operation = "Apply" if method.server_side else "Update"
    template = {**own, "manager": method.manager, "operation": operation}
    deployer = next((e for e in now if identity_of(e)[:3] == identity_of(template)[:3]), None)
    if deployer is None and not method.server_side:
        return list(now)

    # A person who deleted a list item and made it again owns the item, so no apply could remove it.
    items = {m[: i + 1] for m in declared for i, name in enumerate(m) if name.startswith("k:")}
    items -= members_of(deployer or {})
    entries = []
    for entry in now:
        taken = declared | gained if _is_undrifts(entry) else set()
        if entry is not deployer and actor_named(str(entry.get("manager")), policy) == "person":
            inside = (m for m in members_of(entry) if any(m[: len(i)] == i for i in items))
            taken = {member for member in inside if _is_declared(member, written)}
            given |= taken
        entries += less(entry, taken)
    if method.server_side:
        parents = {member[:depth] for member in given for depth in range(len(member))}
        given = {m for m in given if m not in parents or not m[-1].startswith("f:")}
    return granted(entries, deployer or template, given)


def left_to_controllers(
    before: Entries, now: Entries, desired: Object, healed: Object, policy: Policy
) -> list[Object]:
    """The record in which a controller keeps an atomic map or list that still holds its part.

    With any other owner, that part would be the next heal's finding.
    """
    controllers = [e for e in before if actor_named(str(e.get("manager")), policy) == "controller"]
    taken = _owned(now, UNDRIFT) & {member for e in controllers for member in members_of(e)}
    shared = {m for m in taken if not identical(_value(m, healed), _value(m, desired))}
    return _returned(now, controllers, shared)


def given_back(before: Object, now: Object, original: Object) -> list[Object]:
    """The record in which what an undo restored has the owners that it had in `original`."""
    then, entries, first = (
        o["metadata"].get("managedFields") or [] for o in (before, now, original)
    )
    held = _owned(then, UNDRIFT)
    # On an object that undrift created, it owned the healed field before the undo too.
    kept = {member for member in held if identical(_value(member, before), _value(member, now))}
    return _returned(entries, first, _owned(entries, UNDRIFT) - kept)


def _returned(now: Entries, owners: Entries, members: set[Member]) -> list[Object]:
    entries = [kept for e in now for kept in less(e, members if _is_undrifts(e) else set())]
    for entry in owners:
        entries = granted(entries, entry, members_of(entry) & members)
    return entries


def _is_undrifts(entry: Object) -> bool:
    return identity_of(entry)[:3] == (UNDRIFT, "Update", "")


def _owned(entries: Entries, manager: str) -> set[Member]:
    return {m for entry in entries if entry.get("manager") == manager for m in members_of(entry)}


def _is_declared(member: Member, written: Object) -> bool:
    return _value(member, written) is not ABSENT


def _value(member: Member, node: Any) -> Any:
    for name in member:
        step = step_of(name)
        index = None if step is None else index_in(node, step)
        node = ABSENT if index is None else node[index]
    return node
