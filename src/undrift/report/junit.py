"""The report as JUnit XML: a suite for each app or cluster, and a case for each object."""

from datetime import datetime
from xml.etree.ElementTree import Element, indent, tostring

from undrift.model.report import ResourceReport
from undrift.report.elements import add, legal
from undrift.report.outcome import Item, Outcome
from undrift.report.summary import failure_text
from undrift.report.terminal import Paint, count
from undrift.report.text import finding_lines

_COUNTED = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}


def junit(outcome: Outcome, now: datetime) -> str:
    root = Element("testsuites", name="undrift")
    suites: dict[str, Element] = {}

    def suite_of(cluster: str | None, app: str | None) -> tuple[Element, str]:
        name = "/".join(filter(None, [cluster, app])) or "undrift"
        if name not in suites:
            suites[name] = add(root, "testsuite", name=name)
        return suites[name], name

    for number, error in enumerate(outcome.report.errors, 1):
        suite, name = suite_of(error.cluster, error.app)
        case = add(suite, "testcase", name=f"error {number}", classname=name)
        add(case, "error", failure_text(error), message=failure_text(error), type="error")
    for checked, items in outcome.objects:
        resource = checked.report
        _add_case(*suite_of(resource.cluster, resource.app), resource, items, now)
    if outcome.report.remarks:
        add(suite_of(None, None)[0], "system-out", *outcome.report.remarks)
    for element in (root, *root):
        for attribute, tag in _COUNTED.items():
            element.set(attribute, str(len(element.findall(f".//{tag}"))))
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'


def _add_case(
    suite: Element, classname: str, resource: ResourceReport, items: tuple[Item, ...], now: datetime
) -> None:
    """One object's test case. Drift that fails no run is skipped, and never a pass."""
    ref = resource.ref
    # GitLab keeps one case of each name, and kinds of two groups may share theirs.
    name = "/".join(filter(None, [ref.namespace, f"{ref.kind}.{ref.group}".rstrip("."), ref.name]))
    case = add(suite, "testcase", name=name, classname=classname)
    if resource.origin:
        case.set("file", legal(resource.origin.file))
    failing = [item for item in items if item.fails]
    if resource.status == "Unknown":
        add(case, "error", resource.reason or "", message=resource.reason or "", type="Unknown")
    elif failing:
        message = str(failing[0]) if len(failing) == 1 else count(len(failing), "finding")
        lines = [line for item in failing for line in _lines(item, now)]
        add(case, "failure", *lines, message=message, type=resource.status)
    elif items:
        add(case, "skipped", message=f"{resource.status}, but it does not fail the run")
    remarks = [str(item) for item in items if not item.fails]
    remarks += [f"{warning.type}: {warning.message}" for warning in resource.warnings]
    if remarks:
        add(case, "system-out", *remarks)


def _lines(item: Item, now: datetime) -> list[str]:
    return list(finding_lines(item.finding, Paint(), now)) if item.finding else [str(item)]
