"""Real Argo CD shows what undrift reveals, and its sync removes just that."""

import json

import pytest

from tests.argocd.checks import Checks
from tests.argocd.driver import maps
from tests.argocd.servers import NAMESPACE
from tests.support.daemon import watching
from tests.support.plane import eventually
from tests.support.samples import deployment, secret
from undrift.model.objects import LAST_APPLIED

pytestmark = pytest.mark.argocd

MODES = {
    "client": (),
    "server": ("--sync-option=ServerSideApply=true",),
    "server-diff": ("--annotations=argocd.argoproj.io/compare-options=ServerSideDiff=true",),
}


def says(app, verdict):
    """Waits for the verdict without asking for a refresh, which is undrift's job."""
    eventually(lambda: app.read()["status"]["sync"]["status"] == verdict, seconds=60)


def diff_removes(app, text):
    def has(state):
        obj = json.loads(state)
        obj["metadata"].pop("managedFields", None)
        obj["metadata"].get("annotations", {}).pop(LAST_APPLIED, None)
        return text in json.dumps(obj)

    items = app.argocd.get(f"/api/v1/applications/{app.name}/managed-resources").json()["items"]
    return any(has(i["normalizedLiveState"]) and not has(i["predictedLiveState"]) for i in items)


@pytest.mark.parametrize("mode", MODES)
def test_argo_cd_shows_and_removes_what_is_revealed_and_keeps_what_is_hidden(app, mode):
    space, checks = app.space, Checks(app.space, NAMESPACE, version=app.argocd.version)
    project = {"apiVersion": "argoproj.io/v1alpha1", "kind": "AppProject"}
    project |= {"metadata": {"name": app.name, "namespace": NAMESPACE}}
    project["spec"] = {"sourceRepos": ["*"]}
    app.commit(maps(flags="blue") | {"all.yaml": [deployment(), secret(a="in-git"), project]})
    app.create(*MODES[mode])
    app.sync()
    app.settles("Synced")

    def run(verb, *args):
        return space.undrift(verb, *args, exits=0).stdout

    app.edit("flags", held="by-hand")
    run("reveal", "--app", app.name, "--yes")
    says(app, "OutOfSync")
    run("undo", "--yes")
    says(app, "Synced")

    space.kubectl("set", "env", "deploy/web", "TRACE=traced")
    space.kubectl("set", "env", "deploy/web", "AGENT=on", "--field-manager=some-operator")
    status = ("--subresource=status", "-p", '{"status":{"collisionCount":1}}')
    space.kubectl("patch", "deploy/web", "--field-manager=some-operator", *status)
    space.kubectl("rollout", "restart", "deploy/web")
    space.patch("secret/db", {"stringData": {"extra": "hunter2"}})
    app.argocd("proj", "role", "create", app.name, "intruder")
    spec, before = space.get("deploy/web")["spec"], checks.diff().resources
    assert "hunter2" not in run("reveal", "--app", app.name, "--yes")
    assert space.get("deploy/web")["spec"] == spec
    assert [r.findings for r in checks.diff().resources] == [r.findings for r in before]
    says(app, "OutOfSync")
    eventually(lambda: all(diff_removes(app, text) for text in ("traced", "by-hand", "intruder")))
    assert not diff_removes(app, "AGENT")

    run("hold", "cm/flags", "-n", app.name, "--for=1h", "--reason=incident")
    app.sync()
    app.settles("Synced")
    assert checks.found() == {
        "flags": ["data.held"],
        "web": ["spec.template.spec.containers[name=app].env[name=AGENT]"],
    }
    assert "restartedAt" in str(space.get("deploy/web")["spec"])
    assert "undrift/revealed" not in str([space.get("deploy/web"), space.get("secret/db")])


def test_under_the_daemon_argo_cds_self_heal_removes_an_addition_and_history_says_so(app):
    app.commit(maps(flags="blue"))
    app.create("--sync-policy=auto", "--self-heal")
    app.settles("Synced")
    with watching(app.space, "--app", app.name, "--reveal", "--no-leader-election") as daemon:
        app.edit("flags", debug="1")
        daemon.logged("revealed", seconds=60, paths=["data.debug"])
        assert daemon.logged("finding ended", seconds=60)["ending"] == "removed by deployer"
    assert app.space.get("configmap/flags")["data"] == {"colour": "blue"}
