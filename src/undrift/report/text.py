"""The report for a person at a terminal."""

import shlex
from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import pairwise

from undrift.model.report import MASK, SEVERITIES, Explanation, Finding, Report, ResourceReport
from undrift.model.scrub.output import scrubbed
from undrift.report.summary import MEANINGS, AppSummary, app_summaries, failure_text, headline
from undrift.report.terminal import (
    Paint,
    count,
    error_line,
    note_line,
    table,
    verdict_line,
    when,
    who,
)
from undrift.report.values import SIGNS, hold_text, inline, line_diff, summary
from undrift.sources.registry import source_of

_COLOURS = {"+": "green", "-": "red", "~": "yellow", "@": "cyan", " ": "dim"}
_STATUS_COLOURS = {"Synced": "", "Drifted": "yellow", "Held": "cyan", "Unknown": "red"}
_STATUS_SIGNS = {"Missing": "-", "Orphaned": "+"}
_LONGEST_CHANGE = 76
_MOST_DIFF_LINES = 40
_LONGEST_DIFF_LINE = 400
_OBJECTS_NAMED = 3


def text_report(
    report: Report, paint: Paint, now: datetime, arguments: Sequence[str] | None = None
) -> Iterator[str]:
    """The report's lines. With `arguments`, it offers commands for the same sources."""
    if report.apps:
        yield from _app_table(app_summaries(report), paint)
        yield ""
    several_clusters = len({resource.cluster for resource in report.resources}) > 1
    for resource in report.resources:
        if resource.status != "Unknown" and (lines := list(_body(resource, paint, now))):
            yield heading(resource, paint, with_cluster=several_clusters)
            yield from lines
            yield ""
    yield from closing_lines(report, paint)
    if arguments is not None and any(resource.severity for resource in report.resources):
        yield from _next_steps(report, paint, arguments)


def closing_lines(report: Report, paint: Paint) -> Iterator[str]:
    """What could not be checked, the remarks and the headline. No view may leave these out."""
    not_checked: dict[str, list[ResourceReport]] = {}
    for resource in report.resources:
        if resource.status == "Unknown":
            not_checked.setdefault(resource.reason or "", []).append(resource)
    yield from _not_checked(not_checked, paint)
    for error in report.errors:
        yield error_line(failure_text(error), paint)
    yield from remark_lines(report, paint)
    yield verdict_line(headline(report), report.exit_code(), paint)


def remark_lines(report: Report, paint: Paint) -> Iterator[str]:
    yield from (paint(f"warning: {warning}", "yellow") for warning in report.warnings)
    yield from (note_line(note, paint) for note in report.notes)


def heading(resource: ResourceReport, paint: Paint, *, with_cluster: bool = False) -> str:
    places = [
        resource.namespace and f"in {resource.namespace}",
        with_cluster and f"on {resource.cluster}",
        resource.app and f"of {resource.app}",
        resource.origin and f"from {resource.origin}",
    ]
    where = " ".join(place for place in places if place)
    return f"{paint(str(resource.ref), 'bold')} {paint(where, 'dim')}".rstrip()


def finding_lines(finding: Finding, paint: Paint, now: datetime) -> Iterator[str]:
    """The change, who made it, and for long values a line diff."""
    finding = scrubbed(finding)
    sign, short = SIGNS[finding.type], summary(finding)
    # Long values go below, to keep the manager in view. Masked ones have no lines to show there.
    fits = short and (len(finding.path) + len(short) <= _LONGEST_CHANGE or MASK in short)
    change = f"{sign} {finding.path}" + (f": {short}" if fits else "")
    yield f"  {paint(change, _COLOURS[sign])}  {_credit(finding, paint, now)}"
    if finding.held_until:
        yield paint(f"      {hold_text(finding)}", "cyan")
    if not fits:
        yield from _value_lines(finding, paint)


def _value_lines(finding: Finding, paint: Paint) -> Iterator[str]:
    """A finding's values. Each side is named, or in a heal's plan `+` would mislead."""
    if finding.desired is not None and finding.live is not None:
        desired, live = inline(finding.desired), inline(finding.live)
        if desired and live:
            yield paint(f"      in Git: {desired}", "red")
            yield paint(f"      live:   {live}", "green")
            return
        yield paint("      (- in Git, + live)", "dim")
    lines = list(line_diff(finding.desired, finding.live))
    for sign, line in lines[:_MOST_DIFF_LINES]:
        cut = line if len(line) <= _LONGEST_DIFF_LINE else f"{line[:_LONGEST_DIFF_LINE]}..."
        yield paint(f"      {sign} {cut}", _COLOURS[sign])
    if len(lines) > _MOST_DIFF_LINES:
        more = count(len(lines) - _MOST_DIFF_LINES, "more line")
        yield paint(f"      ... {more}: -o json has the whole value", "dim")


