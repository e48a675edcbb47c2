"""Which Kustomizations and HelmReleases the user asked for."""

from collections.abc import Iterator

from undrift.cluster.errors import ApiError
from undrift.cluster.live import Live
from undrift.model.errors import UndriftError
from undrift.sources.flux.kinds import APP_KINDS, HELM_RELEASE, KUSTOMIZATION, AppKind, kind_named
from undrift.sources.flux.objects import HelmRelease, parse
from undrift.sources.flux.reader import Reader
from undrift.sources.options import Sources
from undrift.sources.session import Session


def named(sources: Sources) -> Iterator[tuple[AppKind, str, str]]:
    """The kind, namespace and name of each app that a flag names. Raises InputError."""
    for kind, texts in (
        (KUSTOMIZATION, sources.kustomizations),
        (HELM_RELEASE, sources.flux_releases),
    ):
        yield from ((kind, *kind.split(text)) for text in dict.fromkeys(texts))


def name_of(live: Live) -> str:
    return kind_named(live.kind).app_ref(live.namespace, live.name).name


def list_apps(reader: Reader, fallback: str | None) -> tuple[list[Live], list[str]]:
    """Lists the apps of all namespaces. If that is forbidden, it lists `fallback` with a note."""
    found: list[Live] = []
    notes = []
    for kind in APP_KINDS:
        if resource := reader.resource(kind.group, kind.kind):
            try:
                found += reader.cluster.list(resource).items
            except ApiError as error:
                if error.status != 403 or not fallback:
                    raise
                found += reader.cluster.list(resource, fallback).items
                notes.append(f'only the {kind.kind}s in "{fallback}" are checked: {error}')
    return found, notes


def is_selected(live: Live, session: Session) -> bool:
    """Whether the flags choose the app.

    With `-n`, `--all-flux` takes the apps that are in that namespace or may deploy to it.
    """
    sources, namespace = session.sources, session.clusters.options.namespace
    if (live.kind, live.namespace, live.name) in {(k.kind, *rest) for k, *rest in named(sources)}:
        return True
    if not sources.all_flux or namespace in (None, live.namespace):
        return sources.all_flux
    try:
        app = parse(live.whole())
    except UndriftError:
        return False
    # An older helm-controller keeps no inventory, and a chart may put an object anywhere.
    if isinstance(app, HelmRelease) and app.status.history and app.status.inventory is None:
        return True
    return namespace in {app.spec.target_namespace, *(ref.namespace for ref in app.status.listed())}


def missing_message(kind: AppKind, namespace: str, name: str) -> str:
    return (
        f'there is no {kind.kind} "{name}" in the namespace "{namespace}": '
        f"check `flux get {kind.kind.lower()}s -A`, and --context"
    )
