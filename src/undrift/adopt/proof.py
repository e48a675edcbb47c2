"""Judges the render of an edit: the chosen findings must be gone, and nothing else changed."""

import math
import re
from collections.abc import Collection, Iterable, Sequence
from difflib import SequenceMatcher

from msgspec import Struct, field
from msgspec.structs import replace

from undrift.adopt.goal import goal_of
from undrift.adopt.renders import Objects, Renders
from undrift.adopt.validity import rejections
from undrift.cluster.live import Live
from undrift.compare.canonical import canonical
from undrift.compare.difference import Difference, differences
from undrift.compare.findings import Drift
from undrift.compare.inside import nodes
from undrift.compare.schema import UNKNOWN_KIND
from undrift.model.hooks import is_hook
from undrift.model.objects import Desired, Object, Ref, identical
from undrift.model.paths import ABSENT, format_path, value_at
from undrift.scan.checker import Checker
from undrift.scan.lister import ClusterLister
from undrift.scan.placement import ResolvedObject
from undrift.scan.results import CheckResult, Compared
from undrift.scan.selection import Selection

_DIGEST = re.compile(r"[0-9a-f]{32,128}")
_WORDS = re.compile(r"\w+|\W")
_LONGEST_BY_WORD = 2000
# The fields that charts compute from others: a version label from an image, a heap size from a
# limit, a flag from the number of replicas, a node port from a Service's type.
_COMPUTED = frozenset({"labels", "annotations", "env", "args", "command", "nodePort"})


class Outcome(Struct, kw_only=True):
    """What an edit did. Its texts name objects and paths, and never a value."""

    objects: Objects
    # How much is left of the findings that the edit is for. It is zero once they are gone.
    distance: float = 0
    side_effects: list[str] = field(default_factory=list)
    # What must follow from any such edit, such as a new checksum.
    consequences: list[str] = field(default_factory=list)
    # Harmless changes that a chart may force. They pass, with a warning, if no edit avoids them.
    compromises: list[str] = field(default_factory=list)
    # The places that the source computes from the edited field. Each is also a compromise.
    followers: list[tuple[Ref, Difference]] = field(default_factory=list)

    @property
    def passes(self) -> bool:
        return not self.distance and not self.side_effects

    @property
    def unasked(self) -> list[str]:
        """All that it changed besides the findings, with the computed values that followed."""
        return [*self.side_effects, *(_change(ref, change) for ref, change in self.followers)]


