"""Each kind of grant, and its twins: a person writes the same field, or the machine another."""

from types import SimpleNamespace

import pytest

from tests.operators.history import History, manifest
from tests.support.samples import config_map, deployment, secret, service
from undrift.heal.rules.writers import shared_list
from undrift.model.objects import DeployerGrant
from undrift.model.paths import ABSENT, parse_path, with_value
from undrift.model.policy_file import parse_policy

APP = "spec.template.spec.containers[name=app]"
MARK = 'metadata.annotations["example.org/filled"]'


def changed(obj, path, value):
    return with_value(obj, parse_path(path), value)


def database(**spec):
    return manifest("example.org/v1/Database", spec={"size": 10, **spec})


def rules(history, **context):
    comparison = history.compare(**context)
    assert not comparison.drifts, [drift.finding for drift in comparison.drifts]
    return {explanation.rule for explanation in comparison.explained}


@pytest.mark.parametrize(
    ("git", "path", "other"),
    [
        (secret(user="app", token=""), "data.token", "data.user"),
        (secret(user="app", token=""), "data.token", "data.extra"),
        (secret(token=""), "data.extra", "metadata.labels.team"),
        (changed(config_map(), "data", None), "data.extra", "immutable"),
        (config_map(colour="blue", id=None), "data.id", "data.colour"),
        (database(endpoint=""), "spec.endpoint", "spec.other"),
        (database(endpoint=None), "spec.endpoint", "spec.size"),
        (
            changed(deployment(), f"{APP}.env[name=MODE].value", ""),
            f"{APP}.env[name=MODE].value",
            f"{APP}.image",
        ),
    ],
)
def test_a_machine_fills_a_placeholder_and_marks_it(git, path, other):
    git = changed(git, "metadata.labels.team", "shop")
    fill = {path: "eHl6", MARK: "7"}

    assert rules(History(git).write("filler", fill)) == {"placeholder"}
    assert History(git).write("kubectl-edit", fill).found() == {path, MARK}
    assert History(git).write("helm", fill).found() == {path, MARK}
    assert History(git).write("filler", {**fill, other: "eHl6"}).found() == {other}
    assert History(git).write("filler", {path: "eHl6"}).write("bot", {MARK: "7"}).found() == {MARK}


@pytest.mark.parametrize(
    ("empty", "path", "value"),
    [
        ("metadata.annotations", MARK, "1"),
        (f"{APP}.env", f"{APP}.env[name=A]", {"name": "A"}),
        (f"{APP}.securityContext", f"{APP}.securityContext", {"privileged": True}),
    ],
)
def test_a_charts_empty_block_is_no_placeholder(empty, path, value):
    assert History(changed(deployment(), empty, None)).write("bot", {path: value}).found() == {path}


def test_a_placeholder_inside_an_unkeyed_list():
    git, filled = database(disks=[{"id": "", "size": 1}]), {"spec.disks[0].id": "vol-1"}

    assert rules(History(git).write("filler", filled)) == {"placeholder"}
    assert History(git).write("k9s", filled).found() == {"spec.disks"}
    assert History(git).write("filler", {**filled, "spec.disks[0].size": 2}).found()


def test_a_broad_entry_spares_nothing_in_a_list_unless_its_controller_is_on_record():
    source = {"targetRevision": "v1", "kustomize": {"images": ["web:1"]}}
    git = manifest("argoproj.io/v1alpha1/Application", spec={"sources": [source]})
    edit = {"spec.sources": [{"targetRevision": "v2", "kustomize": {"images": ["web:2"]}}]}

    (drift,) = History(git).write("argocd-server", edit).compare().drifts
    assert drift.wanted == [source]


@pytest.mark.parametrize("last", ["kubectl-edit", "argocd-controller"])
def test_a_broad_entry_spares_fields_in_a_list_that_another_wrote_last_but_no_items(last):
    filled = {"port": 443, "protocol": "tcp"}
    history = History(database(forProvider={"ingress": [{"port": 443}]}))
    history.write("provider", {"spec.forProvider.arn": "a", "spec.forProvider.ingress": [filled]})
    assert not history.found()

    history.write(last, {"spec.forProvider.ingress": [{**filled, "port": 80}, {"all": True}]})
    (drift,) = history.compare().drifts
    assert drift.wanted == [filled]
    assert history.write(last, {"spec.forProvider.ingress": [filled, {"all": True}]}).found()


def test_the_writer_of_a_custom_objects_status_adds_what_git_does_not_declare():
    def history(manager, change, git=None):
        git = git or database(disks=[{"size": 1}])
        return History(git).writes_status("db-operator").writes_status("k9s").write(manager, change)

    added = {"spec.image": "db:1", "spec.disks": [{"size": 1, "id": "vol-1"}]}
    assert rules(history("db-operator", added)) == {"status-writer"}
    assert history("k9s", added).found() == history("bot", added).found() == set(added)
    assert history("db-operator", {**added, "spec.size": 20}).found() == {"spec.size"}
    # It would own a person's item too, once it had written the list.
    assert history("db-operator", {"spec.disks": [{"size": 1}, {"size": 2}]}).found()
    assert history("db-operator", {"spec.paused": True}, deployment()).found() == {"spec.paused"}


