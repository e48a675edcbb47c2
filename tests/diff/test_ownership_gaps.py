"""Where `managedFields` or a dry run would mislead: records that are lost, partial or respelt."""

from tests.diff.look import APP, findings, manifest, report, rules, verdicts
from tests.support.plane import eventually
from tests.support.samples import autoscaler, config_map, deployment, gadget, secret, service
from undrift.model.paths import parse_path, with_value

WIPE = {"metadata": {"managedFields": [{}]}}


def forget(space, name, manager):
    """Deletes one manager's entry, and leaves its fields."""
    managers = [entry["manager"] for entry in space.get(name)["metadata"]["managedFields"]]
    path = f"/metadata/managedFields/{managers.index(manager)}"
    space.patch(name, [{"op": "remove", "path": path}])


def test_a_key_whose_entry_was_deleted_is_not_admissions(space):
    space.deploy(config_map())
    space.patch("configmap/flags", {"data": {"quiet": "1"}})
    forget(space, "configmap/flags", "kubectl-patch")

    assert verdicts(space) == {"data.quiet": ("added", None)}


def test_a_record_without_its_deployer_explains_nothing(space):
    space.deploy(deployment())
    space.patch("deployment/web", {"spec": {"minReadySeconds": 9}}, "argocd-controller")
    space.kubectl("set", "env", "deployment/web", "MODE=slow")
    forget(space, "deployment/web", "argocd-controller")

    assert findings(space).keys() == {"spec.minReadySeconds", f"{APP}.env[name=MODE].value"}


def test_an_apply_after_a_wipe_neither_hides_a_key_nor_blames_a_port(space):
    bare = service("bare", clusterIP="None", selector=None)
    objects = service(type="NodePort"), bare, {**secret(), "type": "Opaque"}
    space.server_side = True
    space.deploy(*objects)
    space.patch("secret/db", {"stringData": {"typed": "x"}})
    for name in ("service/web", "service/bare", "secret/db"):
        space.patch(name, WIPE)
    space.deploy(*objects)

    assert findings(space).keys() == {"data.typed"}


def test_a_service_that_stayed_headless_is_found_though_a_replace_keeps_it_so(each_space):
    each_space.deploy(service(clusterIP="None"))
    each_space.deploy(service())

    for user in ("reader", "admin"):
        assert findings(each_space, user=user)["spec.clusterIP"].live == "None"


def test_an_edit_under_another_versions_field_name_has_its_manager(space):
    space.deploy(autoscaler(1, 5))
    old = "horizontalpodautoscalers.v1.autoscaling/web"
    space.patch(old, {"spec": {"targetCPUUtilizationPercentage": 15}}, "k9s")

    assert verdicts(space) == {"spec.metrics": ("changed", "k9s")}


def test_a_person_may_not_rewrite_a_controllers_part_of_an_atomic_map(space):
    def steer(to):
        return {"spec": {"selector": {"rollouts-pod-template-hash": to}}}

    marks = {"annotations": {"argo-rollouts.argoproj.io/managed-by-rollouts": "web"}}
    space.deploy(service())
    space.patch("service/web", {**steer("new"), "metadata": marks}, "rollouts-controller")
    space.patch("service/web", steer("old"), "k9s")

    assert verdicts(space) == {"spec.selector.rollouts-pod-template-hash": ("added", "k9s")}


def test_the_default_ingress_class_but_not_a_persons_choice(space):
    name, api = space.namespace, "networking.k8s.io/v1"
    default = manifest(api, "IngressClass", name, spec={"controller": "example.org/proxy"})
    default["metadata"]["annotations"] = {"ingressclass.kubernetes.io/is-default-class": "true"}
    backend = {"service": {"name": "web", "port": {"number": 80}}}
    ingress = manifest(api, "Ingress", "web", spec={"defaultBackend": backend})
    trial = ("create", "--dry-run=server", "-o", "yaml", "-f", "-")
    space.kubectl("create", "-f", "-", stdin=default)
    try:
        eventually(lambda: "ingressClassName" in space.kubectl(*trial, stdin=ingress))
        space.deploy(ingress)
    finally:
        space.kubectl("delete", "ingressclass", name)
    assert rules(space) == {"spec.ingressClassName": "admission"}

    space.patch("ingress/web", {"spec": {"ingressClassName": "public"}})
    assert verdicts(space) == {"spec.ingressClassName": ("added", "kubectl-patch")}


def test_a_custom_workload_has_no_replicas_by_default(space):
    kind = {"apiVersion": "keda.sh/v1alpha1", "kind": "ScaledObject"}
    scaler = autoscaler(1, 5)
    scaler["spec"]["scaleTargetRef"] = {**kind, "name": "free-form"}
    space.deploy(manifest(*kind.values(), "free-form", spec={"size": "s"}), scaler)
    space.patch("scaledobject/free-form", {"spec": {"replicas": 1}}, "kube-controller-manager")

    assert rules(space) == {"spec.replicas": "autoscaler"}


def test_a_variable_that_git_repeats_is_a_warning(space):
    twice = [{"name": "MODE", "value": value} for value in ("slow", "fast")]
    space.deploy(with_value(deployment(), parse_path(f"{APP}.env"), twice), gadget(size="s"))

    web, other = report(space).resources

    assert (web.status, other.warnings) == ("Synced", ())
    assert [(w.type, w.message.split()[0]) for w in web.warnings] == [
        ("duplicate-key", f"{APP}.env[name=MODE]")
    ]
