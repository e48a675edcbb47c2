"""Healthy objects that differ from their manifests, and how near real drift may come to them."""

import pytest

from tests.diff.look import APP, POD, findings, manifest, pod_patch, rules, verdicts
from tests.support.plane import eventually
from tests.support.samples import autoscaler, config_map, deployment, gadget, secret, service
from tests.support.webhook import mutating


def test_what_the_server_and_its_controllers_add(each_space):
    space, name = each_space, each_space.namespace
    pod = {"restartPolicy": "Never", "containers": [{"name": "run", "image": "job"}]}
    tolerant = {**pod, "tolerations": [{"key": "gpu", "operator": "Exists"}]}
    token = manifest("v1", "Secret", "ci", type="kubernetes.io/service-account-token")
    token["metadata"]["annotations"] = {"kubernetes.io/service-account.name": "ci"}
    storage = {"storageClassName": name, "accessModes": ["ReadWriteOnce"]}
    volume = {**storage, "capacity": {"storage": "1Gi"}, "hostPath": {"path": "/d"}}
    claim = {**storage, "resources": {"requests": {"storage": "1024Mi"}}}
    eventually(lambda: space.get("serviceaccount/default"))
    space.deploy(
        deployment(),
        service(type="LoadBalancer", externalTrafficPolicy="Local"),
        service("headless", clusterIP="None", selector=None),
        manifest("batch/v1", "Job", "once", spec={"template": {"spec": pod}}),
        manifest("v1", "Pod", "bare", spec=pod),
        manifest("v1", "Pod", "tolerant", spec=tolerant),
        manifest("v1", "ServiceAccount", "ci"),
        token,
        manifest("v1", "PersistentVolume", name, spec=volume),
        manifest("v1", "PersistentVolumeClaim", "data", spec=claim),
    )
    space.kubectl("rollout", "restart", "deployment/web")
    eventually(lambda: space.get("secret/ci").get("data"))
    eventually(lambda: space.get("pvc/data")["spec"].get("volumeName"))

    assert {"allocated", "server", "controller", "restart"} <= set(rules(space).values())


def test_nulls_that_one_way_of_applying_keeps_and_the_other_drops(each_space):
    each_space.deploy(config_map(a=None, b="1"), gadget(free={"a": None, "b": 1}))

    assert findings(each_space) == {}


def test_replicas_are_judged_by_the_autoscalers_range(space):
    space.deploy(deployment())
    space.kubectl("create", "-f", "-", stdin=autoscaler(3, 5))
    space.kubectl("scale", "deployment/web", "--replicas=3")
    assert findings(space)["spec.replicas"].live == 3, "a hand-made autoscaler grants nothing"

    space.kubectl("delete", "hpa/web")
    space.kubectl("create", "--field-manager=helm", "-f", "-", stdin=autoscaler(3, 5))
    assert rules(space)["spec.replicas"] == "autoscaler"

    space.kubectl("scale", "deployment/web", "--replicas=0")
    assert findings(space)["spec.replicas"].live == 0

    spec = {"scaleTargetRef": {"name": "web"}, "minReplicaCount": 0}
    keda = manifest("keda.sh/v1alpha1", "ScaledObject", "web", spec=spec)
    space.kubectl("create", "--field-manager=helm", "-f", "-", stdin=keda)
    assert rules(space)["spec.replicas"] == "autoscaler"


def test_aggregated_rules(space):
    name, rbac = space.namespace, "rbac.authorization.k8s.io/v1"
    rule = {"clusterRoleSelectors": [{"matchLabels": {"of": name}}]}
    pods = [{"apiGroups": [""], "resources": ["pods"], "verbs": ["get"]}]
    part = manifest(rbac, "ClusterRole", f"{name}-part", rules=pods)
    part["metadata"]["labels"] = {"of": name}
    space.deploy(manifest(rbac, "ClusterRole", name, aggregationRule=rule), part)
    eventually(lambda: space.get(f"clusterrole/{name}").get("rules"))

    assert rules(space) == {"rules": "aggregated"}


def test_an_operators_marks_but_not_a_persons(each_space):
    each_space.deploy(gadget(size="s"))
    marks = {"finalizers": ["example.org/clean"], "labels": {"phase": "up"}}
    each_space.patch("gadget/g", {"metadata": marks}, "operator")
    status = ("--subresource=status", "--type=merge", "--field-manager=operator")
    each_space.kubectl("patch", "gadget/g", *status, "-p", '{"status":{"ready":true}}')
    assert rules(each_space) == {
        "metadata.finalizers[0]": "controller",
        "metadata.labels.phase": "status-writer",
    }

    each_space.patch("gadget/g", [{"op": "add", "path": "/metadata/finalizers/-", "value": "a/b"}])
    each_space.patch("gadget/g", {"spec": {"size": "xl"}}, "operator")
    assert verdicts(each_space) == {
        "metadata.finalizers[1]": ("added", "kubectl-patch"),
        "spec.size": ("changed", "operator"),
    }


