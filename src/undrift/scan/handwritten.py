"""Finds what people's tools wrote on one object, from its `managedFields` alone."""

from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec import Struct

from undrift.cluster.live import Live
from undrift.compare.attribution import UNDRIFT, Attribution, actor_named
from undrift.compare.canonical import canonical
from undrift.compare.difference import Difference, narrow
from undrift.compare.findings import Drift, Findings
from undrift.compare.judge import DEFAULT, Judge, Standing
from undrift.compare.ownership import Entry, FieldSet, Ownership, member_step, step_of
from undrift.compare.schema import ANY, Shape
from undrift.compare.sides import Context, Sides
from undrift.model.objects import LAST_APPLIED, Desired, Object, Origin, annotations_of, identical
from undrift.model.paths import ABSENT, Key, index_in, value_at, with_value
from undrift.model.policy import Policy
from undrift.model.reveals import as_applied

# These may have made the object before its deployer came, and then own all of its defaults.
_CREATORS = ("kubectl-create", "kubectl-client-side-apply")


class _Written(Struct, frozen=True):
    """A value that a person's tool owns. If `chosen`, the person set even a default value."""

    entry: Entry
    difference: Difference
    chosen: bool


def suspects(live: Live, policy: Policy) -> list[Entry]:
    """The entries that may hold an edit, as far as an object's metadata can tell."""
    entries = [e for e in Ownership(live.managed_fields()).entries if e.subresource != "status"]
    if len(entries) == 1 and (entries[0].operation == "Apply" or entries[0].manager in _CREATORS):
        return []
    return [
        entry
        for entry in entries
        if (entry.manager, entry.subresource) == ("kubectl", "scale")
        or actor_named(entry.manager, policy) == "person"
    ]


def last_applied(obj: Object) -> Object | None:
    """Reads the last-applied annotation, unmasked. None if it was copied from another kind."""
    try:
        applied = msgspec.json.decode(annotations_of(obj).get(LAST_APPLIED) or "null")
    except (msgspec.DecodeError, RecursionError, TypeError):
        return None
    is_own = isinstance(applied, dict) and applied.get("kind") == obj["kind"]
    return as_applied(applied) if is_own else None


