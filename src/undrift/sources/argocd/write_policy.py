"""What an Application and its AppProject allow to be written, at this moment."""

from collections.abc import Iterable, Iterator

from msgspec import Struct
from msgspec.structs import replace

from undrift.cluster.api import ApiCluster
from undrift.model.errors import UndriftError
from undrift.model.globs import matches
from undrift.model.objects import Object, Ref, annotations_of, identical
from undrift.model.paths import value_at
from undrift.model.times import now
from undrift.sources.argocd.application import Application, Declared
from undrift.sources.argocd.kinds import APPLICATIONS
from undrift.sources.argocd.lag import is_syncing, status_lags
from undrift.sources.argocd.project.permissions import Project
from undrift.sources.argocd.project.reading import read_project
from undrift.sources.argocd.project.windows import reason_to_wait
from undrift.sources.write_policy import (
    PAUSE_ANNOTATION,
    Action,
    AppWide,
    Objection,
    WritePolicy,
)
from undrift.tools.redact import without_userinfo

_SKIP_RECONCILE = "argocd.argoproj.io/skip-reconcile"


class _ByObject(Struct, frozen=True, kw_only=True):
    """The `WritePolicy` of an Application that may be written to as a whole."""

    application: Application
    project: Project
    may_delete: bool
    placeless: frozenset[Ref]
    # The namespaces in which the last sync put each kind and name.
    last_places: dict[tuple[str, str], set[str]]

    def objections(self, action: Action, ref: Ref) -> Iterable[Objection]:
        named, place = f'the project "{self.application.project}"', self.application.destination
        if action == "delete" and not self.may_delete:
            yield Objection("not-opted-in", "the Application does not have prune on")
        if action != "patch" and self._awaits_a_move(ref):
            message = "the Application's destination has changed since its last sync: sync it first"
            yield Objection("not-deployed", message)
        if not self.project.allows_kind(ref):
            message = f"{named} does not allow {ref.kind}: see its resource allow and deny lists"
            yield Objection("not-permitted", message)
        if ref.namespace and not self.project.allows_destination(place, ref.namespace):
            message = (
                f'{named} does not have the namespace "{ref.namespace}" among its destinations'
            )
            yield Objection("not-permitted", message)

    def _awaits_a_move(self, ref: Ref) -> bool:
        """The history keeps a sync's sources, but not its destination."""
        places = self.last_places.get((ref.kind, ref.name))
        if not (places and ref.namespace) or self.application.destination.namespace in places:
            return False
        return replace(ref, namespace="") in self.placeless


def read_write_policy(
    application: Application, placeless: frozenset[Ref], *, automatic: bool
) -> WritePolicy:
    """Reads the Application and its project again. Raises UndriftError if it cannot."""
    home = application.home
    assert isinstance(home, ApiCluster)
    live = home.get(APPLICATIONS, application.namespace, application.name)
    if live is None or live.uid != application.uid:
        message = "the Application has been deleted since it was compared"
        return AppWide((Objection("app-changed", message),))
    raw = live.whole()
    found = list(_automation_objections(application, raw)) if automatic else []
    found += [*activity_objections(raw), *_state_objections(application, raw)]
    if found:
        return AppWide(tuple(found))
    project = read_project(home, application)
    named = f'the project "{application.project}" forbids it'
    try:
        found = list(_project_objections(application, project, automatic))
    except UndriftError as error:
        found = [Objection("sync-window", str(error))]
    if found:
        return AppWide(tuple(replace(each, message=f"{named}: {each.message}") for each in found))
    prunes = value_at(raw, ("spec", "syncPolicy", "automated", "prune")) is True
    return _ByObject(
        application=application,
        project=project,
        may_delete=prunes or not automatic,
        placeless=placeless,
        last_places=_last_places(raw),
    )


def activity_objections(raw: Object) -> Iterator[Objection]:
    """Objects to any write while Argo CD itself is writing the Application's objects."""
    if "deletionTimestamp" in raw["metadata"]:
        yield Objection("app-changed", "the Application is being deleted")
    if is_syncing(raw):
        yield Objection("deploying", "a sync of the Application is running: wait for it to end")


