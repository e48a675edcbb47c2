"""What the daemon shows to the web layer: all of it read-only, and safe from any thread."""

from collections.abc import Sequence
from datetime import datetime
from typing import Protocol

from msgspec import Struct

from undrift.model.history import Episode, Gap, History, HistoryQuery
from undrift.model.objects import Ref
from undrift.model.report import AppReport, Report
from undrift.scan.results import CheckResult

# The types of the warnings about an object's apiVersion.
API_WARNINGS = ("deprecated-api", "removed-api")


class Freshness(Struct, frozen=True, kw_only=True):
    """When a cluster was last known to be seen as it is, and what is wrong now, if anything."""

    cluster: str
    last_good: datetime | None
    trouble: str | None = None


class View(Protocol):
    @property
    def ready(self) -> bool:
        """Whether the first check is over. Until then the report is incomplete."""

    @property
    def alive(self) -> bool:
        """False once the daemon's own threads have stopped working."""

    @property
    def generation(self) -> int:
        """Rises whenever the report changes."""

    def report(self) -> Report:
        """The report, with empty `explained` lists. It is cached until `generation` rises."""

    def inspect(self, cluster: str, app: str | None, ref: Ref) -> CheckResult | None:
        """One object, with `report.explained` filled. Only its `report` is masked."""

    def results_of(self, app: AppReport) -> Sequence[CheckResult]:
        """One app's results, in the report's order. Only their `report` is masked."""

    def differing(self) -> Sequence[CheckResult]:
        """The results that are neither Synced nor Unknown. Only their `report` is masked."""

    def history(self, cluster: str, ref: Ref) -> Sequence[Episode]:
        """One object's episodes, the newest first."""

    def past(self, query: HistoryQuery) -> History:
        """The episodes of all objects, and the gaps."""

    def gaps(self, since: datetime) -> Sequence[Gap]:
        """The times since then in which drift may have gone unseen, the oldest first."""

    def trend(self, instants: Sequence[datetime]) -> Sequence[int | None]:
        """The most findings open at once in the step up to each instant; None before the history.

        The instants are in order. The first, and one that is repeated, count just that moment.
        """

    def freshness(self) -> Sequence[Freshness]: ...

    def metrics(self) -> bytes:
        """The metrics, in Prometheus' text format."""


def differs(result: CheckResult) -> bool:
    return result.report.status not in ("Synced", "Unknown")


def belongs_to(result: CheckResult, app: AppReport) -> bool:
    """Whether a result is this app's. Two tools may each have an app of one name."""
    report = result.target.report
    return report is not None and (report.type, report.name) == (app.type, app.name)
