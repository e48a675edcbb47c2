"""Who changed what, and what `diff` then says, on a real server."""

import pytest

from tests.diff.look import APP, POD, findings, manifest, pod_patch, report, verdicts
from tests.support.plane import eventually
from tests.support.samples import config_map, deployment, gadget, secret, service
from undrift.model.paths import ABSENT, parse_path, with_value

ENV = "/spec/template/spec/containers/0/env"


def test_additions_by_hand_name_their_tool(each_space):
    each_space.deploy(deployment(), config_map())
    each_space.kubectl("set", "env", "deployment/web", "TRACE=1")
    each_space.kubectl("annotate", "deployment/web", "example.org/why=test")
    each_space.patch("configmap/flags", {"data": {"debug": "on"}}, "argocd-server")

    found = findings(each_space)

    assert {p: (f.type, f.manager, f.actor, f.severity) for p, f in found.items()} == {
        f"{APP}.env[name=TRACE]": ("added", "kubectl-set", "person", "medium"),
        'metadata.annotations["example.org/why"]': ("added", "kubectl-annotate", "person", "low"),
        "data.debug": ("added", "argocd-server", "person", "medium"),
    }
    trace = found[f"{APP}.env[name=TRACE]"]
    assert (trace.desired, trace.live) == (None, {"name": "TRACE", "value": "1"})
    entries = each_space.get("deployment/web")["metadata"]["managedFields"]
    assert [trace.time] == [e["time"] for e in entries if e["manager"] == "kubectl-set"]


def test_a_role_added_to_a_project_is_high(each_space):
    project = {"apiVersion": "argoproj.io/v1alpha1", "kind": "AppProject"}
    each_space.deploy({**project, "metadata": {"name": "p"}, "spec": {"sourceRepos": ["*"]}})
    change = {"spec": {"roles": [{"name": "ci"}]}, "metadata": {"labels": {"a": "b"}}}
    each_space.patch("appproject/p", {**change, "status": {"x": 1}}, "argocd-server")

    severities = {path: finding.severity for path, finding in findings(each_space).items()}

    assert severities == {"spec.roles": "high", "metadata.labels.a": "low"}


def test_an_unknown_bot_is_not_excused(each_space):
    each_space.deploy(deployment())
    change = {"spec": {"replicas": 0}, "metadata": {"labels": {"parked": "yes"}}}
    each_space.patch("deployment/web", change, "janitor")

    found = findings(each_space)

    assert {p: (f.type, f.actor, f.desired, f.live) for p, f in found.items()} == {
        "spec.replicas": ("changed", "unknown", 2, 0),
        "metadata.labels.parked": ("added", "unknown", None, "yes"),
    }


def test_what_git_dropped_and_a_sync_left_is_stale(each_space):
    old = with_value(deployment(), parse_path(f"{APP}.env[name=OLD]"), {"name": "OLD"})
    each_space.kubectl("create", "--field-manager=argocd-controller", "-f", "-", stdin=old)
    each_space.deploy(deployment())

    expected = {f"{APP}.env[name=OLD]": ("stale", "argocd-controller")}
    assert verdicts(each_space) == verdicts(each_space, user="admin") == expected


@pytest.mark.parametrize(
    ("flags", "manager"), [([], "kubectl-client-side-apply"), (["--server-side"], "kubectl")]
)
def test_plain_kubectl_is_the_deployer_where_there_is_no_other(space, flags, manager):
    space.kubectl("apply", *flags, "-f", "-", stdin=config_map(a="1", b="2", old="3"))
    space.write("git.yaml", [config_map(a="1", b="2")])
    space.patch("configmap/flags", {"data": {"new": "4"}}, "laptop")

    assert verdicts(space) == {"data.old": ("stale", manager), "data.new": ("added", "laptop")}


def test_kubectl_apply_beside_argo_cd_is_a_person(each_space):
    each_space.deploy(config_map(a="1"))
    each_space.kubectl("apply", "-f", "-", stdin=config_map(a="1", b="2"))

    finding = findings(each_space)["data.b"]

    assert (finding.type, finding.actor) == ("added", "person")


