"""Turns the sources that the user named into targets."""

from msgspec.structs import replace

from undrift.cluster.connect import Clusters
from undrift.model.errors import InputError
from undrift.model.policy import Policy
from undrift.sources import registry
from undrift.sources.options import Sources
from undrift.sources.session import Session
from undrift.sources.target import Loaded

# The flags that several sources may read, by their field in `Sources`.
SHARED_FLAGS = {
    "revision": "--revision",
    "checkout": "--checkout",
    "shard": "--shard",
    "exclude_apps": "--exclude-app",
}


def load(sources: Sources, clusters: Clusters, policy: Policy, *, editing: bool = False) -> Loaded:
    """Raises UndriftError if local input is bad, or if nothing matches.

    An app that fails is in the result's `errors`, and stops no other.
    """
    check_sources(sources, editing=editing)
    session = Session(sources, clusters, policy, editing)
    loaded = Loaded.of([source.load(session) for source in registry.named(sources)])
    if sources.exclude_apps and not (sources.shard or loaded.targets or loaded.errors):
        raise InputError("nothing to compare: --exclude-app leaves no app")
    return loaded


def check_sources(sources: Sources, *, editing: bool = False) -> None:
    """Raises InputError if nothing is named, or if the flags contradict each other.

    `editing` is for `adopt`, where `--checkout` also bounds which of the user's files it may edit.
    """
    if not registry.named(sources):
        ways = [flag.usage for source in registry.SOURCES for flag in source.flags if flag.names]
        raise InputError(
            f"no desired state was named: pass {', '.join(ways[:-1])} or {ways[-1]}, "
            "or set sources in .undrift.yaml"
        )
    if editing and (sources.files or sources.kustomize) and not _reads(sources, "checkout"):
        sources = replace(sources, checkout=None)
    check_flags(sources)


def check_flags(sources: Sources) -> None:
    """Raises InputError for a flag that contradicts another, or that nothing would read."""
    for source in registry.SOURCES:
        source.check(sources)
    for field, spelling in SHARED_FLAGS.items():
        if getattr(sources, field) and not _reads(sources, field):
            readers = [source for source in registry.SOURCES if field in source.shared_flags]
            ways = [flag.usage for source in readers for flag in source.flags if flag.names]
            raise InputError(f"nothing reads {spelling}: it is for {', '.join(ways)}")


def _reads(sources: Sources, field: str) -> bool:
    return any(field in source.shared_flags for source in registry.named(sources))
