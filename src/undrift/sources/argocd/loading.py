"""Loads the Applications that the user named, once."""

from undrift.model.errors import InputError, UndriftError
from undrift.model.objects import Object
from undrift.model.report import Failure
from undrift.sources.argocd import selection
from undrift.sources.argocd.application import Declared
from undrift.sources.argocd.loader import ApplicationLoader
from undrift.sources.options import Sources
from undrift.sources.session import Session
from undrift.sources.target import Loaded


def load_applications(session: Session) -> Loaded:
    """Raises InputError if no Application matches."""
    sources = session.sources
    with ApplicationLoader(session) as loader:
        found, notes = loader.select()
        missing = selection.missing(found, sources)
        if not found:
            raise InputError("; ".join(missing.values()) or _none_match(sources, loader.home.name))
        clone = loader.planner.clone
        if clone and not any(clone.is_of(address) for raw in found for address in _addresses(raw)):
            raise InputError(
                f"--checkout {sources.checkout} is a clone of none of these apps' repositories: "
                "check `git remote -v`"
            )
        loaded = loader.load([raw for raw in found if loader.selects(raw)])
    errors = tuple(Failure(message=message, app=name) for name, message in missing.items())
    return Loaded.of([Loaded(errors=errors, notes=tuple(notes)), loaded])


def _none_match(sources: Sources, cluster: str) -> str:
    if sources.projects or sources.selector:
        return "no Application matches --project and -l: check them, and --argocd-namespace"
    return (
        f'there is no Application in the namespace "{sources.argocd_namespace}" of "{cluster}": '
        "pass --argocd-namespace or --context"
    )


def _addresses(raw: Object) -> list[str]:
    try:
        return [source.repo_url for source in Declared.of(raw).spec.current_sources]
    except UndriftError:
        return []
