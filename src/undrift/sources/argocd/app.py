"""An Application as an `App`."""

import contextlib
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Literal

from undrift.cluster.base import Cluster
from undrift.cluster.resources import NAMESPACES
from undrift.model.errors import InputError, RenderError
from undrift.model.objects import Desired, Object, Ref, annotations_of
from undrift.model.paths import value_at
from undrift.model.writes import WriteLog
from undrift.sources.app import (
    AppRef,
    AppStatus,
    Basis,
    Home,
    Method,
    ObjectOptions,
    Record,
    Verdict,
)
from undrift.sources.argocd.annotations import SYNC_OPTIONS, options_in
from undrift.sources.argocd.application import Application
from undrift.sources.argocd.choice import DOUBTS, same_manifest
from undrift.sources.argocd.desired import DesiredState, Unrenderable
from undrift.sources.argocd.extras import created_namespace
from undrift.sources.argocd.kinds import APPLICATIONS
from undrift.sources.argocd.live import CONTROLLER, last_applied, ownership_of, sync_entries
from undrift.sources.argocd.source import APPLICATION
from undrift.sources.argocd.tracking import TRACKING_ID, ArgoTracking
from undrift.sources.argocd.users import SERVER, server_writes
from undrift.sources.marking import helm_keep_mark, sync_wave
from undrift.sources.plain import PlainApp
from undrift.sources.revealing import Revealer
from undrift.sources.session import Session
from undrift.sources.write_policy import WritePolicy
from undrift.tools.rejection import Rejected

_BASES: Mapping[str, Basis] = {"override": "chosen", "target": "undeployed"}
_PROPAGATIONS: Mapping[str, Literal["Foreground", "Orphan"]] = {
    "PrunePropagationPolicy=foreground": "Foreground",
    "PrunePropagationPolicy=orphan": "Orphan",
}


class ArgoApp(PlainApp, frozen=True, kw_only=True):
    """An Application as it was rendered, and the cluster that it deploys to."""

    application: Application
    cluster: Cluster
    desired: DesiredState
    tracking: ArgoTracking

    @classmethod
    def of(
        cls,
        session: Session,
        application: Application,
        cluster: Cluster,
        desired: DesiredState,
        tracking: ArgoTracking,
    ) -> "ArgoApp":
        declared, policy = application.declared, application.declared.spec.sync_policy
        status = AppStatus(
            basis=_BASES.get(application.basis, "deployed"),
            deploying=declared.is_syncing or declared.deployed.lags,
            reverts=policy.self_heals,
            self_heal=policy.self_heals,
            prune=policy.prunes,
            cautions=tuple(_cautions(application, desired)),
        )
        return cls(
            session=session,
            ref=AppRef(APPLICATION, application.label),
            status=status,
            record=_record(application, desired),
            home=home_of(application),
            application=application,
            cluster=cluster,
            desired=desired,
            tracking=tracking,
        )

    def object_options(self, obj: Object) -> ObjectOptions:
        common = self.application.declared.spec.sync_policy.sync_options
        own = options_in(obj, SYNC_OPTIONS)
        pairs = (option.partition("=") for option in (*common, *own))
        options = {name: value for name, _, value in pairs}
        replaces, prune = options.get("Replace") == "true", options.get("Prune")
        server_side = options.get("ServerSideApply") == "true" and not replaces
        unpruned = f"the sync option Prune={prune}" if prune in ("false", "confirm") else None
        propagation = next((_PROPAGATIONS[o] for o in common if o in _PROPAGATIONS), None)
        return ObjectOptions(
            method=Method(CONTROLLER, server_side, not server_side and not replaces),
            wave=sync_wave(obj),
            keep=unpruned or helm_keep_mark(obj),
            propagation=propagation or "Background",
        )

    def write_policy(self, *, automatic: bool) -> WritePolicy:
        from undrift.sources.argocd.write_policy import read_write_policy

        return read_write_policy(self, automatic=automatic)

    def revealer(self) -> Revealer:
        from undrift.sources.argocd.revealer import ArgoRevealer

        return ArgoRevealer(self)

    def visible(self, refs: Collection[Ref]) -> set[Ref]:
        from undrift.sources.argocd.project.objections import spec_denials
        from undrift.sources.argocd.project.reading import read_project

        project = read_project(self.application)
        for reason in spec_denials(self.application, project):
            raise InputError(f'the project "{self.application.project}" forbids it: {reason}')
        return {ref for ref in refs if project.permits(self.application.destination, ref)}

    def writes_for_users(self, ref: Ref, manager: str) -> WriteLog:
        return server_writes(home_of(self.application), ref) if manager == SERVER else WriteLog()

    def prerequisites(self, creation: Ref) -> Sequence[tuple[Desired, Method]]:
        spec, name = self.application.declared.spec, creation.namespace
        if not (spec.sync_policy.creates_namespace and name and name == spec.destination.namespace):
            return ()
        if Ref("", "Namespace", "", name) in self.desired.extras:
            return ()
        reading = self.cluster.read(NAMESPACES, [("", name)])
        if reading.objects or reading.failures:
            return ()
        return [(created_namespace(name, None), Method(CONTROLLER, server_side=True))]

    def upcoming(self) -> Sequence[Desired]:
        from undrift.sources.argocd.parent import parent_of, with_upcoming_sources

        parent = parent_of(self.application)
        if parent and self.status.basis == "deployed" and not self.session.sources.argocd_server:
            from undrift.sources.argocd.loader import ApplicationLoader

            with ApplicationLoader(self.session) as loader, contextlib.suppress(Rejected):
                if raw := with_upcoming_sources(self.application, parent, loader):
                    return loader.target(raw).objects
        return self.upcoming_from_own_spec()

    def upcoming_from_own_spec(self) -> Sequence[Desired]:
        """Like `upcoming`, but it leaves out what a parent Application would change."""
        if (newest := self._newest()) is not None:
            return newest
        compared = self.desired.compared
        if isinstance(compared, Unrenderable):
            raise RenderError(compared.reason)
        if not (compared and self.desired.choice.awaiting):
            return ()
        return self.tracking.marked({**compared.objects, **self.desired.extras})

    def _newest(self) -> Sequence[Desired] | None:
        """Renders the newest commit, if Argo CD has not polled it yet.

        Returns None if there is none, or if it is broken and so will never be deployed. Raises
        UndriftError if it cannot be fetched or rendered here, since it may then hold anything.
        """
        from undrift.sources.argocd.loader import ApplicationLoader

        if self.status.basis != "deployed" or self.session.sources.argocd_server:
            return None
        try:
            with ApplicationLoader(self.session) as loader:
                newest = loader.target({**self.application.raw, "status": {}})
        except Rejected:
            return None
        seen = {",".join(filter(None, each.release.revisions)) for each in self.desired.rendered}
        return None if newest.report and newest.report.revision in seen else newest.objects

    def revision_doubt(self, ref: Ref) -> str | None:
        doubt = self.desired.choice.doubt(ref)
        base, *others = (each.objects.get(ref) for each in self.desired.rendered)
        differ = not all(same_manifest(base, other) for other in others)
        return DOUBTS[doubt] if doubt and differ else None

    def render_afresh(self) -> Sequence[Desired] | None:
        from undrift.sources.argocd.loader import ApplicationLoader

        if self.session.sources.argocd_server:
            return None
        with ApplicationLoader(self.session) as loader:
            return loader.target(self.application.raw, fresh=True).objects

    def deployed_once(self, ref: Ref, live: Object) -> bool:
        """Whether a sync made this orphan under its present name and namespace.

        A tracking id names its object, which proves that. A label does not, so then the
        last-applied annotation or the app's namespaces must.
        """
        if ownership_of(live).entries and not sync_entries(live):
            return False
        if TRACKING_ID in annotations_of(live):
            return True
        if applied := last_applied(live):
            name, namespace = (value_at(applied, ("metadata", k)) for k in ("name", "namespace"))
            return name == ref.name and ref.namespace in ("", namespace)
        used = {each.namespace for each in self.desired.choice.objects}
        return ref.namespace in {"", self.application.destination.namespace, *used}