def test_deletions_and_scales_have_no_manager(each_space):
    each_space.deploy(deployment())
    each_space.kubectl("set", "env", "deployment/web", "REGION-")
    each_space.kubectl("scale", "deployment/web", "--replicas=0")

    expected = {f"{APP}.env[name=REGION]": ("removed", None), "spec.replicas": ("changed", None)}
    assert verdicts(each_space) == verdicts(each_space, user="admin") == expected


def test_one_change_is_one_finding_without_its_defaults(each_space):
    each_space.deploy(deployment(), service())
    sidecar = {"name": "debug", "image": "busybox:1"}
    probe = {"name": "app", "livenessProbe": {"httpGet": {"port": 80}}}
    volume = {"name": "root", "hostPath": {"path": "/"}}
    change = pod_patch(containers=[sidecar, probe], volumes=[volume])
    each_space.patch("deployment/web", change, strategy="strategic")
    each_space.patch(
        "deployment/web", {"spec": {"strategy": {"type": "Recreate", "rollingUpdate": None}}}
    )
    each_space.patch("service/web", {"spec": {"type": "NodePort"}})

    assert {p: (f.live, f.severity) for p, f in findings(each_space).items()} == {
        f"{POD}.containers[name=debug]": (sidecar, "high"),
        f"{APP}.livenessProbe": (probe["livenessProbe"], "medium"),
        f"{POD}.volumes[name=root]": (volume, "high"),
        "spec.strategy.type": ("Recreate", "medium"),
        "spec.type": ("NodePort", "high"),
    }


def test_an_overridden_default_shows_the_default(each_space):
    each_space.deploy(deployment())
    each_space.patch("deployment/web", pod_patch(terminationGracePeriodSeconds=600))

    (finding,) = findings(each_space).values()

    assert (finding.desired, finding.live, finding.manager) == (30, 600, "kubectl-patch")


def test_order_counts_where_it_has_meaning(space):
    ports = [{"name": "a", "port": 1}, {"name": "b", "port": 2}]
    space.deploy(deployment(), service(ports=ports))
    space.patch("deployment/web", [{"op": "move", "from": f"{ENV}/0", "path": f"{ENV}/1"}])
    space.patch("service/web", [{"op": "move", "from": "/spec/ports/0", "path": "/spec/ports/1"}])

    assert {p: (f.desired, f.live) for p, f in findings(space).items()} == {
        f"{APP}.env": (["REGION", "MODE"], ["MODE", "REGION"])
    }


def test_a_repeated_variable_that_shadows_gits_is_found(space):
    space.deploy(deployment())
    shadow = {"name": "MODE", "value": "slow"}
    space.patch("deployment/web", [{"op": "add", "path": f"{ENV}/-", "value": shadow}])

    (resource,) = report(space).resources

    assert [(f.path, f.live[-1]) for f in resource.findings] == [(f"{APP}.env[name=MODE]", shadow)]
    assert [warning.type for warning in resource.warnings] == ["duplicate-key"]


def test_custom_resources_by_key_member_and_type(each_space):
    each_space.deploy(gadget(routes=[{"host": "a"}], tags=["x"], free={"on": True}))
    spec = {"routes": [{"host": "b"}, {"host": "a"}], "tags": ["y", "x"], "free": {"on": 1}}
    each_space.patch("gadget/g", {"spec": spec})

    assert verdicts(each_space) == {
        "spec.routes[host=b]": ("added", "kubectl-patch"),
        "spec.tags[0]": ("added", "kubectl-patch"),
        "spec.free.on": ("changed", "kubectl-patch"),
    }


def test_a_borrowed_name_or_a_wiped_record_hides_nothing(each_space):
    each_space.deploy(deployment(), config_map())
    each_space.kubectl("set", "env", "deploy/web", "--field-manager=kube-controller-manager", "X=1")
    each_space.patch("configmap/flags", {"data": {"x": "1"}, "metadata": {"managedFields": [{}]}})

    assert verdicts(each_space) == {
        f"{APP}.env[name=X]": ("added", "kube-controller-manager"),
        "data.x": ("added", None),
    }


