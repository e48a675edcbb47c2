"""What accounts for an object, from snapshots."""

import json
from xml.etree import ElementTree

import pytest
from click.testing import CliRunner

import undrift
from tests.support.repos import application
from undrift.cli.main import undrift as command
from undrift.model.policy_file import parse_policy

MADE = "2026-01-05T10:00:00Z"
DATA = {"f:data": {".": {}, "f:a": {}, "f:b": {}}}
TRACKING_ID = "argocd.argoproj.io/tracking-id"
FLUX = "kustomize.toolkit.fluxcd.io"


def entry(manager, fields=DATA, **more):
    return {"manager": manager, "operation": "Update", "time": MADE, "fieldsV1": fields, **more}


def made(name, *managers, kind="ConfigMap", version="v1", **metadata):
    entries = [entry(each) if isinstance(each, str) else each for each in managers]
    own = {"name": name, "namespace": "shop", "creationTimestamp": MADE, "managedFields": entries}
    return {"apiVersion": version, "kind": kind, "metadata": own | metadata}


def tracked(name, app, manager):
    return made(name, manager, annotations={TRACKING_ID: f"{app}:/ConfigMap:shop/{name}"})


@pytest.fixture
def save(tmp_path):
    def saved(*objects):
        path = tmp_path / "live.json"
        path.write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": objects}))
        return str(path)

    return saved


@pytest.fixture
def reasons(save):
    def search(*objects, policy="{}"):
        report = undrift.unmanaged(
            cluster=undrift.ClusterOptions(live=save(*objects)),
            policy=parse_policy(policy, "policy"),
            all_namespaces=True,
        )
        assert not report.errors
        return {resource.name: resource.reason for resource in report.resources}

    return search


def test_the_maker_decides_where_no_app_is_named(reasons):
    label = {"f:metadata": {"f:labels": {".": {}, "f:a": {}, "f:b": {}, "f:c": {}}}}
    status = entry("sizer", {"f:status": {}}, subresource="status")
    found = reasons(
        made("by-hand", "kubectl-create"),
        made("in-a-console", "Mozilla"),
        made("by-a-script", "OpenAPI-Generator"),
        made("no-fields", kind="ServiceAccount"),
        made("stripped-of-marks", "argocd-controller"),
        # The controller manager fills in a token that a person asked for.
        made("token", entry("kubectl-create", {"f:type": {}}), "kube-controller-manager"),
        made("forged", "kubectl-create", annotations={"helm.sh/hook": "test"}),
        made("known", "kube-controller-manager"),
        made("named-so", "db-operator"),
        made("labelled-later", "db-operator", entry("kubectl-label", label)),
        made("behaves-so", "sizer"),
        made("terraformed", "Terraform", status),
        made("owned", "kubectl-create", ownerReferences=[{"kind": "Job", "name": "j", "uid": "1"}]),
        made("going", "kubectl-create", deletionTimestamp=MADE),
        made("default", kind="ServiceAccount"),
        made("hook", "helm", annotations={"helm.sh/hook": "test"}),
        made("shop", "helm", kind="Namespace", namespace=""),
    )
    unknown = "no deployer or controller is known to have made it"
    assert found == {
        **dict.fromkeys(["by-hand", "in-a-console", "token", "forged"], "made by hand"),
        **dict.fromkeys(["by-a-script", "no-fields"], unknown),
        "stripped-of-marks": "a deployer wrote it, but no app marks or lists it",
    }


