"""Finds the Applications that the user asked for."""

from collections.abc import Callable, Iterable
from functools import cache
from typing import TYPE_CHECKING

from msgspec import Struct

from undrift.cluster.base import Cluster, Name, OnPage
from undrift.cluster.errors import ApiError
from undrift.cluster.live import Live
from undrift.compare.patterns import glob_matches
from undrift.model.errors import ClusterError, InputError
from undrift.model.objects import Object, Ref
from undrift.model.paths import value_at
from undrift.sources import shards
from undrift.sources.argocd.kinds import APPLICATIONS
from undrift.sources.argocd.names import label_of
from undrift.sources.needed import without_exclude
from undrift.sources.options import Sources
from undrift.sources.target import Listed

if TYPE_CHECKING:
    from undrift.sources.argocd.settings import Settings

APPLICATION_SET = "ApplicationSet"

_OnPage = Callable[[list[Object]], None]


class Candidates(Struct, frozen=True):
    """The Applications that may match, as they were read before Argo CD's settings are known."""

    applications: list[Object]
    # Why only some namespaces could be listed.
    refusal: str | None = None
    # The listing, if nothing narrowed it.
    listed: tuple[Listed, ...] = ()

    def matching(self, sources: Sources, settings: "Settings") -> tuple[list[Object], list[str]]:
        """Gives those that match, in all shards, with notes on where it could not look."""
        found = [raw for raw in self.applications if matches(raw, sources, settings)]
        found.sort(key=lambda raw: label_of(raw, sources.argocd_namespace))
        if self.refusal and settings.namespaces:
            return found, [f"Applications in other namespaces were not checked: {self.refusal}"]
        return found, []


def list_applications(
    home: Cluster, sources: Sources, settings: "Settings"
) -> tuple[list[Object], list[str]]:
    """Lists those that match, in all shards, with notes on where it could not look."""
    require_argo_cd(home)
    return read_candidates(home, sources).matching(sources, settings)


def read_candidates(home: Cluster, sources: Sources, on_page: _OnPage | None = None) -> Candidates:
    """Reads the Applications that the flags name, or else lists all. Raises UndriftError.

    `on_page` is given those that are listed, as they arrive.
    """
    is_named = names_each(sources) and not sources.selector
    return _named(home, sources) if is_named else _listed(home, sources, on_page)


def require_argo_cd(home: Cluster) -> None:
    """Raises InputError if the cluster does not serve Applications."""
    if not home.discovery().versions(APPLICATIONS.group, APPLICATIONS.kind):
        raise InputError(
            f'"{home.name}" has no Argo CD Applications: pass the --context where Argo CD runs'
        )


def matches(raw: Object, sources: Sources, settings: "Settings") -> bool:
    """Matches names, ApplicationSets and projects. The API server applies the label selector."""
    if sources.projects and project_of(raw) not in sources.projects:
        return False
    if sources.all_apps or not (sources.apps or sources.appsets):
        return is_managed(raw, sources, settings)
    if _place(raw) in _wanted(sources):
        return True
    is_named = any(_fits(text, [_place(raw)], sources) for text in sources.apps) or any(
        _fits(text, _appset_places(raw), sources) for text in sources.appsets
    )
    return is_named and is_managed(raw, sources, settings)


def is_managed(raw: Object, sources: Sources, settings: "Settings") -> bool:
    """Whether it is this Argo CD's, which names itself in the status of each of its apps."""
    namespace, _ = _place(raw)
    home = (namespace, value_at(raw, ("status", "controllerNamespace")))
    return sources.argocd_namespace in home or settings.allows_namespace(namespace)


def is_taken(name: str, sources: Sources) -> bool:
    """Whether the app that reports call so is in this shard, and is not excluded."""
    in_full = name if "/" in name else f"{sources.argocd_namespace}/{name}"
    return shards.is_taken(name, sources, in_full)


