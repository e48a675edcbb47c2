"""Plans, results and the journal, for a person at a terminal."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from undrift.heal.brakes.standing import HoldList
from undrift.heal.hold import Held
from undrift.heal.listing import Summary
from undrift.heal.outcome import Deed, Outcome, Result, State
from undrift.model.report import Finding
from undrift.model.times import now
from undrift.report.terminal import Paint, age, count, table
from undrift.report.text import finding_lines, heading
from undrift.report.values import inline

_PAST: dict[Deed, str] = {
    "patch": "patched",
    "create": "created",
    "delete": "deleted",
    "reveal": "revealed",
    "hide": "hid",
}
_COLOURS: dict[State, str] = {
    "planned": "yellow",
    "done": "green",
    "validated": "green",
    "not-validated": "yellow",
    "skipped": "dim",
    "refused": "red",
    "failed": "red",
}
_OBJECTS_NAMED = 3


def plan_lines(outcomes: Sequence[Outcome], paint: Paint, *, undo: bool = False) -> Iterator[str]:
    """Each outcome with its findings, then a count of what is planned."""
    several = len({outcome.resource.cluster for outcome in outcomes}) > 1
    for outcome in outcomes:
        yield from outcome_lines(outcome, paint, undo=undo, with_cluster=several)
        yield ""
    planned = [outcome for outcome in outcomes if outcome.state == "planned"]
    if planned:
        actions = Counter(outcome.action for outcome in planned)
        parts = [f"{action} {count(number, 'object')}" for action, number in actions.items()]
        clusters = ", ".join(dict.fromkeys(outcome.resource.cluster for outcome in planned))
        restarts = sum(outcome.restarts_pods for outcome in planned)
        cause = "Argo CD's removal" if "reveal" in actions else "This"
        warning = f" {cause} restarts the pods of {count(restarts, 'workload')}." * bool(restarts)
        yield paint(f"Plan for {clusters}: {', '.join(parts)}.{warning}", "bold")


def outcome_lines(
    outcome: Outcome, paint: Paint, *, undo: bool = False, with_cluster: bool = False
) -> Iterator[str]:
    restarts = outcome.restarts_pods and outcome.state == "planned"
    words = "its removal restarts pods" if outcome.action == "reveal" else "restarts pods"
    mark = f"  {paint(words, 'red', 'bold')}" * restarts
    title = heading(outcome.resource, paint, with_cluster=with_cluster)
    yield f"{_label(outcome, paint)} {title}{mark}"
    for finding in outcome.resource.findings:
        yield from [_taken_back(finding, paint)] if undo else finding_lines(finding, paint, now())
    yield from _reason_lines(outcome, paint)
    yield from (paint(f"  ! {note}", "yellow") for note in outcome.notes)


def result_lines(result: Result, shown: Iterable[Outcome], paint: Paint) -> Iterator[str]:
    """What became of each outcome, leaving out all that `shown` has said already."""
    said = {(o.resource.cluster, o.resource.ref, o.state, o.reason) for o in shown}
    noted = {(o.resource.ref, note) for o in shown for note in o.notes}
    for outcome in result.outcomes:
        resource = outcome.resource
        if (resource.cluster, resource.ref, outcome.state, outcome.reason) in said:
            continue
        paths = ", ".join(finding.path for finding in resource.findings)
        where = f" in {resource.namespace}" if resource.namespace else ""
        detail = f": {paths}" if paths and outcome.reason else ""
        yield f"{_label(outcome, paint)} {paint(f'{resource.ref}{where}{detail}')}"
        yield from _reason_lines(outcome, paint)
        fresh = (note for note in outcome.notes if (resource.ref, note) not in noted)
        yield from (paint(f"  ! {note}", "yellow") for note in fresh)
    for error in result.errors:
        yield f"{paint('error:', 'red', 'bold')} {paint(error.message)}"
    yield paint(_headline(result), "bold", "red" if result.exit_code() else "green")


def undo_lines(result: Result) -> list[str]:
    """Says how to take a heal back, if it wrote anything."""
    return [f"To take it back: undrift undo {result.id}"] if result.id else []


def journal_lines(heals: Sequence[Summary], paint: Paint) -> list[str]:
    rows = [("ID", "WHEN", "BY", "CLUSTER", "STATE", "CHANGES")]
    for heal in heals:
        changes = [
            f"{c.action} {c.kind}/{c.name}" + (f" in {c.namespace}" if c.namespace else "")
            for c in heal.changes
        ]
        if len(changes) > _OBJECTS_NAMED:
            changes[_OBJECTS_NAMED:] = [f"{len(changes) - _OBJECTS_NAMED} more"]
        clusters = ",".join(dict.fromkeys(change.cluster for change in heal.changes))
        by = "self-heal" if heal.automatic else "heal"
        rows.append(
            (heal.id, age(heal.time, now()) or "-", by, clusters, heal.state, ", ".join(changes))
        )
    return table(rows, paint) if heals else [paint("The journal is empty.")]


def held_lines(held: Held, paint: Paint, *, released: bool = False) -> Iterator[str]:
    lines = []
    for each in held.holds:
        what = f"{held.ref}:{each.place}" if each.place else str(held.ref)
        lines.append(f"Released {what}." if released else f"Held {what} until {each.until}.")
    lines += [f"Lifted the brakes on {held.ref}."] * held.unbraked
    yield from map(paint, lines or [f"{held.ref} has no hold."])
    yield from (paint(f"warning: {warning}", "yellow") for warning in held.warnings)


def hold_list_lines(found: HoldList, paint: Paint) -> Iterator[str]:
    rows = [("CLUSTER", "NAMESPACE", "OBJECT", "PATH", "UNTIL", "BY", "REASON")]
    for each in found.holds:
        place = (each.cluster, each.namespace or "-", f"{each.kind}/{each.name}", each.path or "-")
        reason = each.reason if each.type == "hold" else f"brake: {each.reason}"
        rows.append((*place, each.until, each.by or "-", reason))
    if found.holds:
        yield from table(rows, paint)
    elif not found.errors:
        yield "Nothing is held."
    yield from (paint(f"note: {note}", "dim") for note in found.notes)
    yield from (f"{paint('error:', 'red', 'bold')} {paint(e.message)}" for e in found.errors)


def _reason_lines(outcome: Outcome, paint: Paint) -> Iterator[str]:
    if outcome.reason:
        rule = f"[{outcome.rule}] " if outcome.rule else ""
        yield paint(f"  {rule}{outcome.reason}", _COLOURS[outcome.state])


def _label(outcome: Outcome, paint: Paint) -> str:
    words = {"planned": outcome.action, "done": _PAST[outcome.action]}
    return paint(words.get(outcome.state, outcome.state.replace("-", " ")), _COLOURS[outcome.state])


def _taken_back(finding: Finding, paint: Paint) -> str:
    old, live = (inline(value) or "(a long value)" for value in (finding.desired, finding.live))
    change = {"added": f"remove {live}", "removed": f"put back {old}"}
    return paint(
        f"  ~ {finding.path}: {change.get(finding.type, f'{live} back to {old}')}", "yellow"
    )


def _headline(result: Result) -> str:
    states = Counter(outcome.state for outcome in result.outcomes)
    parts = [f"{states[state]} {state.replace('-', ' ')}" for state in _COLOURS if states[state]]
    parts += [count(len(result.errors), "error")] * bool(result.errors)
    text = f"{', '.join(parts)}." if parts else "Nothing to do."
    return f"{text} This was a dry run: nothing was written." if result.dry_run else text
