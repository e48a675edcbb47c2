"""Finds grants: evidence that a controller may write a field.

The evidence comes from Git, from other objects in the cluster, or from the catalogue.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import Literal

from msgspec import Struct

from undrift.compare.attribution import actor_named
from undrift.compare.catalogue import entries_for, is_unverified
from undrift.compare.difference import Difference, present
from undrift.compare.handovers import Handover, Holder, ReplicaRange, Weight, handovers_for
from undrift.compare.ownership import Entry, Ownership
from undrift.compare.patterns import any_glob, covers
from undrift.compare.severity import severity_of
from undrift.compare.sides import Sides, Why
from undrift.model.objects import Object, Ref
from undrift.model.paths import ABSENT, Path, key_text, parse_path, value_at

_MARKS = (("metadata", "labels"), ("metadata", "annotations"))
_DATA = ("data", "binaryData")
_REPLICAS = ("spec", "replicas")


class Grant(Struct, frozen=True, kw_only=True):
    """What a controller may write on one object, by a catalogue entry or a hand-over."""

    why: Why
    paths: tuple[str, ...]
    writes: Literal["add", "any"]
    managers: tuple[str, ...]
    values: tuple[str, ...] = ()
    counts: ReplicaRange | None = None
    weights: tuple[Weight, ...] = ()
    # Whether it comes from a hand-over, which applies to any machine among `managers`.
    handed_over: bool = False
    # Whether it applies to people and deployers too.
    anyone: bool = False
    # Whether it applies when `managedFields` does not say who wrote the field.
    when_wiped: bool = True


class Grants:
    """The grants on one object. Related objects are read only if a difference depends on them."""

    def __init__(self, sides: Sides) -> None:
        self._sides = sides
        self._handed: dict[Handover, tuple[list[Grant], str | None]] = {}
        # The paths that a hand-over might have explained, and why it could not be read.
        self.unread: list[tuple[Path, str]] = []

    def explain(self, difference: Difference) -> Why | None:
        """Explains a difference whose recorded writer has a grant for it."""
        owners = self._sides.attribution.owners(difference)
        by_hand = any(self._sides.attribution.actor(owner) == "person" for owner in owners)
        return (
            self._by_grantee(self._catalogued(difference), difference, owners)
            or self._placeholder(difference, owners)
            or self._status_writer(difference, owners)
            or self._by_grantee(
                self._handed_over(difference, anyone_only=by_hand), difference, owners
            )
        )

    def may_explain(self, difference: Difference) -> Why | None:
        """Finds a grant for part of an atomic value, whoever wrote that value last.

        The last writer owns all of an atomic value, so a controller that writes nothing else may be
        gone from `managedFields`. A grant with `writes: any` and `when_wiped` therefore counts even
        if its controller has no entry.
        """
        for grants in (self._catalogued(difference), self._handed_over(difference)):
            for grant in grants:
                traceless = grant.writes == "any" and grant.when_wiped
                plausible = grant.handed_over or traceless or self._is_on_record(grant)
                if plausible and self._vouches_for(grant, difference):
                    return Why(grant.why.rule, f"{grant.why.reason}, and the edit lies beside it")
        return None

    def _vouches_for(self, grant: Grant, part: Difference) -> bool:
        """Whether a grant can vouch for part of an atomic value that someone else wrote last.

        A grant that covers the whole value cannot tell its controller's items from anyone else's.
        """
        if covers(grant.paths, part.trail[: len(part.unit or ())]):
            return grant.writes == "add" and isinstance(part.path[-1], str)
        return not self._contradicts_status(part)

    def _contradicts_status(self, part: Difference) -> bool:
        """Whether this is a weight other than the one that its controller's status records."""
        if part.path[-1] != "weight":
            return False
        rows = handovers_for(self._sides.ref.group, self._sides.ref.kind)
        grants = (grant for row in rows if row.weights for grant in self._grants_of(row)[0])
        weights = [w for grant in grants if self._allows(grant, part) for w in grant.weights]
        own = [weight for weight in weights if weight.is_for(part.trail[-2])] or weights
        return bool(own) and all(weight.value != present(part.live, 0) for weight in own)

    def _by_grantee(
        self, grants: Iterator[Grant], at: Difference, owners: list[Entry]
    ) -> Why | None:
        return next((grant.why for grant in grants if self._wrote(grant, at, owners)), None)

    def _wrote(self, grant: Grant, at: Difference, owners: list[Entry]) -> bool:
        """Whether the owners of a difference are those whom the grant allows to write it."""
        attribution = self._sides.attribution
        if grant.anyone:
            return True
        if all(owner.is_servers for owner in owners) and (owners or not attribution.intact):
            return grant.when_wiped and at.live is not ABSENT
        others = [owner for owner in owners if not self._is_grantee(grant, owner)]
        if not owners or any(attribution.actor(owner) != "deployer" for owner in others):
            return False
        if len(others) < len(owners):
            return True
        # A heal or a sync that spares the controller's part gives the deployer the whole value.
        added = not self._sides.declares(at) and self._is_on_record(grant)
        return at.is_in_atomic and (grant.handed_over or added) and self._vouches_for(grant, at)

    def _is_grantee(self, grant: Grant, entry: Entry) -> bool:
        return any_glob(grant.managers, entry.manager) and (
            not grant.handed_over or self._sides.attribution.is_machine(entry)
        )

    def _is_on_record(self, grant: Grant) -> bool:
        return any(self._is_grantee(grant, e) for e in self._sides.attribution.ownership.entries)

    def _allows(self, grant: Grant, at: Difference) -> bool:
        """Whether the grant covers the path and the value. The writer is not looked at."""
        if grant.counts is not None:
            return at.live in grant.counts
        return (
            covers(grant.paths, at.trail)
            and (grant.writes == "any" or not self._sides.declares(at))
            and (
                not grant.values
                or (at.live is not ABSENT and any_glob(grant.values, key_text(at.live)))
            )
        )

    def _catalogued(self, difference: Difference) -> Iterator[Grant]:
        return (grant for grant in self._catalogue if self._allows(grant, difference))

    @cached_property
    def _catalogue(self) -> list[Grant]:
        sides = self._sides
        return [
            Grant(
                why=Why(
                    "controller",
                    f"{entry.name} writes this{' (unverified entry)' * is_unverified(entry)}",
                ),
                paths=entry.paths,
                writes=entry.writes,
                managers=entry.managers,
                values=entry.values,
                when_wiped=entry.when_wiped,
            )
            for entry in entries_for(sides.ref, sides.desired, sides.context.policy)
        ]

    def _handed_over(self, at: Difference, *, anyone_only: bool = False) -> Iterator[Grant]:
        for row in handovers_for(self._sides.ref.group, self._sides.ref.kind):
            if anyone_only and not row.anyone:
                continue
            if self._is_count(at) if row.counts else covers(row.paths_for(None), at.trail):
                grants, unread = self._grants_of(row)
                if unread:
                    self.unread.append((at.path, unread))
                yield from (grant for grant in grants if self._allows(grant, at))

    def _grants_of(self, row: Handover) -> tuple[list[Grant], str | None]:
        if row not in self._handed:
            self._handed[row] = self._read(row) if row.by else (self._marked(row), None)
        return self._handed[row]

    def _is_count(self, at: Difference) -> bool:
        """Whether this is the replica count, which a custom kind may keep under another name."""
        owners = self._sides.attribution.owners
        return at.path == _REPLICAS or any(owner.subresource == "scale" for owner in owners(at))

    def _marked(self, row: Handover) -> list[Grant]:
        """Returns the grant that a mark in Git gives.

        A live mark gives none, as anyone can add one.
        """
        sides = self._sides
        mark = row.mark_on(sides.desired)
        if mark is None:
            return []
        writers = sides.attribution.ownership.owners(("metadata", *mark))
        if row.marked_by and not any(any_glob(row.marked_by, e.manager) for e in writers):
            return []
        return [_grant(row, sides.desired, f"the mark {mark[1]}")]

    def _read(self, row: Handover) -> tuple[list[Grant], str | None]:
        holders = self._sides.context.find_holders(row, self._sides.ref)
        trusted = [h.body for h in holders.found if not self._is_hand_made(row, h)]
        return [_grant(row, body, str(Ref.of(body))) for body in trusted], holders.unread

    def _is_hand_made(self, row: Handover, holder: Holder) -> bool:
        """Whether a person made the holder and no source declares it. It is then drift itself.

        If the same manager, such as `kubectl apply`, deploys the compared object, the holder is
        probably declared in a file that was not given.
        """
        if holder.declared:
            return False
        sides, record = self._sides, holder.origin["metadata"].get("managedFields")
        ownership = Ownership(record if isinstance(record, list) else ())
        places = (parse_path(path.partition("[")[0]) for path in (*row.refs, *row.names))
        makers = {e.manager for place in places for e in ownership.owners(place)}
        deployer = sides.attribution.deployer
        return (
            bool(makers)
            and all(actor_named(maker, sides.context.policy) == "person" for maker in makers)
            and not (deployer and deployer.manager in makers)
        )

    def _placeholder(self, at: Difference, owners: list[Entry]) -> Why | None:
        """Explains a value that a controller filled in where Git leaves it empty, and its marks."""
        if not self._by_machines(owners):
            return None
        if self._fills(at):
            # Reports have always used this name for a Secret with no data.
            whole = self._sides.ref.is_secret and not self._sides.desired.get("data")
            rule = "filled-secret" if whole else "placeholder"
            return Why(rule, "Git leaves this empty for a controller to fill")
        is_mark = at.path[:2] in _MARKS and at.desired is ABSENT and not self._is_high(at)
        if is_mark and all(owner.manager in self._fillers for owner in owners):
            return Why("placeholder", "a mark of the controller that fills what Git leaves empty")
        return None

    def _fills(self, at: Difference) -> bool:
        """Whether Git leaves the value empty. Charts emit `{}` and `[]` anyway, so not those."""
        if at.live is ABSENT or at.form != "value" or not isinstance(at.path[-1], str):
            return False
        if at.path[0] in _DATA and self._has_no_data:
            return True
        if at.desired not in (ABSENT, None, "") and self._sides.declares(at):
            return False
        path = at.desired_path or at.path
        written = "" if at.desired == "" else value_at(self._sides.source.manifest, path)
        return written in (None, "") and not (
            isinstance(at.live, (dict, list)) and self._is_high(at)
        )

    @cached_property
    def _has_no_data(self) -> bool:
        sides = self._sides
        maps = (sides.desired.get(field) for field in _DATA)
        return (sides.ref.group, sides.ref.kind) in (("", "Secret"), ("", "ConfigMap")) and not any(
            any(values.values()) for values in maps if isinstance(values, dict)
        )

    @cached_property
    def _fillers(self) -> set[str]:
        attribution = self._sides.attribution
        filled = (at for at in self._sides.differences if self._fills(at))
        return {owner.manager for at in filled for owner in attribution.owners(at)}

    def _status_writer(self, at: Difference, owners: list[Entry]) -> Why | None:
        """Explains an addition by the controller that writes the object's status."""
        sides = self._sides
        if sides.declares(at) or at.live is ABSENT or not self._by_machines(owners):
            return None
        if at.path[:2] not in _MARKS and not sides.shape.custom:
            return None
        # The last writer of a list owns all of it, a person's earlier additions too.
        if at.is_in_atomic and (not isinstance(at.path[-1], str) or self._is_high(at)):
            return None
        writers = {e.manager for e in sides.attribution.ownership.entries if e.writes_status}
        if all(owner.manager in writers for owner in owners):
            return Why("status-writer", "added by the controller that writes the object's status")
        return None

    def _by_machines(self, owners: list[Entry]) -> bool:
        return bool(owners) and all(map(self._sides.attribution.is_machine, owners))

    def _is_high(self, at: Difference) -> bool:
        return severity_of(self._sides.ref, at) == "high"


def _grant(row: Handover, holder: Object, evidence: str) -> Grant:
    counts = row.counts.of(holder) if row.counts else None
    why = (
        Why("autoscaler", f"{evidence} allows {counts.least} to {counts.most}")
        if counts
        else Why("handed-over", f"{evidence} hands this to {row.to}")
    )
    return Grant(
        why=why,
        paths=row.paths_for(holder),
        writes=row.writes,
        managers=row.managers,
        counts=counts,
        weights=tuple(weight for place in row.weights for weight in place.of(holder)),
        handed_over=True,
        anyone=row.anyone,
    )