def test_a_mark_counts_only_while_its_app_exists(reasons):
    listed = {"resources": [{"kind": "ConfigMap", "namespace": "shop", "name": "listed"}]}
    app = application("shop", "argocd", {"repoURL": "https://git.example.com/r"}, status=listed)
    kustomization = made(
        "apps", "kustomize-controller", kind="Kustomization", version=f"{FLUX}/v1", namespace="flux"
    )
    ids = ["shop_in-inventory__ConfigMap", f"flux_apps_{FLUX}_Kustomization"]
    kustomization["spec"] = {"sourceRef": {"kind": "GitRepository", "name": "git"}}
    kustomization["status"] = {"inventory": {"entries": [{"id": i, "v": "v1"} for i in ids]}}
    app["metadata"]["managedFields"] = [entry("Terraform")]
    helm = {"meta.helm.sh/release-name": "old", "meta.helm.sh/release-namespace": "shop"}
    flux = {f"{FLUX}/name": "old", f"{FLUX}/namespace": "flux"}
    found = reasons(
        app,
        kustomization,
        made("listed", "kubectl-client-side-apply"),
        made("in-inventory", "kustomize-controller"),
        tracked("orphan", "shop", "argocd-controller"),
        tracked("copy", "shop", "kubectl-create"),
        tracked("of-argo", "old", "argocd-controller"),
        made("of-helm", "terraform-provider-helm", annotations=helm),
        made("of-flux", "kustomize-controller", labels=flux),
    )
    gone = "its marks name the {}, which is gone or deploys elsewhere".format
    assert found == {
        "copy": 'made by hand with the marks of the Application "shop", which does not list it',
        "of-argo": gone('Application "argocd/old"'),
        "of-helm": gone('Helm release "shop/old"'),
        "of-flux": gone('Kustomization "flux/old"'),
    }


def test_only_a_rule_without_fields_hides_an_object(reasons):
    policy = """
    ignoreDifferences:
      - {kind: ConfigMap, name: named}
      - {kind: ConfigMap, jsonPointers: [/data]}
      - {kind: "*", managedFieldsManagers: [backup]}
    """
    objects = [made(name, "kubectl-create") for name in ("named", "other")]
    assert list(reasons(*objects, made("dump", "backup"), policy=policy)) == ["other"]


def run(*args, exits):
    result = CliRunner().invoke(
        command, ["unmanaged", "-A", *map(str, args)], standalone_mode=False
    )
    assert result.return_value == exits, (result.exception, result.output)
    return result.output


@pytest.mark.parametrize("output", ["text", "json", "diff", "markdown", "html", "junit", "sarif"])
def test_every_format_names_the_object_and_its_writer_and_no_content(save, output):
    secret = made("login", "kubectl-create", kind="Secret", annotations={"copy": "annotated"})
    flags = made("flags", "kubectl-create") | {"data": {"colour": "turquoise"}}
    text = run(
        "--live", save(secret | {"data": {"k": "aHVudGVyMg=="}}, flags), "-o", output, exits=1
    )
    assert all(word in text for word in ("login", "flags", "kubectl-create", "high"))
    assert not any(word in text for word in ("annotated", "aHVudGVyMg", "hunter2", "turquoise"))
    if output == "junit":
        assert ElementTree.fromstring(text).get("failures") == "2"


def test_a_baseline_and_a_severity_choose_what_fails(save, tmp_path):
    old, known = made("old", "kubectl-create"), tmp_path / "known.json"
    known.write_text(run("--live", save(old), "-o", "json", exits=1))
    run("--live", save(old), "--baseline", known, exits=0)
    live = save(old, made("fresh", "kubectl-create"))
    assert "new: ConfigMap/fresh" in run("--live", live, "--baseline", known, exits=1)
    new = run("--live", live, "--baseline", known, "--new-only", exits=1)
    assert ("ConfigMap/fresh" in new, "ConfigMap/old" in new) == (True, False)
    run("--live", live, "--fail-on", "high", exits=0)
    assert "No unmanaged object" in run("--live", save(made("x", "kubelet")), exits=0)


def test_the_audit_log_names_who_made_it(save, tmp_path):
    event = {
        "kind": "Event",
        "apiVersion": "audit.k8s.io/v1",
        "stage": "ResponseComplete",
        "verb": "create",
        "requestURI": "/api/v1/namespaces/shop/configmaps?fieldManager=kubectl-create",
        "user": {"username": "alice@example.com"},
        "objectRef": {"resource": "configmaps", "namespace": "shop", "name": "flags"},
        "responseStatus": {"code": 201},
        "requestReceivedTimestamp": "2026-01-05T10:00:00.100000Z",
        "stageTimestamp": "2026-01-05T10:00:00.200000Z",
    }
    (log := tmp_path / "audit.log").write_text(json.dumps(event) + "\n")
    live = save(made("flags", "kubectl-create"), made("other", "kubectl-create"))
    report = json.loads(run("--live", live, "--audit-log", log, "-o", "json", exits=1))
    users = {resource["name"]: resource["user"] for resource in report["resources"]}
    assert users == {"flags": "alice@example.com", "other": None}
