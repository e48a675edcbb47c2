"""The one gate: every write of heal, self-heal and undo is judged here."""

from collections.abc import Callable

from msgspec.structs import replace

from undrift.cluster.live import Live
from undrift.heal.changes import Change, SideEffects
from undrift.heal.evidence.gather import Evidence
from undrift.heal.outcome import Verdict
from undrift.heal.rules import table
from undrift.model.errors import UndriftError
from undrift.model.holds import HOLD_ANNOTATION
from undrift.model.objects import annotations_of


def judge(change: Change, evidence: Evidence) -> Verdict | None:
    """The verdict of the first rule that stops the change, or None if it may be made.

    A rule's evidence is gathered before that rule runs, and only if the change gets that far. So
    an ordinary heal needs no right beyond its object. What cannot be read refuses the change.
    """
    for rule in table.RULES:
        if not rule.applies_to(change):
            continue
        try:
            facts = (rule.reads(evidence, change),) if rule.reads else ()
        except UndriftError as error:
            way = "; or name it with --only" if rule.unless_named else ""
            return Verdict(rule.name, "refused", f"this could not be checked: {error}{way}")
        if reason := rule.check(change, *facts):
            return Verdict(rule.name, rule.state, reason)
    return None


def judge_side_effects(
    patch: SideEffects, dry_run: Callable[[], Live], evidence: Evidence
) -> Verdict | None:
    """Judges what the server would make of a whole patch. Only a held object needs the request."""
    if HOLD_ANNOTATION not in annotations_of(patch.live):
        return None
    return judge(replace(patch, value=dry_run().body()), evidence)
