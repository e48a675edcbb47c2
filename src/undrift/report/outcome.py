"""A scan as CI sees it: each piece of drift, and whether it fails the run."""

from collections.abc import Callable, Iterator, Sequence
from typing import Protocol

from msgspec import Struct
from msgspec.structs import asdict, replace

from undrift.compare.findings import finding_id
from undrift.model.report import SEVERITIES, Finding, Report, ResourceReport, Severity
from undrift.model.scrub.output import scrubbed
from undrift.model.unmanaged import UnmanagedResource
from undrift.report.baseline import Baseline
from undrift.report.summary import MEANINGS
from undrift.report.terminal import count, when, who
from undrift.report.values import hold_text, summary
from undrift.scan.results import ShownResult


class Findings(Protocol):
    """A report, and the result behind each of its resources: a `Scan`, or a search's `Found`."""

    @property
    def report(self) -> Report: ...

    @property
    def checked(self) -> Sequence[ShownResult]: ...


class Item(Struct, frozen=True, kw_only=True):
    """A finding or, with none, a whole object that is Missing, Orphaned or Unmanaged."""

    id: str
    resource: ResourceReport
    finding: Finding | None
    # None if it is held.
    severity: Severity | None
    known: bool
    fails: bool

    @property
    def type(self) -> str:
        return self.finding.type if self.finding else self.resource.status.lower()

    @property
    def change(self) -> str:
        """What differs, in one line. It holds text from the cluster."""
        if self.finding is None:
            return MEANINGS[self.resource.status]
        short = summary(self.finding)
        return f"{self.finding.path}: {short}" if short else self.finding.path

    @property
    def credit(self) -> str | None:
        """Who made it, and when. It holds text from the cluster."""
        f, resource = self.finding, self.resource
        if isinstance(resource, UnmanagedResource):
            author = who(resource.manager, resource.user, None)
            return ", ".join(filter(None, [author or "an unknown writer", resource.time]))
        if f is None or (author := who(f.manager, f.user, f.impersonated)) is None:
            return None
        return ", ".join(filter(None, [author, when(f.changed_at, f.time)]))

    @property
    def hold(self) -> str | None:
        """Until when and why it is held. It holds text from the cluster."""
        if self.finding and self.finding.held_until:
            return hold_text(self.finding)
        return None

    @property
    def labels(self) -> str:
        """Its type, severity and state, such as `changed, high, known`. Safe unescaped."""
        return ", ".join([self.type, self.severity or "held", *["known"] * self.known])

    def __str__(self) -> str:
        by = f" by {self.credit}" if self.credit else ""
        return f"{self.change} ({self.labels}){by}" + (f"; {self.hold}" if self.hold else "")


class BaselineIds(Struct, frozen=True):
    """Ids of findings, and of objects that are Missing or Orphaned."""

    new: tuple[str, ...]
    known: tuple[str, ...]


class ReportWithBaseline(Report, frozen=True, kw_only=True):
    baseline: BaselineIds | None = None


class Outcome(Struct, frozen=True):
    """A scrubbed report, and each of its resources with its items, in the same order."""

    report: Report
    objects: tuple[tuple[ShownResult, tuple[Item, ...]], ...]
    # The baseline's file name.
    baseline: str | None
    # The items that `narrowed` took out.
    left_out: tuple[Item, ...] = ()

    @classmethod
    def of(
        cls, scan: Findings, fail_on: Severity = "low", baseline: Baseline | None = None
    ) -> "Outcome":
        report = scrubbed(scan.report)
        checked = [
            item if item.report is shown else replace(item, report=shown)
            for item, shown in zip(scan.checked, report.resources, strict=True)
        ]
        objects = tuple((item, tuple(_items(item, fail_on, baseline))) for item in checked)
        if baseline and (strange := {r.cluster for r in report.resources} - baseline.clusters):
            note = f"{baseline.name} has no cluster named {', '.join(sorted(strange))}"
            report = replace(report, notes=(*report.notes, f"{note}, so all drift there is new"))
        return cls(report, objects, baseline.name if baseline else None)

    def narrowed(self, wants: Callable[[Item], bool]) -> "Outcome":
        """Keeps the wanted items. An object or app left with none goes, as it is not in sync."""
        objects, left_out = [], list(self.left_out)
        for result, items in self.objects:
            kept = tuple(filter(wants, items))
            left_out += [item for item in items if not wants(item)]
            if len(kept) == len(items):
                objects.append((result, items))
            elif kept:
                objects.append((replace(result, report=_with_only(result.report, kept)), kept))
        resources = tuple(result.report for result, _ in objects)
        troubled = {r.app for r in resources if r.status != "Synced"}
        emptied = {item.resource.app for item in left_out} - troubled
        apps = tuple(app for app in self.report.apps if app.name not in emptied)
        report = replace(self.report, resources=resources, apps=apps)
        return Outcome(report, tuple(objects), self.baseline, tuple(left_out))

    def new_only(self) -> "Outcome":
        """Without what the baseline knows, and with a note that says so."""
        new = self.narrowed(lambda item: not item.known)
        if not new.left_out:
            return new
        note = f"--new-only leaves out {count(len(new.left_out), 'known finding')}"
        if hidden := len(self.objects) - len(new.objects):
            note += f", and {count(hidden, 'object')} with no other drift"
        return replace(new, report=replace(new.report, notes=(*new.report.notes, note)))

    @property
    def items(self) -> list[Item]:
        return [item for _, items in self.objects for item in items]

    @property
    def unknown(self) -> list[ResourceReport]:
        return [resource for resource in self.report.resources if resource.status == "Unknown"]

    def exit_code(self) -> int:
        return 2 if self.report.exit_code() == 2 else int(any(item.fails for item in self.items))

    def against_baseline(self) -> str | None:
        if self.baseline is None:
            return None
        items = [*self.items, *self.left_out]
        known = sum(item.known for item in items)
        return f"Against the baseline: {count(len(items) - known, 'new finding')}, {known} known."

    def for_json(self) -> Report:
        if self.baseline is None:
            return self.report
        items = [*self.items, *self.left_out]
        new, known = (tuple(i.id for i in items if i.known is k) for k in (False, True))
        return ReportWithBaseline(**asdict(self.report), baseline=BaselineIds(new, known))


def _with_only(resource: ResourceReport, items: Sequence[Item]) -> ResourceReport:
    severities = [item.severity for item in items if item.severity]
    return replace(
        resource,
        findings=tuple(item.finding for item in items if item.finding),
        severity=max(severities, key=SEVERITIES.index, default=None),
    )


def _items(checked: ShownResult, fail_on: Severity, baseline: Baseline | None) -> Iterator[Item]:
    resource = checked.report
    unmasked = {drift.finding.id: drift.difference.live for drift in checked.drifts}
    for finding in (None,) if resource.status in MEANINGS else resource.findings:
        severity = resource.severity if finding is None else finding.severity
        severity = None if finding and finding.held_until else severity
        live = unmasked.get(finding.id) if finding else None
        known = baseline is not None and baseline.knows(resource, finding, live)
        yield Item(
            id=finding.id if finding else finding_id(resource.cluster, resource.ref, ""),
            resource=resource,
            finding=finding,
            severity=severity,
            known=known,
            fails=not known and severity in SEVERITIES[SEVERITIES.index(fail_on) :],
        )


def title_of(resource: ResourceReport) -> str:
    """Such as `Deployment/web in shop on prod of storefront`."""
    places = (("in", resource.namespace), ("on", resource.cluster), ("of", resource.app))
    return " ".join([str(resource.ref), *(f"{word} {place}" for word, place in places if place)])
