"""A unified diff from Git to the cluster. What is no part of the diff is in `#` lines."""

import difflib
from collections.abc import Iterator

from undrift.model.yaml.writer import dump
from undrift.report.outcome import Outcome, title_of
from undrift.report.summary import failure_text, headline
from undrift.report.terminal import Paint
from undrift.scan.checker import Checked
from undrift.scan.views import compared_views

_LOOKS = {"+": "green", "-": "red", "@": "cyan"}


def unified(outcome: Outcome, paint: Paint) -> Iterator[str]:
    """Empty if there is nothing to say, as `kubectl diff` is."""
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
    yield from (paint(f"# note: {note}", "dim") for note in report.notes)
    if outcome.items or outcome.exit_code():
        yield from (paint(f"# {x}") for x in (headline(report), outcome.against_baseline()) if x)


def diff_lines(checked: Checked) -> Iterator[str]:
    """Of one object, with two lines of heading. They are masked, but not escaped."""
    resource = checked.report
    name = "/".join(filter(None, [resource.cluster, resource.namespace, str(resource.ref)]))
    desired, live = (dump(o).split("\n")[:-1] if o else [] for o in compared_views(checked))
    names = (f"desired/{name}" if desired else "/dev/null", f"live/{name}" if live else "/dev/null")
    return difflib.unified_diff(desired, live, *names, lineterm="")