def names_each(sources: Sources) -> bool:
    """Whether the flags name every chosen Application, so that none need be listed."""
    more = sources.all_apps or sources.appsets or sources.recursive
    return bool(sources.apps) and not more and not any(map(is_glob, sources.apps))


def is_glob(text: str) -> bool:
    return any(character in text for character in "*?[")


def named_namespaces(sources: Sources) -> set[str]:
    """The namespaces that `--app` and `--appset` spell out."""
    places = (_split(text, sources) for text in (*sources.apps, *sources.appsets))
    return {namespace for namespace, _ in places if not is_glob(namespace)}


def appsets_of(raw: Object) -> list[Ref]:
    """The ApplicationSets that own the Application."""
    owners = raw["metadata"].get("ownerReferences") or ()
    names = (owner.get("name", "") for owner in owners if owner.get("kind") == APPLICATION_SET)
    return [Ref(APPLICATIONS.group, APPLICATION_SET, _place(raw)[0], name) for name in names]


def project_of(raw: Object) -> str:
    project = value_at(raw, ("spec", "project"))
    return project if isinstance(project, str) and project else "default"


def self_heals(raw: Object) -> bool:
    automated = value_at(raw, ("spec", "syncPolicy", "automated"))
    is_on = value_at(automated, ("enabled",)) is not False
    return is_on and value_at(automated, ("selfHeal",)) is True


def missing(found: list[Object], sources: Sources) -> dict[str, str]:
    """A message for each `--app` and `--appset` that matches none of `found`."""
    apps = set(map(_place, found))
    appsets = {place for raw in found for place in _appset_places(raw)}
    narrowed = " that matches --project and -l" if sources.projects or sources.selector else ""
    messages = {}
    for what, texts, places in (
        ("Application", sources.apps, apps),
        ("Application of the ApplicationSet", sources.appsets, appsets),
    ):
        for text in texts:
            namespace, name = _split(text, sources)
            if (namespace, name) not in places and not _fits(text, places, sources):
                messages[text] = (
                    f'there is no {what} "{name}" in the namespace "{namespace}"{narrowed}: '
                    "check the name and --argocd-namespace"
                )
    return messages


def _place(raw: Object) -> Name:
    return raw["metadata"].get("namespace", ""), raw["metadata"]["name"]


def _appset_places(raw: Object) -> list[Name]:
    return [(ref.namespace, ref.name) for ref in appsets_of(raw)]


def _split(text: str, sources: Sources) -> Name:
    namespace, _, name = text.rpartition("/")
    return namespace or sources.argocd_namespace, name


def _fits(text: str, places: Iterable[Name], sources: Sources) -> bool:
    globs = _split(text, sources)
    return any(all(map(glob_matches, place, globs)) for place in places)


def _wanted(sources: Sources) -> list[Name]:
    return [_split(text, sources) for text in sources.apps]


def _named(home: Cluster, sources: Sources) -> Candidates:
    reading = home.read(APPLICATIONS, set(_wanted(sources)))
    for reason in reading.failures.values():
        raise ClusterError(without_exclude(reason))
    return Candidates([live.whole() for live in reading.objects.values()])


def _listed(home: Cluster, sources: Sources, on_page: _OnPage | None) -> Candidates:
    decoded = cache(Live.whole)
    tell: OnPage = (lambda page: on_page(list(map(decoded, page)))) if on_page else None

    def listed(namespace: str | None) -> tuple[Live, ...]:
        return home.list(APPLICATIONS, namespace, labels=sources.selector, on_page=tell).items

    try:
        items = listed(None)
    except ApiError as error:
        if error.status != 403:
            raise
        namespaces = sorted({sources.argocd_namespace, *named_namespaces(sources)})
        found = [decoded(live) for each in namespaces for live in listed(each)]
        return Candidates(found, str(error))
    whole = () if sources.selector else (Listed(home, APPLICATIONS, items),)
    return Candidates(list(map(decoded, items)), listed=whole)