class Proof:
    """Judges each edit of one source against the edits that were accepted before it.

    `chosen` are the ids of all the findings to adopt.
    """

    def __init__(
        self,
        renders: Renders,
        scanned: Iterable[CheckResult],
        chosen: Collection[str],
        checker: Checker,
    ) -> None:
        self._renders, self._chosen = renders, chosen
        self._scanned = {item.ref: item for item in scanned if isinstance(item, Compared)}
        self._checker = Checker(checker.policy, Selection())
        self._lister = ClusterLister(next(iter(self._scanned.values())).target.cluster)
        self._drifts: dict[Ref, dict[str, Drift]] = {}
        self._unscanned: dict[Ref, Live | None] = {}
        self._followers: list[tuple[Ref, Difference]] = []
        self.objects = renders.first

    def drifts(self, ref: Ref) -> dict[str, Drift]:
        """The object's findings after the edits so far, by id."""
        if ref not in self._drifts:
            self._drifts[ref] = {d.finding.id: d for d in self._check(self.objects[ref]).drifts}
        return self._drifts[ref]

    def first_drifts(self, ref: Ref) -> dict[str, Drift]:
        """Its findings before any edit."""
        return {d.finding.id: d for d in self._check(self._renders.first[ref]).drifts}

    def goal(self, ref: Ref, ids: Collection[str]) -> Object:
        item, scanned = self.objects[ref], self._scanned[ref]

        def judge(manifest: Object) -> Sequence[Drift]:
            return self._check(replace(item, source=replace(item.source, manifest=manifest))).drifts

        return goal_of(item.source.manifest, scanned.live.body(), scanned.shape, ids, judge)

    def accept(self, outcome: Outcome) -> None:
        for ref in self._changed(outcome.objects):
            self._drifts.pop(ref, None)
        self._followers += outcome.followers
        self.objects = outcome.objects

    def has_followed(self, ref: Ref, here: Difference) -> bool:
        """Whether an earlier edit has changed the place, as a value computed from it."""
        return any(ref == other and here.overlaps(moved) for other, moved in self._followers)

    def weigh(self, rendered: Sequence[Desired], focus: Ref, ids: Collection[str]) -> Outcome:
        """Judges the render of a proposed edit.

        The edit is for the findings `ids` of the object `focus`. It may also remove other chosen
        findings, but must not change one without removing it.
        """
        objects, renamed = self._renders.comparable(rendered)
        outcome = Outcome(objects=objects)
        outcome.side_effects += [f"remove {ref}" for ref in self.objects if ref not in objects]
        added = (item for ref, item in objects.items() if ref not in self.objects)
        outcome.side_effects += [f"add {item.ref}" for item in added if not self._is_live(item)]
        changed = self._changed(objects)
        in_hand = [drift for key, drift in self.drifts(focus).items() if key in ids]
        if focus not in changed:
            outcome.distance = sum(map(_size, in_hand))
        # An image may move a label, but a label is never adopted by moving other fields.
        may_follow = not any(is_computed(focus, drift.difference) for drift in in_hand)
        for ref in changed:
            if is_hook(objects[ref].source.manifest) and ref != focus:
                outcome.compromises.append(f"the hook {ref} changes as well")
                continue
            for change in self._weigh_object(outcome, ref, ids, hashed=len(changed) > 1):
                if may_follow and is_computed(ref, change):
                    outcome.followers.append((ref, change))
                    outcome.compromises.append(
                        f"{ref}: {format_path(change.path)} is computed from the adopted value, "
                        "so the next sync changes it too"
                    )
                else:
                    outcome.side_effects.append(_change(ref, change))
        outcome.consequences += [
            f"{ref} gets a new hash in its name: the next sync replaces it, and restarts its pods"
            for ref in renamed
        ]
        return outcome

    def _changed(self, objects: Objects) -> list[Ref]:
        pairs = ((ref, item, self.objects.get(ref)) for ref, item in objects.items())
        return [
            ref
            for ref, new, old in pairs
            if old and not identical(old.source.manifest, new.source.manifest)
        ]

    def _is_live(self, item: ResolvedObject) -> bool:
        """Whether the cluster already has just this, as when a release was upgraded by hand."""
        name = item.ref.namespace, item.ref.name
        if item.resource and item.ref not in self._unscanned:
            found = item.target.cluster.read(item.resource, [name]).objects
            self._unscanned[item.ref] = found.get(name)
        live = self._unscanned.get(item.ref)
        checked = self._checker.check(item, live, self._lister, dry_run=False)
        return checked.report.status == "Synced"

    def _check(self, item: ResolvedObject) -> CheckResult:
        live = self._scanned[item.ref].live
        return self._checker.check(item, live, self._lister, dry_run=False)

    def _weigh_object(
        self, outcome: Outcome, ref: Ref, ids: Collection[str], *, hashed: bool
    ) -> list[Difference]:
        """Records what an edit did to one object. Returns the changes that nobody asked for."""
        old, new = self.objects[ref], outcome.objects[ref]
        shape = (old.resource and old.target.cluster.shape(old.resource)) or UNKNOWN_KIND
        sides = (canonical(item.source.manifest, shape) for item in (old, new))
        changes = [c for c in differences(next(sides), next(sides), shape) if c.form != "order"]
        sums = [change.path for change in changes if hashed and is_checksum(change)]
        changes = [change for change in changes if change.path not in sums]
        if len(new.source.warnings) > len(old.source.warnings):
            # An override of a checksum would keep pods from restarting ever again.
            is_harmful = any(map(is_checksum, changes))
            effects = outcome.side_effects if is_harmful else outcome.compromises
            effects.append(f"repeat a key in {ref}" if is_harmful else f"{ref} gets a key twice")
        known = set(rejections(ref, old.source.manifest))
        outcome.side_effects += [r for r in rejections(ref, new.source.manifest) if r not in known]
        if live := (ref in self._scanned and self._scanned[ref].live):
            checked = self._check(new)
            if _flaws(checked) > _flaws(self._check(old)):
                outcome.side_effects.append(f"make {ref} invalid")
                outcome.distance = math.inf
            after = [drift for drift in checked.drifts if drift.difference.path not in sums]
            sums = [d.difference.path for d in checked.drifts if d.difference.path in sums]
            meant, new_findings = self._weigh_findings(outcome, ref, after, ids)
            body = canonical(live.body(), shape)
            changes = new_findings + [
                change
                for change in changes
                if not any(change.overlaps(other) for other in meant)
                and not identical(change.live, value_at(body, change.path))
            ]
        outcome.consequences += [
            f"{ref}: the checksum {path[-1]} follows, so the next sync restarts its pods"
            for path in sums
        ]
        return changes

    def _weigh_findings(
        self, outcome: Outcome, ref: Ref, after: list[Drift], ids: Collection[str]
    ) -> tuple[list[Difference], list[Difference]]:
        """Records what an edit did to an object's findings.

        Returns the places that it has accounted for, and the findings that the edit has caused.
        """
        before = self.drifts(ref)
        in_hand = [drift.difference for key, drift in before.items() if key in ids]
        gone = before.keys() - {drift.finding.id for drift in after}
        unasked = (before[key].difference for key in sorted(gone) if key not in self._chosen)
        outcome.side_effects += [_change(ref, d) for d in unasked if not is_checksum(d)]
        meant = [*in_hand, *(before[key].difference for key in gone)]
        caused = []
        for drift in after:
            here, old = drift.difference, before.get(drift.finding.id)
            same = old and (here.form == "order" or identical(old.difference.desired, here.desired))
            if same and drift.finding.id not in ids:
                continue
            meant.append(here)
            moved_default = not drift.declared and here.desired is not ABSENT
            if (
                here.form == "order"
                and not old
                and _may_be_reordered(self.objects[ref], outcome, here)
            ):
                where = f"{ref}: {format_path(here.path)}"
                outcome.compromises.append(f"{where} is in another order until the next sync")
            elif any(here.overlaps(other) for other in in_hand) or moved_default:
                outcome.distance += _size(drift)
            else:
                caused.append(here)
        return meant, caused


