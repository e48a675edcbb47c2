"""The report as a pull request comment.

Text from a cluster stands only in code spans and fences, where no mention, link or tag is live.
"""

import re
from collections import Counter
from collections.abc import Iterator

from msgspec import Struct

from undrift.model.report import SEVERITIES, Report, ResourceReport
from undrift.report.outcome import Item, Outcome, title_of
from undrift.report.summary import app_summaries, failure_text, headline
from undrift.report.terminal import count, printable
from undrift.report.values import line_diff, summary

# GitHub allows 65,536 characters. Bytes are counted, and some are left for a job's own words.
MOST_BYTES = 64_000
_ROOM_FOR_THE_CUT = 400
_LONGEST_TEXT = 600
_MOST_DIFF_LINES = 40


class _Block(Struct, frozen=True):
    """A part of a comment that is kept or cut whole. Neighbours share a `heading`."""

    noun: str
    heading: str
    text: str


def markdown(outcome: Outcome) -> str:
    verdict = ("passed", "drift found", "not everything could be checked")[outcome.exit_code()]
    totals = " ".join(filter(None, [headline(outcome.report), outcome.against_baseline()]))
    parts = [f"### undrift: {verdict}\n\n{totals}\n"]
    room = MOST_BYTES - _ROOM_FOR_THE_CUT - len(parts[0])
    heading, left_out = "", Counter[str]()
    for block in _blocks(outcome):
        text = block.text if block.heading == heading else f"\n{block.heading}{block.text}"
        room -= len(text.encode())
        if room < 0:
            left_out[block.noun] += 1
        else:
            parts.append(text)
            heading = block.heading
    if left_out:
        what = ", ".join(count(number, noun) for noun, number in left_out.items())
        parts.append(f"\n**Cut to fit a comment.** Left out: {what}. `-o html` has them all.\n")
    return "".join(parts)


def _blocks(outcome: Outcome) -> Iterator[_Block]:
    """The comment's blocks. What matters most comes first, so that it is cut last."""
    report = outcome.report
    for error in report.errors:
        yield _Block("error", "#### Errors\n\n", f"- {_code(failure_text(error))}\n")
    by_reason: dict[str, list[ResourceReport]] = {}
    for resource in outcome.unknown:
        by_reason.setdefault(resource.reason or "", []).append(resource)
    for reason, (first, *others) in by_reason.items():
        names = _code(title_of(first)) + (f" and {len(others)} more" if others else "")
        yield _Block("failed check", "#### Not checked\n\n", f"- {names}: {_code(reason)}\n")
    failing = [[item for item in items if item.fails] for _, items in outcome.objects]
    for items in sorted(filter(None, failing), key=lambda items: -max(map(_rank, items))):
        for item in sorted(items, key=lambda item: -_rank(item)):
            yield _Block("finding", _heading(item.resource), _finding(item))
    yield from _app_rows(report)
    for item in (item for item in outcome.items if not item.fails):
        line = f"- {_code(title_of(item.resource))}: {_line(item)}\n"
        yield _Block("passing finding", "#### Drift that does not fail the run\n\n", line)
    for resource in report.resources:
        for warning in resource.warnings:
            line = f"- {_code(title_of(resource))}: {_code(warning.message)}\n"
            yield _Block("warning", "#### Warnings\n\n", line)
    yield from (_Block("note", "#### Notes\n\n", f"- {_code(note)}\n") for note in report.remarks)


def _app_rows(report: Report) -> Iterator[_Block]:
    columns = 3 if any(app.argocd_status for app in report.apps) else 2
    names = " | ".join(("App", "Cluster", "Argo CD")[:columns])
    heading = f"#### Apps\n\n| {names} | undrift |\n{'|---' * (columns + 1)}|\n"
    for item in (item for item in app_summaries(report) if item.status != "Synced"):
        cells = map(_cell, (item.app.name, item.app.cluster, item.app.argocd_status)[:columns])
        yield _Block("app", heading, f"| {' | '.join(cells)} | {item.verdict} |\n")


def _rank(item: Item) -> int:
    return SEVERITIES.index(item.severity or "low")


def _heading(resource: ResourceReport) -> str:
    origin = f" from {_code(str(resource.origin))}" if resource.origin else ""
    return f"#### {_code(title_of(resource))}{origin}\n\n"


def _line(item: Item) -> str:
    change = _code(item.change) if item.finding else item.change
    by = f" by {_code(item.credit)}" if item.credit else ""
    return f"**{item.labels}** {change}{by}" + (f", {_code(item.hold)}" if item.hold else "")


def _finding(item: Item) -> str:
    line = f"- {_line(item)}\n"
    if item.finding is None or summary(item.finding):
        return line
    pairs = list(line_diff(item.finding.desired, item.finding.live))
    lines = [f"{sign} {_short(text)}" for sign, text in pairs[:_MOST_DIFF_LINES]]
    if len(pairs) > len(lines):
        lines.append(f"@ {count(len(pairs) - len(lines), 'more line')}")
    fence = _ticks("\n".join(lines), 3)
    return line + "".join(f"  {text}\n" for text in (f"{fence}diff", *lines, fence))


def _short(text: str) -> str:
    shown = printable(text[: _LONGEST_TEXT + 1])
    return shown if len(shown) <= _LONGEST_TEXT else f"{shown[:_LONGEST_TEXT]}..."


def _ticks(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def _code(text: str) -> str:
    shown = _short(text) or " "
    ticks = _ticks(shown, 1)
    return f"{ticks} {shown} {ticks}" if "`" in shown else f"`{shown}`"


def _cell(text: str | None) -> str:
    """Text for a table cell, without pipes: one would end it even in a code span."""
    return _code(text.replace("|", r"\x7c")) if text else "-"
