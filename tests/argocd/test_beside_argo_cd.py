"""What only a running Argo CD can show: that it agrees after a heal, and what it writes itself."""

import pytest

from tests.argocd.checks import Checks
from tests.argocd.driver import maps
from tests.argocd.histories import HISTORIES, released
from tests.argocd.servers import NAMESPACE
from tests.support.plane import eventually
from tests.support.repos import chart

pytestmark = pytest.mark.argocd


@pytest.fixture
def checks(app):
    return Checks(app.space, NAMESPACE, version=app.argocd.version)


def test_argo_cd_is_synced_again_after_a_hand_apply_is_healed(app, checks):
    HISTORIES["applied_by_hand"].play(app)
    checks.heal()
    app.settles("Synced")


def test_a_chart_learns_what_argo_cd_tells_it(app, checks):
    has = '{{{{ .Capabilities.APIVersions.Has "{}" }}}}'.format
    data = {"review": has("authentication.k8s.io/v1/TokenReview"), "set": has("apps/v1/DaemonSet")}
    app.commit(chart(data | {"version": "{{ .Capabilities.KubeVersion.Version }}"}))
    app.create()
    app.sync()
    app.settles("Synced")
    assert app.space.get("configmap/shop")["data"]["review"] == "false"
    assert not checks.found()


def test_the_marks_of_argo_cds_commands_on_a_child_application_are_no_drift(app, checks):
    source = app.repo.source("child")
    spec = {"project": "default", "source": source | {"directory": {"recurse": False}}}
    spec["destination"] = {"name": "in-cluster", "namespace": app.name}
    metadata = {"name": f"{app.name}-child", "namespace": NAMESPACE}
    child = {"apiVersion": "argoproj.io/v1alpha1", "kind": "Application", "metadata": metadata}
    app.commit({"child.yaml": [child | {"spec": spec}], "child/a.yaml": maps(a="blue")["a.yaml"]})
    app.create()
    app.sync()
    app.argocd("app", "sync", metadata["name"])
    app.argocd("app", "get", metadata["name"], "--hard-refresh")
    assert not checks.found()


def test_a_lasting_hook_and_the_managed_namespace_are_compared(app, checks):
    hook = maps(hook="blue")
    hook["hook.yaml"][0]["metadata"]["annotations"] = {"helm.sh/hook": "pre-install"}
    app.commit(maps(flags="blue") | hook)
    managed = {"labels": {"team": "a"}}
    app.apply(
        syncPolicy={"syncOptions": ["CreateNamespace=true"], "managedNamespaceMetadata": managed}
    )
    app.sync()
    hook["hook.yaml"][0]["data"]["colour"] = "never-run"
    app.commit(hook)
    app.settles("Synced")
    assert not checks.found()
    app.edit("hook", colour="red")
    app.space.kubectl("label", "--overwrite", "namespace", app.name, "team=b")
    assert checks.found() == {"hook": ["data.colour"], "@APP@": ["metadata.labels.team"]}
    checks.heal()
    assert app.space.get("configmap/hook")["data"] == {"colour": "blue"}
    assert not checks.found()


def test_a_project_token_is_healed_only_by_name_and_then_stops_working(app, checks):
    role = {
        "name": "ci",
        "policies": [f"p, proj:{app.name}:ci, applications, get, {app.name}/*, allow"],
    }
    project = {"apiVersion": "argoproj.io/v1alpha1", "kind": "AppProject"}
    project["metadata"] = {"name": app.name, "namespace": NAMESPACE}
    project["spec"] = {"sourceRepos": ["*"], "roles": [role]}
    app.commit({"project.yaml": [project]})
    released(app, flags="blue")
    token = app.argocd("proj", "role", "create-token", app.name, "ci", "--token-only").strip()

    def status():
        return app.argocd.get(f"/api/v1/projects/{app.name}", token).status

    eventually(lambda: status() == 200)
    (outcome,) = checks.heal().outcomes
    assert outcome.rule == "issued-token", outcome
    (finding,) = outcome.resource.findings
    assert status() == 200
    checks.heal(only=[finding.id])
    eventually(lambda: status() == 401)
    assert not checks.found()
