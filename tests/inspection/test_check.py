"""The check's states, on made-up snapshots: the record, deletion, holds, managers and listers."""

import json
from datetime import UTC, datetime, timedelta

import pytest
from msgspec.structs import replace

from undrift.cluster.connect import Clusters
from undrift.cluster.errors import ApiError
from undrift.cluster.live import Live
from undrift.cluster.options import ClusterOptions
from undrift.cluster.snapshot import Snapshot
from undrift.model.clock import Clock
from undrift.model.errors import RenderError
from undrift.model.holds import HOLD_ANNOTATION, Hold, format_holds
from undrift.model.objects import LAST_APPLIED, Desired, Origin, Ref
from undrift.model.policy import Policy
from undrift.model.report import AppReport
from undrift.scan.checker import Checker, Unconfirmed
from undrift.scan.holds import UnreadableHolds
from undrift.scan.lister import NOTHING, ClusterLister, Unreadable
from undrift.scan.placement import Placement
from undrift.scan.results import Compared, Missing, Unknown
from undrift.scan.run import scan
from undrift.scan.selection import Selection
from undrift.sources.app import AppRef, AppStatus, Record
from undrift.sources.options import Sources
from undrift.sources.plain import PlainApp
from undrift.sources.session import Session
from undrift.sources.target import Deployer, Loaded, Marks, Target

ARGO = "argocd-controller"
DEPLOYED = AppStatus(basis="deployed")


class Tracking:
    def marks(self, ref):
        return Marks({"app": "shop"}, {})

    def claims(self, ref, live):
        return True

    def covers(self, group, kind):
        return True


class CachedApp(PlainApp, frozen=True, kw_only=True):
    afresh: object = None

    def render_afresh(self):
        if isinstance(self.afresh, Exception):
            raise self.afresh
        return self.afresh and desired(self.afresh)


def desired(objects):
    return tuple(Desired(obj, Origin("git.yaml")) for obj in objects)


def config(name="flags", **data):
    metadata = {"name": name, "namespace": "shop"}
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data}


def live(obj, applied=None, metadata=None, **owners):
    """`obj` as deployed. `owners` name the managers of keys that are not the deployer's."""
    fields = {ARGO: {"f:metadata": {"f:annotations": {f"f:{LAST_APPLIED}": {}}}}}
    for key in obj["data"]:
        fields.setdefault(owners.get(key, ARGO), {}).setdefault("f:data", {})[f"f:{key}"] = {}
    entry = {"operation": "Update", "apiVersion": "v1"}
    more = {
        "labels": {"app": "shop"},
        "annotations": {LAST_APPLIED: json.dumps(applied)} if applied else {},
        "managedFields": [{**entry, "manager": m, "fieldsV1": f} for m, f in fields.items()],
    }
    return {**obj, "metadata": {**obj["metadata"], **more, **(metadata or {})}}


def target_of(git, cluster, verdicts=None, *, status=DEPLOYED, afresh=None):
    objects = {Ref("", "ConfigMap", "shop", name): v for name, v in (verdicts or {}).items()}
    synced = set(objects.values()) <= {"synced", "unknown"}
    app = CachedApp(
        session=Session(Sources(), Clusters(ClusterOptions()), Policy()),
        ref=AppRef("application", "shop"),
        status=status,
        record=Record(synced=synced, objects=objects) if verdicts else None,
        afresh=afresh,
    )
    return Target(
        app=app,
        cluster=Snapshot.of(cluster, "prod", "shop"),
        namespace="shop",
        objects=desired(git),
        report=AppReport(name="shop", type="application"),
        tracking=Tracking(),
        deployer=Deployer(ARGO),
    )


def run(*args, checker=None, **options):
    target = target_of(*args, **options)
    return scan(Loaded(targets=(target,), apps=(target.report,)), checker or Checker())


def states(found):
    return {
        r.ref.name: r.cause if isinstance(r, Unknown) else r.report.status for r in found.checked
    }


OURS, THEIRS, OTHER = config(a="ours"), config(a="theirs"), config("other", a="1")
SYNCED, BOTH = {"flags": "synced"}, {"flags": "synced", "other": "synced"}
MISMATCH = "render-mismatch"
EXPIRES = {"ttlSecondsAfterFinished": 0}


