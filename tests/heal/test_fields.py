"""What a patch writes, and what it leaves."""

import base64
import json

import pytest

from tests.heal.bench import APP, POD, annotated, reasons, states
from tests.support.samples import config_map, deployment, gadget, secret, service
from tests.support.webhook import mutating
from undrift.model.objects import LAST_APPLIED
from undrift.model.paths import ABSENT, parse_path, value_at, with_value
from undrift.model.policy_file import parse_policy

CONTAINER = "/spec/template/spec/containers/0"
ANNOTATION = f'metadata.annotations["{LAST_APPLIED}"]'


def add(path, value):
    return {"op": "add", "path": path, "value": value}


def encoded(**values):
    """With `data`: no client-side apply removes a key that was given as `stringData`."""
    data = {key: base64.b64encode(value.encode()).decode() for key, value in values.items()}
    return with_value({**secret(), "data": data}, ("stringData",), ABSENT)


def test_only_the_named_field_is_healed_and_only_a_template_restarts_pods(bench):
    bench.space.deploy(deployment())
    bench.edit("deploy/web", [add("/spec/replicas", 5), add(f"{CONTAINER}/image", "other")])
    scaled = bench.heal(only=["deploy/web:spec.replicas"])
    assert bench.get("deploy/web", "spec.replicas") == 2
    assert bench.get("deploy/web", f"{APP}.image") == "other"
    assert [o.restarts_pods for o in (*scaled.outcomes, *bench.heal().outcomes)] == [False, True]


def test_the_service_account_alias_does_not_bring_the_name_back(each_space, bench):
    each_space.deploy(deployment())
    bench.edit("deploy/web", [add("/spec/template/spec/serviceAccountName", "admin")])
    assert states(bench.heal()) == [("web", "done")]
    assert not {"serviceAccount", "serviceAccountName"} & set(bench.get("deploy/web", POD))


def test_a_service_keeps_its_node_port_and_can_go_back_to_cluster_ip(bench):
    bench.space.deploy(service("open", type="NodePort"), service("closed"))
    bench.edit("svc/open", [add("/spec/ports/0/port", 8080)])
    bench.edit("svc/closed", {"spec": {"type": "LoadBalancer"}})
    before = {name: bench.get(f"svc/{name}", "spec") for name in ("open", "closed")}
    assert bench.heal().exit_code() == 0
    port = bench.get("svc/open", "spec.ports[0]")
    assert (port["port"], port["nodePort"]) == (80, before["open"]["ports"][0]["nodePort"])
    assert bench.get("svc/closed", "spec.ports[0].nodePort") is ABSENT
    assert bench.undo().exit_code() == 0
    assert {name: bench.get(f"svc/{name}", "spec") for name in before} == before


def test_a_strategy_changes_with_its_defaults(bench):
    bench.space.deploy(deployment(strategy={"type": "Recreate"}))
    bench.edit("deploy/web", {"spec": {"strategy": {"type": "RollingUpdate"}}})
    assert states(bench.heal()) == [("web", "done")]
    assert bench.get("deploy/web", "spec.strategy") == {"type": "Recreate"}


def test_a_custom_resource_gets_gits_spelling_and_no_empty_husk(bench):
    free = {"resources": {"limits": {"cpu": "0.5", "memory": "1024Mi"}}}
    bench.space.deploy(gadget(free=free))
    edit = {"free": {"resources": None}, "routes": [{"host": "a"}], "tags": ["x", "y"]}
    bench.edit("gadget/g", {"spec": edit})
    bench.edit("gadget/g", {"spec": {"free": {"extra": {"a": 1}}}})
    bench.edit("gadget/g", {"spec": {"free": {"extra": {"b": 1}}}}, manager="k9s")
    assert bench.heal().exit_code() == 0
    assert bench.get("gadget/g", "spec") == {"free": free, "tier": "standard"}


def test_a_webhooks_fields_stay_and_what_it_puts_back_is_reported(bench):
    with mutating(bench.space, [add("/spec/template/spec/nodeSelector", {"zone": "a"})]):
        bench.space.deploy(deployment())
    bench.edit("deploy/web", [add("/spec/minReadySeconds", 9), add(f"{CONTAINER}/image", "other")])
    with mutating(bench.space, [add(f"{CONTAINER}/image", "other")]):
        result = bench.heal()
    ends = {o.state: [f.path for f in o.resource.findings] for o in result.outcomes}
    assert ends == {"done": ["spec.minReadySeconds"], "failed": [f"{APP}.image"]}
    assert "puts it back" in reasons(result)
    assert bench.get("deploy/web", f"{POD}.nodeSelector") == {"zone": "a"}


