"""Finds the Applications that have a claim on an object, whether or not the user named them."""

from collections.abc import Sequence
from functools import cached_property, partial

from undrift.cluster.base import Cluster
from undrift.model.blocks import typed
from undrift.model.errors import ClusterError, UndriftError
from undrift.model.objects import Desired, Object, Ref, annotations_of, labels_of
from undrift.model.once import Once
from undrift.model.paths import value_at
from undrift.model.times import now
from undrift.sources.app import AppRef
from undrift.sources.argocd import selection
from undrift.sources.argocd.destinations import Destinations
from undrift.sources.argocd.kinds import APPLICATIONS
from undrift.sources.argocd.live import read_live
from undrift.sources.argocd.names import label_of
from undrift.sources.argocd.project.objections import window_objections
from undrift.sources.argocd.refresh import request_refresh
from undrift.sources.argocd.secrets import Secrets
from undrift.sources.argocd.settings import Settings, read_settings
from undrift.sources.argocd.source import APPLICATION
from undrift.sources.argocd.status import DestinationSpec, Status
from undrift.sources.argocd.tracking import TRACKING_ID, application_named
from undrift.sources.argocd.write_policy import activity_objections
from undrift.sources.options import Sources
from undrift.sources.session import Session
from undrift.sources.source import Claimant
from undrift.sources.write_policy import AppWide, WritePolicy


class ApplicationIndex:
    """The `AppIndex` of one Argo CD."""

    def __init__(self, session: Session, home: Cluster) -> None:
        self._session, self._home = session, home
        self._namespace = session.sources.argocd_namespace
        self._applications, self._twins = Once[Object | None](), Once[bool]()

    def marked(self, ref: Ref, live: Object) -> str | None:
        """Names the Application in the tracking id. Many charts set the label, so it is ignored."""
        instance = str(annotations_of(live).get(TRACKING_ID, "")).partition(":")[0]
        place = "/".join(application_named(instance, self._namespace))
        return f'the Application "{place}"' if instance else None

    def tracking(self, cluster: Cluster, ref: Ref, live: Object) -> Claimant | None:
        instance = self._instance(ref, live) if self._is_installed else None
        raw = self._read(*application_named(instance, self._namespace)) if instance else None
        return self._claimant(raw) if raw and self._may_deploy_to(raw, cluster) else None

    def listing(self, cluster: Cluster, ref: Ref, live: Object) -> Sequence[Claimant]:
        wanting = self._wanting.get(ref, ())
        return [self._claimant(raw) for raw in wanting if self._may_deploy_to(raw, cluster)]

    def undo_policy(self, cluster: Cluster, app: str) -> WritePolicy:
        namespace, _, name = app.rpartition("/")
        raw = self._read(namespace or self._namespace, name) if self._is_installed else None
        if raw is None:
            return AppWide()
        windows = window_objections(self._home, self._namespace, raw, now())
        return AppWide((*activity_objections(raw), *windows))

    def with_secrets_marked(self, objects: Sequence[Desired], values: Object) -> Sequence[Desired]:
        return objects

    def connect(self, server: str) -> Cluster:
        return self._destinations.find(DestinationSpec(server=server)).cluster

    @cached_property
    def _destinations(self) -> Destinations:
        secrets, session = Secrets(self._home, self._namespace), self._session
        return Destinations(session.clusters, secrets, Settings(), session.policy.argocd)

    def _may_deploy_to(self, raw: Object, cluster: Cluster) -> bool:
        """False only if the Application's destination is known to be another cluster."""
        try:
            wanted = typed(
                value_at(raw, ("spec", "destination")), DestinationSpec, "its destination"
            )
            theirs = self._destinations.find(wanted)
        except UndriftError:
            return True
        pair = theirs.destination.server, cluster.name
        return self._twins.get(pair, lambda: _may_be_one(theirs.cluster, cluster))

    @cached_property
    def _is_installed(self) -> bool:
        return bool(self._home.discovery().versions(APPLICATIONS.group, APPLICATIONS.kind))

    @cached_property
    def _settings(self) -> Settings:
        return read_settings(self._home, self._namespace, self._session.policy.argocd)

    @cached_property
    def _wanting(self) -> dict[Ref, list[Object]]:
        """The Applications by each object that their status lists and does not want pruned."""
        if not self._is_installed:
            return {}
        everything = Sources(all_apps=True, argocd_namespace=self._namespace)
        found: dict[Ref, list[Object]] = {}
        for raw in selection.list_applications(self._home, everything, self._settings)[0]:
            for ref in Status.of(raw).wanted:
                found.setdefault(ref, []).append(raw)
        return found

    def _instance(self, ref: Ref, live: Object) -> str | None:
        instance, _, rest = str(annotations_of(live).get(TRACKING_ID, "")).partition(":")
        if rest.startswith(f"{ref.group}/{ref.kind}:") and rest.endswith(f"/{ref.name}"):
            return instance
        if labels_of(live) and self._settings.tracking_method == "label":
            return labels_of(live).get(self._settings.instance_label)
        return None

    def _read(self, namespace: str, name: str) -> Object | None:
        ref = Ref(APPLICATIONS.group, APPLICATIONS.kind, namespace, name)
        return self._applications.get(ref, lambda: read_live(self._home, [ref]).get(ref))

    def _claimant(self, raw: Object) -> Claimant:
        name, reverts = label_of(raw, self._namespace), None
        if selection.self_heals(raw):
            reverts = (
                f'the Application "{name}" has self-heal on, so Argo CD will revert any field that '
                "Git declares, whatever the hold: "
                f"stop it with `argocd app set {name} --self-heal=false`"
            )
        ref = AppRef(APPLICATION, name)
        return Claimant(
            ref=ref,
            title=f'the Application "{name}"',
            reverts=reverts,
            refresh=partial(request_refresh, self._home, raw),
        )


def _may_be_one(one: Cluster, other: Cluster) -> bool:
    """Whether two connections may lead to one cluster.

    A cluster can have several addresses, but its `kube-system` has one uid.
    """
    if one is other:
        return True
    ref = Ref("", "Namespace", "", "kube-system")
    try:
        uids = {read_live(each, [ref])[ref]["metadata"].get("uid") for each in (one, other)}
    except (ClusterError, KeyError):
        return True
    return len(uids) == 1
