"""The report as one HTML file, which loads nothing and runs no script."""

import base64
import hashlib
from datetime import datetime
from itertools import islice
from pathlib import Path
from xml.etree.ElementTree import Element, tostring

from undrift.model.report import Report
from undrift.model.times import format_time
from undrift.model.version import VERSION
from undrift.report.elements import add
from undrift.report.outcome import Item, Outcome, title_of
from undrift.report.summary import app_summaries, failure_text, headline
from undrift.report.terminal import count
from undrift.report.unified import diff_lines
from undrift.scan.results import ShownResult

_LINE_LOOKS = {"+": "plus", "-": "minus", "@": "soft"}
_STATUS_LOOKS = {"Synced": "good", "Drifted": "warn", "Unknown": "bad"}


def page(outcome: Outcome, now: datetime) -> str:
    report = outcome.report
    html = Element("html", lang="en")
    _add_head(html, f"undrift: {headline(report)}")
    main = add(add(html, "body"), "main")
    add(main, "h1", headline(report), class_=("good", "warn", "bad")[report.exit_code()])
    if against := outcome.against_baseline():
        add(main, "p", against)
    add(main, "p", f"Checked at {format_time(now)} by undrift {VERSION}.", class_="soft")
    unknown = [f"{title_of(resource)}: {resource.reason}" for resource in outcome.unknown]
    _add_list(main, "Not checked", [*map(failure_text, report.errors), *unknown], "bad")
    _add_apps(main, report)
    shown = [(c, items) for c, items in outcome.objects if items or c.report.explained]
    if shown:
        add(main, "h2", "Objects")
    for checked, items in sorted(shown, key=lambda pair: not any(item.fails for item in pair[1])):
        _add_object(add(main, "section"), checked, items)
    warnings = [f"{title_of(r)}: {w.message}" for r in report.resources for w in r.warnings]
    _add_list(main, "Warnings", warnings, "warn")
    _add_list(main, "Notes", list(report.remarks), "soft")
    if synced := [title_of(r) for r in report.resources if r.status == "Synced"]:
        add(main, "h2", "In sync")
        _add_folded(main, count(len(synced), "object"), synced)
    return f"<!DOCTYPE html>\n{tostring(html, encoding='unicode', method='html')}\n"


def _add_head(html: Element, title: str) -> None:
    style = Path(__file__).with_suffix(".css").read_text(encoding="utf-8")
    digest = base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()
    policy = f"default-src 'none'; style-src 'sha256-{digest}'; base-uri 'none'; form-action 'none'"
    head = add(html, "head")
    add(head, "meta", charset="utf-8")
    add(head, "meta", **{"http-equiv": "Content-Security-Policy", "content": policy})
    add(head, "meta", name="viewport", content="width=device-width, initial-scale=1")
    add(head, "title", title)
    add(head, "style").text = style


def _add_list(main: Element, heading: str, texts: list[str], look: str) -> None:
    if texts:
        add(main, "h2", heading)
        listed = add(main, "ul", class_=look)
        for text in texts:
            add(listed, "li", text)


def _add_folded(parent: Element, summary: str, texts: list[str]) -> None:
    details = add(parent, "details")
    add(details, "summary", summary)
    listed = add(details, "ul")
    for text in texts:
        add(listed, "li", text)


def _add_apps(main: Element, report: Report) -> None:
    if not report.apps:
        return
    add(main, "h2", "Apps")
    table = add(main, "table")
    heading = add(table, "tr")
    columns = 3 if any(app.argocd_status for app in report.apps) else 2
    for name in (*("App", "Cluster", "Argo CD")[:columns], "undrift"):
        add(heading, "th", name, scope="col")
    for item in sorted(app_summaries(report), key=lambda a: (a.status == "Synced", a.app.name)):
        row = add(table, "tr")
        for text in (item.app.name, item.app.cluster, item.app.argocd_status)[:columns]:
            add(row, "td", text or "-")
        missed = " (Argo CD misses this)" * item.missed_by_argocd
        add(row, "td", item.verdict + missed, class_=_STATUS_LOOKS[item.status])


def _add_object(section: Element, checked: ShownResult, items: tuple[Item, ...]) -> None:
    resource = checked.report
    add(section, "h3", title_of(resource))
    if resource.origin:
        revision = f" at {resource.origin.revision}" if resource.origin.revision else ""
        add(section, "p", f"{resource.origin}{revision}", class_="soft")
    if items:
        listed = add(section, "ul")
        for item in items:
            _add_item(add(listed, "li"), item)
        details = add(section, "details", **{"open": ""} if any(i.fails for i in items) else {})
        unread = ". Its contents may not have been read" * (resource.status == "Orphaned")
        add(details, "summary", f"Diff: - is Git, + is live{unread}")
        lines = add(details, "pre")
        for line in islice(diff_lines(checked), 2, None):
            add(lines, "span", line, class_=_LINE_LOOKS.get(line[:1], "same"))
    if explained := [f"{each.path}: {each.reason}" for each in resource.explained]:
        _add_folded(section, f"{count(len(explained), 'difference')} explained", explained)


def _add_item(entry: Element, item: Item) -> None:
    look = "soft" if not item.fails else "bad" if item.severity == "high" else "warn"
    add(entry, "strong", item.labels, class_=look).tail = " "
    add(entry, "code" if item.finding else "span", item.change).tail = " "
    if remarks := "; ".join(filter(None, [item.credit, item.hold])):
        add(entry, "span", remarks, class_="soft")
