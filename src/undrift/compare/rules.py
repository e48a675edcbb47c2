"""The rules by which a difference can be shown to be no drift."""

from functools import cached_property
from typing import Any

from undrift.compare.difference import Difference, present
from undrift.compare.gaps import gaps_for
from undrift.compare.grants import Grants
from undrift.compare.harmless import Harmless, harmless_at
from undrift.compare.ignore import ignored_paths, near_misses, rules_for
from undrift.compare.inside import leaves, sparing
from undrift.compare.ownership import ANCIENT_CHANGES, BEFORE_FIRST_APPLY
from undrift.compare.patterns import any_glob
from undrift.compare.respelling import respelled
from undrift.compare.schema import ANY
from undrift.compare.severity import severity_of
from undrift.compare.sides import Sides, Why
from undrift.model.errors import InputError
from undrift.model.objects import Notice, Object, identical
from undrift.model.paths import ABSENT, Path, key_text, with_value
from undrift.model.policy import IgnoreRule

_AGGREGATORS = (
    "clusterrole-aggregation-*",
    "kube-controller-manager",
    "k3s",
    BEFORE_FIRST_APPLY,
    ANCIENT_CHANGES,
)
# Argo CD rewrites its own objects through Go structs, which drop or add these when empty.
_ARGO_KINDS = ("Application", "AppProject")
_ARGO_BLOCKS = ("helm", "kustomize", "directory", "jsonnet", "syncPolicy")


ADMISSION = Why("admission", "no manager wrote it, so admission added it")


