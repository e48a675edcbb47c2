"""The deploy tools that undrift knows. This is the only module that imports their packages."""

from undrift.cluster.base import Cluster
from undrift.model.objects import Object
from undrift.sources.app import AppRef
from undrift.sources.argocd.source import ArgoCDSource
from undrift.sources.files.source import FilesSource
from undrift.sources.flux.source import FluxSource
from undrift.sources.helm.source import HelmSource
from undrift.sources.options import Sources
from undrift.sources.session import Session
from undrift.sources.source import AppIndex, Owner, Source

SOURCES: tuple[Source, ...] = (
    FilesSource(),
    HelmSource(),
    ArgoCDSource(),
    FluxSource(),
)


def named(sources: Sources) -> list[Source]:
    """The tools whose apps the user asked for."""
    return [source for source in SOURCES if source.is_named(sources)]


def source_of(app_type: str) -> Source:
    return next(source for source in SOURCES if app_type in source.types)


def flag_for(app: AppRef) -> str:
    """The flag that names the app, with its value."""
    flags = (flag for flag in source_of(app.type).flags if flag.names)
    flag = next(flag for flag in flags if flag.app_type in (None, app.type))
    return f"{flag.spellings[0]} {app.name}"


def owner_of(live: Object) -> Owner | None:
    """The app to name instead of the files of this object, if its marks tell of one."""
    return next(filter(None, (source.owner(live) for source in SOURCES)), None)


def indexes(session: Session, home: Cluster) -> dict[str, AppIndex]:
    """A new index of every tool's apps, by the type of app. `home` is where the tools run."""
    made = ((source, source.index(session, home)) for source in SOURCES)
    return {app_type: index for source, index in made if index for app_type in source.types}
