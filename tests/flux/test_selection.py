"""Which apps and files a run takes, against a snapshot."""

import hashlib
import json
import subprocess
import sys

import pytest

from tests.flux.driver import OCI_LAYER, flux_object
from tests.flux.snapshots import in_shop
from tests.support.repos import archive, as_bytes
from tests.support.samples import config_map

LAYERS = {"application/vnd.example.first": "first", OCI_LAYER: "second"}


def digest_of(data):
    return f"sha256:{hashlib.sha256(data).hexdigest()}"


@pytest.fixture
def diff(server, tmp_path):
    """Beside an Application, a Kustomization whose artifact has two layers."""
    layers = []
    for media_type, name in LAYERS.items():
        blob = archive({"a.yaml": config_map(name)})
        server.pages[f"/v2/shop/blobs/{digest_of(blob)}"] = blob
        layers.append({"mediaType": media_type, "digest": digest_of(blob), "size": len(blob)})
    manifest = json.dumps({"schemaVersion": 2, "layers": layers}).encode()
    server.pages[f"/v2/shop/manifests/{digest_of(manifest)}"] = manifest
    repository = server.repository()
    repository.commit({"a.yaml": config_map("argo")})
    application = {
        "apiVersion": "argoproj.io/v1alpha1",
        "kind": "Application",
        "metadata": {"name": "blog", "namespace": "argocd"},
        "spec": {
            "project": "default",
            "source": {"repoURL": repository.url, "path": "."},
            "destination": {"server": "https://kubernetes.default.svc", "namespace": "blog"},
        },
    }
    source = flux_object("OCIRepository", url=f"oci://{server.host}/shop", insecure=True)
    reference = {"kind": "OCIRepository", "name": "shop"}
    app = flux_object("Kustomization", targetNamespace="shop", sourceRef=reference)

    def run(*flags, layer="", exits=1):
        live = [
            application,
            in_shop(source | {"status": {"observedLayerSelector": {"mediaType": layer}}}),
            in_shop(app | {"status": {"lastAppliedRevision": f"v1@{digest_of(manifest)}"}}),
            in_shop(config_map("other")),
        ]
        (tmp_path / "live.yaml").write_bytes(as_bytes(live))
        command = [sys.executable, "-m", "undrift", "diff", "--live=live.yaml", "-ojson", *flags]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == exits, done.stdout + done.stderr
        return done.stderr if exits == 2 else json.loads(done.stdout)

    return run


def names(report):
    return sorted(resource["name"] for resource in report["resources"])


def test_the_layer_is_the_first_or_the_selected_one(diff):
    assert names(diff("--all-flux")) == ["first"]
    assert names(diff("--all-flux", layer=OCI_LAYER)) == ["second"]


def test_flux_and_argo_cd_combine_though_one_has_no_app_in_the_namespace(diff):
    both = ("--all-flux", "--all-apps")
    assert names(diff(*both)) == ["argo", "first"]
    assert names(diff(*both, "-n", "blog")) == ["argo"]
    assert names(diff(*both, "-n", "shop")) == ["first"]
    assert "neither" in diff(*both, "-n", "neither", exits=2)


def test_a_revision_that_no_app_can_use_is_an_error(diff):
    assert "--revision is for" in diff("--all-flux", "--revision=main", exits=2)
