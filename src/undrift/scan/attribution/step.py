"""Asks the sources about each finding, and writes their answers into the results."""

from collections.abc import Sequence

from msgspec.structs import replace

from undrift.model.errors import UndriftError
from undrift.model.objects import Ref
from undrift.model.report import Finding
from undrift.model.writes import WriteLog
from undrift.scan.attribution.change import NOBODY, Author, AuthorSource, FieldChange, Subject
from undrift.scan.attribution.deduction import deduce
from undrift.scan.results import CheckResult, Compared
from undrift.sources.app import AppRef


class DeployerRecords:
    """The users who wrote through a deploy tool, as its own records tell. It reads each once."""

    def __init__(self) -> None:
        self._logs: dict[tuple[AppRef, Ref, str], WriteLog] = {}
        self.notes: dict[str, None] = {}

    def author(self, change: FieldChange, known: Author) -> Author:
        app, ref = change.subject.app, change.subject.ref
        if app is None or change.entry is None:
            return known
        key = app.ref, ref, change.entry.manager
        if key not in self._logs:
            try:
                self._logs[key] = app.writes_for_users(ref, change.entry.manager)
            except UndriftError as error:
                self._logs[key] = WriteLog()
                self.notes[f"cannot name the user behind {change.entry.manager}: {error}"] = None
        return deduce(change, self._logs[key], known) if self._logs[key].writes else known


def author_of(
    change: FieldChange, sources: Sequence[AuthorSource], known: Author = NOBODY
) -> Author:
    """Asks each source in turn. Of two that name a user, the later one wins."""
    for source in sources:
        known = source.author(change, known)
    return known


def changes_of(result: Compared) -> list[FieldChange]:
    """One change for each of the result's findings."""
    subject = Subject(result.resource, result.live, result.target.app)
    return [FieldChange.of(subject, drift) for drift in result.drifts]


def with_authors(result: Compared, authors: Sequence[Author]) -> Compared:
    """The result with one author on each of its findings."""
    findings = tuple(map(_with_author, result.report.findings, authors))
    drifts = tuple(
        replace(drift, finding=_with_author(drift.finding, author))
        for drift, author in zip(result.drifts, authors, strict=True)
    )
    return replace(result, report=replace(result.report, findings=findings), drifts=drifts)


def attribute(
    results: Sequence[CheckResult], audit_logs: Sequence[str]
) -> tuple[list[CheckResult], list[str]]:
    """Attributes a whole scan, and returns it with notes. Raises InputError for a bad log.

    It follows the comparison, so that one pass over a log keeps only the drifted objects' writes.
    """
    drifted = {
        index: (result, changes_of(result))
        for index, result in enumerate(results)
        if isinstance(result, Compared) and result.drifts
    }
    records, notes = DeployerRecords(), list[str]()
    sources: list[AuthorSource] = [records]
    if audit_logs:
        from undrift.scan.attribution.audit.log import read_audit_logs

        subjects = [changes[0].subject for _, changes in drifted.values()]
        clusters = {result.report.cluster for result in results}
        log = read_audit_logs(audit_logs, subjects, several_clusters=len(clusters) > 1)
        sources, notes = [log, records], log.notes
    attributed = list(results)
    for index, (result, changes) in drifted.items():
        attributed[index] = with_authors(result, [author_of(each, sources) for each in changes])
    return attributed, [*notes, *records.notes]


def _with_author(finding: Finding, author: Author) -> Finding:
    return replace(
        finding, user=author.user, impersonated=author.impersonated, changed_at=author.changed_at
    )