@pytest.mark.parametrize(("status", "findings"), [({}, 1), ({"f:phase": {}}, 0)])
def test_the_empty_status_that_go_sends_makes_no_status_writer(status, findings):
    history = History(database()).write("bot", {"spec.public": True})
    record = history.managed_fields()
    record[-1]["fieldsV1"]["f:status"] = status
    history.managed_fields = lambda: record

    assert len(history.found()) == findings


@pytest.mark.parametrize(
    ("git", "disk", "status_writer", "generation", "withheld"),
    [
        ({"size": 1}, {"size": 2, "id": "vol-1"}, "db-operator", 3, True),
        ({"size": 1, "id": ""}, {"size": 2, "id": "vol-1"}, "k9s", 3, True),
        ({"size": 1}, {"size": 2, "id": "vol-1"}, "db-operator", 2, False),
        ({"size": 1}, {"size": 2, "id": "vol-1"}, "k9s", 3, False),
        ({"size": 1}, {"size": 1, "id": "vol-1"}, "db-operator", 3, False),
        ({"size": 1, "id": "vol-0"}, {"size": 2, "id": "vol-1"}, "db-operator", 3, False),
    ],
)
def test_no_heal_takes_what_a_controller_may_have_added_to_a_list_before_a_persons_edit(
    git, disk, status_writer, generation, withheld
):
    history = History(database(disks=[git])).writes_status(status_writer)
    (drift,) = history.write("kubectl-edit", {"spec.disks": [disk]}).compare().drifts

    reason = shared_list(SimpleNamespace(drift=drift, metadata={"generation": generation}))
    assert ("spec.disks[0].id" in (reason or "")) == withheld


POD = {"containers": [{"name": "app", "image": "web:1"}]}


def rewritten(path, before, after, manager="db-operator"):
    git = changed(database(template={"spec": POD}, tuning={"a": 1}), path, before)
    finalizer = {"metadata.finalizers": ["example.org/db"]} if manager == "db-operator" else {}
    return History(git).write(manager, {path: after, **finalizer})


@pytest.mark.parametrize(
    ("path", "before", "after"),
    [
        ("spec.duration", "2160h", "2160h0m0s"),
        ("spec.volume", "1024Mi", "1Gi"),
        ("spec.limits.cpu", 100, "100"),
        ("spec.isCA", False, ABSENT),
        ("spec.tuning.rules", [], ABSENT),
        ("spec.tuning.labels", {}, ABSENT),
        ("spec.tuning.sidecar", ABSENT, {"resources": {}}),
        ("spec.steps", [{"wait": "1h"}], [{"wait": "1h0m0s", "note": ""}]),
        ("spec.template.spec.hostNetwork", False, ABSENT),
        ("spec.template.spec.containers[0].env", [{"name": "A", "value": ""}], [{"name": "A"}]),
    ],
)
def test_the_same_value_in_gos_spelling(path, before, after):
    assert rules(rewritten(path, before, after)) == {"respelled", "controller"}


@pytest.mark.parametrize("zero", [False, 0])
def test_a_machine_that_writes_only_the_status_has_dropped_no_zero(zero):
    history = rewritten("spec.public", zero, ABSENT, "kubectl-edit").writes_status("db-operator")
    assert history.found() == {"spec.public"}


@pytest.mark.parametrize(
    ("path", "before", "after", "manager"),
    [
        ("spec.duration", "2160h", "2161h0m0s", "db-operator"),
        ("spec.duration", "1h", "60m", "kubectl-edit"),
        ("spec.volume", "1024Mi", "1G", "db-operator"),
        ("spec.version", "1.10", "1.1", "db-operator"),
        ("spec.isCA", False, ABSENT, "kubectl-edit"),
        ("spec.isCA", True, ABSENT, "db-operator"),
        ("spec.verbose", ABSENT, False, "kubectl-edit"),
        ("spec.selector", {}, ABSENT, "db-operator"),
        ("spec.podSelector", ABSENT, {}, "db-operator"),
        ("spec.replicas", ABSENT, 0, "db-operator"),
        ("spec.tuning.enabled", False, ABSENT, "db-operator"),
        ("spec.automatic", {"prune": False}, ABSENT, "db-operator"),
        ("spec.values", {"a": 1, "debug": False}, {"a": 1}, "db-operator"),
        ("spec.template.spec.shareProcessNamespace", False, ABSENT, "db-operator"),
        (
            "spec.template.spec.containers[0].env",
            [{"name": "A", "value": "1h"}],
            [{"name": "A", "value": "60m"}],
            "db-operator",
        ),
    ],
)
def test_another_value_or_an_empty_one_that_has_meaning(path, before, after, manager):
    assert len(rewritten(path, before, after, manager).found()) == 1


def test_a_built_in_kind_is_never_respelled():
    assert History(config_map(wait="1h")).write("bot", {"data.wait": "1h0m0s"}).found()