def home_of(application: Application) -> Home:
    return Home(
        application.home,
        APPLICATIONS.api_version,
        application.ref,
        application.uid,
        application.argocd_namespace,
    )


def _record(application: Application, desired: DesiredState) -> Record | None:
    """Argo CD's verdicts on the objects that undrift compares with the same manifest as it does."""
    status, deployed = application.declared.status, application.declared.deployed
    synced = application.basis == "synced"
    if application.basis in ("override", "target") or isinstance(desired.compared, Unrenderable):
        return None
    # Argo CD leaves out `resources` for an empty app, but says what it has rendered.
    if not deployed.verdicts and not (synced and (status.source_type or status.source_types)):
        return None
    verdicts: dict[Ref, Verdict] = {
        ref: verdict
        for ref, verdict in deployed.verdicts.items()
        # What is extra in a Synced app is marked IgnoreExtraneous.
        if ref not in desired.choice.awaiting and not (synced and verdict == "extra")
    }
    caveats = (caveat for rendered in desired.main.renders for caveat in rendered.caveats)
    return Record(
        synced=synced,
        objects=verdicts | dict.fromkeys(desired.extras, "unknown"),
        caveats=tuple(dict.fromkeys(caveats)),
        compared_at=status.reconciled_at,
    )


def _cautions(application: Application, desired: DesiredState) -> Iterator[str]:
    policy = application.declared.spec.sync_policy
    if application.basis == "override" and policy.self_heals:
        prunes = " and prune what it lacks" if policy.prunes else ""
        yield f"Argo CD's self-heal is on, and will go back to its own revision{prunes}"
    elif desired.choice.awaiting:
        yield (
            "Argo CD syncs automatically, and a newer revision awaits: it may change this again"
            if policy.is_automated
            else "this goes back to the last sync; Git has moved on, and may hold the live value"
        )