@pytest.mark.parametrize(
    ("cluster", "verdict", "state"),
    [
        (live(THEIRS), "synced", MISMATCH),
        (live(THEIRS), "differs", "Drifted"),
        (live(THEIRS), "unknown", "Drifted"),
        (live(THEIRS, a="kubectl-edit"), "synced", "Drifted"),
        (live(THEIRS, a="helm"), "synced", "Drifted"),
        (live(config(a="ours", stale="1")), "synced", "Drifted"),
        (live(config(), applied=config()), "synced", MISMATCH),
        (live(config(), applied=OURS), "synced", "Drifted"),
        (live(config()), "synced", "Drifted"),
        (live(OURS), "extra", MISMATCH),
        (live(OURS), "synced", "Synced"),
    ],
)
def test_only_the_deployers_own_write_contradicts_the_render(cluster, verdict, state):
    assert states(run([OURS], [cluster], {"flags": verdict})) == {"flags": state}


@pytest.mark.parametrize(
    ("git", "cluster", "verdicts", "state"),
    [
        ([OTHER], [], SYNCED, MISMATCH),
        ([OTHER], [OTHER], SYNCED, MISMATCH),
        ([OTHER], [], BOTH, "Missing"),
        ([OTHER], [], None, "Missing"),
        ([], [OTHER], BOTH, MISMATCH),
        ([], [OTHER], {**SYNCED, "other": "differs"}, MISMATCH),
        ([], [], BOTH, MISMATCH),
        ([], [], {**SYNCED, "other": "unknown"}, None),
    ],
)
def test_an_object_that_only_one_render_has_is_a_mismatch(git, cluster, verdicts, state):
    found = run([OURS, *git], [live(obj) for obj in (OURS, *cluster)], verdicts)
    assert (states(found)["flags"], states(found).get("other")) == ("Synced", state)


@pytest.mark.parametrize(
    ("verdict", "status"),
    [("synced", "Unknown"), ("differs", "Unknown"), ("extra", "Orphaned"), (None, "Orphaned")],
)
def test_what_the_deployer_still_renders_is_no_orphan(verdict, status):
    target = target_of([OURS], [live(OURS)], {**SYNCED, **({"other": verdict} if verdict else {})})
    resource = target.cluster.discovery().find("v1", "ConfigMap")
    assert Checker().orphan(target, resource, Live.of(live(OTHER))).report.status == status


@pytest.mark.parametrize("status", [AppStatus(basis="chosen"), replace(DEPLOYED, deploying=True)])
def test_the_record_is_no_evidence_during_a_release_or_for_a_chosen_revision(status):
    assert states(run([OURS], [live(THEIRS)], SYNCED, status=status)) == {"flags": "Drifted"}


def test_a_mismatch_is_rendered_again_and_stands_only_if_the_cache_was_right():
    fresh = run([OURS], [live(THEIRS), live(OTHER)], BOTH, afresh=[THEIRS, OTHER])
    assert states(fresh) == {"flags": "Synced", "other": "Synced"}
    assert fresh.loaded.targets[0].objects == desired([THEIRS, OTHER])
    for afresh in ([OURS], RenderError("the repository is down")):
        stands = run([OURS], [live(THEIRS)], SYNCED, afresh=afresh)
        assert (states(stands), stands.report.exit_code()) == ({"flags": MISMATCH}, 2)
        assert "data.a" in stands.report.resources[0].reason


def test_a_field_that_only_a_cached_render_lacks_is_not_stale():
    newer = config(a="ours", b="new")
    assert states(run([OURS], [live(newer)], SYNCED, afresh=[newer])) == {"flags": "Synced"}


def test_a_mismatch_gives_the_renders_own_caveats_as_its_cause():
    target = target_of([OURS], [live(THEIRS)], SYNCED)
    record = replace(target.app.record, caveats=("the base is not pinned",))
    target = replace(target, app=replace(target.app, record=record))
    reason = scan(Loaded(targets=(target,)), Checker()).report.resources[0].reason
    assert reason.endswith("Likely cause: the base is not pinned")


def test_a_tracking_mark_that_was_never_applied_is_drift_and_no_mismatch():
    marked = {**OURS, "metadata": {**OURS["metadata"], "labels": {"app": "shop"}}}
    unmarked = live(OURS, applied=OURS, metadata={"labels": {}})
    assert states(run([marked], [unmarked], SYNCED)) == {"flags": "Drifted"}


def test_choosing_another_field_does_not_hide_a_mismatch():
    checker = Checker(selection=Selection(only=("cm/flags:data.b",)))
    cluster = live(config(a="theirs", b="1"), b="kubectl-edit")
    assert states(run([OURS], [cluster], SYNCED, checker=checker)) == {"flags": MISMATCH}


