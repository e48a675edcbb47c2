"""When an app may be written to. Each rule is checked on what the cluster says at that moment."""

from collections.abc import Callable, Iterator

from msgspec.structs import replace

from undrift.cluster.errors import ApiError
from undrift.cluster.resources import CONFIG_MAPS, SECRETS
from undrift.heal.plan import Plan, Step
from undrift.heal.sending import writable
from undrift.model.errors import UndriftError
from undrift.model.globs import matches
from undrift.model.objects import Object, Ref, annotations_of, identical, labels_of
from undrift.model.paths import value_at
from undrift.model.times import now
from undrift.sources.argocd.application import Application, Declared
from undrift.sources.argocd.kinds import APPLICATIONS
from undrift.sources.argocd.lag import status_lags
from undrift.sources.argocd.project.permissions import Project
from undrift.sources.argocd.project.reading import read_project
from undrift.sources.argocd.project.windows import reason_to_wait
from undrift.sources.helm.releases import HelmTracking
from undrift.sources.target import Target
from undrift.tools.redact import without_userinfo

PAUSE_ANNOTATION = "undrift/pause"

_SKIP_RECONCILE = "argocd.argoproj.io/skip-reconcile"

# Why a step of one target may not be made, or None.
_Verdict = Callable[[Step], str | None]


class Refusal(UndriftError):
    """A rule forbids the write, so nothing was sent."""


def check(step: Step, *, automatic: bool) -> None:
    """Raises Refusal unless the step's app may be healed now."""
    if reason := _verdict(step.checked.target, automatic)(step):
        raise Refusal(reason)


def vetted(plan: Plan) -> Plan:
    """The plan with what would be refused set aside, so that nobody is asked to agree to it."""
    targets = {id(step.checked.target): step.checked.target for step in plan.steps}
    verdicts = {key: _verdict(target, automatic=False) for key, target in targets.items()}
    judged = [(step, verdicts[id(step.checked.target)](step)) for step in plan.steps]
    refused = (step.outcome.ended("refused", reason) for step, reason in judged if reason)
    steps = tuple(step for step, reason in judged if not reason)
    return replace(plan, steps=steps, left=(*plan.left, *refused))


def _verdict(target: Target, automatic: bool) -> _Verdict:
    if target.report is None:
        return lambda _: None
    try:
        if target.application:
            return _for_application(target.application, automatic)
        reason = _release_obstacle(target)
    except UndriftError as error:
        reason = str(error)
    return lambda _: reason


def _release_obstacle(target: Target) -> str | None:
    assert target.report
    if target.unsettled:
        return f"the release's {target.unsettled}: finish it, or roll it back with Helm"
    release = target.tracking
    assert isinstance(release, HelmTracking)
    labels = f"owner=helm,name={release.name},status!=superseded"
    states = set()
    for resource in (SECRETS, CONFIG_MAPS):
        try:
            listing = target.cluster.list(
                resource, release.namespace, labels=labels, metadata_only=True
            )
        except ApiError as error:
            if error.status != 403:
                raise
            continue
        records = (labels_of(live.body()) for live in listing.items)
        states |= {
            (int(r["version"]), r.get("status"))
            for r in records
            if r.get("version", "").isdecimal()
        }
    if max(states, default=None) != (int(target.report.revision or 0), "deployed"):
        return "the release has changed since it was compared: heal again"
    return None


def _for_application(application: Application, automatic: bool) -> _Verdict:
    home = writable(application.home)
    live = home.get(APPLICATIONS, application.namespace, application.name)
    if live is None or live.uid != application.uid:
        raise Refusal("the Application has been deleted since it was compared")
    raw = live.whole()
    obstacles = _automation_obstacles(application, raw) if automatic else iter(())
    if reason := next(obstacles, None) or next(_state_obstacles(application, raw), None):
        raise Refusal(reason)
    project = read_project(home, application)
    named = f'the project "{application.project}"'
    try:
        if reason := next(_project_obstacles(application, project, automatic), None):
            raise Refusal(reason)
    except UndriftError as error:
        raise Refusal(f"{named} forbids it: {error}") from None
    prunes = value_at(raw, ("spec", "syncPolicy", "automated", "prune")) is True
    last_places = _last_places(raw)

    def verdict(step: Step) -> str | None:
        ref = step.checked.ref
        if automatic and step.action == "delete" and not prunes:
            return "the Application does not have prune on"
        if step.action != "patch" and _awaits_a_move(step, last_places):
            return "the Application's destination has changed since its last sync: sync it first"
        if not project.allows_kind(ref):
            return f"{named} does not allow {ref.kind}: see its resource allow and deny lists"
        if ref.namespace and not project.allows_destination(application.destination, ref.namespace):
            return f'{named} does not have the namespace "{ref.namespace}" among its destinations'
        return None

    return verdict


