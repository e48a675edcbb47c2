"""Records the cluster that `undrift demo` shows: `python -m scripts.record_demo`."""

import json

from tests.support.plane import control_plane, eventually
from tests.support.samples import shared_crds
from tests.support.space import Space
from tests.support.tools import put_tools_on_path
from undrift.demo.recording import MANIFESTS, NAMESPACE, RECORDING, manifest_files
from undrift.model.manifests import read_manifests
from undrift.model.yaml.writer import dump

HEADER = "# Recorded from a real API server by scripts/record_demo.py.\n"


def deploy(shop):
    """An older commit had one more variable, and its deploy left no record to remove it by."""
    old = read_manifests((MANIFESTS / "web.yaml").read_bytes(), "web.yaml")[0].manifest
    container = old["spec"]["template"]["spec"]["containers"][0]
    container["env"].append({"name": "LEGACY_CHECKOUT", "value": "on"})
    shop.kubectl("create", "--field-manager=argocd-controller", "-f", "-", stdin=old)
    shop.kubectl("apply", "--field-manager=argocd-controller", "-f", MANIFESTS)


def drift(shop):
    role = {"name": "ci", "policies": ["p, proj:shop:ci, applications, *, shop/*, allow"]}
    shop.patch("appproject/shop", {"spec": {"roles": [role]}}, "argocd-server")
    settings = {"app.ini": "[http]\ntimeout = 60s\nretries = 3\n", "debug": "true"}
    shop.patch("configmap/settings", {"data": settings}, "kubectl-edit")
    shop.kubectl("set", "env", "deployment/web", "--field-manager=argocd-server", "TRACE=1")
    parked = {"metadata": {"labels": {"parked": "true"}}, "spec": {"replicas": 0}}
    shop.patch("deployment/worker", parked, "image-janitor")
    shop.kubectl("rollout", "restart", "deployment/web")


def applications(shop):
    """No Argo CD runs here. `kubectl diff` asks what it asks: would an apply change anything?"""
    for file in manifest_files():
        changes = shop.kubectl("diff", "--field-manager=argocd-controller", "-f", file, check=False)
        application = {
            "apiVersion": "argoproj.io/v1alpha1",
            "kind": "Application",
            "metadata": {"name": file.stem},
            "status": {"sync": {"status": "OutOfSync" if changes else "Synced"}},
        }
        shop.kubectl("create", "-f", "-", stdin=application)
    return json.loads(shop.kubectl("get", "applications", "-o", "json"))["items"]


def record(shop):
    eventually(lambda: all(shop.get(name)["status"] for name in ("deploy/web", "deploy/worker")))
    flags = ("-o", "json", "--show-managed-fields")
    objects = json.loads(shop.kubectl("get", "-f", MANIFESTS, *flags))["items"]
    # At the preferred version too, for the page's Live view.
    objects.append(shop.get("gadgets.v1.example.org/search"))
    objects += applications(shop)
    crds = ("gadgets.example.org", "appprojects.argoproj.io")
    objects += json.loads(shop.kubectl("get", "crd", *crds, "-o", "json"))["items"]
    return HEADER + "---\n".join(map(dump, objects))


def main():
    put_tools_on_path()
    with control_plane() as plane:
        plane.install_crds(shared_crds())
        plane.kubectl("create", "namespace", NAMESPACE)
        shop = Space(plane, NAMESPACE, plane.folder)
        deploy(shop)
        drift(shop)
        RECORDING.write_text(record(shop))


if __name__ == "__main__":
    main()
