"""Step 4's rules: each way in which one difference can be shown to be no drift."""

from functools import cached_property
from typing import Any

from msgspec import Struct

from undrift.compare.catalogue import allows, entries_for
from undrift.compare.difference import Difference, present
from undrift.compare.gaps import gaps_for
from undrift.compare.harmless import Harmless, harmless_at
from undrift.compare.ignore import ignored_paths, near_misses, rules_for
from undrift.compare.inside import leaves, sparing
from undrift.compare.ownership import BEFORE_FIRST_APPLY, Entry
from undrift.compare.patterns import any_glob, covers
from undrift.compare.schema import ANY
from undrift.compare.severity import severity_of
from undrift.compare.sides import Sides
from undrift.model.errors import InputError
from undrift.model.objects import Notice, Object, identical
from undrift.model.paths import ABSENT, Path
from undrift.model.policy import ControllerEntry, IgnoreRule

_AGGREGATORS = ("clusterrole-aggregation-*", "kube-controller-manager", "k3s", BEFORE_FIRST_APPLY)
# Argo CD rewrites its own objects through Go structs, which drop or add these when empty.
_ARGO_KINDS = ("Application", "AppProject")
_ARGO_BLOCKS = ("helm", "kustomize", "directory", "jsonnet", "syncPolicy")


class Why(Struct, frozen=True):
    """`rule` is a stable name, and `reason` is for people."""

    rule: str
    reason: str


