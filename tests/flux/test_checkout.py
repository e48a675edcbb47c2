"""`--checkout`, `--revision` and `adopt` with a base and one overlay for each cluster."""

import json
import subprocess
import sys

import pytest

from tests.flux.driver import flux_object
from tests.flux.snapshots import SOURCE, in_shop, record
from tests.support.repos import as_bytes, chart, git
from tests.support.samples import config_map, deployment

IMAGE = "registry.example.com/web"


@pytest.fixture
def undrift(server, tmp_path):
    """Runs in a clone, against a snapshot in which the level and the image were edited."""
    data = {name: f"{{{{ .Values.{name} }}}}" for name in ("size", "level")}
    address = server.publish_chart(chart(data) | {"values.yaml": "level: info"})
    charts = {"chart": "shop", "sourceRef": {"kind": "HelmRepository", "name": "charts"}}
    release = flux_object("HelmRelease", chart={"spec": charts}, values={"size": "small"})
    patch = release | {"spec": {"values": {"size": "big"}}}
    overlay = {"resources": ["../base"], "patches": [{"path": "values.yaml"}]}
    images = [{"name": IMAGE, "newTag": "1.0"}]
    app = flux_object(
        "Kustomization", path="prod", targetNamespace="shop", sourceRef=SOURCE, images=images
    )
    repository = server.repository()
    files = {
        "base/kustomization.yaml": {"resources": ["all.yaml"]},
        "base/all.yaml": [release, deployment()],
        "clusters/prod.yaml": app,
    }
    for cluster in ("prod", "staging"):
        files |= {f"{cluster}/kustomization.yaml": overlay, f"{cluster}/values.yaml": patch}
    revision = f"main@sha1:{repository.commit(files)}"
    repository.commit({"base/all.yaml": [release, deployment(replicas=9)]}, tag="next")
    git(repository.clone(tmp_path / "clone"), "checkout", "--quiet", "HEAD~")

    made = {"name": "shop", "namespace": "shop", "version": 1, "status": "deployed"}
    web = json.loads(json.dumps(deployment()).replace(f"{IMAGE}:1.0", f"{IMAGE}:1.1"))
    deployed = release | {"spec": release["spec"] | patch["spec"], "status": {"history": [made]}}
    objects = [
        in_shop(flux_object("GitRepository", url=repository.url)),
        in_shop(flux_object("HelmRepository", "charts", url=address)),
        in_shop(app | {"status": {"lastAppliedRevision": revision}}),
        in_shop(deployed, "kustomize"),
        in_shop(web, "kustomize"),
        in_shop(config_map("shop", size="big", level="debug"), "helm"),
        record(in_shop(config_map("shop", size="big", level="info"), "helm"), {"size": "big"}),
    ]
    (tmp_path / "live.yaml").write_bytes(as_bytes(objects))

    def run(*args, exits):
        command = [sys.executable, "-m", "undrift", *args, "--all-flux", "--live=../live.yaml"]
        done = subprocess.run(command, cwd=tmp_path / "clone", capture_output=True, text=True)
        assert done.returncode == exits, done.stdout + done.stderr
        return done.stderr if exits == 2 else done.stdout

    return run


def test_adopt_edits_this_clusters_values_and_the_kustomizations_own_image(undrift, tmp_path):
    undrift("adopt", "--checkout=.", "--yes", exits=0)
    changes = git(tmp_path / "clone", "diff", "--unified=0", "--no-prefix").splitlines()
    assert [line.strip("+ ") for line in changes if line.startswith("+")] == [
        "clusters/prod.yaml",
        'newTag: "1.1"',
        "prod/values.yaml",
        "level: debug",
    ]
    report = json.loads(undrift("diff", "--checkout=.", "-o", "json", exits=1))
    assert {r["kind"]: r["status"] for r in report["resources"]}["ConfigMap"] == "Synced"


def test_adopt_writes_nothing_into_a_clone_of_another_repository(undrift, server, tmp_path):
    git(tmp_path / "clone", "remote", "set-url", "origin", server.repository("other").url)
    assert "clone of" in undrift("adopt", "--checkout=.", "--yes", exits=2)
    assert git(tmp_path / "clone", "status", "--porcelain") == ""


def test_another_revision_can_be_compared(undrift):
    assert "spec.replicas" not in undrift("diff", exits=1)
    assert "spec.replicas: 9 in Git" in undrift("diff", "--revision=next", exits=1)