def test_an_empty_secret_is_its_applications_to_fill(space):
    space.deploy(secret())
    space.patch("secret/db", {"stringData": {"key": "generated"}}, "the-app")
    assert rules(space) == {"data.key": "filled-secret"}

    space.patch("secret/db", {"stringData": {"mine": "typed"}}, "k9s")
    assert verdicts(space) == {"data.mine": ("added", "k9s")}


def test_a_controllers_key_in_an_atomic_map_outlives_a_persons_edit(each_space):
    each_space.deploy(service())
    marks = {"annotations": {"argo-rollouts.argoproj.io/managed-by-rollouts": "web"}}
    steer = {"spec": {"selector": {"rollouts-pod-template-hash": "5d"}}, "metadata": marks}
    each_space.patch("service/web", steer, "rollouts-controller")
    assert rules(each_space)["spec.selector.rollouts-pod-template-hash"] == "controller"

    each_space.patch("service/web", {"spec": {"selector": {"track": "blue"}}})
    assert verdicts(each_space) == {"spec.selector.track": ("added", "kubectl-patch")}


def test_the_catalogue_still_applies_when_the_record_is_wiped(space):
    space.deploy(config_map(), secret(user="app"))
    restored = {"labels": {"velero.io/backup-name": "nightly"}, "managedFields": [{}]}
    space.patch("configmap/flags", {"metadata": restored})
    space.patch("secret/db", {"metadata": restored, "stringData": {"extra": "x"}})

    assert verdicts(space) == {"data.extra": ("added", None)}


def test_what_argo_cd_does_to_an_application(space):
    source = {"repoURL": "https://git.example.org/a", "directory": {"recurse": False}}
    space.deploy(manifest("argoproj.io/v1alpha1", "Application", "a", spec={"source": source}))
    tidy = {"spec": {"source": {"directory": None}}, "status": {"health": {}}}
    space.patch("application/a", tidy, "argocd-application-controller")
    space.patch("application/a", {"operation": {"sync": {}}}, "argocd-server")
    assert rules(space) == {"spec.source.directory": "empty", "operation": "argocd"}

    space.patch("application/a", {"spec": {"syncPolicy": {"automated": {"prune": False}}}})
    assert findings(space).keys() == {"spec.syncPolicy"}


def test_a_webhooks_addition_beside_a_persons(each_space):
    resources = "/spec/template/spec/containers/0/resources"
    with mutating(
        each_space, [{"op": "add", "path": f"{resources}/requests", "value": {"cpu": "1"}}]
    ):
        each_space.deploy(deployment())
        assert "admission" in rules(each_space).values()

        each_space.kubectl("set", "resources", "deployment/web", "--limits=memory=1Gi")
        assert verdicts(each_space) == {f"{APP}.resources.limits": ("added", "kubectl-set")}


@pytest.mark.parametrize(
    ("path", "value", "where"),
    [
        ("containers/0/image", "mirror.example.org/web:1.0", f"{APP}.image"),
        ("securityContext", {"runAsUser": 1000}, f"{POD}.securityContext"),
    ],
)
def test_only_a_dry_run_explains_a_rewrite_or_a_high_path(space, path, value, where):
    space.server_side = True
    with mutating(space, [{"op": "add", "path": f"/spec/template/spec/{path}", "value": value}]):
        space.deploy(deployment())
        (standing,) = findings(space)
        assert standing.startswith(where)
        assert rules(space, user="admin")[standing] == "dry-run"

        space.patch("deployment/web", pod_patch(hostNetwork=True))
        assert findings(space, user="admin").keys() == {f"{POD}.hostNetwork"}


def test_what_kubernetes_writes_on_a_node(space):
    node = f"node/{space.namespace}"
    space.deploy(manifest("v1", "Node", space.namespace))
    try:
        eventually(lambda: "node.alpha.kubernetes.io/ttl" in str(space.get(node)))
        assert "controller" in rules(space).values()
    finally:
        space.kubectl("delete", node)


def test_a_controllers_and_a_persons_parts_of_one_list(each_space):
    policy = """controllers:
      - {name: Tuner, managers: [tuner], kinds: [Gadget], writes: any,
         paths: ["spec.steps[*].retries"]}"""
    each_space.deploy(gadget(steps=[{"run": "a", "retries": 1}, {"run": "b"}]))
    retries = [{"op": "replace", "path": "/spec/steps/0/retries", "value": 9}]
    each_space.patch("gadget/g", retries, "tuner")
    assert rules(each_space, policy=policy) == {"spec.steps": "controller"}

    each_space.patch(
        "gadget/g", [{"op": "add", "path": "/spec/steps/0", "value": {"run": "debug"}}]
    )
    (finding,) = findings(each_space, policy=policy).values()
    assert (finding.parts, finding.manager) == (("spec.steps[0]",), "kubectl-patch")
    assert [step["retries"] for step in finding.desired] == [9, 3]
