"""Loads the Applications that the user named, once."""

import contextlib
from collections.abc import Iterable
from queue import SimpleQueue
from typing import TYPE_CHECKING

from undrift.model.errors import InputError, UndriftError
from undrift.model.objects import Object
from undrift.model.report import Failure
from undrift.sources.argocd import selection
from undrift.sources.argocd.names import label_of
from undrift.sources.options import Sources
from undrift.sources.parallel import render_pool
from undrift.sources.session import Session
from undrift.sources.target import Loaded

if TYPE_CHECKING:
    from undrift.sources.argocd.loader import ApplicationLoader


def load_applications(session: Session) -> Loaded:
    """Loads the chosen Applications. Raises InputError if none matches."""
    sources, home = session.sources, session.clusters.current()
    # The server is slow to list Applications, so all else is done meanwhile.
    pages = SimpleQueue[list[Object] | None]()
    with render_pool() as pool, contextlib.ExitStack() as stack:
        listing = pool.submit(selection.read_candidates, home, sources, pages.put)
        listing.add_done_callback(lambda _: pages.put(None))
        from undrift.sources.argocd.loader import ApplicationLoader

        loader = stack.enter_context(ApplicationLoader(session))
        selection.require_argo_cd(loader.home)
        # With these flags, the whole list decides what is to be loaded.
        must_wait = sources.recursive or sources.checkout
        parts = {} if must_wait else _load_pages(loader, sources, iter(pages.get, None))
        candidates = listing.result()
        found, notes = candidates.matching(sources, loader.settings)
        missing = selection.missing(found, sources)
        if not found:
            raise InputError("; ".join(missing.values()) or _none_match(sources, loader.home.name))
        if sources.recursive:
            found, loaded = _with_descendants(loader, sources, found)
            _check_clone(loader, session, found)
        else:
            _check_clone(loader, session, found)
            chosen = {_name(raw, sources): raw for raw in found if loader.selects(raw)}
            if rest := [name for name in chosen if name not in parts]:
                parts.update(zip(rest, loader.load_each([chosen[n] for n in rest]), strict=True))
            loaded = Loaded.of([Loaded(notes=loader.settings.notes), *(parts[n] for n in chosen)])
    errors = tuple(Failure(message=message, app=name) for name, message in missing.items())
    return Loaded.of([Loaded(errors=errors, notes=tuple(notes), listed=candidates.listed), loaded])


def _load_pages(
    loader: "ApplicationLoader", sources: Sources, pages: Iterable[list[Object]]
) -> dict[str, Loaded]:
    """Loads the chosen Applications of each page as it arrives, and gives them by name."""
    batches = (list(filter(loader.selects, page)) for page in pages)
    return {_name(raw, sources): part for raw, part in loader.load_batches(batches)}


def _name(raw: Object, sources: Sources) -> str:
    return label_of(raw, sources.argocd_namespace)


def _check_clone(loader: "ApplicationLoader", session: Session, found: list[Object]) -> None:
    """Raises InputError if `--checkout` is a clone of none of the apps' repositories.

    `adopt` is exempt, since it may edit only an Application's own manifest there.
    """
    clone, sources = None if session.editing else loader.planner.clone, session.sources
    if clone and not any(clone.is_of(address) for raw in found for address in _addresses(raw)):
        raise InputError(
            f"--checkout {sources.checkout} is a clone of none of these apps' repositories: "
            "check `git remote -v`"
        )


def _with_descendants(
    loader: "ApplicationLoader", sources: Sources, roots: list[Object]
) -> tuple[list[Object], Loaded]:
    """Loads one generation after another, since a render may show more of them."""
    from undrift.sources.argocd.lineage import Lineage

    everything = Sources(all_apps=True, argocd_namespace=sources.argocd_namespace)
    others, notes = selection.list_applications(loader.home, everything, loader.settings)
    by_name = {_name(raw, sources): raw for raw in (*others, *roots)}
    lineage, parts = Lineage(sources), dict[str, Loaded]()
    for raw in by_name.values():
        lineage.note(raw, loader.settings)
    while names := [n for n in lineage.chosen() - parts.keys() if selection.is_taken(n, sources)]:
        for name, part in zip(names, loader.load_each([by_name[n] for n in names]), strict=True):
            parts[name] = part
            lineage.note_render(part)
    first = Loaded(notes=(*loader.settings.notes, *notes))
    loaded = Loaded.of([first, *(parts[name] for name in sorted(parts))])
    return [by_name[name] for name in lineage.chosen()], loaded


def _none_match(sources: Sources, cluster: str) -> str:
    if sources.projects or sources.selector:
        return "no Application matches --project and -l: check them, and --argocd-namespace"
    return (
        f'there is no Application in the namespace "{sources.argocd_namespace}" of "{cluster}": '
        "pass --argocd-namespace or --context"
    )


def _addresses(raw: Object) -> list[str]:
    from undrift.sources.argocd.application import Declared

    try:
        return [source.repo_url for source in Declared.of(raw).spec.current_sources]
    except UndriftError:
        return []
