"""Turns the sources that the user named into targets."""

from undrift.cluster.connect import Clusters
from undrift.model.errors import InputError
from undrift.model.policy import Policy
from undrift.sources import registry
from undrift.sources.options import Sources
from undrift.sources.session import Session
from undrift.sources.target import Loaded

# The flags that several sources may read, by their field in `Sources`.
SHARED_FLAGS = {"revision": "--revision", "checkout": "--checkout"}


def load(sources: Sources, clusters: Clusters, policy: Policy) -> Loaded:
    """Raises UndriftError if local input is bad, or if nothing matches.

    An app that fails is in the result's `errors`, and stops no other.
    """
    check_sources(sources)
    session = Session(sources, clusters, policy)
    return Loaded.of([source.load(session) for source in registry.named(sources)])


def check_sources(sources: Sources) -> None:
    """Raises InputError if nothing is named, or if the flags contradict each other."""
    if not registry.named(sources):
        ways = [flag.usage for source in registry.SOURCES for flag in source.flags if flag.names]
        raise InputError(f"no desired state was named: pass {', '.join(ways[:-1])} or {ways[-1]}")
    check_flags(sources)


def check_flags(sources: Sources) -> None:
    """Raises InputError for a flag that contradicts another, or that nothing would read."""
    for source in registry.SOURCES:
        source.check(sources)
    for field, spelling in SHARED_FLAGS.items():
        readers = [source for source in registry.SOURCES if field in source.shared_flags]
        if getattr(sources, field) and not any(source.is_named(sources) for source in readers):
            ways = [flag.usage for source in readers for flag in source.flags if flag.names]
            raise InputError(f"nothing reads {spelling}: it is for {', '.join(ways)}")
