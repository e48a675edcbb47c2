import json
import re
from xml.etree import ElementTree

import yaml

from tests.support.repos import application, serving
from tests.support.samples import config_map, deployment, gadget, secret
from tests.support.tools import ROOT


def test_a_team_with_old_drift_fails_only_on_new_drift(space):
    space.deploy(config_map())
    space.patch("cm/flags", {"data": {"colour": "red"}})
    diff = ("diff", "-f", "git.yaml", "-n", space.namespace)
    space.write("known.json", space.undrift(*diff, "-o", "json", exits=1).stdout)
    diff += ("--baseline", "known.json")
    assert "0 new findings, 1 known" in space.undrift(*diff, exits=0).stdout

    space.patch("cm/flags", {"data": {"mood": "größer"}})
    (new,) = re.findall("(?m)^new: .*", space.undrift(*diff, exits=1).stdout)
    assert "data.mood" in new
    shown = {
        name: space.undrift(*diff, "-o", name, exits=1).stdout
        for name in ("diff", "markdown", "html", "junit", "sarif")
    }
    assert all("größer" in text and "known" in text for text in shown.values())
    assert ElementTree.fromstring(shown["junit"]).get("failures") == "1"
    assert json.loads(shown["sarif"])["version"] == "2.1.0"


def test_the_documented_cluster_role_is_enough(space):
    blocks = re.findall(r"(?s)```yaml\n(.*?)```", (ROOT / "docs/ci.md").read_text())
    (access,) = (block for block in blocks if "kind: ClusterRole\n" in block)
    objects = list(yaml.safe_load_all(access))
    space.plane.kubectl("apply", "-f", "-", stdin=objects)
    try:
        token = space.plane.kubectl("create", "token", "undrift-ci", "-n", "undrift-ci").strip()
        kubeconfig = space.plane.kubeconfig("documented", {"token": token})
        manifests = [deployment(), secret(a="b"), gadget(size="s"), config_map()]
        space.deploy(*manifests)
        argo_cd = deployment("argocd-application-controller", replicas=0)
        argo_cd["spec"]["template"]["spec"]["containers"][0]["image"] = "argoproj/argocd:v3.5.1"
        space.kubectl("create", "-f", "-", stdin=argo_cd)
        space.patch("secret/db", {"stringData": {"a": "changed"}})
        with serving(space.folder / "server") as server:
            repository = server.repository()
            repository.commit({"all.yaml": yaml.safe_dump_all(manifests)})
            app = application("shop", space.namespace, repository.source())
            space.kubectl("create", "-f", "-", stdin=app)
            flags = ("--argocd-namespace", space.namespace, "--kubeconfig", kubeconfig)
            report = space.report("--app", "shop", *flags, exits=1)
        assert [r["kind"] for r in report["resources"] if r["status"] != "Synced"] == ["Secret"]
        assert not report["notes"]
        for command, code in ((["edits"], 1), (["apis"], 0), (["blame", "deploy/web"], 0)):
            space.undrift(*command, "-n", space.namespace, "--kubeconfig", kubeconfig, exits=code)
    finally:
        space.plane.kubectl("delete", "--wait=false", "-f", "-", stdin=objects)