def _credit(finding: Finding, paint: Paint, now: datetime) -> str:
    author = who(finding.manager, finding.user, finding.impersonated) or "no manager recorded"
    if finding.type == "stale":
        author = f"left by {author}"
    credit = ", ".join(filter(None, [author, when(finding.changed_at, finding.time, now)]))
    look = ("red", "bold") if finding.severity == "high" else ("dim",)
    return f"{paint(credit, 'cyan')}  {paint(finding.severity, *look)} {paint(finding.id, 'dim')}"


def _body(resource: ResourceReport, paint: Paint, now: datetime) -> Iterator[str]:
    if sign := _STATUS_SIGNS.get(resource.status):
        yield paint(f"  {sign} {resource.status}: {MEANINGS[resource.status]}", _COLOURS[sign])
    for finding in resource.findings:
        yield from finding_lines(finding, paint, now)
    for warning in resource.warnings:
        unsaid = warning.replacement and warning.replacement not in warning.message.split()
        hint = f" (replacement: {warning.replacement})" if unsaid else ""
        yield paint(f"  ! {warning.type}: {warning.message}{hint}", "yellow")
    for explanation in resource.explained:
        yield paint(_explained(explanation), "dim")


def _explained(explanation: Explanation) -> str:
    value = None if explanation.live is None else inline(explanation.live)
    what = f"{explanation.path}: {value}" if value else explanation.path
    manager = f" ({explanation.manager})" if explanation.manager else ""
    return f"  = {what}  {explanation.reason}{manager}"


def _not_checked(by_reason: dict[str, list[ResourceReport]], paint: Paint) -> Iterator[str]:
    """The Unknown objects, grouped by cause, so that each cause is said once."""
    for reason, resources in by_reason.items():
        names = [str(resource.ref) for resource in resources[:_OBJECTS_NAMED]]
        more = len(resources) - len(names)
        yield paint(", ".join(names) + (f" and {more} more" if more else ""), "bold")
        yield paint(f"  ? Unknown: {reason}", "red")
        yield ""


def _app_table(apps: list[AppSummary], paint: Paint) -> list[str]:
    rows = [("APP", "CLUSTER", "OBJECTS", "ARGO CD", "UNDRIFT", "FINDINGS", "")]
    # What needs attention comes last, where it is still on the screen.
    apps = sorted(apps, key=lambda item: (item.status != "Synced", item.app.name))
    for item in apps:
        found = [f"{item.severities[s]} {s}" for s in reversed(SEVERITIES) if item.severities[s]]
        found += [f"{item.held} held"] * bool(item.held)
        rows.append(
            (
                item.app.name,
                item.app.cluster or "-",
                str(len(item.resources)),
                item.app.argocd_status or "-",
                item.verdict,
                ", ".join(found) or "-",
                "<- Argo CD misses this" if item.missed_by_argocd else "",
            )
        )
    hidden = None if any(item.app.argocd_status for item in apps) else rows[0].index("ARGO CD")
    shown = [[cell for column, cell in enumerate(row) if column != hidden] for row in rows]
    return table(shown, paint, [_STATUS_COLOURS[item.verdict] for item in apps])


def checkout_arguments(report: Report, arguments: Sequence[str]) -> list[str]:
    """What an adopt command needs besides these arguments, to find the apps' files."""
    unplaced = {"--checkout", "--argocd-server"}.isdisjoint(arguments)
    return ["--checkout", "."] * (unplaced and _has_checkout(report))


def _has_checkout(report: Report) -> bool:
    return any("checkout" in source_of(app.type).shared_flags for app in report.apps)


def _next_steps(report: Report, paint: Paint, arguments: Sequence[str]) -> Iterator[str]:
    prune = ["--prune"] * any(resource.status == "Orphaned" for resource in report.resources)
    yield paint(f"To revert:      {shlex.join(['undrift', 'heal', *arguments, *prune])}")
    # Standard input is no file that adopt could edit.
    editable = "--revision" not in arguments and ("-f", "-") not in pairwise(arguments)
    if editable and any(resource.findings for resource in report.resources):
        checkout = checkout_arguments(report, arguments)
        if _has_checkout(report) or "--chart" in arguments or not report.apps:
            adopt = shlex.join(["undrift", "adopt", *arguments, *checkout])
            yield paint(f"To keep in Git: {adopt}")
