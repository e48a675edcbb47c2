"""The overview's filters: which objects and findings a URL's query asks for."""

from collections.abc import Iterable, Mapping

from msgspec import Struct

from undrift.daemon.view import API_WARNINGS
from undrift.model.report import SEVERITIES, Finding, ResourceReport
from undrift.model.unmanaged import UnmanagedResource
from undrift.report.summary import held_in

# How many characters of a finding's value a search looks in.
_SEARCHED = 1000


class Filters(Struct, frozen=True):
    """The query of the overview's URL. An empty value filters nothing."""

    q: str = ""
    cluster: str = ""
    app: str = ""
    # An object's status, or Held.
    status: str = ""
    severity: str = ""
    manager: str = ""
    user: str = ""
    # A deprecated or removed `APIVERSION KIND`.
    api: str = ""
    # `missed`: only the apps that Argo CD calls Synced though they have drifted.
    argocd: str = ""
    # The name of a cause.
    cause: str = ""

    @classmethod
    def of(cls, query: Mapping[str, str]) -> "Filters":
        given = {name: query.get(name, "").strip() for name in cls.__struct_fields__}
        given.update(status=given["status"].capitalize(), severity=given["severity"].lower())
        return cls(**given)

    @property
    def given(self) -> dict[str, str]:
        return {name: value for name in self.__struct_fields__ if (value := getattr(self, name))}

    @property
    def words(self) -> list[str]:
        return self.q.casefold().split()

    def findings(self, resource: ResourceReport) -> list[Finding]:
        """The findings that pass the filters, the worst first."""
        passing = (
            finding
            for finding in resource.findings
            if self.manager in ("", finding.manager)
            and self.user in ("", finding.user)
            and (not self.severity or self.severity == finding.severity)
            and (bool(finding.held_until) if self.status == "Held" else True)
            and not (finding.held_until and self.severity and self.status != "Held")
        )
        return worst_first(passing)

    def passes(self, resource: ResourceReport) -> bool:
        """Whether an object passes, leaving aside the search words and Argo CD's verdict."""
        if self.cluster not in ("", resource.cluster) or self.app not in ("", resource.app):
            return False
        if self.status not in ("", resource.status) and not (
            self.status == "Held" and held_in(resource)
        ):
            return False
        if self.api and self.api != old_api_of(resource):
            return False
        if resource.findings:
            return not (self.manager or self.user or self.severity) or bool(self.findings(resource))
        manager, user = next(iter(authors_of(resource)), (None, None))
        asked = (self.manager, manager), (self.user, user), (self.severity, resource.severity)
        return all(wanted in ("", actual) for wanted, actual in asked)


def worst_first(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda f: (bool(f.held_until), -SEVERITIES.index(f.severity)))


def search_text(resource: ResourceReport, project: str | None, kinds: Iterable[str]) -> str:
    """What a search looks in. `kinds` are kubectl's other names for the object's kind."""
    parts = [str(resource.ref), resource.namespace, resource.app, resource.cluster, project]
    parts += [resource.api_version, *(f"{kind}/{resource.name}" for kind in kinds)]
    parts += [name for author in authors_of(resource) for name in author]
    for finding in resource.findings:
        parts += [finding.id, finding.path, *finding.managers]
        parts += [str(v)[:_SEARCHED] for v in (finding.desired, finding.live) if v is not None]
    return " ".join(filter(None, parts)).casefold()


def authors_of(resource: ResourceReport) -> list[tuple[str | None, str | None]]:
    """The manager and the user of each thing that the tiles count: a finding, or a whole object."""
    if isinstance(resource, UnmanagedResource) and resource.status == "Unmanaged":
        return [(resource.manager, resource.user)]
    if resource.status in ("Missing", "Orphaned"):
        return [(None, None)]
    return [(finding.manager, finding.user) for finding in resource.findings]


def old_api_of(resource: ResourceReport) -> str | None:
    """The object's `APIVERSION KIND`, if that is deprecated or removed."""
    warned = any(warning.type in API_WARNINGS for warning in resource.warnings)
    return f"{resource.api_version} {resource.kind}" if warned else None