def test_an_immutable_field_fails_one_object_and_names_the_way_out(bench):
    bench.space.deploy({**config_map("fixed"), "immutable": True}, config_map("free"))
    changed = {**config_map("fixed", colour="red", size="big"), "immutable": True}
    bench.space.write("git.yaml", [changed, config_map("free", a="1")])
    uid, result = bench.get("cm/fixed", "metadata.uid"), bench.heal()
    assert states(result) == [("fixed", "failed"), ("free", "done")]
    assert "delete ConfigMap/fixed yourself" in reasons(result)
    assert (result.exit_code(), bench.get("cm/fixed", "metadata.uid")) == (2, uid)
    assert states(bench.undo()) == [("free", "done")]


def test_a_terminating_object_is_skipped(drifted):
    drifted.edit("cm/flags", {"metadata": {"finalizers": ["example.org/wait"]}}, manager="operator")
    drifted.delete("cm/flags")
    result = drifted.heal()
    assert (states(result), result.exit_code()) == ([("flags", "skipped")], 0)


def test_the_next_sync_can_change_and_remove_what_was_healed(each_space, bench):
    web = deployment()
    each_space.deploy(web, config_map(only="1"), encoded(a="one", b="two"))
    env = f"{CONTAINER}/env"
    bench.edit("deploy/web", [{"op": "remove", "path": env}])
    bench.edit(
        "deploy/web", [add(env, [{"name": "MODE", "value": "slow"}]), add("/spec/replicas", 0)]
    )
    bench.edit("cm/flags", {"data": {"only": "2"}})
    bench.edit("secret/db", {"stringData": {"b": "edited"}})
    assert bench.heal().exit_code() == 0
    assert all(manager != "undrift" for manager, _ in bench.managers("deploy/web"))

    web = with_value(with_value(web, parse_path(f"{APP}.env"), ABSENT), ("spec", "replicas"), 1)
    path = each_space.write("git.yaml", [web, config_map(other="1"), encoded(a="one")])
    unforced = ["--server-side"] * each_space.server_side
    each_space.kubectl("apply", *unforced, "--field-manager=argocd-controller", "-f", path)
    assert bench.get("deploy/web", f"{APP}.env") is ABSENT
    assert bench.get("cm/flags", "data") == {"other": "1"}
    assert list(bench.get("secret/db", "data")) == ["a"]
    assert bench.findings() == set()


def test_last_applied_learns_what_was_healed_and_remembers_what_was_not(bench):
    bench.space.deploy(config_map(kept="1", dropped="1"), encoded(a="first-value"))
    bench.space.write(
        "git.yaml", [config_map(kept="1", new="1"), encoded(a="first-value", b="second")]
    )
    before = bench.get("cm/flags", ANNOTATION)
    assert bench.heal(only=["cm/flags:data.new", "secret/db"]).exit_code() == 0
    assert set(json.loads(bench.get("cm/flags", ANNOTATION))["data"]) == {"kept", "dropped", "new"}
    assert json.loads(bench.get("secret/db", ANNOTATION))["data"] == {
        "a": bench.get("secret/db", "data.a"),
        "b": "",
    }
    bench.undo()
    assert bench.get("cm/flags", ANNOTATION) == before

    bench.heal(only=["cm/flags:data.new", "secret/db"])
    bench.space.deploy(config_map(kept="1"), encoded(a="first-value"))
    assert bench.get("cm/flags", "data") == {"kept": "1"}
    assert list(bench.get("secret/db", "data")) == ["a"]


def test_an_annotation_that_would_be_too_long_is_left_with_a_note(bench):
    bench.space.deploy(annotated(config_map(), labels={"a": "b"}))
    bench.space.write("git.yaml", [annotated(config_map(big="x" * 300_000), labels={"a": "b"})])
    (outcome,) = bench.heal().outcomes
    assert (outcome.state, len(bench.get("cm/flags", "data.big"))) == ("done", 300_000)
    assert "too long" in outcome.notes[0]


def test_a_controller_keeps_its_part_of_a_selector_through_a_second_heal(each_space, bench):
    each_space.deploy(service())
    ours = {"rollouts-pod-template-hash": "abc"}
    bench.edit("svc/web", {"spec": {"selector": {"app": "other", **ours}}}, "rollouts-controller")
    assert states(bench.heal()) == [("web", "done")]
    assert states(bench.heal()) == []
    assert bench.get("svc/web", "spec.selector") == {"app": "web", **ours}


def test_a_deployer_that_lost_every_field_can_still_remove_one(each_space, bench):
    each_space.deploy(config_map())
    bench.edit("cm/flags", {"data": {"colour": "red", "size": "small"}})
    assert states(bench.heal()) == [("flags", "done")]
    each_space.undrift("hold", "cm/flags", "-n", bench.namespace, "--for=1h", "--reason=x", exits=0)
    each_space.deploy(config_map(colour="green"))
    assert "undrift/hold" in bench.get("cm/flags", "metadata.annotations")
    assert bench.get("cm/flags", "data") == {"colour": "green"}