class Rules:
    """The rules as they apply to one object. Those that need no managedFields come first."""

    def __init__(self, sides: Sides) -> None:
        self._sides, self._context = sides, sides.context
        # About ignore rules that could not be applied, and so explain nothing.
        self.warnings: dict[str, Notice] = {}

    def explain(self, difference: Difference) -> Why | None:
        return (
            self._harmless(difference)
            or self._tracking_mark(difference)
            or self._autoscaled(difference)
            or self._aggregated(difference)
            or self._not_comparable(difference)
            or _null(difference)
            or self._emptied_by_argocd(difference)
            or self._respelled(difference)
            or self._ignored_path(difference)
            or self._by_ownership(difference)
        )

    @cached_property
    def _ignore_rules(self) -> list[IgnoreRule]:
        rules = (*self._context.policy.ignore_differences, *self._context.ignore)
        for message in near_misses(self._sides.ref, rules):
            self.warnings[message] = Notice("ignore-rule-miss", message)
        return rules_for(self._sides.ref, rules)

    def _harmless(self, difference: Difference) -> Why | None:
        for row in harmless_at(self._sides.ref.group, self._sides.ref.kind, difference.trail):
            if self._fits(row, difference):
                return Why(row.rule, row.reason)
        return None

    def _fits(self, row: Harmless, difference: Difference) -> bool:
        if row.writes != "any" and difference.live is ABSENT:
            return False
        if row.writes == "add" and self._sides.declares(difference):
            return False
        if difference.live in row.except_values or (
            row.values and difference.live not in row.values
        ):
            return False
        if row.owners == "any":
            return True
        attribution = self._sides.attribution
        owners = [e for e in attribution.owners(difference) if e.manager != BEFORE_FIRST_APPLY]
        if not all(any_glob(row.managers, entry.manager) for entry in owners):
            return False
        actors = {attribution.actor(entry) for entry in owners}
        if row.owners == "nobody":
            return not owners and attribution.intact
        if row.owners == "deployers":
            return actors <= {"deployer"}
        return actors.isdisjoint({"person", "deployer"})

    def _tracking_mark(self, difference: Difference) -> Why | None:
        if difference.live is not ABSENT and self._context.marks.get(difference.path) == (
            difference.live
        ):
            return Why("tracking", "the deployer's tracking metadata")
        return None

    def _autoscaled(self, difference: Difference) -> Why | None:
        allowed = self._context.autoscaler
        if allowed and difference.path == ("spec", "replicas") and difference.live in allowed:
            return Why("autoscaler", f"{allowed.scaler} allows {allowed.least} to {allowed.most}")
        return None

    def _aggregated(self, difference: Difference) -> Why | None:
        sides = self._sides
        aggregates = "aggregationRule" in sides.desired and "aggregationRule" in sides.live
        if not (aggregates and sides.ref.kind == "ClusterRole" and difference.path[0] == "rules"):
            return None
        # While no role matches, the controller leaves whatever is written here in force.
        owners = sides.attribution.owners(difference) if present(difference.live, []) else []
        if owners and not any(any_glob(_AGGREGATORS, owner.manager) for owner in owners):
            return None
        return Why("aggregated", "the rules are gathered from other ClusterRoles")

    def _not_comparable(self, difference: Difference) -> Why | None:
        """The value is unknown, but a key that came or went is still a finding."""
        source = self._sides.source
        if difference.one_sided:
            return self._randomly_named(difference) if source.volatile else None
        if source.masked and (difference.path[0] == "data" or _is_argocd_mask(difference.desired)):
            return Why("masked", "Argo CD's API masks the value, so it is not comparable")
        if self._sides.is_volatile(difference.desired_path or difference.path) and (
            not self._edited_by_hand(difference)
        ):
            return Why("volatile", "the value differs between two renders")
        return None

    def _edited_by_hand(self, difference: Difference) -> bool:
        """The last writer of an unkeyed list owns all of it, and may have changed another part."""
        sides = self._sides
        actors = {sides.attribution.actor(e) for e in sides.attribution.owners(difference)}
        if actors != {"person"}:
            return False
        unit = difference.unit or difference.path
        whole = Difference(unit, sides.at(sides.desired, unit), sides.at(sides.live, unit), ANY)
        return all(map(sides.holds_volatile, leaves(whole)))

    def _randomly_named(self, difference: Difference) -> Why | None:
        """In a map or list whose very keys differ between renders, the deployer's are expected."""
        attribution = self._sides.attribution
        if self._sides.is_volatile((difference.desired_path or difference.path)[:-1]) and all(
            attribution.actor(owner) == "deployer" for owner in attribution.owners(difference)
        ):
            return Why("volatile", "the keys here differ between two renders")
        return None

    def _emptied_by_argocd(self, difference: Difference) -> Why | None:
        sides, path = self._sides, difference.path
        if sides.ref.group != "argoproj.io" or sides.ref.kind not in _ARGO_KINDS:
            return None
        if not difference.one_sided or path[0] != "spec" or "valuesObject" in path:
            return None
        # `automated: {prune: false}` is not nothing, though its one field is.
        parents = (
            sides.at(sides.desired, (difference.desired_path or path)[:-1]),
            sides.at(sides.live, path[:-1]),
        )
        value = present(difference.live, difference.desired)
        if all(isinstance(parent, dict) for parent in parents) and _is_hollow(path[-1], value):
            return Why("empty", "to Argo CD an empty value is the same as none")
        return None

    def _respelled(self, difference: Difference) -> Why | None:
        ref = self._sides.ref
        for known in self._context.known_types:
            if (known.group, known.kind) == (ref.group, ref.kind) and known.equates(difference):
                return Why("known-type", f"the same value, read as a {known.type}")
        return None

    def _ignored_path(self, difference: Difference) -> Why | None:
        if not self._ignore_rules:
            return None
        if difference.desired is ABSENT:
            by = _lookup(self._ignored_live, difference.path)
        else:
            by = _lookup(self._ignored_desired, difference.desired_path or difference.path)
        return Why("ignored", f"ignoreDifferences: {by}") if by else None

    @cached_property
    def _ignored_desired(self) -> dict[Path, str]:
        return ignored_paths(
            self._sides.desired, self._sides.shape, self._ignore_rules, self._select
        )

    @cached_property
    def _ignored_live(self) -> dict[Path, str]:
        return ignored_paths(self._sides.live, self._sides.shape, self._ignore_rules, self._select)

    def _select(self, expression: str, obj: Object) -> list[Any]:
        try:
            return self._context.select(expression, obj)
        except InputError as error:
            self.warnings[expression] = Notice("ignore-rule", str(error))
            return []

    def _by_ownership(self, difference: Difference) -> Why | None:
        owners = self._sides.attribution.owners(difference)
        return (
            self._ignored_manager(difference, owners)
            or self._catalogued(difference, owners)
            or self._filled_secret(difference, owners)
            or self._controller_metadata(difference, owners)
            or (None if owners else self._admitted(difference))
        )

    def _ignored_manager(self, difference: Difference, owners: list[Entry]) -> Why | None:
        named = {name for rule in self._ignore_rules for name in rule.managed_fields_managers}
        ignored = [entry for entry in owners if entry.manager in named]
        # The owners of a map may each own a different part of it.
        shared = isinstance(difference.live, dict) and difference.unit is None
        if ignored and (not shared or len(ignored) == len(owners)):
            return Why("ignored", f"ignoreDifferences: manager {ignored[0].manager}")
        return None

    @cached_property
    def _controllers(self) -> list[ControllerEntry]:
        return entries_for(self._sides.ref, self._sides.desired, self._context.policy)

    def _catalogued(self, difference: Difference, owners: list[Entry]) -> Why | None:
        declared = self._sides.declares(difference)
        for entry in self._controllers:
            if allows(entry, difference, declared=declared) and (
                self._wrote(entry, owners, difference, declared=declared)
            ):
                unverified = "" if entry.verified else " (unverified entry)"
                return Why("controller", f"{entry.name} writes this{unverified}")
        return None

    def _wrote(
        self, entry: ControllerEntry, owners: list[Entry], at: Difference, *, declared: bool
    ) -> bool:
        attribution = self._sides.attribution
        managers = [owner.manager for owner in owners]
        if managers == [BEFORE_FIRST_APPLY] or not (owners or attribution.intact):
            return entry.when_wiped and at.live is not ABSENT
        others = [o for o in owners if not any_glob(entry.managers, o.manager)]
        if len(others) < len(owners) and all(attribution.actor(o) == "deployer" for o in others):
            return True
        # Whoever last wrote an atomic value owns all of it, the controller's additions too.
        added_inside = at.unit is not None and at.form == "value" and not declared
        on_object = (e.manager for e in attribution.ownership.entries)
        return (
            added_inside
            and any(any_glob(entry.managers, manager) for manager in on_object)
            and (
                all(attribution.actor(owner) == "deployer" for owner in others)
                or self._differs_beyond(entry, at)
            )
        )

    def _differs_beyond(self, entry: ControllerEntry, at: Difference) -> bool:
        """If not, the atomic value's last writer can have changed only the controller's parts."""
        sides, unit = self._sides, at.unit or ()
        values = sides.at(sides.desired, unit), sides.at(sides.live, unit)
        whole = Difference(unit, *values, ANY, at.trail[: len(unit)])
        wanted = sparing(whole, lambda part: allows(entry, part, declared=False))
        return not identical(wanted, whole.live)

    def _filled_secret(self, difference: Difference, owners: list[Entry]) -> Why | None:
        sides = self._sides
        if not sides.ref.is_secret or difference.path[0] != "data" or sides.desired.get("data"):
            return None
        # Argo CD's server stands for a person elsewhere, but fills its own Secret at start-up.
        applications = [
            owner
            for owner in owners
            if owner.manager == "argocd-server"
            or sides.attribution.actor(owner) in ("controller", "unknown")
        ]
        lost = any(owner.manager == BEFORE_FIRST_APPLY for owner in owners)
        if owners and applications == owners and not lost:
            return Why("filled-secret", "Git leaves the Secret empty for its application to fill")
        return None

    def _controller_metadata(self, difference: Difference, owners: list[Entry]) -> Why | None:
        if difference.path[:2] not in (("metadata", "labels"), ("metadata", "annotations")):
            return None
        attribution = self._sides.attribution
        writers = {e.manager for e in attribution.ownership.entries if e.writes_status}
        if (
            owners
            and difference.desired is ABSENT
            and all(owner.manager in writers for owner in owners)
            and all(attribution.actor(owner) in ("controller", "unknown") for owner in owners)
        ):
            return Why("status-writer", "added by the controller that writes the object's status")
        return None

    def _admitted(self, difference: Difference) -> Why | None:
        sides = self._sides
        if (
            difference.live is ABSENT
            or difference.form in ("order", "repeats")
            or sides.declares(difference)
            or covers(gaps_for(sides.ref.group, sides.ref.kind).lost, difference.trail)
            or not sides.attribution.intact
            or severity_of(sides.ref, difference) == "high"
        ):
            return None
        return Why("admission", "no manager wrote it, so admission added it")


def _null(difference: Difference) -> Why | None:
    """Where a custom kind keeps nulls, client-side apply drops Git's and Go clients add theirs."""
    dropped = difference.desired is None and difference.live is ABSENT
    added = difference.live is None and difference.path[-1] == "creationTimestamp"
    if isinstance(difference.path[-1], str) and (dropped or added):
        return Why("empty", "a null is the same as no value")
    return None


def _lookup(paths: dict[Path, str], path: Path) -> str | None:
    """The entry for `path` or for an ancestor of it."""
    return next((paths[path[:n]] for n in range(len(path) + 1) if path[:n] in paths), None)


def _is_argocd_mask(value: Any) -> bool:
    return isinstance(value, str) and len(value) >= 8 and not value.strip("+")


def _is_hollow(name: object, value: Any) -> bool:
    if isinstance(value, dict):
        return name in _ARGO_BLOCKS and all(_is_hollow(*field) for field in value.items())
    # These two are on when absent.
    return name not in ("enabled", "warn") and (value is False or value in ("", []))
