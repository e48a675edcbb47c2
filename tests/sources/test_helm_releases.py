import base64
import gzip
import json
import os
import subprocess

import pytest

from tests.support.plane import eventually
from tests.support.repos import as_bytes, chart, write_files
from tests.support.samples import config_map, deployment, service
from undrift.cluster.connect import Clusters
from undrift.cluster.options import ClusterOptions
from undrift.model.policy import Policy
from undrift.sources.load import load
from undrift.sources.options import Sources


def record(name, version, status, payload):
    if isinstance(payload, list):
        payload = json.dumps({"manifest": as_bytes(payload).decode()}).encode()
    labels = {"owner": "helm", "name": name, "version": str(version), "status": status}
    return {
        "apiVersion": "v1",
        "kind": "Secret",
        "metadata": {"name": f"sh.helm.release.v1.{name}.v{version}", "labels": labels},
        "stringData": {"release": base64.b64encode(gzip.compress(payload)).decode()},
    }


def releases(space, namespace):
    with Clusters(
        ClusterOptions(kubeconfig=str(space.plane.admin), namespace=namespace)
    ) as clusters:
        return load(Sources(all_helm_releases=True), clusters, Policy())


@pytest.mark.parametrize("driver", ["secret", "configmap"])
def test_a_release_is_compared_with_its_record_and_copies_are_no_orphans(space, driver):
    kept = config_map("kept")
    kept["metadata"]["annotations"] = {"helm.sh/resource-policy": "keep"}
    files = chart({"a": "{{ .Values.a }}"}) | {"templates/web.yaml": [deployment(), service()]}
    env = {**os.environ, "KUBECONFIG": str(space.plane.admin), "HELM_DRIVER": driver}
    for value, extra in (("1", [kept]), ("2", None)):
        write_files(space.folder / "chart", files | {"templates/kept.yaml": extra})
        command = ["helm", "upgrade", "--install", "shop", "chart", "-n", space.namespace]
        options = {"cwd": space.folder, "env": env, "check": True, "capture_output": True}
        subprocess.run([*command, f"--set=a={value}"], **options)
    eventually(lambda: space.kubectl("get", "replicasets", "-o", "name"))
    left = space.get("configmap/shop")["metadata"]
    left = {"name": "left", "labels": left["labels"], "annotations": left["annotations"]}
    space.kubectl(
        "create", "--field-manager=helm", "-f", "-", stdin=config_map() | {"metadata": left}
    )
    space.patch("configmap/shop", {"data": {"a": "by hand"}})
    report = space.report("--helm-release", "shop", exits=1)
    verdicts = {
        f"{r['kind']}/{r['name']}": r for r in report["resources"] if r["status"] != "Synced"
    }
    assert {name: r["status"] for name, r in verdicts.items()} == {
        "ConfigMap/shop": "Drifted",
        "ConfigMap/left": "Orphaned",
    }
    assert verdicts["ConfigMap/shop"]["findings"][0]["desired"] == "2"
    assert verdicts["ConfigMap/shop"]["origin"]["file"] == "shop/templates/map.yaml"


def test_the_last_deployed_record_counts_and_bad_ones_stop_no_other(space, monkeypatch):
    monkeypatch.setattr("undrift.fetch.archives.MOST_UNPACKED_BYTES", 1 << 20)
    records = [
        record("shop", 9, "deployed", [config_map(n="9")]),
        record("shop", 10, "deployed", [config_map(n="10")]),
        record("shop", 11, "pending-upgrade", [config_map(n="11")]),
        record("bomb", 1, "deployed", bytes(2 << 20)),
        record("damaged", 1, "deployed", b"canary"),
        record("never", 1, "failed", [config_map()]),
        record("removed", 1, "uninstalled", [config_map()]),
    ]
    space.kubectl("create", "-f", "-", stdin=records)
    try:
        loaded, everywhere = releases(space, space.namespace), releases(space, None)
    finally:
        space.kubectl("delete", "secrets", "--all", "--wait=false")
    (target,) = loaded.targets
    assert target.objects[0].manifest["data"] == {"n": "10"}
    assert target.unsettled == "revision 11 is pending-upgrade"
    causes = {"bomb": "unpacks to more", "damaged": "is damaged", "never": "no deployed revision"}
    assert [failure.app for failure in loaded.errors] == list(causes)
    assert all(causes[failure.app] in failure.message for failure in loaded.errors)
    assert f"{space.namespace}/shop" in [app.name for app in everywhere.apps]
