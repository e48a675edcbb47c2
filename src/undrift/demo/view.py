"""The recording, shown as the daemon would show a cluster."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from msgspec.structs import replace

from undrift.daemon.view import Freshness, belongs_to, differs
from undrift.model.history import Episode, Gap, History, HistoryQuery
from undrift.model.objects import Ref
from undrift.model.report import AppReport, Report, ResourceReport
from undrift.model.times import now, parse_time
from undrift.scan.results import CheckResult
from undrift.scan.run import Scan


class RecordedView:
    """A `View` that never changes. A finding's history begins with its manager's last write."""

    ready = alive = True
    generation = 1

    def __init__(self, scan: Scan) -> None:
        self._checked = {(c.report.cluster, c.report.app, c.ref): c for c in scan.checked}
        resources = tuple(replace(r, explained=()) for r in scan.report.resources)
        self._report = replace(scan.report, resources=resources)

    def report(self) -> Report:
        return self._report

    def inspect(self, cluster: str, app: str | None, ref: Ref) -> CheckResult | None:
        return self._checked.get((cluster, app, ref))

    def results_of(self, app: AppReport) -> Sequence[CheckResult]:
        return [result for result in self._checked.values() if belongs_to(result, app)]

    def differing(self) -> Sequence[CheckResult]:
        return list(filter(differs, self._checked.values()))

    def history(self, cluster: str, ref: Ref) -> Sequence[Episode]:
        found = (r for r in self._report.resources if (r.cluster, r.ref) == (cluster, ref))
        episodes = (episode for resource in found for episode in _episodes(resource))
        return sorted(episodes, key=lambda episode: episode.began, reverse=True)

    def past(self, query: HistoryQuery) -> History:
        episodes = filter(query.keeps, (e for r in self._report.resources for e in _episodes(r)))
        return History(episodes=tuple(sorted(episodes, key=lambda episode: episode.began)))

    def gaps(self, since: datetime) -> Sequence[Gap]:
        return ()

    def trend(self, instants: Sequence[datetime]) -> Sequence[int | None]:
        starts = [episode.began for r in self._report.resources for episode in _episodes(r)]
        return [sum(began <= instant for began in starts) or None for instant in instants]

    def freshness(self) -> Sequence[Freshness]:
        clusters = sorted({resource.cluster for resource in self._report.resources})
        return [Freshness(cluster=cluster, last_good=now()) for cluster in clusters]

    def metrics(self) -> bytes:
        return b"# A recording has no metrics.\n"


def _episodes(resource: ResourceReport) -> Iterator[Episode]:
    for found in resource.findings:
        if began := parse_time(found.time):
            yield Episode(
                cluster=resource.cluster,
                app=resource.app,
                group=resource.ref.group,
                kind=resource.kind,
                namespace=resource.namespace,
                name=resource.name,
                path=found.path,
                type=found.type,
                severity=found.severity,
                manager=found.manager,
                began=began,
            )
