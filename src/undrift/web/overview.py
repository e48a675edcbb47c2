"""The overview's model: one report sorted and counted once, then filtered for each request."""

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from functools import cached_property

from msgspec import Struct

from undrift.compare.schema import builtin_kinds
from undrift.daemon.view import API_WARNINGS, Freshness
from undrift.model.history import Episode
from undrift.model.objects import Ref
from undrift.model.report import SEVERITIES, Failure, Report, ResourceReport, Severity
from undrift.report.summary import AppSummary, app_summaries, headline, held_in, severities
from undrift.web.causes import ShownCause
from undrift.web.filters import Filters, authors_of, old_api_of, search_text

_STALE_AFTER = timedelta(minutes=10)


class OldApi(Struct, frozen=True):
    name: str
    removed: bool
    replacement: str | None
    objects: int


class Overview:
    """One report's counts and lists. Each list begins with what most needs attention."""

    def __init__(
        self, report: Report, unfinished: Iterable[Episode] = (), causes: Sequence[ShownCause] = ()
    ) -> None:
        """`unfinished` are the open episodes. They show how Unknown objects last differed."""
        # The headline leaves findings to the tiles, which count whole objects too.
        self.report, self.headline = report, headline(report, with_findings=False)
        self.causes = causes
        self.apps = sorted(app_summaries(report), key=_app_order)
        unsynced = [resource for resource in report.resources if resource.status != "Synced"]
        self.severities = severities(unsynced)
        self.held = sum(map(held_in, unsynced))
        self.has_unmanaged = any(resource.status == "Unmanaged" for resource in unsynced)
        self.differing = sum(resource.status != "Unknown" for resource in unsynced)
        self.unknown = Counter(r.reason or "" for r in unsynced if r.status == "Unknown")
        unchecked = {(r.cluster, r.app, r.ref) for r in unsynced if r.status == "Unknown"}
        self.not_checked = len(unchecked) + _failed_sources(report, {key[1] for key in unchecked})
        self._last_known: dict[tuple[str, str | None, Ref], list[Episode]] = {}
        for e in unfinished:
            key = e.cluster, e.app, Ref(e.group, e.kind, e.namespace or "", e.name)
            if key in unchecked:
                self._last_known.setdefault(key, []).append(e)
        self.last_differing = len(self._last_known)
        self.last_severities = Counter(e.severity for es in self._last_known.values() for e in es)
        self.resources = sorted(report.resources, key=self._order)
        authors = [author for resource in self.resources for author in authors_of(resource)]
        self.managers = Counter(manager for manager, _ in authors)
        self.users = Counter(user for _, user in authors if user)
        self.missed = {item.app.name for item in self.apps if item.missed_by_argocd}
        self.old_apis = _old_apis(self.resources)
        named = {r.cluster for r in self.resources} | {app.cluster for app in report.apps}
        self.clusters = sorted(filter(None, named))

    def last_known(self, resource: ResourceReport) -> list[Episode]:
        """How an object that cannot be checked now differed when it last could."""
        return self._last_known.get((resource.cluster, resource.app, resource.ref), [])

    def select(self, filters: Filters) -> tuple[list[AppSummary], list[ResourceReport]]:
        """The apps and objects that pass. An app that failed has no objects, but may pass too."""
        resources = self.resources
        if not filters.given:
            return self.apps, resources
        if words := filters.words:
            pairs = zip(resources, self._texts, strict=True)
            resources = [r for r, text in pairs if all(word in text for word in words)]
        resources = [r for r in resources if filters.passes(r)]
        if filters.cause:
            caused = {key for c in self.causes if c.name == filters.cause for key in c.objects}
            resources = [r for r in resources if (r.cluster, r.app, r.ref) in caused]
        if filters.argocd:
            resources = [r for r in resources if r.app in self.missed and r.severity]
        owners = {resource.app for resource in resources}
        apps = [item for item in self.apps if _is_listed(item, filters, owners)]
        return apps, resources

    def _order(self, r: ResourceReport) -> tuple[object, ...]:
        place = r.cluster, r.namespace or "", r.kind, r.name
        return _urgency(r.status, r.severity), not self.last_known(r), not r.warnings, *place

    @cached_property
    def _texts(self) -> list[str]:
        projects = {app.name: app.project for app in self.report.apps}
        spellings = {k.kind: (k.plural, *k.short_names) for k in builtin_kinds()}
        return [
            search_text(r, projects.get(r.app or ""), spellings.get(r.kind, ()))
            for r in self.resources
        ]


def by_cluster(apps: Iterable[AppSummary]) -> dict[str | None, list[AppSummary]]:
    grouped: dict[str | None, list[AppSummary]] = {}
    for item in apps:
        grouped.setdefault(item.app.cluster, []).append(item)
    return grouped


def stale(freshness: Sequence[Freshness], at: datetime) -> list[Freshness]:
    return [f for f in freshness if f.trouble or not f.last_good or at - f.last_good > _STALE_AFTER]


def new_troubles(
    whole: Overview, clusters: Sequence[Freshness]
) -> tuple[list[Failure], list[tuple[str, int]]]:
    """The errors, and the reasons for Unknown, whose cause no notice before them has given.

    A message ends with its cause, as in "cannot look for orphans: the cluster does not answer".
    """
    troubles = {each.cluster: each.trouble for each in clusters if each.trouble}
    errors = [
        error
        for error in whole.report.errors
        if not any(
            error.cluster in (None, cluster) and error.message.endswith(trouble)
            for cluster, trouble in troubles.items()
        )
    ]
    told = (*troubles.values(), *(error.message for error in errors))
    return errors, [pair for pair in whole.unknown.most_common() if not pair[0].endswith(told)]


def _is_listed(item: AppSummary, filters: Filters, owners: set[str | None]) -> bool:
    app = item.app
    if filters.status == "Synced" and item.status != "Synced":
        return False
    return app.name in owners or (
        filters.given.keys() <= {"q", "cluster", "app", "status"}
        and filters.cluster in ("", app.cluster)
        and filters.app in ("", app.name)
        and filters.status in ("", item.status)
        and all(word in f"{app.name} {app.project or ''}".casefold() for word in filters.words)
    )


def _failed_sources(report: Report, counted: set[str | None]) -> int:
    """How many apps failed with no Unknown object to show it. Errors of no app count as one."""
    failed = {error.app for error in report.errors} - counted
    return len(failed - {None} if counted else failed)


def _urgency(status: str, worst: Severity | None) -> int:
    if worst:
        return {"high": 0, "medium": 2, "low": 3}[worst]
    return {"Unknown": 1, "Synced": 5}.get(status, 4)


def _app_order(item: AppSummary) -> tuple[int, str]:
    worst = max(item.severities, key=SEVERITIES.index, default=None)
    return min(_urgency(item.status, worst), _urgency(item.status, None)), item.app.name


def _old_apis(resources: Iterable[ResourceReport]) -> list[OldApi]:
    users: dict[str, list[ResourceReport]] = {}
    for resource in resources:
        if resource.warnings and (name := old_api_of(resource)):
            users.setdefault(name, []).append(resource)
    found = []
    for name, objects in users.items():
        warnings = [w for r in objects for w in r.warnings if w.type in API_WARNINGS]
        removed = any(warning.type == "removed-api" for warning in warnings)
        found.append(OldApi(name, removed, warnings[0].replacement, len(objects)))
    return sorted(found, key=lambda api: (not api.removed, -api.objects, api.name))
