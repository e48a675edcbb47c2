"""What `record`, `warn` and `deny` do to real writes."""

import json
import subprocess

from tests.daemon.helpers import data_of
from tests.guard.helpers import DRY_RUN, by, denied, guarding, names, passes, users
from tests.support.plane import eventually
from tests.support.samples import config_map, crd, deployment, secret
from tests.support.webhook import mutating

REMOVE_SIZE = ("--type=json", "-p", '[{"op": "remove", "path": "/data/size"}]')
SYSTEM = "system:serviceaccount"


def args_patch(*args):
    path = "/spec/template/spec/containers/0/args"
    return "--type=json", "-p", json.dumps([{"op": "replace", "path": path, "value": args}])


def test_record_names_each_user_and_keeps_them_over_a_restart(space):
    space.deploy(config_map(), config_map("other"), deployment())
    expected = {"metadata.labels.a": "alice", "metadata.labels.b": "bob", "data.size": "carol"}
    with guarding(space, "record") as daemon:
        assert not passes(space, "alice", "label", "cm/flags", "a=1")
        passes(space, "bob", "label", "cm/flags", "b=1")
        passes(space, "dave", "patch", "cm/flags", *REMOVE_SIZE, DRY_RUN)
        passes(space, "carol", "patch", "cm/flags", *REMOVE_SIZE)
        passes(space, "bob", "scale", "deploy/web", "--replicas=0")
        names(daemon, "ConfigMap/flags", expected)
        names(daemon, "Deployment/web", {"spec.replicas": "bob"})
        assert all(f["changedAt"] for f in daemon.resource("ConfigMap/flags")["findings"])

        passes(space, "alice", "scale", "deploy/web", "--replicas=7")
        names(daemon, "Deployment/web", {"spec.replicas": "alice"})
        passes(space, "bob", "delete", "cm/other")
        passes(space, "carol", "create", "configmap", "other", "--from-literal=colour=red")
        eventually(lambda: users(daemon, "ConfigMap/other").get("data.colour") == "carol")

    passes(space, "dave", "scale", "deploy/web", "--replicas=8")
    with guarding(space, "record") as daemon:
        names(daemon, "ConfigMap/flags", expected)
        names(daemon, "Deployment/web", {"spec.replicas": None})


def test_a_deletion_is_announced_and_kept_with_its_user_and_time(space):
    space.deploy(config_map(), config_map("other"))
    with guarding(space, "record") as daemon:
        passes(space, "bob", "delete", "cm/other")
        (episode,) = eventually(lambda: daemon.get("/api/v1/history").json()["episodes"], 30)
        assert (episode["type"], episode["user"]) == ("missing", "bob")
        told = f"missing, deleted by bob at {episode['changedAt']}"
        eventually(lambda: told in space.kubectl("get", "events", "-o", "json"), 30)


def test_warn_tells_of_new_drift_alone(space):
    space.deploy(config_map(), deployment(), secret(password="hunter2-hunter2"))
    with guarding(space, "warn"):
        what, hold, adopt = passes(space, "alice", "set", "env", "deploy/web", "TRACE=1")
        assert "Deployment/web will differ from git.yaml:" in what
        assert what.endswith("this adds spec.template.spec.containers[name=app].env[name=TRACE]")
        assert f"undrift hold Deployment.apps/web -n {space.namespace} --for 2h" in hold
        only = f"--only Deployment.apps/{space.namespace}/web"
        assert adopt.endswith(f"undrift adopt -f git.yaml -n {space.namespace} {only}")

        assert not passes(space, "alice", "rollout", "restart", "deploy/web")
        assert passes(
            space, "alice", "patch", "deploy/web", *args_patch("-a", "--port", "80", "-b")
        )
        assert not passes(space, "alice", "patch", "deploy/web", *args_patch("--port", "80", "-b"))
        assert not passes(space, "alice", "set", "env", "deploy/web", "TRACE-")
        assert (
            "changes spec.replicas"
            in passes(space, "bob", "scale", "deploy/web", "--replicas=0")[0]
        )
        assert not passes(space, "bob", "scale", "deploy/web", "--replicas=2")
        assert "removes data.size" in passes(space, "bob", "patch", "cm/flags", *REMOVE_SIZE)[0]
        assert "deletes ConfigMap/flags" in passes(space, "bob", "delete", "cm/flags")[0]

        change = '{"stringData": {"password": "swordfish-1"}}'
        told = " ".join(passes(space, "alice", "patch", "secret/db", "-p", change))
        assert "changes data.password" in told
        assert "hunter2" not in told
        assert "swordfish" not in told


