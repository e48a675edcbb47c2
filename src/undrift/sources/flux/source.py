"""`--kustomization`, `--flux-release` and `--all-flux`."""

from typing import TYPE_CHECKING

from undrift.cluster.base import Cluster
from undrift.model.errors import InputError
from undrift.model.objects import Object
from undrift.sources.flags import Flag
from undrift.sources.flux.kinds import (
    APP_KINDS,
    FLUX_NAMESPACE,
    HELM_RELEASE,
    KUSTOMIZATION,
    AppKind,
    is_substituted,
)
from undrift.sources.options import Sources
from undrift.sources.session import Session
from undrift.sources.source import AppIndex, Owner
from undrift.sources.target import Loaded

if TYPE_CHECKING:
    from undrift.sources.watching import SourceWatcher, WatchContext
    from undrift.sources.workspace import Workspaces


def _naming(kind: AppKind, field: str) -> Flag:
    return Flag("name", f"{kind.flag} NS/NAME", field, f"A Flux {kind.kind}.", kind.app_type)


class FluxSource:
    """The `Source` of Flux's Kustomizations and HelmReleases."""

    types = (KUSTOMIZATION.app_type, HELM_RELEASE.app_type)
    flags = (
        _naming(KUSTOMIZATION, "kustomizations"),
        _naming(HELM_RELEASE, "flux_releases"),
        Flag("choose", "--all-flux", "all_flux", "Every Kustomization and HelmRelease."),
    )
    shared_flags = ("revision", "checkout", "shard", "exclude_apps")
    names_own_cluster = True

    def is_named(self, sources: Sources) -> bool:
        return bool(sources.kustomizations or sources.flux_releases or sources.all_flux)

    def check(self, sources: Sources) -> None:
        for text in sources.kustomizations:
            KUSTOMIZATION.split(text)
        for text in sources.flux_releases:
            HELM_RELEASE.split(text)

    def owner(self, live: Object) -> Owner | None:
        for kind in APP_KINDS:
            if place := kind.owner(live):
                substitutes = kind is KUSTOMIZATION and is_substituted(live)
                return Owner(flag=f"{kind.flag} {'/'.join(place)}", substitutes=substitutes)
        return None

    def home_namespace(self, sources: Sources) -> str:
        return FLUX_NAMESPACE

    def load(self, session: Session) -> Loaded:
        from undrift.sources.flux.loading import load_flux

        return load_flux(session)

    def watch(self, session: Session, context: "WatchContext") -> "SourceWatcher":
        from undrift.sources.flux.watcher import FluxWatcher

        return FluxWatcher(session, context)

    def index(self, session: Session, home: Cluster) -> AppIndex:
        from undrift.sources.flux.index import FluxIndex

        return FluxIndex(session, home)

    def workspaces(self, session: Session) -> "Workspaces":
        if not session.sources.checkout:
            raise InputError("adopt needs the files of Flux's apps: pass --checkout DIR, a clone")
        from undrift.sources.flux.workspace import FluxWorkspaces

        return FluxWorkspaces(session)
