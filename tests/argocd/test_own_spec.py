"""What a person changes in an Application that a tool declares is drift."""

import pytest

from tests.argocd.checks import Checks
from tests.argocd.recordings import SETTINGS
from tests.support.repos import application
from tests.support.samples import config_map, crd

AUTOMATED = {"automated": {"prune": False}}
DECLARERS = {
    "kubectl": ("apply",),
    "server-side": ("apply", "--server-side"),
    "terraform": ("apply", "--server-side", "--field-manager=Terraform"),
    "helm": ("create", "--field-manager=helm"),
}


@pytest.fixture
def manifest(space, repo):
    repo.commit({"flags.yaml": [config_map()], "kustomization.yaml": "resources: [flags.yaml]"})
    space.deploy(config_map())
    space.kubectl("create", "-f", "-", stdin=SETTINGS)
    source = repo.source(directory={"recurse": False})
    return application(space.namespace, space.namespace, source, syncPolicy=AUTOMATED)


def edit(space, spec, manager="argocd-server"):
    space.patch(f"application/{space.namespace}", {"spec": spec}, manager)


def findings(space):
    resources = Checks(space, space.namespace).diff().resources
    return {(f.path, f.type, f.manager) for resource in resources for f in resource.findings}


@pytest.mark.parametrize("declarer", DECLARERS)
def test_an_override_is_a_finding_and_what_machines_write_is_not(space, manifest, declarer):
    space.kubectl(*DECLARERS[declarer], "-f", "-", stdin=manifest)
    normalised = {"source": {"directory": None}, "syncPolicy": {"automated": {"prune": None}}}
    edit(space, normalised, "argocd-application-controller")
    edit(space, {"source": {"kustomize": {"images": ["web:2"]}}}, "argocd-image-updater")
    edit(space, {"revisionHistoryLimit": 3, "syncPolicy": {"retry": {}}})
    assert not findings(space)
    edit(space, {"source": {"kustomize": {"forceCommonLabels": True}}})
    ((path, _, manager),) = findings(space)
    assert (path.startswith("spec.source.kustomize"), manager) == (True, "argocd-server")
    (outcome,) = Checks(space, space.namespace).heal().outcomes
    assert outcome.state == ("done" if declarer == "kubectl" else "refused")


def test_auto_sync_that_was_switched_off_is_a_finding(space, manifest):
    space.kubectl("apply", "-f", "-", stdin=manifest)
    edit(space, {"syncPolicy": None})
    assert {finding[:2] for finding in findings(space)} == {("spec.syncPolicy", "removed")}


@pytest.mark.parametrize("manager", ["argocd-server", "argocd-controller", "kubectl-create"])
def test_an_application_that_no_tool_keeps_has_nothing_to_differ_from(space, manifest, manager):
    space.kubectl("create", f"--field-manager={manager}", "-f", "-", stdin=manifest)
    edit(space, {"source": {"targetRevision": "HEAD"}}, "kubectl-edit")
    assert not findings(space)


def test_a_value_that_is_the_application_sets_own_again_is_no_finding(space, manifest):
    space.plane.install_crds([crd("argoproj.io", "ApplicationSet", "v1alpha1")])
    owner = {"apiVersion": manifest["apiVersion"], "kind": "ApplicationSet"}
    template = {"metadata": {"name": "set"}, "spec": {"template": {"spec": manifest["spec"]}}}
    space.kubectl("create", "-f", "-", stdin=owner | template)
    uid = space.get("applicationset/set")["metadata"]["uid"]
    manifest["metadata"]["ownerReferences"] = [owner | {"name": "set", "uid": uid}]
    flag = "--field-manager=argocd-applicationset-controller"
    space.kubectl("create", flag, "-f", "-", stdin=manifest)
    edit(space, {"source": {"targetRevision": "HEAD"}})
    assert findings(space) == {("spec.source.targetRevision", "changed", "argocd-server")}
    edit(space, {"source": {"targetRevision": "main"}})
    assert not findings(space)