def test_a_deployers_dissent_is_told_beside_in_sync():
    report = run([OURS], [live(OURS)], {"flags": "differs", "other": "extra"}).report
    assert [warning.type for warning in report.resources[0].warnings] == ["deployer-differs"]
    assert any("wants ConfigMap/other pruned" in note for note in report.notes)
    assert report.exit_code() == 0


def test_an_object_that_is_being_deleted_is_not_in_sync():
    found = run([OURS], [live(OURS, metadata={"deletionTimestamp": "2026-01-01T00:00:00Z"})])
    assert (found.checked[0].terminating, found.report.exit_code()) == (True, 1)
    assert [f.path for f in found.report.resources[0].findings] == ["metadata.deletionTimestamp"]


def test_a_job_that_expired_is_no_drift_unless_its_app_never_ran():
    pod = {"spec": {"containers": [{"name": "c", "image": "seed"}], "restartPolicy": "Never"}}
    job = {"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": "seed"}}
    kept, expiring = ({**job, "spec": {"template": pod, **ttl}} for ttl in ({}, EXPIRES))
    cluster = [{**kept, "metadata": {"name": "another", "namespace": "shop"}}]
    assert states(run([kept], cluster))["seed"] == "Missing"
    expired = run([expiring], cluster).checked[0]
    assert (type(expired), expired.report.status) == (Missing, "Synced")
    never = run([expiring], cluster, status=AppStatus(basis="undeployed"))
    assert states(never)["seed"] == "Missing"


class StoppedClock(Clock):
    def __init__(self, moment):
        self.moment = moment

    def now(self):
        return self.moment


def test_a_hold_ends_by_the_checks_clock_and_a_damaged_one_is_a_state():
    def check(annotation, moment):
        metadata = {"annotations": {HOLD_ANNOTATION: annotation}}
        cluster = [live(THEIRS, metadata=metadata, a="kubectl-edit")]
        return run([OURS], cluster, checker=Checker(clock=StoppedClock(moment))).checked[0]

    end, hold = datetime(2001, 1, 1, tzinfo=UTC), format_holds([Hold("2001-01-01T00:00:00Z", "x")])
    before = check(hold, end - timedelta(seconds=1))
    assert (before.report.severity, before.holds.active[0].expiry) == (None, end)
    assert check(hold, end).report.severity
    assert isinstance(check("{", end).holds, UnreadableHolds)


def test_a_manager_chooses_its_findings_and_nothing_that_has_no_writer():
    cluster = [live(config(a="1", b="1"), a="kubectl-edit", b="robot"), live(config("old"))]

    def chosen(*managers):
        checker = Checker(selection=Selection(managers=managers))
        report = run([OURS, OTHER], cluster, checker=checker).report
        return [(r.name, [f.path for f in r.findings]) for r in report.resources], report.notes

    assert chosen("kubectl*")[0] == [("flags", ["data.a"])]
    assert chosen("kubectl*", "robot")[0] == [("flags", ["data.a", "data.b"])]
    resources, notes = chosen("robto")
    assert (resources, notes[-1]) == ([], '--manager "robto" matches no finding')


def test_the_dry_run_is_left_to_the_caller():
    target = target_of([OURS], [live(THEIRS)])
    resolved = Placement([target], target.cluster.discovery(), Selection()).objects[0]
    checker, schema = Checker(), target.cluster.shape(resolved.resource)
    found = checker.compare(resolved, Live.of(live(THEIRS)), schema, ClusterLister(target.cluster))
    assert isinstance(found, Unconfirmed)
    assert checker.confirm(found, None).report.status == "Drifted"
    assert checker.confirm(found, live(THEIRS)).report.status == "Synced"


class FailingLister:
    def __init__(self, status):
        self.error = ApiError("no", status)

    def live(self, group, kind, namespace):
        return Unreadable.of(kind, self.error)

    def declared(self, group, kind, namespace):
        return NOTHING


def test_an_autoscaler_that_cannot_be_read_is_not_taken_for_absent():
    def workload(replicas):
        metadata = {"name": "web", "namespace": "shop"}
        head = {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": metadata}
        return {**head, "spec": {"replicas": replicas}}

    target = target_of([workload(2)], [workload(9)])
    resolved = Placement([target], target.cluster.discovery(), Selection()).objects[0]
    denied, failed = (
        Checker().check(resolved, Live.of(workload(9)), FailingLister(status))
        for status in (403, 500)
    )
    assert isinstance(denied, Compared)
    assert [bool(drift.unread) for drift in denied.drifts] == [True]
    assert (type(failed), failed.cause) == (Unknown, "unreadable")
