"""Reads an Application's AppProject as Argo CD sees it, with all that it inherits or is given."""

from typing import Literal

from msgspec import field
from msgspec.structs import replace

from undrift.cluster.base import Cluster
from undrift.cluster.resources import CONFIG_MAPS, Resource
from undrift.fetch.urls import try_url, with_scheme
from undrift.model.blocks import Block, typed
from undrift.model.errors import ClusterError
from undrift.model.objects import labels_of
from undrift.model.yaml.reader import read_one
from undrift.sources.argocd.application import Application
from undrift.sources.argocd.project.permissions import Project
from undrift.sources.argocd.secrets import Secrets
from undrift.sources.argocd.status import DestinationSpec
from undrift.sources.needed import without_exclude

_PROJECTS = Resource("argoproj.io", "v1alpha1", "AppProject", "appprojects", True)
_INHERITED = (
    "source_repos",
    "destinations",
    "cluster_resource_whitelist",
    "cluster_resource_blacklist",
    "namespace_resource_whitelist",
    "namespace_resource_blacklist",
    "sync_windows",
)


class _Expression(Block, frozen=True):
    key: str
    operator: str
    values: tuple[str, ...] = ()

    def matches(self, labels: dict[str, str]) -> bool:
        if self.operator in ("Exists", "DoesNotExist"):
            return (self.key in labels) == (self.operator == "Exists")
        return (labels.get(self.key) in self.values) == (self.operator == "In")


class _Selector(Block, frozen=True):
    match_labels: dict[str, str] = field(default_factory=dict)
    match_expressions: tuple[_Expression, ...] = ()

    def matches(self, labels: dict[str, str]) -> bool:
        expressions = (expression.matches(labels) for expression in self.match_expressions)
        return self.match_labels.items() <= labels.items() and all(expressions)


class _Global(Block, frozen=True):
    project_name: str = ""
    label_selector: _Selector = _Selector()


def read_project(application: Application) -> Project:
    """Reads the Application's project. Raises UndriftError if it is missing or unreadable."""
    home = application.home
    project = read_inherited(home, application.argocd_namespace, application.project)
    return _with_scoped(home, application, project)


def read_inherited(home: Cluster, namespace: str, project_name: str) -> Project:
    """The project with what its global projects add. Raises UndriftError."""
    project, labels = _read(home, namespace, project_name)
    name = "globalProjects in argocd-cm"
    text = _main_settings(home, namespace).get("globalProjects", "")
    for rule in typed(read_one(text, name) or [], tuple[_Global, ...], name):
        if rule.project_name != project_name and rule.label_selector.matches(labels):
            parent, _ = _read(home, namespace, rule.project_name)
            lists = {name: getattr(parent, name) for name in _INHERITED if getattr(parent, name)}
            joined = {
                name: (*(getattr(project, name) or ()), *more) for name, more in lists.items()
            }
            project = replace(project, **joined)
    return project


def read_impersonation(application: Application) -> Literal["off", "on", "enforced"]:
    """Whether Argo CD syncs as a project's accounts, and refuses an app that has none."""
    settings = _main_settings(application.home, application.argocd_namespace)
    if settings.get("application.sync.impersonation.enabled") != "true":
        return "off"
    return (
        "on" if settings.get("application.sync.impersonation.enforced") == "false" else "enforced"
    )


def _read(home: Cluster, namespace: str, name: str) -> tuple[Project, dict[str, str]]:
    reading = home.read(_PROJECTS, [(namespace, name)])
    for reason in map(without_exclude, reading.failures.values()):
        raise ClusterError(f'cannot read the project "{name}", which limits it: {reason}')
    for live in reading.objects.values():
        body = live.body()
        return typed(body.get("spec") or {}, Project, f'the project "{name}"'), labels_of(body)
    raise ClusterError(f'the project "{name}" is not in "{namespace}", so nothing is allowed')


def _main_settings(home: Cluster, namespace: str) -> dict[str, str]:
    reading = home.read(CONFIG_MAPS, [(namespace, "argocd-cm")])
    for reason in map(without_exclude, reading.failures.values()):
        raise ClusterError(f"cannot read argocd-cm, whose settings may forbid the write: {reason}")
    data = next((live.body().get("data") for live in reading.objects.values()), None)
    return typed(data or {}, dict[str, str], "argocd-cm")


def _with_scoped(home: Cluster, application: Application, project: Project) -> Project:
    """Adds the repositories and clusters whose Secrets name the project."""
    place, secrets = application.destination, Secrets(home, application.argocd_namespace)
    if not all(project.allows_repository(source.repo_url) for source in application.sources):
        own = (s for s in secrets.repositories() if s.project == application.project)
        given = {secret.url.identity for secret in own if not secret.template}
        parsed = {s.repo_url: try_url(with_scheme(s.repo_url)) for s in application.sources}
        urls = (text for text, url in parsed.items() if url and url.identity in given)
        project = replace(project, source_repos=(*project.source_repos, *urls))
    only_scoped = project.permit_only_project_scoped_clusters
    if only_scoped or not project.allows_destination(place, place.namespace):
        servers = [s.server for s in secrets.clusters() if s.project == application.project]
        if place.server in servers and not only_scoped:
            scoped = DestinationSpec(server=place.server, namespace=place.namespace)
            project = replace(project, destinations=(*project.destinations, scoped))
        elif place.server not in servers:
            project = replace(project, destinations=())
    return project
