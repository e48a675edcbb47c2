import json
from datetime import timedelta

from tests.support.proxy import FaultyProxy, status
from tests.support.samples import config_map, deployment, gadget, secret, service
from undrift.model.holds import Hold, format_holds
from undrift.model.policy import IgnoreRule, Policy
from undrift.model.times import format_time, now
from undrift.scan.edits import EditSearch

APP = "spec.template.spec.containers[name=app]"


def edits(cluster, **settings):
    report = EditSearch(cluster, **settings).run(cluster.namespace)
    assert not report.errors
    return {(str(o.ref), e.path): (e.manager, e.value) for o in report.objects for e in o.edits}


def pod_patch(**spec):
    return {"spec": {"template": {"spec": spec}}}


def test_each_edit_is_listed_once_at_its_highest_node(each_space, cluster):
    space = each_space
    routed = gadget(tags=["a"], routes=[{"host": "a"}], steps=[{"run": "x"}])
    space.deploy(deployment(), config_map(), service(), routed)
    assert edits(cluster) == {}

    sidecar = {"name": "debug", "image": "busybox:1"}
    space.patch("deploy/web", pod_patch(containers=[sidecar]), "kubectl-edit", "strategic")
    space.kubectl("set", "env", "deploy/web", "-c", "app", "MODE=slow", "TRACE=1")
    space.kubectl("scale", "deploy/web", "--replicas=1")
    space.kubectl("label", "cm/flags", "a=1", "b=2")
    space.patch("cm/flags", {"data": {"colour": "red"}}, "k9s")
    space.patch("svc/web", {"spec": {"type": "NodePort"}})
    changed = {"tags": ["a", "b"], "routes": [{"host": "a"}, {"host": "b"}], "steps": []}
    space.patch("gadget/g", {"spec": changed})

    assert edits(cluster) == {
        ("Deployment/web", "spec.template.spec.containers[name=debug]"): ("kubectl-edit", sidecar),
        ("Deployment/web", f"{APP}.env[name=MODE].value"): ("kubectl-set", "slow"),
        ("Deployment/web", f"{APP}.env[name=TRACE]"): (
            "kubectl-set",
            {"name": "TRACE", "value": "1"},
        ),
        ("Deployment/web", "spec.replicas"): ("kubectl", 1),
        ("ConfigMap/flags", "metadata.labels.a"): ("kubectl-label", "1"),
        ("ConfigMap/flags", "metadata.labels.b"): ("kubectl-label", "2"),
        ("ConfigMap/flags", "data.colour"): ("k9s", "red"),
        ("Service/web", "spec.type"): ("kubectl-patch", "NodePort"),
        ("Gadget/g", "spec.tags[1]"): ("kubectl-patch", "b"),
        ("Gadget/g", "spec.routes[host=b]"): ("kubectl-patch", {"host": "b"}),
        ("Gadget/g", "spec.steps"): ("kubectl-patch", []),
    }


def test_what_is_no_hand_edit_of_a_deployed_object_is_left_out(each_space, cluster):
    space = each_space
    space.kubectl("create", "-f", "-", stdin=[deployment("older"), service("older")])
    space.deploy(
        deployment(), deployment("older"), service("older"), config_map(), gadget(size="s")
    )
    space.kubectl("apply", "--server-side", "-f", "-", stdin=deployment())
    space.kubectl("rollout", "restart", "deploy/web")
    space.kubectl(
        "patch", "gadget/g", "--subresource=status", "--type=merge", '-p={"status": {"a": 1}}'
    )
    space.patch("gadget/g", {"spec": {"size": "l"}}, "some-operator")
    space.kubectl("create", "configmap", "scratch", "--from-literal=a=1")
    space.patch("cm/scratch", {"data": {"a": "2"}})
    space.patch("cm/flags", {"data": {"colour": "red", "size": "small"}})
    rule = IgnoreRule(
        kind="ConfigMap", json_pointers=("/data/colour",), jq_path_expressions=(".data.size",)
    )

    assert edits(cluster, policy=Policy(ignore_differences=(rule,))) == {}
    assert len(edits(cluster)) == 2


def test_an_edit_of_every_field_is_found_though_it_may_erase_the_deployer(each_space, cluster):
    each_space.deploy(config_map(a="1"), gadget(size="s"))
    each_space.patch("cm/flags", {"data": {"a": "2"}})
    each_space.patch("gadget/g", {"spec": {"size": "l"}})
    assert set(edits(cluster)) == {("ConfigMap/flags", "data.a"), ("Gadget/g", "spec.size")}


