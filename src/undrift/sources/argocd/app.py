"""An Application as an `App`."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from undrift.cluster.base import Cluster
from undrift.cluster.resources import NAMESPACES
from undrift.model.errors import RenderError
from undrift.model.objects import Desired, Object, Origin, Ref, annotations_of
from undrift.model.paths import value_at
from undrift.sources.app import AppRef, AppStatus, Basis, Home, Method, ObjectOptions
from undrift.sources.argocd.application import Application, label_of
from undrift.sources.argocd.kinds import APPLICATIONS
from undrift.sources.argocd.lag import is_syncing, status_lags
from undrift.sources.argocd.settings import comma_separated
from undrift.sources.argocd.source import APPLICATION
from undrift.sources.marking import helm_keep_mark, sync_wave
from undrift.sources.plain import PlainApp
from undrift.sources.session import Session
from undrift.sources.write_policy import WritePolicy

CONTROLLER = "argocd-controller"

_BASES: dict[str, Basis] = {"override": "chosen", "target": "undeployed"}


class ArgoApp(PlainApp, frozen=True, kw_only=True):
    """An Application as it was rendered, and the cluster that it deploys to."""

    application: Application
    cluster: Cluster
    # The objects whose manifests name no namespace, so that they follow the destination.
    placeless: frozenset[Ref]

    @classmethod
    def of(
        cls,
        session: Session,
        application: Application,
        cluster: Cluster,
        objects: Sequence[Desired],
    ) -> "ArgoApp":
        raw, itself = application.raw, (application.namespace, application.name)
        status = AppStatus(
            basis=_BASES.get(application.basis, "deployed"),
            deploying=is_syncing(raw) or status_lags(raw),
            reverts=application.self_heal,
            self_heal=application.self_heal,
            prune=application.prune,
            cautions=tuple(_cautions(application)),
        )
        home = Home(
            application.home,
            APPLICATIONS.api_version,
            Ref(APPLICATIONS.group, APPLICATIONS.kind, *itself),
            application.uid,
            application.argocd_namespace,
        )
        refs = (Ref.of(desired.manifest) for desired in objects)
        return cls(
            session=session,
            ref=AppRef(APPLICATION, label_of(raw, application.argocd_namespace)),
            status=status,
            home=home,
            application=application,
            cluster=cluster,
            placeless=frozenset(ref for ref in refs if not ref.namespace),
        )

    def object_options(self, obj: Object) -> ObjectOptions:
        own = comma_separated(str(annotations_of(obj).get("argocd.argoproj.io/sync-options", "")))
        pairs = (option.partition("=") for option in (*self.application.sync_options, *own))
        options = {name: value for name, _, value in pairs}
        replaces, prune = options.get("Replace") == "true", options.get("Prune")
        server_side = options.get("ServerSideApply") == "true" and not replaces
        unpruned = f"the sync option Prune={prune}" if prune in ("false", "confirm") else None
        return ObjectOptions(
            method=Method(CONTROLLER, server_side, not server_side and not replaces),
            wave=sync_wave(obj),
            keep=unpruned or helm_keep_mark(obj),
        )

    def write_policy(self, *, automatic: bool) -> WritePolicy:
        from undrift.sources.argocd.write_policy import read_write_policy

        return read_write_policy(self.application, self.placeless, automatic=automatic)

    def prerequisites(self, creation: Ref) -> Sequence[tuple[Desired, Method]]:
        application, name = self.application, creation.namespace
        wanted = "CreateNamespace=true" in application.sync_options
        if not (wanted and name and name == application.destination.namespace):
            return ()
        reading = self.cluster.read(NAMESPACES, [("", name)])
        if reading.objects or reading.failures:
            return ()
        managed = value_at(application.raw, ("spec", "syncPolicy", "managedNamespaceMetadata"))
        given = managed if isinstance(managed, dict) else {}
        metadata = {key: given[key] for key in ("labels", "annotations") if given.get(key)}
        manifest = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name, **metadata}}
        return [(Desired(manifest, Origin("CreateNamespace=true")), Method(CONTROLLER, True))]

    def upcoming(self) -> Sequence[Desired]:
        """Renders the Application as if what Argo CD last compared had been synced."""
        from undrift.sources.argocd.fleet import Fleet

        raw = self.application.raw
        if self.application.basis != "history" or not _is_ahead(self.application):
            return ()
        synced = {**raw, "status": {"sync": {**raw["status"]["sync"], "status": "Synced"}}}
        sources = replace(self.session.sources, revision=None, checkout=None)
        with Fleet(sources, self.session.clusters, self.session.policy) as fleet:
            loaded = fleet.load([synced])
        if loaded.errors:
            raise RenderError(loaded.errors[0].message)
        return loaded.targets[0].objects

    def deployed_once(self, ref: Ref, live: Object) -> bool:
        """A tracking id names the object's own kind, namespace and name."""
        return True


def _cautions(application: Application) -> Iterator[str]:
    if application.basis == "override" and application.self_heal:
        prunes = " and prune what it lacks" if application.prune else ""
        yield f"Argo CD's self-heal is on, and will go back to its own revision{prunes}"
    elif application.basis == "history" and _is_ahead(application):
        yield (
            "Argo CD syncs automatically, and a newer revision awaits: it may change this again"
            if application.automated
            else "this goes back to the last sync; Git has moved on, and may hold the live value"
        )


def _is_ahead(application: Application) -> bool:
    sync = value_at(application.raw, ("status", "sync"))
    compared = (sync.get("revisions") or [sync.get("revision")]) if isinstance(sync, dict) else []
    return any(revision and revision not in application.revisions for revision in compared)