def test_replicas_above_an_autoscalers_range_are_not_cut_to_the_default(bench):
    target = {"scaleTargetRef": {"name": "web"}, "minReplicaCount": 4, "maxReplicaCount": 10}
    scaler = {"apiVersion": "keda.sh/v1alpha1", "kind": "ScaledObject", "spec": target}
    bench.create({**scaler, "metadata": {"name": "web"}})
    bench.space.deploy(with_value(deployment(), ("spec", "replicas"), ABSENT))
    bench.edit("deploy/web", {"spec": {"replicas": 20}})
    assert "ScaledObject/web" in reasons(bench.heal())
    assert bench.get("deploy/web", "spec.replicas") == 20
    bench.edit("deploy/web", {"spec": {"replicas": 0}})
    assert states(bench.heal()) == [("web", "done")]


def test_nothing_is_healed_past_an_ignore_rule_that_could_not_run(drifted):
    endless = "ignoreDifferences: [{kind: ConfigMap, jqPathExpressions: ['until(1 > 2; .)']}]"
    before = drifted.get("cm/flags")
    result = drifted.heal(policy=parse_policy(endless, "policy"))
    assert states(result) == [("flags", "refused")]
    assert "until(1 > 2; .)" in reasons(result)
    assert drifted.get("cm/flags") == before


def test_the_plan_points_out_an_ignore_rule_that_just_misses(drifted):
    misspelt = "ignoreDifferences: [{kind: configmap, jsonPointers: [/data/size]}]"
    with drifted.plan(policy=parse_policy(misspelt, "policy")) as plan:
        (outcome,) = plan.outcomes
    assert "write kind: ConfigMap" in outcome.notes[0]


@pytest.mark.parametrize(
    ("right", "wrong"),
    [(f"{APP}.env", f"{APP}.envs"), (f"{APP}.env", f"{POD}.env"), ("spec.replicas", "replica")],
)
def test_a_slip_in_git_removes_nothing_unless_the_user_insists(bench, right, wrong):
    manifest = deployment()
    bench.space.deploy(manifest)
    value = value_at(manifest, parse_path(right))
    slipped = with_value(with_value(manifest, parse_path(right), ABSENT), parse_path(wrong), value)
    bench.space.write("git.yaml", [slipped])
    bench.edit("deploy/web", {"metadata": {"labels": {"by": "hand"}}})

    result = bench.heal()
    assert states(result) == [("web", "done"), ("web", "refused")]
    assert "is not a known field" in reasons(result)
    assert bench.get("deploy/web", right) == value

    ids = [finding.id for finding in result.outcomes[1].resource.findings]
    assert states(bench.heal(only=ids)) == [("web", "done")]
    assert bench.get("deploy/web", right) != value


def test_a_hand_edit_is_not_cut_to_the_default_for_a_misspelt_key(bench):
    bench.space.deploy(deployment())
    bench.edit("deploy/web", {"spec": {"replicas": 9}})
    manifest = with_value(deployment(replica=2), ("spec", "replicas"), ABSENT)
    bench.space.write("git.yaml", [manifest])
    assert states(bench.heal()) == [("web", "refused")]


def test_a_held_field_is_not_lost_with_one_that_is_healed(bench):
    bench.space.deploy(service())
    bench.edit("svc/web", {"spec": {"type": "NodePort", "externalTrafficPolicy": "Local"}})
    flags = ["-n", bench.namespace, "--for=1h", "--reason=x"]
    bench.space.undrift("hold", "svc/web:spec.externalTrafficPolicy", *flags, exits=0)
    assert states(bench.heal()) == [("web", "refused"), ("web", "skipped")]
    assert bench.get("svc/web", "spec.externalTrafficPolicy") == "Local"


@pytest.mark.parametrize("item", ["[0]", "[image=fix]"])
def test_a_path_may_pick_a_list_item_otherwise_than_by_its_key(bench, item):
    bench.space.deploy(deployment())
    bench.edit("deploy/web", [{"op": "replace", "path": f"{CONTAINER}/image", "value": "fix"}])
    place = f"deploy/web:{POD}.containers{item}.image"
    hold = ["hold", place, "-n", bench.namespace]
    bench.space.undrift(*hold, "--for=1h", "--reason=x", exits=0)
    assert states(bench.heal()) == [("web", "skipped")]
    bench.space.undrift(*hold, "--release", exits=0)
    assert states(bench.heal(only=[place])) == [("web", "done")]


def test_a_role_is_not_written_without_its_misspelt_restriction(bench):
    rule = {"apiGroups": [""], "resources": ["secrets"], "verbs": ["get"]}
    role = {"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "Role", "metadata": {"name": "r"}}
    bench.space.deploy({**role, "rules": [{**rule, "resourceNames": ["db"]}]})
    bench.space.write("git.yaml", [{**role, "rules": [{**rule, "resourceName": ["db"]}]}])
    assert states(bench.heal()) == [("r", "refused")]
    bench.delete("role/r")
    assert states(bench.heal()) == [("r", "refused")]
    assert states(bench.heal(only=["role/r"])) == [("r", "done")]
