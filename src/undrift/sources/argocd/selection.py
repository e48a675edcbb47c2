"""Finds the Applications that the user asked for."""

from undrift.cluster.base import Cluster
from undrift.cluster.errors import ApiError
from undrift.model.errors import ClusterError, InputError
from undrift.model.objects import Object
from undrift.model.paths import value_at
from undrift.sources.argocd.application import label_of
from undrift.sources.argocd.kinds import APPLICATIONS
from undrift.sources.argocd.settings import Settings
from undrift.sources.options import Sources
from undrift.sources.shards import in_shard


def list_applications(
    home: Cluster, sources: Sources, settings: Settings
) -> tuple[list[Object], list[str]]:
    """Lists those that match, in all shards, with notes on where it could not look."""
    if not home.discovery().versions(APPLICATIONS.group, APPLICATIONS.kind):
        raise InputError(
            f'"{home.name}" has no Argo CD Applications: pass the --context where Argo CD runs'
        )
    found, notes = _named(home, sources), list[str]()
    if found is None:
        found, notes = _listed(home, sources, settings)
    matching = [raw for raw in found if matches(raw, sources, settings)]
    return sorted(matching, key=lambda raw: label_of(raw, sources.argocd_namespace)), notes


def matches(raw: Object, sources: Sources, settings: Settings) -> bool:
    """Matches namespace, name and project. The API server applies the label selector."""
    name, namespace = raw["metadata"]["name"], raw["metadata"].get("namespace", "")
    if sources.projects and project_of(raw) not in sources.projects:
        return False
    if sources.apps and not sources.all_apps:
        return (namespace, name) in _wanted(sources)
    # Argo CD names itself in the status of each app that it manages.
    home = (namespace, value_at(raw, ("status", "controllerNamespace")))
    return sources.argocd_namespace in home or settings.allows_namespace(namespace)


def is_in_shard(raw: Object, sources: Sources) -> bool:
    return in_shard(label_of(raw, sources.argocd_namespace), sources.shard)


def project_of(raw: Object) -> str:
    project = value_at(raw, ("spec", "project"))
    return project if isinstance(project, str) and project else "default"


def self_heals(raw: Object) -> bool:
    automated = value_at(raw, ("spec", "syncPolicy", "automated"))
    is_on = value_at(automated, ("enabled",)) is not False
    return is_on and value_at(automated, ("selfHeal",)) is True


def missing(found: list[Object], sources: Sources) -> dict[str, str]:
    """A message for each app that was named, and is not among `found`."""
    present = {(raw["metadata"].get("namespace", ""), raw["metadata"]["name"]) for raw in found}
    narrowed = " that matches --project and -l" if sources.projects or sources.selector else ""
    return {
        text: f'there is no Application "{name}" in the namespace "{namespace}"{narrowed}: '
        "check the name and --argocd-namespace"
        for text, (namespace, name) in zip(sources.apps, _wanted(sources), strict=True)
        if (namespace, name) not in present
    }


def _wanted(sources: Sources) -> list[tuple[str, str]]:
    parts = (text.rpartition("/") for text in sources.apps)
    return [(namespace or sources.argocd_namespace, name) for namespace, _, name in parts]


def _named(home: Cluster, sources: Sources) -> list[Object] | None:
    if sources.all_apps or sources.selector or not sources.apps:
        return None
    reading = home.read(APPLICATIONS, set(_wanted(sources)))
    for reason in reading.failures.values():
        raise ClusterError(reason.partition(", or pass --exclude")[0])
    return [live.whole() for live in reading.objects.values()]


def _listed(home: Cluster, sources: Sources, settings: Settings) -> tuple[list[Object], list[str]]:
    notes = []
    try:
        items = list(home.list(APPLICATIONS, labels=sources.selector).items)
    except ApiError as error:
        if error.status != 403:
            raise
        namespaces = sorted({sources.argocd_namespace, *(ns for ns, _ in _wanted(sources))})
        listings = (home.list(APPLICATIONS, ns, labels=sources.selector) for ns in namespaces)
        items = [live for listing in listings for live in listing.items]
        if settings.namespaces:
            notes.append(f"Applications in other namespaces were not checked: {error}")
    return [live.whole() for live in items], notes