class HandEdits:
    """One object's hand edits. `deployer` is None if there is none, or a controller owns it."""

    def __init__(self, live: Live, shape: Shape, context: Context) -> None:
        self._live, self._body, self._shape, self._context = live, live.body(), shape, context
        self._canonical = canonical(self._body, shape)
        self._ownership = Ownership(live.managed_fields())
        self._attribution = Attribution(self._ownership, self._body, context.policy)
        self.deployer = self._deployer()
        applied = last_applied(self._body)
        trusted = applied and self.deployer and self._ownership.owns_last_applied(self.deployer)
        self._applied = canonical(applied, shape) if applied and trusted else {}

    def edits(self) -> Iterator[tuple[Entry, Drift]]:
        """Gives the edits, judged as `diff` would if Git had all the rest of the object."""
        if self.deployer is None and not self._displaced():
            return
        root = Difference((), ABSENT, self._canonical, self._shape)
        written = [
            found
            for entry in self._ownership.entries
            if entry.subresource != "status" and self._attribution.actor(entry) == "person"
            for found in self._below(entry, entry.fields, root, entry.manager not in _CREATORS)
        ]
        without = self._canonical
        for item in (item for item in written if item.difference.form == "value"):
            without = with_value(without, item.difference.path, ABSENT)
        source = Desired(without, Origin(""))
        sides = Sides(source, self._body, self._live.managed_fields, self._shape, self._context)
        judge, findings = Judge(sides), Findings(sides)
        for item in written:
            for verdict in judge.verdicts(item.difference):
                if isinstance(verdict, Standing) or (
                    verdict.why is DEFAULT and _reset(item, verdict.difference, sides)
                ):
                    yield item.entry, findings.drift(Standing(verdict.difference, ABSENT), [])

    def _deployer(self) -> Entry | None:
        created = (e for e in self._ownership.entries if self._ownership.owns_last_applied(e))
        deployer = self._attribution.deployer or next(
            (entry for entry in created if entry.manager == UNDRIFT), None
        )
        owners = value_at(self._body, ("metadata", "ownerReferences"))
        controlled = isinstance(owners, list) and any(
            value_at(owner, ("controller",)) is True for owner in owners
        )
        if deployer and controlled:
            named = actor_named(deployer.manager, self._context.policy)
            return deployer if named in ("deployer", "person") else None
        return deployer

    def _displaced(self) -> bool:
        """Whether edits took over all the fields of a server-side apply, which removed its entry.

        Whoever creates a map in any other way stays on record as the owner of the map itself.
        """
        entries = [entry for entry in self._ownership.entries if entry.subresource != "status"]
        path = ("spec",) if self._shape.custom else ("data",)
        records = [r for e in entries if (r := self._ownership.find(e, path)) is not None]
        by_hand = all(self._attribution.actor(entry) == "person" for entry in entries)
        return by_hand and bool(records) and all(r and "." not in r for r in records)

    def _below(
        self, entry: Entry, record: FieldSet, here: Difference, chosen: bool
    ) -> Iterator[_Written]:
        """Yields the highest nodes under `here` that `entry` wrote and no deployer also set."""
        for name, owned in record.items():
            part = _part(here, name)
            if part is None or not isinstance(owned, dict):
                continue
            if (not owned or "." in owned) and _is_whole(part, owned) and self._is_foreign(part):
                yield _Written(entry, part, chosen)
            else:
                yield from self._below(entry, owned, part, chosen and "." not in owned)

    def _is_foreign(self, part: Difference) -> bool:
        owners = self._attribution.owners(part)
        if any(self._attribution.actor(owner) == "deployer" for owner in owners):
            return False
        if part.form == "member":
            members = value_at(self._applied, part.path[:-1])
            return not isinstance(members, list) or part.live not in members
        applied = value_at(self._applied, part.path)
        granular = isinstance(part.live, dict) and not part.shape.atomic
        return applied is ABSENT if granular else not identical(applied, part.live)


def _reset(item: _Written, difference: Difference, sides: Sides) -> bool:
    """Whether a person set this value back to its default, such as one replica."""
    chosen = item.chosen or difference.path == ("spec", "replicas")
    return chosen and identical(value_at(sides.desired, difference.path), difference.live)


def _is_whole(part: Difference, owned: FieldSet) -> bool:
    """Whether this is one edit. Labels, data and keyed lists are reported piece by piece."""
    if part.form == "member" or not part.live:
        return True
    if not owned and isinstance(part.live, dict) and not (part.shape.atomic or part.shape is ANY):
        return False
    return next(narrow(part), None) is part


def _part(here: Difference, name: str) -> Difference | None:
    """The part of the live value that a key of FieldsV1 names, if it is there."""
    step = "data" if (name, here.path) == ("f:stringData", ()) else step_of(name)
    if isinstance(step, str):
        # An item's key fields come and go only with the item.
        last = here.path[-1] if here.path else None
        is_key = isinstance(last, Key) and step in dict(last.pairs)
        return None if is_key or index_in(here.live, step) is None else here.field(step)
    if not isinstance(step, Key) or not isinstance(here.live, list):
        return None
    items: list[Any] = here.live
    shape = here.shape.item
    if name.startswith("v:"):
        at = next((i for i, item in enumerate(items) if member_step(item) == step), None)
        if at is None:
            return None
        path, unit = (*here.path, at), (*here.path, step)
        return Difference(path, ABSENT, items[at], shape, (*here.trail, {}), unit, "member")
    item = value_at(items, (step,))
    if item is ABSENT:
        return None
    key = Key.of(item, here.shape.keys) if here.shape.keys else step
    return Difference((*here.path, key), ABSENT, item, shape, (*here.trail, item))