def is_computed(ref: Ref, change: Difference) -> bool:
    """Whether the place is one that may follow an edit of another field."""
    path = change.path
    if path[0] in ("data", "stringData"):
        return ref.kind == "ConfigMap"
    # The server lets nothing in a StatefulSet's claim templates change.
    is_fixed = "volumeClaimTemplates" in path
    return not is_fixed and any(isinstance(step, str) and step in _COMPUTED for step in path)


def _change(ref: Ref, difference: Difference) -> str:
    return f"change {format_path(difference.path)} of {ref}"


def _flaws(checked: CheckResult) -> int:
    """Counts what does not fit the kind's schema."""
    unknown = sum(warning.type == "unknown-field" for warning in checked.report.warnings)
    return unknown + (checked.report.status == "Unknown")


def is_checksum(change: Difference) -> bool:
    """Whether a label or an annotation goes from one digest to another."""
    sides = (change.desired, change.live)
    is_note = change.path[-2:-1] in (("annotations",), ("labels",))
    return is_note and all(isinstance(side, str) and _DIGEST.fullmatch(side) for side in sides)


def _may_be_reordered(old: ResolvedObject, outcome: Outcome, order: Difference) -> bool:
    """Whether a list's new order is harmless.

    Variables may be, if the old ones keep their order and none refers to another.
    """
    lists = [value_at(item.source.manifest, order.path) for item in (old, outcome.objects[old.ref])]
    if order.path[-1] != "env" or not all(isinstance(items, list) for items in lists):
        return False
    before, after = ([item.get("name") for item in items] for items in lists)
    kept = [name for name in before if name in after] == [name for name in after if name in before]
    added = [item for item in lists[1] if item.get("name") not in before]
    used = any(f"$({item.get('name')})" in str(lists[1]) for item in added)
    return kept and not used and "$(" not in str(added)


def _size(drift: Drift) -> float:
    """Measures a finding.

    It shrinks with each part that is put right, be that only a word of a text. A wrong value
    counts from 1 to 2, and a missing or surplus one more, so that to add it at all is progress.
    """
    total = 0.0
    for part in nodes(replace(drift.difference, desired=drift.wanted)):
        sides = part.desired, part.live
        if all(isinstance(side, str) for side in sides):
            short = max(map(len, sides)) < _LONGEST_BY_WORD
            words = [_WORDS.findall(side) if short else side.splitlines() for side in sides]
            total += 2 - SequenceMatcher(None, words[0], words[1], autojunk=False).ratio()
        else:
            total += 2.5 if part.one_sided else 1
    return total
