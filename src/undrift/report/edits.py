"""Hand edits, for a person at a terminal."""

from collections.abc import Iterator
from datetime import datetime

from undrift.model.scrub.output import scrubbed
from undrift.report.terminal import Paint, count, error_line, note_line, verdict_line, when, who
from undrift.report.values import inline, value_lines
from undrift.scan.edits import Edit, EditsReport

_MOST_LINES = 20
_LONGEST_LINE = 400


def edits_text(report: EditsReport, paint: Paint, now: datetime) -> Iterator[str]:
    for obj in scrubbed(report.objects):
        where = f"in {obj.namespace}, " if obj.namespace else ""
        by = f"deployed by {obj.deployer or 'a server-side apply'}"
        yield f"{paint(str(obj.ref), 'bold')} {paint(where + by, 'dim')}"
        for edit in obj.edits:
            yield from _edit_lines(edit, paint, now)
        yield ""
    for error in report.errors:
        yield error_line(error.message, paint)
    for note in report.notes:
        yield note_line(note, paint)
    yield verdict_line(_headline(report), report.exit_code(), paint)


def _edit_lines(edit: Edit, paint: Paint, now: datetime) -> Iterator[str]:
    short = inline(edit.value)
    change = f"~ {edit.path}: {short}" if short else f"~ {edit.path}"
    author = who(edit.manager, edit.user, edit.impersonated)
    credit = ", ".join(filter(None, [author, when(edit.changed_at, edit.time, now)]))
    look = ("red", "bold") if edit.severity == "high" else ("dim",)
    yield f"  {paint(change, 'yellow')}  {paint(credit, 'cyan')}  {paint(edit.severity, *look)}"
    if edit.held_until:
        yield paint(f"      held until {edit.held_until}: {edit.held_reason}", "cyan")
    lines = [] if short else value_lines(edit.value)
    for line in lines[:_MOST_LINES]:
        yield paint(f"      {line[:_LONGEST_LINE]}{'...' * (len(line) > _LONGEST_LINE)}")
    if len(lines) > _MOST_LINES:
        more = count(len(lines) - _MOST_LINES, "more line")
        yield paint(f"      ... {more}: -o json has the whole value", "dim")


def _headline(report: EditsReport) -> str:
    edits = [edit for obj in report.objects for edit in obj.edits]
    held = sum(bool(edit.held_until) for edit in edits)
    where = f'in "{report.namespace}"' if report.namespace else "in all namespaces"
    parts = [
        edits and f"{count(len(edits), 'edit')} on {count(len(report.objects), 'object')}",
        held and f"{held} held",
        report.errors and "others could not be checked",
    ]
    found = ", ".join(part for part in parts if isinstance(part, str)) or "no edits"
    return f"{count(report.examined, 'object')} {where}: {found}."