def _last_places(raw: Object) -> dict[tuple[str, str], set[str]]:
    """The namespaces in which the last sync put each kind and name."""
    listed = value_at(raw, ("status", "operationState", "syncResult", "resources"))
    places: dict[tuple[str, str], set[str]] = {}
    for item in listed if isinstance(listed, list) else ():
        if isinstance(item, dict) and item.get("namespace"):
            place = places.setdefault((str(item.get("kind")), str(item.get("name"))), set())
            place.add(str(item["namespace"]))
    return places


def _awaits_a_move(step: Step, last_places: dict[tuple[str, str], set[str]]) -> bool:
    """The history keeps a sync's sources, but not its destination."""
    target, ref = step.checked.target, step.checked.ref
    places = last_places.get((ref.kind, ref.name))
    if not (places and ref.namespace) or target.namespace in places:
        return False
    return replace(ref, namespace="") in (Ref.of(desired.manifest) for desired in target.objects)


def _automation_obstacles(application: Application, raw: Object) -> Iterator[str]:
    automated = Declared.of(raw).spec.sync_policy.automated
    if not (automated and automated.enabled and automated.self_heal):
        yield "the Application does not have selfHeal on"
    if PAUSE_ANNOTATION in annotations_of(raw):
        yield f"the Application has the annotation {PAUSE_ANNOTATION}"
    if application.basis == "override":
        yield "it was compared with a revision that Argo CD has not synced"


def _state_obstacles(application: Application, raw: Object) -> Iterator[str]:
    if "deletionTimestamp" in raw["metadata"]:
        yield "the Application is being deleted"
    if annotations_of(raw).get(_SKIP_RECONCILE, "").lower() in ("1", "t", "true"):
        yield f"the Application has the annotation {_SKIP_RECONCILE}: remove it first"
    if application.destination.skip_reconcile:
        yield f"its cluster's Secret has the annotation {_SKIP_RECONCILE}: remove it first"
    phase = value_at(raw, ("status", "operationState", "phase"))
    if raw.get("operation") is not None or phase in ("Running", "Terminating"):
        yield "a sync of the Application is running: wait for it to end"
    if "reconciledAt" in (raw.get("status") or {}) and status_lags(raw):
        yield "Argo CD has not compared the Application since its last change: wait, and heal again"
    deployed = Declared.of(raw).deployed()[1:]
    if not identical(raw.get("spec"), application.raw.get("spec")):
        yield "the Application has changed since it was compared: heal again"
    if deployed != Declared.of(application.raw).deployed()[1:]:
        yield "the Application has synced another revision since it was compared: heal again"
    if flaw := _last_sync_flaw(raw, deployed[1]):
        yield f"the Application's last sync {flaw}, so no revision is all there: sync it in full"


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


def _project_obstacles(
    application: Application, project: Project, automatic: bool
) -> Iterator[str]:
    place, namespace = application.destination, application.namespace
    at_home = namespace == application.argocd_namespace
    if not at_home and not any(matches(glob, namespace) for glob in project.source_namespaces):
        yield f'the namespace "{namespace}" is not among its sourceNamespaces'
    for source in application.sources:
        if not project.allows_repository(source.repo_url):
            yield f"{without_userinfo(source.repo_url)} is not among its sourceRepos"
    if not project.allows_destination(place, place.namespace):
        where = f'"{place.namespace}" on {place.name or place.server}'
        yield f"the namespace {where} is not among its destinations"
    windows = (w for w in project.sync_windows if w.applies_to(application.name, place))
    if reason := reason_to_wait(windows, now(), manual=not automatic):
        yield reason