def _automation_objections(application: Application, raw: Object) -> Iterator[Objection]:
    automated = Declared.of(raw).spec.sync_policy.automated
    if not (automated and automated.enabled and automated.self_heal):
        yield Objection("not-opted-in", "the Application does not have selfHeal on")
    if PAUSE_ANNOTATION in annotations_of(raw):
        yield Objection("not-opted-in", f"the Application has the annotation {PAUSE_ANNOTATION}")
    if application.basis == "override":
        message = "it was compared with a revision that Argo CD has not synced"
        yield Objection("not-deployed", message)


def _state_objections(application: Application, raw: Object) -> Iterator[Objection]:
    skipped = f"has the annotation {_SKIP_RECONCILE}: remove it first"
    if annotations_of(raw).get(_SKIP_RECONCILE, "").lower() in ("1", "t", "true"):
        yield Objection("app-paused", f"the Application {skipped}")
    if application.destination.skip_reconcile:
        yield Objection("app-paused", f"its cluster's Secret {skipped}")
    if "reconciledAt" in (raw.get("status") or {}) and status_lags(raw):
        yield Objection(
            "deploying",
            "Argo CD has not compared the Application since its last change: wait, and heal again",
        )
    deployed, again = Declared.of(raw).deployed()[1:], "since it was compared: heal again"
    if not identical(raw.get("spec"), application.raw.get("spec")):
        yield Objection("app-changed", f"the Application has changed {again}")
    if deployed != Declared.of(application.raw).deployed()[1:]:
        yield Objection("app-changed", f"the Application has synced another revision {again}")
    if flaw := _last_sync_flaw(raw, deployed[1]):
        message = (
            f"the Application's last sync {flaw}, so no revision is all there: sync it in full"
        )
        yield Objection("not-deployed", message)


def _project_objections(
    application: Application, project: Project, automatic: bool
) -> Iterator[Objection]:
    place, namespace = application.destination, application.namespace
    at_home = namespace == application.argocd_namespace
    if not at_home and not any(matches(glob, namespace) for glob in project.source_namespaces):
        message = f'the namespace "{namespace}" is not among its sourceNamespaces'
        yield Objection("not-permitted", message)
    for source in application.sources:
        if not project.allows_repository(source.repo_url):
            message = f"{without_userinfo(source.repo_url)} is not among its sourceRepos"
            yield Objection("not-permitted", message)
    if not project.allows_destination(place, place.namespace):
        where = f'"{place.namespace}" on {place.name or place.server}'
        yield Objection("not-permitted", f"the namespace {where} is not among its destinations")
    windows = (w for w in project.sync_windows if w.applies_to(application.name, place))
    if reason := reason_to_wait(windows, now(), manual=not automatic):
        yield Objection("sync-window", reason)


def _last_places(raw: Object) -> dict[tuple[str, str], set[str]]:
    """The namespaces in which the last sync put each kind and name."""
    listed = value_at(raw, ("status", "operationState", "syncResult", "resources"))
    places: dict[tuple[str, str], set[str]] = {}
    for item in listed if isinstance(listed, list) else ():
        if isinstance(item, dict) and item.get("namespace"):
            place = places.setdefault((str(item.get("kind")), str(item.get("name"))), set())
            place.add(str(item["namespace"]))
    return places


def _last_sync_flaw(raw: Object, revisions: tuple[str, ...]) -> str | None:
    state = value_at(raw, ("status", "operationState"))
    sync = value_at(state, ("operation", "sync"))
    sync = sync if isinstance(sync, dict) else {}
    if sync.get("dryRun"):
        return None
    if value_at(state, ("phase",)) in ("Failed", "Error"):
        return "failed"
    if sync.get("manifests"):
        return "was from local files"
    if not sync.get("resources"):
        return None
    # Argo CD's own self-heal syncs just the objects that differ, at the revision that it has.
    result = state.get("syncResult") or sync
    same = tuple(result.get("revisions") or [result.get("revision")]) == revisions
    settled = same or value_at(raw, ("status", "sync", "status")) == "Synced"
    self_healed = value_at(state, ("operation", "initiatedBy", "automated")) is True
    return None if self_healed and settled else "was partial"