def test_values_that_lose_their_owner_are_still_found(each_space):
    account = parse_path(f"{POD}.serviceAccountName")
    powerful = with_value(deployment(), account, "powerful")
    each_space.deploy(powerful, secret(user="app", old="gone"))
    each_space.deploy(with_value(powerful, account, ABSENT), secret(user="app"))

    assert findings(each_space).keys() == {f"{POD}.serviceAccountName", "data.old"}


def test_a_node_port_that_a_person_picked_is_no_allocation(space):
    space.deploy(service(type="NodePort"))
    port = 30000 + int(space.namespace.rpartition("-")[2]) % 80
    space.patch("service/web", [{"op": "replace", "path": "/spec/ports/0/nodePort", "value": port}])

    assert findings(space)["spec.ports[port=80,protocol=TCP].nodePort"].severity == "high"


def test_an_edit_through_another_api_version(space):
    space.deploy(gadget(size="s"))
    space.patch("gadgets.v1alpha1.example.org/g", {"spec": {"size": "xl"}})

    assert verdicts(space) == {"spec.size": ("changed", "kubectl-patch")}


def test_an_absent_object_is_missing_unless_it_is_a_hook(space):
    hook = with_value(config_map("hook"), ("metadata", "annotations"), {"helm.sh/hook": "test"})
    space.write("git.yaml", [config_map(), hook])

    result = report(space)

    assert [resource.status for resource in result.resources] == ["Missing", "Synced"]
    assert result.exit_code() == 1


def test_ids_are_stable_and_distinct(space):
    space.deploy(config_map("a"), config_map("b"))
    space.kubectl("label", "configmap", "a", "b", "x=1")
    before = [r.findings[0].id for r in report(space).resources]
    space.kubectl("label", "configmap", "a", "b", "x=2", "--overwrite")

    assert [r.findings[0].id for r in report(space, user="admin").resources] == before
    assert len(set(before)) == 2


@pytest.mark.parametrize("manager", ["kubectl-patch", "OpenAPI-Generator"])
def test_rules_written_into_an_aggregated_role(space, manager):
    gather = {"clusterRoleSelectors": [{"matchLabels": {space.namespace: "true"}}]}
    rbac = "rbac.authorization.k8s.io/v1"
    space.deploy(manifest(rbac, "ClusterRole", space.namespace, aggregationRule=gather))
    everything = {"apiGroups": ["*"], "resources": ["*"], "verbs": ["*"]}
    space.patch(f"clusterrole/{space.namespace}", {"rules": [everything]}, manager)
    assert verdicts(space) == {"rules": ("added", manager)}


def test_only_argocd_writes_over_the_instance_label(space):
    label = ("metadata", "labels", "app.kubernetes.io/instance")
    space.write("git.yaml", [with_value(config_map(), label, "blue")])
    space.kubectl("apply", "-f", space.folder / "git.yaml")
    space.write("git.yaml", [with_value(config_map(), label, "green")])
    assert [f.desired for f in findings(space).values()] == ["green"]


def test_a_dry_run_does_not_excuse_what_a_replace_merely_keeps(each_space):
    each_space.deploy(service(ipFamilyPolicy="PreferDualStack"))
    each_space.write("git.yaml", [service()])
    assert findings(each_space, user="admin").keys() == {"spec.ipFamilyPolicy"}


def test_an_edit_to_a_pods_default_toleration(space):
    eventually(lambda: space.get("serviceaccount/default"))
    space.deploy(manifest("v1", "Pod", "p", spec={"containers": [{"name": "a", "image": "a:1"}]}))
    assert not findings(space)
    seconds = "/spec/tolerations/0/tolerationSeconds"
    space.patch("pod/p", [{"op": "replace", "path": seconds, "value": 9999}])
    assert verdicts(space) == {"spec.tolerations": ("added", "kubectl-patch")}


def test_a_default_is_not_said_to_be_in_git(space):
    space.deploy(deployment(revisionHistoryLimit=3))
    space.write("git.yaml", [deployment()])
    shown = space.undrift("diff", "-f", "git.yaml", "-n", space.namespace, exits=1).stdout
    assert "10 by default, 3 live" in shown
