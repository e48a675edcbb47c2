"""The deploy tools that undrift knows. This is the only module that imports their packages."""

from undrift.cluster.base import Cluster
from undrift.sources.argocd.source import ArgoCDSource
from undrift.sources.files.source import FilesSource
from undrift.sources.helm.source import HelmSource
from undrift.sources.options import Sources
from undrift.sources.session import Session
from undrift.sources.source import AppIndex, Source

SOURCES: tuple[Source, ...] = (
    FilesSource(),
    HelmSource(),
    ArgoCDSource(),
)


def named(sources: Sources) -> list[Source]:
    """The tools whose apps the user asked for."""
    return [source for source in SOURCES if source.is_named(sources)]


def source_of(app_type: str) -> Source:
    return next(source for source in SOURCES if app_type in source.types)


def indexes(session: Session, home: Cluster) -> dict[str, AppIndex]:
    """A new index of every tool's apps, by the type of app. `home` is where the tools run."""
    made = ((source, source.index(session, home)) for source in SOURCES)
    return {app_type: index for source, index in made if index for app_type in source.types}