class Rules:
    """Applies the rules to one object. Those that need no `managedFields` are tried first."""

    def __init__(self, sides: Sides) -> None:
        self._sides, self._context = sides, sides.context
        # Warnings about ignore rules that could not be applied, and so explain nothing.
        self.warnings: dict[str, Notice] = {}
        self.grants = Grants(sides)
        self._edited_units: dict[Path, bool] = {}

    def explain(self, difference: Difference) -> Why | None:
        return self._certain(difference) or self._beside_an_edit(difference)

    def _certain(self, difference: Difference) -> Why | None:
        return (
            self._harmless(difference)
            or self._tracking_mark(difference)
            or self._left_by_deployer(difference)
            or self._aggregated(difference)
            or self._not_comparable(difference)
            or _null(difference)
            or self._emptied_by_argocd(difference)
            or self._known_type(difference)
            or self._ignored_path(difference)
            or self._ignored_manager(difference)
            or respelled(self._sides, difference)
            or self.grants.explain(difference)
            or self._admitted(difference)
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
        if row.writes == "order":
            return _same_items(difference)
        if row.writes != "any" and difference.live is ABSENT:
            return False
        if row.writes == "add" and self._sides.declares(difference):
            return False
        written = present(difference.live, difference.desired)
        if written in row.except_values or (
            row.values and not any(identical(written, value) for value in row.values)
        ):
            return False
        if row.owners == "any":
            return True
        attribution = self._sides.attribution
        owners = [e for e in attribution.owners(difference) if not e.is_servers]
        if not all(any_glob(row.managers, entry.manager) for entry in owners):
            return False
        actors = {attribution.actor(entry) for entry in owners}
        if row.owners == "nobody":
            return not owners and attribution.intact
        if row.owners == "deployers":
            return actors <= {"deployer"}
        if row.owners == "machines":
            return "person" not in actors
        return actors.isdisjoint({"person", "deployer"})

    def _tracking_mark(self, difference: Difference) -> Why | None:
        if difference.live is not ABSENT and self._context.marks.get(difference.path) == (
            difference.live
        ):
            return Why("tracking", "the deployer's tracking metadata")
        return None

    def _left_by_deployer(self, difference: Difference) -> Why | None:
        """Explains what a mark tells the deployer to leave.

        An item in an unkeyed list is no addition.
        """
        grant = self._sides.source.grant
        if grant and (
            grant.covers == "everything"
            or not (self._sides.declares(difference) or difference.is_in_atomic)
        ):
            return Why("handed-over", f"{grant.mark} tells the deployer to leave this")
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
        """Explains a value that Git does not determine. An added or removed key is still drift."""
        source = self._sides.source
        if difference.one_sided:
            return self._randomly_named(difference) if source.volatile else None
        if source.masked and (difference.path[0] == "data" or _is_argocd_mask(difference.desired)):
            return Why("masked", "Argo CD's API masks the value, so it is not comparable")
        if self._sides.is_volatile(difference.desired_path or difference.path) and (
            not self._edited_by_hand(difference)
        ):
            cause = "is encrypted in Git" if source.encrypted else "differs between two renders"
            return Why("volatile", f"the value {cause}")
        return None

    def _edited_by_hand(self, difference: Difference) -> bool:
        """Whether a person wrote this value, and not just another part of the same unkeyed list."""
        sides = self._sides
        actors = {sides.attribution.actor(e) for e in sides.attribution.owners(difference)}
        if actors != {"person"}:
            return False
        return all(map(sides.holds_volatile, leaves(self._whole(difference))))

    def _randomly_named(self, difference: Difference) -> Why | None:
        """Explains the deployer's keys in a map or list whose keys differ between renders."""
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
        parents = sides.parents(difference)
        value = present(difference.live, difference.desired)
        if all(isinstance(parent, dict) for parent in parents) and _is_hollow(path[-1], value):
            return Why("empty", "to Argo CD an empty value is the same as none")
        return None

    def _known_type(self, difference: Difference) -> Why | None:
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
            by = by or self._ignored_after_sync(difference)
        return Why("ignored", f"ignoreDifferences: {by}") if by else None

    def _ignored_after_sync(self, difference: Difference) -> str | None:
        """Finds a rule whose condition, such as a controller's label, only the live object meets.

        Argo CD applies it to the object as a sync would leave it, which still has that label.
        """
        sides, path = self._sides, difference.path
        if difference.unit or difference.form != "value" or not _lookup(self._ignored_live, path):
            return None
        synced = with_value(sides.live, path, difference.desired)
        return _lookup(ignored_paths(synced, sides.shape, self._ignore_rules, self._select), path)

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

    def _ignored_manager(self, difference: Difference) -> Why | None:
        named = {name for rule in self._ignore_rules for name in rule.managed_fields_managers}
        owners = self._sides.attribution.owners(difference) if named else []
        ignored = [entry for entry in owners if entry.manager in named]
        # The owners of a map may each own a different part of it.
        shared = isinstance(difference.live, dict) and difference.unit is None
        if ignored and (not shared or len(ignored) == len(owners)):
            return Why("ignored", f"ignoreDifferences: manager {ignored[0].manager}")
        return None

    def _beside_an_edit(self, difference: Difference) -> Why | None:
        """Explains a controller's part of an atomic value in which someone changed another part.

        The last writer owns all of such a value, so `managedFields` cannot say who wrote this part.
        It is explained only while the other part is a finding, so the object is never called
        Synced.
        """
        attribution = self._sides.attribution
        owners = attribution.owners(difference) if difference.is_in_atomic else []
        if all(attribution.actor(owner) == "deployer" for owner in owners):
            return None
        why = self.grants.may_explain(difference)
        return why if why and self._differs_elsewhere(difference) else None

    def _differs_elsewhere(self, at: Difference) -> bool:
        unit = at.unit or ()
        if unit not in self._edited_units:
            whole = self._whole(at)
            wanted = sparing(whole, lambda p: bool(self._certain(p) or self.grants.may_explain(p)))
            self._edited_units[unit] = not identical(wanted, whole.live)
        return self._edited_units[unit]

    def _whole(self, at: Difference) -> Difference:
        """Returns the difference of the whole atomic value that contains `at`."""
        unit = at.unit or at.path
        values = self._sides.in_desired(unit), self._sides.in_live(unit)
        return Difference(unit, *values, ANY, at.trail[: len(unit)], unit)

    def _admitted(self, difference: Difference) -> Why | None:
        sides = self._sides
        gaps = gaps_for(sides.ref.group, sides.ref.kind)
        if (
            difference.live is ABSENT
            or difference.form in ("order", "repeats")
            or sides.attribution.owners(difference)
            or sides.declares(difference)
            or gaps.loses_owner(difference)
            or not sides.attribution.intact
            or severity_of(sides.ref, difference) == "high"
        ):
            return None
        return ADMISSION


def _null(difference: Difference) -> Why | None:
    """Explains a null that client-side apply dropped, or that a Go client added."""
    dropped = difference.desired is None and difference.live is ABSENT
    added = difference.live is None and difference.path[-1] == "creationTimestamp"
    if isinstance(difference.path[-1], str) and (dropped or added):
        return Why("empty", "a null is the same as no value")
    return None


def _same_items(difference: Difference) -> bool:
    sides = difference.desired, difference.live
    return all(isinstance(side, list) for side in sides) and (
        sorted(map(key_text, sides[0])) == sorted(map(key_text, sides[1]))
    )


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
