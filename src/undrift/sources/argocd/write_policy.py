"""What an Application and its project forbid, read afresh before each write."""

from collections.abc import Iterator
from datetime import datetime
from typing import TYPE_CHECKING

from msgspec import Struct

from undrift.model.errors import UndriftError
from undrift.model.objects import Object, Ref, annotations_of, identical
from undrift.model.times import now, parse_time
from undrift.sources.argocd.application import Application, Declared, is_syncing
from undrift.sources.argocd.choice import DOUBTS
from undrift.sources.argocd.destinations import IN_CLUSTER_SERVER
from undrift.sources.argocd.live import ownership_of, read_live, sync_entries, written_after
from undrift.sources.argocd.project.objections import ProjectPolicy, read_project_policy
from undrift.sources.argocd.secrets import Secrets
from undrift.sources.argocd.status import Status
from undrift.sources.write_policy import (
    PAUSE_ANNOTATION,
    Action,
    AppWide,
    Objection,
    WritePolicy,
)

if TYPE_CHECKING:
    from undrift.sources.argocd.app import ArgoApp

_SKIP_RECONCILE = "argocd.argoproj.io/skip-reconcile"


class _PerObjectPolicy(Struct, frozen=True, kw_only=True):
    """The `WritePolicy` of an Application whose state forbids nothing by itself."""

    app: "ArgoApp"
    project: ProjectPolicy
    automatic: bool

    def objections(self, action: Action, ref: Ref) -> Iterator[Objection]:
        desired, declared = self.app.desired, self.app.application.declared
        if self.automatic and action == "delete" and not declared.spec.sync_policy.prunes:
            yield Objection("not-opted-in", "the Application does not have prune on")
        choice = desired.choice
        if doubt := choice.doubts.get(ref) if ref in desired.extras else choice.doubt(ref):
            yield Objection("not-deployed", DOUBTS[doubt])
        verdict = declared.deployed.verdicts.get(ref) if desired.basis != "override" else None
        if action == "delete" and verdict in ("synced", "differs"):
            message = "Argo CD finds it in Git, though undrift does not: compare the two renders"
            yield Objection("not-deployed", message)
        if self.automatic and verdict == "differs" and ref in desired.choice.awaiting:
            yield Objection("deploying", "a release that changes it awaits Argo CD's sync")
        yield from self.project.objections(action, ref)


def read_write_policy(
    app: "ArgoApp", *, automatic: bool, needs_self_heal: bool = True
) -> WritePolicy:
    """Reads the Application and its project again. Raises UndriftError for the former."""
    application = app.application
    raw = read_live(application.home, [application.ref]).get(application.ref)
    if raw is None or raw["metadata"].get("uid", "") != application.uid:
        message = "the Application has been deleted since it was compared"
        return AppWide((Objection("app-changed", message),))
    declared = Declared.of(raw)
    found = list(_automation_objections(app, raw, declared)) if automatic else []
    if automatic and needs_self_heal and not declared.spec.sync_policy.self_heals:
        found.insert(0, Objection("not-opted-in", "the Application does not have selfHeal on"))
    found += [*activity_objections(raw), *_state_objections(application, raw, declared)]
    is_moved = not found and _has_new_destination(app, raw, declared)
    if is_moved and (automatic or _has_other_cluster(application)):
        message = (
            "the Application seems to await its first sync to this destination: sync it, "
            "or choose what to write there with --revision"
        )
        found.append(Objection("not-deployed", message))
    if found:
        return AppWide(tuple(found))
    try:
        project = read_project_policy(application, app.session, now(), automatic=automatic)
    except UndriftError as error:
        return AppWide((Objection("not-permitted", f"this could not be checked: {error}"),))
    return _PerObjectPolicy(app=app, project=project, automatic=automatic)


def activity_objections(raw: Object) -> Iterator[Objection]:
    """Objects to any write while Argo CD itself is writing the Application's objects."""
    if "deletionTimestamp" in raw["metadata"]:
        yield Objection("app-changed", "the Application is being deleted")
    if is_syncing(raw, Status.of(raw)):
        yield Objection("deploying", "a sync of the Application is running: wait for it to end")


