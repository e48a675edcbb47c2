"""A unified diff from Git to the cluster. What is no part of the diff is in `#` lines."""

from collections.abc import Iterator

from undrift.model.line_diff import hunks
from undrift.model.yaml.writer import display
from undrift.report.outcome import Outcome, title_of
from undrift.report.summary import failure_text, headline
from undrift.report.terminal import Paint
from undrift.scan.results import ShownResult
from undrift.scan.views import compared_views

_CONTEXT_LINES = 3
_LOOKS = {"+": "green", "-": "red", "@": "cyan"}


def unified(outcome: Outcome, paint: Paint) -> Iterator[str]:
    """The lines of the diff. As in `kubectl diff`, there are none if all is in sync."""
    report = outcome.report
    for checked, items in outcome.objects:
        resource = checked.report
        remarks = [*map(str, items), *(f"warning: {w.message}" for w in resource.warnings)]
        remarks += [f"Unknown: {resource.reason}"] * (resource.status == "Unknown")
        for remark in remarks:
            yield paint(f"# {title_of(resource)}: {remark}", "bold")
        for line in diff_lines(checked) if items else ():
            yield paint(line, *filter(None, [_LOOKS.get(line[:1])]))
    yield from (paint(f"# error: {failure_text(error)}", "red") for error in report.errors)
    yield from (paint(f"# note: {note}", "dim") for note in report.remarks)
    if outcome.items or outcome.exit_code():
        yield from (paint(f"# {x}") for x in (headline(report), outcome.against_baseline()) if x)


def diff_lines(checked: ShownResult) -> Iterator[str]:
    """The unified diff of one object. Its lines are masked, but not escaped."""
    resource = checked.report
    name = "/".join(filter(None, [resource.cluster, resource.namespace, str(resource.ref)]))
    desired, live = (display(o).split("\n")[:-1] if o else [] for o in compared_views(checked))
    for number, hunk in enumerate(hunks(desired, live, _CONTEXT_LINES)):
        if not number:
            yield f"--- desired/{name}" if desired else "--- /dev/null"
            yield f"+++ live/{name}" if live else "+++ /dev/null"
        yield f"@@ -{_lines(hunk[0][1], hunk[-1][2])} +{_lines(hunk[0][3], hunk[-1][4])} @@"
        for tag, i1, i2, j1, j2 in hunk:
            yield from ((" " if tag == "equal" else "-") + line for line in desired[i1:i2])
            yield from (f"+{line}" for line in live[j1:j2] if tag != "equal")


def _lines(start: int, end: int) -> str:
    return str(end) if end - start == 1 else f"{start + (end > start)},{end - start}"
