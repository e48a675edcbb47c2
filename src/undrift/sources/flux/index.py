"""Finds the Flux objects that have a claim on an object, whether or not the user named them."""

import contextlib
from collections.abc import Sequence
from functools import cached_property

from undrift.cluster.addresses import same_server
from undrift.cluster.base import Cluster
from undrift.fetch.store import Store
from undrift.model.errors import UndriftError
from undrift.model.objects import Desired, Object, Ref
from undrift.sources.flux import kustomizations, releases, selection
from undrift.sources.flux.applied import applied_by
from undrift.sources.flux.destinations import destination_of
from undrift.sources.flux.kinds import APP_KINDS, HELM_RELEASE, kind_of
from undrift.sources.flux.objects import HelmRelease, Kustomization, PostBuild, parse
from undrift.sources.flux.reader import Reader
from undrift.sources.flux.renderer import Renderer
from undrift.sources.flux.secrets import release_secrets, with_secrets_marked
from undrift.sources.namespacing import placed
from undrift.sources.session import Session
from undrift.sources.source import Claimant
from undrift.sources.write_policy import AppWide, Objection, WritePolicy

_App = Kustomization | HelmRelease


class FluxIndex:
    """The `AppIndex` of Flux."""

    def __init__(self, session: Session, home: Cluster) -> None:
        self._session, self._reader = session, Reader(home)

    def marked(self, ref: Ref, live: Object) -> str | None:
        owners = ((kind, kind.owner(live)) for kind in APP_KINDS)
        return next((f'the {kind.kind} "{"/".join(at)}"' for kind, at in owners if at), None)

    def tracking(self, cluster: Cluster, ref: Ref, live: Object) -> Claimant | None:
        for kind in APP_KINDS:
            owner = kind.owner(live)
            app = self._reader.app(kind, *owner) if owner else None
            if app and self._deploys_to(app, cluster):
                return _claimant(app)
        return None

    def listing(self, cluster: Cluster, ref: Ref, live: Object) -> Sequence[Claimant]:
        apps = [app for app in self._wanting.get(ref, ()) if self._deploys_to(app, cluster)]
        owner = HELM_RELEASE.owner(live)
        marked = self._reader.app(HELM_RELEASE, *owner) if owner and not apps else None
        # An older helm-controller keeps no inventory, so Helm's record must tell.
        if isinstance(marked, HelmRelease) and marked.status.inventory is None:
            made = releases.deployed_by_flux(marked)
            if made and self._deploys_to(marked, cluster):
                record, _ = releases.read_record(marked, made, cluster)
                apps = [marked] if record.declares(ref) else []
        return [_claimant(app) for app in apps]

    def undo_policy(self, cluster: Cluster, app: str) -> WritePolicy:
        kind = kind_of(app)
        found = self._reader.app(kind, *kind.split(app))
        if found is None:
            return AppWide()
        if found.metadata.deletion_timestamp:
            return AppWide((Objection("app-changed", f"the {kind.kind} is being deleted"),))
        if isinstance(found, Kustomization):
            return AppWide(tuple(kustomizations.activity_objections(applied_by(found))))
        objections = releases.activity_objections(found, cluster)
        return AppWide(tuple(each for each in objections if each.ground == "deploying"))

    def with_secrets_marked(self, objects: Sequence[Desired], values: Object) -> Sequence[Desired]:
        owner = next(filter(None, (HELM_RELEASE.owner(each.manifest) for each in objects)), None)
        if owner is None:
            return objects
        app = None
        with contextlib.suppress(UndriftError):
            app = self._reader.app(HELM_RELEASE, *owner)
        with contextlib.closing(Store(self._session.policy.argocd)) as store:
            public = Renderer(self._session, store).public
            secrets = release_secrets(app if isinstance(app, HelmRelease) else None, values, public)
        return with_secrets_marked(objects, secrets)

    def connect(self, server: str) -> Cluster | None:
        remote = (self._destination(app) for app in self._apps if app.spec.kube_config)
        return next((each for each in remote if same_server(_server(each), server)), None)

    @cached_property
    def _apps(self) -> list[_App]:
        return [parse(live.whole()) for live in selection.list_apps(self._reader, None)[0]]

    @cached_property
    def _wanting(self) -> dict[Ref, list[_App]]:
        """The apps by each object in their inventory."""
        discovery, found = self._reader.cluster.discovery(), dict[Ref, list[_App]]()
        for app in self._apps:
            for ref in app.status.listed():
                found.setdefault(placed(ref, discovery), []).append(app)
        return found

    def _destination(self, app: _App) -> Cluster | None:
        with contextlib.suppress(UndriftError):
            return destination_of(app, self._reader, self._session.clusters)
        return None

    def _deploys_to(self, app: _App, cluster: Cluster) -> bool:
        """Whether the app may deploy to `cluster`.

        An app whose cluster is out of reach may deploy to any cluster but Flux's own.
        """
        destination = self._destination(app)
        if destination is None:
            return not _is_same(self._reader.cluster, cluster)
        return _is_same(destination, cluster)


def _is_same(one: Cluster, other: Cluster) -> bool:
    return one is other or same_server(_server(one), _server(other))


def _server(cluster: Cluster | None) -> str:
    """Gives the cluster's address, which is empty for a snapshot."""
    return getattr(cluster, "server", "")


def _claimant(app: _App) -> Claimant:
    kind, namespace, name = app.KIND, app.metadata.namespace, app.metadata.name
    title = f'the {kind.kind} "{namespace}/{name}"'
    reverts = (
        f"Flux will revert any field that {title} declares, whatever the hold: "
        f"stop it with `flux suspend {kind.kind.lower()} {name} -n {namespace}`"
    )
    return Claimant(
        ref=app.ref,
        title=title,
        reverts=reverts if app.reverts else None,
        substitutes=isinstance(app, Kustomization) and app.spec.post_build != PostBuild(),
    )