def _automation_objections(app: "ArgoApp", raw: Object, declared: Declared) -> Iterator[Objection]:
    if PAUSE_ANNOTATION in annotations_of(raw):
        yield Objection("not-opted-in", f"the Application has the annotation {PAUSE_ANNOTATION}")
    if app.application.basis == "override":
        message = "it was compared with a revision that Argo CD has not synced"
        yield Objection("not-deployed", message)


def _has_new_destination(app: "ArgoApp", raw: Object, declared: Declared) -> bool:
    """Whether an app that has synced before awaits its first full sync to another cluster.

    Argo CD records no sync's cluster. So the destination counts as new if it may have been edited
    since the last full sync, and the objects there do not show that sync.
    """
    status, basis = declared.status, app.application.basis
    is_compared_here = status.sync.compared_to.destination == declared.spec.destination
    if basis in ("override", "target") or (basis == "synced" and is_compared_here):
        return False
    last, entries = status.operation_state, (entry.deployed_at for entry in status.history)
    ended_in_full = last is None or (last.is_complete and not last.operation.sync.dry_run)
    created = parse_time(raw["metadata"].get("creationTimestamp"))
    synced = last.finished_at if last and ended_in_full else None
    since = max(filter(None, (created, synced, *entries)), default=None)
    editors = ownership_of(raw).owners(("spec", "destination"))
    if not (since and written_after(editors, since)):
        return False
    return not _shows_full_sync(app, None if ended_in_full else since)


def _shows_full_sync(app: "ArgoApp", partial_after: datetime | None) -> bool:
    """Whether the app's cluster holds what a full sync wrote. One object is nearly always enough.

    A selective or failed sync may have written after `partial_after`. Such writes count only if
    they have reached every object.
    """
    has_all = True
    for ref in app.desired.choice.objects:
        live = read_live(app.cluster, [ref]).get(ref)
        entries = sync_entries(live) if live else []
        if any(not (partial_after and written_after([each], partial_after)) for each in entries):
            return True
        has_all = has_all and bool(entries)
    return has_all


def _has_other_cluster(application: Application) -> bool:
    """Whether there is a cluster that the app could have come from.

    A mere refresh can look like an edit, and a person must be able to restore a deleted app.
    """
    secrets = Secrets(application.home, application.argocd_namespace)
    servers = {application.destination.server, *(secret.server for secret in secrets.clusters())}
    return servers != {IN_CLUSTER_SERVER} or secrets.obstacle is not None


def _state_objections(
    application: Application, raw: Object, declared: Declared
) -> Iterator[Objection]:
    skipped = f"has the annotation {_SKIP_RECONCILE}: remove it first"
    if annotations_of(raw).get(_SKIP_RECONCILE, "").lower() in ("1", "t", "true"):
        yield Objection("app-paused", f"the Application {skipped}")
    if application.destination.skip_reconcile:
        yield Objection("app-paused", f"its cluster's Secret {skipped}")
    status, deployed = declared.status, declared.deployed
    if deployed.lags and status.reconciled_at:
        yield Objection(
            "deploying",
            "Argo CD has not compared the Application since its last change: wait, and heal again",
        )
    again = "since it was compared: heal again"
    if not identical(raw.get("spec"), application.raw.get("spec")):
        yield Objection("app-changed", f"the Application has changed {again}")
    if deployed.has_moved_on(application.declared.deployed) and not declared.is_syncing:
        yield Objection("app-changed", f"Argo CD has synced, or found another revision, {again}")
    if status.has_condition("InvalidSpecError"):
        message = "Argo CD rejects the Application's spec: mend what its conditions name"
        yield Objection("not-permitted", message)
    if status.has_condition("ComparisonError") and deployed.basis == "target":
        message = "Argo CD cannot compare it, so it would not sync: mend what its conditions name"
        yield Objection("not-deployed", message)
