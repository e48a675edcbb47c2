"""Turns Flux's objects into targets."""

import contextlib
from collections.abc import Iterator, Sequence
from concurrent.futures import as_completed

from msgspec.structs import replace

from undrift.cluster.live import Live
from undrift.fetch.store import Store
from undrift.model.errors import InputError
from undrift.model.report import AppReport, Failure
from undrift.sources.flux import selection
from undrift.sources.flux.destinations import destination_of
from undrift.sources.flux.kinds import kind_named
from undrift.sources.flux.kustomizations import load_kustomization
from undrift.sources.flux.objects import HelmRelease, parse
from undrift.sources.flux.releases import load_release
from undrift.sources.flux.renderer import Renderer
from undrift.sources.parallel import render_pool
from undrift.sources.session import Session
from undrift.sources.shards import is_taken
from undrift.sources.target import Loaded


def load_flux(session: Session) -> Loaded:
    """Loads the chosen Kustomizations and HelmReleases. Raises InputError if none matches."""
    with contextlib.closing(Store(session.policy.argocd)) as store:
        renderer = Renderer(session, store)
        found, status = _select(session, renderer)
        own = [live for name, live in found.items() if is_taken(name, session.sources)]
        parts = dict(load_each(own, renderer))
    loaded = Loaded.of([status, *(parts[name] for name in sorted(parts))])
    is_used = any(target.app.status.basis == "chosen" for target in loaded.targets)
    if is_used or loaded.errors or session.sources.names_applications or not loaded.targets:
        return loaded
    if renderer.clone:
        raise InputError(
            f"--checkout {session.sources.checkout} is a clone of none of these apps' "
            "repositories: check `git remote -v`"
        )
    if session.sources.revision:
        raise InputError(
            "--revision is for a Kustomization with a GitRepository, and none of these apps is "
            "one: for a HelmRelease, check the commit out and pass --checkout"
        )
    return loaded


def _select(session: Session, renderer: Renderer) -> tuple[dict[str, Live], Loaded]:
    """The apps by name, and what there is to say about those that were not found."""
    reader, sources = renderer.reader, session.sources
    namespace = session.clusters.options.namespace
    listed, notes = selection.list_apps(reader, namespace) if sources.all_flux else ([], [])
    found = {selection.name_of(a): a for a in listed if selection.is_selected(a, session)}
    errors = []
    for kind, *place in selection.named(sources):
        name = kind.app_ref(*place).name
        if live := reader.get(reader.resource(kind.group, kind.kind), *place):
            found[name] = live
        else:
            errors.append(Failure(message=selection.missing_message(kind, *place), app=name))
    if not found:
        where = f' for the namespace "{namespace}"' if namespace else ""
        nothing = f'"{reader.cluster.name}" has no Kustomization and no HelmRelease{where}'
        if not sources.names_applications:
            raise InputError("; ".join(e.message for e in errors) or f"{nothing}: check --context")
        # Argo CD's apps are still checked, and it is an error if there is none of those either.
        notes += [] if errors else [nothing]
    return found, Loaded(errors=tuple(errors), notes=tuple(notes))


def load_each(apps: Sequence[Live], renderer: Renderer) -> Iterator[tuple[str, Loaded]]:
    """Loads them in parallel, and gives each by name as soon as it is done."""
    with render_pool() as pool:
        started = {pool.submit(load_one, live, renderer): live for live in apps}
        for future in as_completed(started):
            yield selection.name_of(started[future]), future.result()
    renderer.store.cache.trim()


def load_one(live: Live, renderer: Renderer) -> Loaded:
    """Loads one app. If that fails, the result has an error and no target."""
    report = AppReport(name=selection.name_of(live), type=kind_named(live.kind).app_type)
    try:
        app = parse(live.whole())
        cluster = destination_of(app, renderer.reader, renderer.session.clusters)
        report = replace(report, cluster=cluster.name)
        if isinstance(app, HelmRelease):
            return load_release(app, cluster, renderer)
        return load_kustomization(app, cluster, renderer)
    except Exception as error:  # Whatever one app holds, the others must still be checked.
        return Loaded.failed(report, error)