def test_kubectl_apply_is_the_deployer_of_an_object_with_no_other(space, cluster):
    space.kubectl("apply", "-f", "-", stdin=config_map())
    space.patch("cm/flags", {"data": {"colour": "red"}})
    assert edits(cluster) == {("ConfigMap/flags", "data.colour"): ("kubectl-patch", "red")}


def test_an_edit_made_through_another_api_version_is_found(space, cluster):
    target = {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"}
    spec = {"scaleTargetRef": target, "maxReplicas": 3}
    kind = {"apiVersion": "autoscaling/v2", "kind": "HorizontalPodAutoscaler"}
    space.deploy({**kind, "metadata": {"name": "web"}, "spec": spec})
    change = {"spec": {"targetCPUUtilizationPercentage": 50}}
    space.patch("horizontalpodautoscalers.v1.autoscaling/web", change)
    assert list(edits(cluster).values()) == [("kubectl-patch", 50)]


def test_since_hides_older_edits_and_a_hold_lets_one_stand(space, cluster):
    space.deploy(config_map())
    space.patch("cm/flags", {"data": {"colour": "red"}})
    assert edits(cluster, since=now() - timedelta(hours=1))
    assert not edits(cluster, since=now() + timedelta(hours=1))

    hold = Hold(format_time(now() + timedelta(hours=1)), "incident 7")
    space.kubectl("annotate", "cm/flags", f"undrift/hold={format_holds([hold])}")
    shown = space.undrift("edits", "-n", space.namespace, exits=0).stdout
    assert "incident 7" in shown
    assert "1 edit on 1 object, 1 held." in shown


def test_a_secret_is_masked_from_a_cluster_and_from_a_snapshot(each_space, save):
    space = each_space
    space.deploy(secret(password="hunter2-old", user="admin-user"))
    space.patch("secret/db", {"stringData": {"password": "hunter2-new"}})
    space.kubectl("annotate", "secret/db", "note=it is hunter2-new now")
    for source in (("-n", space.namespace), save("secrets")):
        shown = space.undrift("edits", *source, "-o", "json", exits=1).stdout
        (found,) = json.loads(shown)["objects"]
        values = {edit["path"]: edit["value"] for edit in found["edits"]}
        assert values == {"data.password": "***", "metadata.annotations.note": "***"}


def test_only_edited_objects_are_read_whole_and_a_failed_list_is_an_error(space):
    space.deploy(config_map(), config_map("clean"), secret(a="b"))
    space.patch("cm/flags", {"data": {"colour": "\x1b[2J"}})
    with FaultyProxy(space.plane) as proxy:
        proxy.fail(status(400), r"/services\?", times=None)
        done = space.undrift("edits", "-n", space.namespace, "--kubeconfig", proxy.kubeconfig)
        asked = proxy.seen(path=f"/namespaces/{space.namespace}/")
    whole = [r.path for r in asked if "PartialObjectMetadata" not in r.headers["Accept"]]
    assert [path.rpartition(space.namespace)[2] for path in whole] == ["/configmaps/flags"]
    assert done.returncode == 2
    assert "data.colour" in done.stdout
    assert "--exclude Service" in done.stdout
    assert "\x1b" not in done.stdout


def test_kinds_that_may_not_be_listed_never_read_as_no_edits(space):
    space.deploy(config_map())
    space.kubectl("create", "role", "maps", "--verb=get,list", "--resource=configmaps")
    space.kubectl("create", "rolebinding", "maps", "--role=maps", "--user=ann")
    command = ("edits", "-n", space.namespace, "--as", "ann")
    shown = space.undrift(*command, exits=2).stdout
    assert "no edits" not in shown
    hint = shown.partition("without, pass ")[2].splitlines()[0].split()
    assert "no edits" in space.undrift(*command, *hint, exits=0).stdout


def test_nothing_to_go_by_is_an_error(space, save):
    space.deploy(config_map())
    assert "no namespace" in space.undrift("edits", "-n", "misspelt", exits=2).stderr
    bare = save("configmaps", managed_fields=False)
    assert "--show-managed-fields" in space.undrift("edits", *bare, exits=2).stderr


def test_an_object_that_terraform_created_has_a_deployer(space, cluster):
    space.kubectl("create", "cm", "flags", "--from-literal=a=1", "--field-manager=HashiCorp")
    space.patch("cm/flags", {"data": {"a": "2"}})
    assert edits(cluster) == {("ConfigMap/flags", "data.a"): ("kubectl-patch", "2")}
