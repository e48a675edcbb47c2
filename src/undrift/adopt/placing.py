"""Finds a proven edit for each finding, one after another, on one growing draft."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import groupby, product

from msgspec import Struct, field

from undrift.adopt.editor import Editor, Task
from undrift.adopt.editors import Editors
from undrift.adopt.files import Draft
from undrift.adopt.merge_patch import patch_for
from undrift.adopt.plan import Item, Refused
from undrift.adopt.proof import Proof, is_checksum, is_computed
from undrift.adopt.refusal import Refusal
from undrift.adopt.renders import Renders
from undrift.compare.findings import Drift
from undrift.model.errors import UndriftError
from undrift.model.objects import Ref, identical
from undrift.model.report import Finding, by_change
from undrift.model.yaml.writer import dump
from undrift.scan.progress import Progress
from undrift.scan.results import Compared
from undrift.scan.run import Scan

_EFFECTS_NAMED = 3
_OWN_CHANGE = "the checkout has a change of its own here: sync it first"
_FOLLOWS = (
    "the chart computes it from another adopted value, and a second key would cancel that: "
    "sync, and adopt it if it still differs"
)

# Chooses which findings of an object are tried together, and in what order.
_Batching = Callable[[Ref, list[Drift]], list[list[Drift]]]


class _Object(Struct):
    """An object with its chosen findings, and what has been tried for them."""

    item: Compared
    drifts: list[Drift]
    # None while the object has no editor.
    proof: Proof | None = None
    # Why an edit failed, by the finding's id.
    reasons: dict[str, str] = field(default_factory=dict)
    tried: list[tuple[list[str], Draft]] = field(default_factory=list)


class Placing:
    """Finds a proven edit for each finding. Its public fields hold the result."""

    def __init__(self, scan: Scan, editors: Editors) -> None:
        self._scan, self._editors = scan, editors
        self._proofs: dict[Editor, Proof] = {}
        self._chosen: set[str] = set()
        self.draft: Draft = {}
        self.adopted: list[Item] = []
        self.refused: list[Refused] = []
        self.notes: list[str] = []
        self.warnings: list[str] = []

    def place(self, chosen: Sequence[tuple[Compared, list[Drift]]], progress: Progress) -> None:
        self._chosen = {drift.finding.id for _, drifts in chosen for drift in drifts}
        objects = [_Object(item, drifts) for item, drifts in chosen]
        for _, of_app in groupby(objects, key=lambda each: id(each.item.target)):
            for batches, each in product((_independent, _batches), of_app):
                progress(f"finding the edit for {each.item.ref}")
                try:
                    self._place_object(each, batches)
                except UndriftError as error:
                    each.reasons = {drift.finding.id: str(error) for drift in each.drifts}
        # An edit for a later object may have settled an earlier one's finding too.
        for each in objects:
            self._conclude(each)

    def _conclude(self, each: _Object) -> None:
        """Lists each finding as adopted or refused."""
        item = each.item
        proof = each.proof or self._as_scanned(item)
        for drift in each.drifts:
            key, subject = drift.finding.id, f"{item.ref} {drift.finding.path}"
            is_open = key in proof.drifts(item.ref)
            if is_open and key in each.reasons:
                patch = _patch(proof, item, drift.finding)
                self.refused.append(Refused(subject, each.reasons[key], patch))
            elif not is_open and proof.has_followed(item.ref, drift.difference):
                # The chart now renders the field, but with another value than the live one.
                patch = _patch(self._as_scanned(item), item, drift.finding)
                self.refused.append(Refused(subject, _FOLLOWS, patch))
            else:
                self.adopted.append(Item(item.ref, item.report.app, drift.finding))

    def _editor(self, item: Compared) -> tuple[Editor, Proof]:
        for editor in self._editors.candidates(item):
            if editor not in self._proofs:
                renders = Renders(
                    item.target, editor.baseline(self.draft), editor.render(self.draft)
                )
                scanned = (c for c in self._scan.checked if c.target is item.target)
                self._proofs[editor] = Proof(renders, scanned, self._chosen, self._scan.checker)
            if item.ref in self._proofs[editor].objects:
                return editor, self._proofs[editor]
        raise Refusal(
            "its source is not in the checkout: pass a clone of that repository to --checkout"
        )

    def _as_scanned(self, item: Compared) -> Proof:
        """A proof of the object alone, from which a patch can be made though it has no editor."""
        source = [item.resolved.source]
        return Proof(Renders(item.target, source, source), [item], self._chosen, self._scan.checker)

    def _place_object(self, each: _Object, batches: _Batching) -> None:
        """Tries an edit for each batch of the object's findings, and records why any failed."""
        item, reasons, tried = each.item, each.reasons, each.tried
        editor, proof = self._editor(item)
        each.proof = proof
        pending, start = [], self.draft
        first, now = proof.first_drifts(item.ref), proof.drifts(item.ref)
        for change in changes_among(each.drifts):
            if any(_has_moved(drift, first) for drift in change):
                reasons |= {drift.finding.id: _OWN_CHANGE for drift in change}
            else:
                # A checksum that an earlier edit has moved is that edit's consequence.
                left = (drift for drift in change if drift.finding.id in now)
                pending += [
                    d for d in left if not (is_checksum(d.difference) and _has_moved(d, now))
                ]
        for batch in batches(item.ref, pending):
            ids = [d.finding.id for d in batch if d.finding.id in proof.drifts(item.ref)]
            if ids and (ids, self.draft) not in tried:
                tried.append((ids, self.draft))
                why = self._attempt(editor, proof, item, ids)
                if why:
                    for key in ids:
                        reasons[key] = why if len(ids) == 1 else reasons.get(key, why)
        if self.draft != start and (others := self._editors.shared_with(item)):
            self.warnings.append(
                f"{item.report.app} shares its files: the edit also reaches {', '.join(others)}"
            )

    def _attempt(self, editor: Editor, proof: Proof, item: Compared, ids: list[str]) -> str:
        """Makes the first edit that passes. Returns why none did, or nothing."""
        now = proof.drifts(item.ref)
        if any(proof.has_followed(item.ref, now[key].difference) for key in ids):
            return _FOLLOWS
        weigh = partial(proof.weigh, focus=item.ref, ids=ids)
        source, goal = proof.objects[item.ref].source, proof.goal(item.ref, ids)
        task = Task(source=source, goal=goal, shape=item.shape, weigh=weigh)
        why = ""
        try:
            for proposal in editor.proposals(self.draft, task):
                try:
                    outcome = weigh(editor.render(proposal.draft))
                except UndriftError:
                    continue
                if outcome.passes and (proposal.settles or not outcome.compromises):
                    proof.accept(outcome)
                    self.draft = proposal.draft
                    self.warnings += [
                        *proposal.warnings,
                        *outcome.consequences,
                        *outcome.compromises,
                    ]
                    return ""
                if not outcome.distance and (effects := outcome.unasked[:_EFFECTS_NAMED]):
                    why = why or f"the edit would also {', '.join(effects)}"
        except UndriftError as error:
            return str(error)
        return why or "no edit of its files gives the live value: something else overrides it"