def test_deny_stops_people_and_nobody_else(space):
    namespace = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": space.namespace}}
    space.deploy(namespace, config_map(), deployment())
    space.write(".undrift.yaml", "guard: {users: ['ci-*'], groups: [oncall]}")
    label, scale = ("label", "cm/flags", "x=y"), ("scale", "deploy/web", "--replicas=0")
    with guarding(space, "deny") as daemon:
        assert f"undrift hold ConfigMap/flags -n {space.namespace}" in denied(
            space, "alice", *label
        )
        denied(space, "alice", "label", f"namespace/{space.namespace}", "x=y")
        denied(space, "alice", "patch", "cm/flags", *REMOVE_SIZE)
        denied(space, "alice", *scale)
        denied(space, "alice", "delete", "cm/flags")
        denied(space, f"{SYSTEM}:argocd:argocd-server", "delete", "cm/flags")
        assert daemon.records("denied", user="alice", name="flags")
        assert daemon.metric("undrift_guard_reviews_total", result="denied") == 6

        assert passes(space, "ci-prod", *label, DRY_RUN)
        assert passes(space, "alice", *label, DRY_RUN, groups=["oncall"])
        assert passes(space, "alice", *label, DRY_RUN, "--field-manager=a-script")
        assert not passes(space, f"{SYSTEM}:ops:tagger", *label, DRY_RUN, "--field-manager=tagger")
        assert not passes(space, f"{SYSTEM}:kube-system:horizontal-pod-autoscaler", *scale, DRY_RUN)
        assert not passes(
            space, f"{SYSTEM}:flux:kustomize-controller", "delete", "cm/flags", DRY_RUN
        )
        assert not passes(space, "system:addon-manager", *label, DRY_RUN)
        assert not passes(space, "ops@p.iam.gserviceaccount.com", *scale, DRY_RUN)
        assert not passes(space, "alice", "create", "configmap", "unrelated")

        # The deployer's change is drift against the files, and undrift may take it back and forth.
        space.patch("cm/flags", {"data": {"colour": "green"}}, "argocd-controller")
        space.undrift("heal", "-f", "git.yaml", "-n", space.namespace, "--yes", exits=0)
        space.undrift("undo", "--yes", exits=0)
        assert data_of(space)["colour"] == "green"

        hold = ("hold", "-n", space.namespace, "--for=1h", "--reason=incident")
        space.undrift(*hold, "deploy/web", "--path=spec.replicas", exits=0)
        assert not passes(space, "alice", *scale)
        denied(space, "alice", "label", "deploy/web", "x=y")
        space.undrift(*hold, "cm/flags", exits=0)
        assert not passes(space, "alice", *label)
        assert not passes(space, "alice", "delete", "cm/flags")


def test_deny_lets_kubectl_apply_through_where_it_is_the_deployer(space):
    space.kubectl("apply", "-f", space.write("git.yaml", [config_map()]))
    space.write("next.yaml", [config_map(colour="green")])
    with guarding(space, "deny"):
        denied(space, "alice", "label", "cm/flags", "x=y")
        assert not passes(space, "alice", "apply", "-f", "next.yaml")


def test_what_a_mutating_webhook_changes_is_not_the_users_drift(space):
    path = "/spec/template/spec/containers/0/image"
    with mutating(space, [{"op": "replace", "path": path, "value": "mirror/web:1.0"}]):
        space.deploy(config_map(), deployment())
        with guarding(space, "deny") as daemon:
            daemon.becomes("Deployment/web", "Synced")
            assert not passes(space, "alice", "rollout", "restart", "deploy/web")
            assert "image" not in denied(space, "alice", "label", "deploy/web", "x=y")


def test_a_custom_kind_is_guarded_at_every_version_and_scale(space):
    scale = {"specReplicasPath": ".spec.replicas", "statusReplicasPath": ".status.replicas"}
    versions = ({"name": name, "subresources": {"scale": scale}} for name in ("v1", "v2"))
    space.plane.install_crds([crd("example.org", "Pool", *versions)])
    pool = {"apiVersion": "example.org/v2", "kind": "Pool", "metadata": {"name": "p"}}
    space.deploy(config_map(), {**pool, "spec": {"replicas": 1}})
    with guarding(space, "deny"):
        for name in ("pools.v1.example.org/p", "pools.v2.example.org/p"):
            assert "adds metadata.labels.x" in denied(space, "alice", "label", name, "x=y")
            assert "spec.replicas" in denied(space, "alice", "scale", name, "--replicas=3")
            denied(space, "alice", "delete", name)


def test_each_helm_release_has_its_mode_and_helm_passes(space):
    def helm(*args):
        where = ["--kubeconfig", space.plane.admin, "-n", space.namespace]
        done = subprocess.run(["helm", *args, *where], capture_output=True, text=True)
        assert not done.returncode, done.stderr

    chart = space.write("chart/Chart.yaml", "{apiVersion: v2, name: c, version: 1.0.0}").parent
    space.write("chart/templates/a.yaml", [config_map("{{ .Release.Name }}")])
    for release in ("prod", "test"):
        helm("install", release, chart)
    space.write(".undrift.yaml", "guard: {apps: [{name: 'pro*', mode: deny}]}")
    with guarding(space, "record", "--all-helm-releases"):
        assert " of prod " in denied(space, "alice", "delete", "cm/prod")
        assert by(space, "alice", "label", "cm/test", "x=y").stderr == ""
        helm("uninstall", "prod")
        assert space.get("cm/prod") is None
