"""The counts and verdicts that every view of a report shares."""

from collections import Counter
from collections.abc import Iterable

from msgspec import Struct

from undrift.model.report import AppReport, Failure, Report, ResourceReport, Severity, Status
from undrift.model.unmanaged import UnmanagedReport
from undrift.report.terminal import count

# What each status means that is about a whole object.
MEANINGS = {
    "Missing": "in Git, but not in the cluster",
    "Orphaned": "tracked in the cluster, but gone from Git",
    "Unmanaged": "in the cluster, and in no Git",
}


class AppSummary(Struct, frozen=True):
    """undrift's verdict on one app: Synced, Drifted or Unknown."""

    app: AppReport
    status: Status
    resources: tuple[ResourceReport, ...]
    severities: Counter[Severity]

    @property
    def held(self) -> int:
        return sum(map(held_in, self.resources))

    @property
    def verdict(self) -> str:
        """The status as a person is told it: `Held` if all of the app's drift is."""
        return "Held" if self.status == "Drifted" and not self.severities.total() else self.status

    @property
    def missed_by_argocd(self) -> bool:
        return self.app.argocd_status == "Synced" and self.severities.total() > 0


def held_in(resource: ResourceReport) -> int:
    """Counts the held findings. A held orphan, which has lost its severity, counts as one."""
    whole = resource.status == "Orphaned" and not resource.severity
    return whole + sum(bool(finding.held_until) for finding in resource.findings)


def severities(resources: Iterable[ResourceReport]) -> Counter[Severity]:
    """Counts by severity the findings that are not held, and Missing or Orphaned objects."""
    found: Counter[Severity] = Counter()
    for resource in resources:
        if resource.findings:
            found.update(f.severity for f in resource.findings if not f.held_until)
        elif resource.severity:
            found[resource.severity] += 1
    return found


def app_summaries(report: Report) -> list[AppSummary]:
    by_app: dict[str | None, list[ResourceReport]] = {}
    for resource in report.resources:
        by_app.setdefault(resource.app, []).append(resource)
    failed = {error.app for error in report.errors}
    summaries = []
    for app in report.apps:
        resources = by_app.get(app.name, [])
        seen = {resource.status for resource in resources}
        unknown = app.name in failed or "Unknown" in seen
        status: Status = "Unknown" if unknown else "Drifted" if seen - {"Synced"} else "Synced"
        summaries.append(AppSummary(app, status, tuple(resources), severities(resources)))
    return summaries


def headline(report: Report, *, with_findings: bool = True) -> str:
    """One line. It says "in sync" of the whole only if everything was checked."""
    statuses = Counter(resource.status for resource in report.resources)
    findings = [finding for resource in report.resources for finding in resource.findings]
    held = sum(bool(finding.held_until) for finding in findings)
    high = sum(f.severity == "high" and not f.held_until for f in findings)
    warnings = sum(len(resource.warnings) for resource in report.resources)
    detail = [
        count(len(findings), "finding"),
        f"{high} high" * bool(high),
        f"{held} held" * bool(held),
    ]
    of_findings = f" ({', '.join(filter(None, detail))})" if with_findings else ""
    parts = [
        (statuses["Drifted"], f"{statuses['Drifted']} drifted{of_findings}"),
        (statuses["Missing"], f"{statuses['Missing']} missing"),
        (statuses["Orphaned"], f"{statuses['Orphaned']} orphaned"),
        (statuses["Unmanaged"], f"{statuses['Unmanaged']} unmanaged"),
        (statuses["Unknown"], f"{statuses['Unknown']} not checked"),
        (len(report.errors), count(len(report.errors), "error")),
    ]
    trouble = [text for number, text in parts if number]
    if isinstance(report, UnmanagedReport):
        return f"{', '.join(trouble)}." if trouble else "No unmanaged object to report."
    objects = count(len(report.resources), "object")
    line = f"{objects}: {', '.join(trouble)}" if trouble else f"{objects} in sync"
    return f"{line}, {count(warnings, 'warning')}." if warnings else f"{line}."


def failure_text(error: Failure) -> str:
    named = error.app and error.app not in error.message
    return f"{error.app}: {error.message}" if named else error.message