def changes_among(drifts: Iterable[Drift]) -> list[list[Drift]]:
    """Groups one object's findings, so that those which are one change are together."""
    by_id = {drift.finding.id: drift for drift in drifts}
    groups = by_change(drift.finding for drift in by_id.values())
    return [[by_id[finding.id] for finding in group] for group in groups]


def _independent(ref: Ref, drifts: list[Drift]) -> list[list[Drift]]:
    """Each change of a field that charts do not compute. In one app, these are made first.

    A version label that came before its image would get a key of its own, which pins it.
    """
    return [
        change
        for change in changes_among(drifts)
        if not any(is_computed(ref, d.difference) or d.difference.form == "order" for d in change)
    ]


def _batches(_: Ref, drifts: list[Drift]) -> list[list[Drift]]:
    """Each change alone, then all that are left together, then each again.

    Some changes need each other, and some can be made only after another.
    """
    changes = changes_among(sorted(drifts, key=lambda drift: drift.difference.form == "order"))
    return [*changes, drifts, *changes]


def _has_moved(drift: Drift, others: dict[str, Drift]) -> bool:
    """Whether the same finding among `others` has another desired value."""
    other = others.get(drift.finding.id, drift)
    return not identical(other.difference.desired, drift.difference.desired)


def _patch(proof: Proof, item: Compared, finding: Finding) -> str:
    """The patch that would make the finding's whole change."""
    if item.ref.is_secret:
        return ""
    manifest = proof.objects[item.ref].source.manifest
    goal = proof.goal(item.ref, [finding.id, *finding.linked])
    return dump(patch_for(manifest, goal, item.shape))
