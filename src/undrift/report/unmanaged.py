"""The unmanaged objects, for a person at a terminal."""

from collections.abc import Iterator
from datetime import datetime

from undrift.model.report import SEVERITIES, Report
from undrift.model.unmanaged import UnmanagedResource
from undrift.report.summary import failure_text, headline
from undrift.report.terminal import Paint, age, error_line, note_line, table, verdict_line

_LOOKS = {"high": "red", None: "red"}


def unmanaged_text(report: Report, paint: Paint, now: datetime) -> Iterator[str]:
    """One row an object. What matters most comes last, where it is still on the screen."""
    found = [resource for resource in report.resources if isinstance(resource, UnmanagedResource)]
    found.sort(key=lambda resource: (*SEVERITIES, None).index(resource.severity))
    if found:
        yield from table(_rows(found, now), paint, [_LOOKS.get(r.severity, "") for r in found])
        yield ""
    for error in report.errors:
        yield error_line(failure_text(error), paint)
    for note in report.notes:
        yield note_line(note, paint)
    yield verdict_line(headline(report), report.exit_code(), paint)
    if any(resource.severity for resource in found):
        yield paint("To keep one in Git: undrift adopt --only KIND/NAME -n NS --into DIR")


def _rows(found: list[UnmanagedResource], now: datetime) -> list[list[str]]:
    """The table's heading and rows, without the columns that would say nothing."""
    columns: dict[str, list[str]] = {
        "CLUSTER": [r.cluster for r in found] if len({r.cluster for r in found}) > 1 else [],
        "NAMESPACE": [r.namespace or "-" for r in found],
        "OBJECT": [str(r.ref) for r in found],
        "WRITER": [r.manager or "-" for r in found],
        "USER": [r.user or "-" for r in found] if any(r.user for r in found) else [],
        "MADE": [age(r.time, now) or "-" for r in found],
        "SEVERITY": [r.severity or "unknown" for r in found],
        "WHY": [r.reason or "" for r in found],
    }
    shown = ([heading, *cells] for heading, cells in columns.items() if cells)
    return [list(row) for row in zip(*shown, strict=True)]