def test_a_deployers_own_mark_leaves_everything_or_only_additions():
    history = History(config_map()).write("k9s", {"data.colour": "red", "data.extra": "1"})

    assert history.found(grant=DeployerGrant("everything", "a mark")) == set()
    assert history.found(grant=DeployerGrant("additions", "a mark")) == {"data.colour"}


KAPP = {'metadata.labels["kapp.k14s.io/app"]': "1", 'spec.selector["kapp.k14s.io/app"]': "1"}
FLEET = {'metadata.labels["objectset.rio.cattle.io/hash"]': "3f"}


@pytest.mark.parametrize(("deployer", "marks"), [("kapp", KAPP), ("fleetagent", FLEET)])
def test_a_deployers_tracking_marks(deployer, marks):
    assert rules(History(service(), deployer).write(deployer, marks)) == {"tracking"}
    assert History(service(), deployer).write("k9s", marks).found() == set(marks)


@pytest.mark.parametrize(
    ("context", "quiet"),
    [
        (
            {"capabilities": {"drop": ["NET_RAW"]}, "seccompProfile": {"type": "RuntimeDefault"}},
            True,
        ),
        ({"allowPrivilegeEscalation": False, "runAsNonRoot": True}, True),
        ({"allowPrivilegeEscalation": True}, False),
        ({"capabilities": {"add": ["NET_RAW"]}}, False),
        ({"seccompProfile": {"type": "Unconfined"}}, False),
    ],
)
def test_admission_may_only_tighten_a_security_context(context, quiet):
    history = History(deployment())
    history.live = changed(history.live, f"{APP}.securityContext", context)

    assert (not history.found()) == quiet
    assert History(deployment()).write("k9s", {f"{APP}.securityContext": context}).found()


def test_a_default_of_an_earlier_manifest_does_not_pass_for_admission():
    history = History(changed(deployment(), f"{APP}.image", "web:latest"))
    history.live = changed(history.live, f"{APP}.imagePullPolicy", "IfNotPresent")
    assert history.found() == {f"{APP}.imagePullPolicy"}

    history = History(deployment(strategy={"type": "Recreate"}))
    history.live = deployment()
    (drift,) = history.compare().drifts
    assert [default.path[-1] for default in drift.follows] == ["rollingUpdate"]


def test_an_autoscalers_metrics_may_change_places_but_not_values():
    def metric(name, percent):
        target = {"type": "Utilization", "averageUtilization": percent}
        return {"type": "Resource", "resource": {"name": name, "target": target}}

    cpu, memory = metric("cpu", 50), metric("memory", 50)
    git = manifest("autoscaling/v2/HorizontalPodAutoscaler", spec={"metrics": [cpu, memory]})

    assert rules(History(git).write("k3s", {"spec.metrics": [memory, cpu]})) == {"order"}
    assert History(git).write("k3s", {"spec.metrics": [memory, metric("cpu", 90)]}).found()


def test_an_ignore_rule_may_depend_on_a_live_label_but_not_on_the_edit_itself():
    def found(expression, change):
        rule = {"kind": "ConfigMap", "jqPathExpressions": [expression]}
        policy = parse_policy(str({"ignoreDifferences": [rule]}), "policy")
        return History(config_map()).write("bot", change).found(policy=policy)

    by_label = 'select(.metadata.labels.busy == "yes") | .data.colour, .metadata.labels.busy'
    assert found(by_label, {"metadata.labels.busy": "yes", "data.colour": "red"}) == set()
    assert found(by_label, {"data.colour": "red"}) == {"data.colour"}
    assert found('.data.colour | select(. == "red")', {"data.colour": "red"}) == {"data.colour"}


def test_the_entry_offered_for_an_unknown_controller_explains_just_what_it_wrote():
    git = database(pools=[{"name": "a", "size": 1}, {"name": "b", "size": 1}])

    def resized(manager, *sizes):
        pools = [{"name": name, "size": size} for name, size in zip("ab", sizes, strict=True)]
        return History(git).write(manager, {"spec.pools": pools})

    (notice,) = resized("sizer", 2, 1).writes_status("sizer").compare().warnings
    policy = parse_policy(f"controllers:\n{notice.message.partition('.yaml: ')[2]}", "policy")

    assert resized("sizer", 3, 1).found(policy=policy) == set()
    assert resized("sizer", 1, 3).found(policy=policy) == {"spec.pools"}
    assert resized("size-operator", 2, 1).compare().warnings
    assert not resized("sizer", 2, 1).compare().warnings
    assert not resized("kubectl-edit", 2, 1).writes_status("kubectl-edit").compare().warnings


@pytest.mark.parametrize(("options", "findings"), [("ServerSideApply=true", 0), ("Prune=false", 1)])
def test_a_namespace_may_lack_only_argo_cds_own_sync_option(options, findings):
    git = manifest("v1/Namespace", annotations={"argocd.argoproj.io/sync-options": options})
    assert len(History(git).write("k9s", {"metadata.annotations": ABSENT}).found()) == findings
