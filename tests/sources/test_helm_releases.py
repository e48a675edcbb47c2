import base64
import gzip
import json
import os
import subprocess

import pytest
from msgspec.structs import replace

from tests.support.plane import eventually
from tests.support.repos import as_bytes, below, chart, write_files
from tests.support.samples import config_map, crd, deployment, service
from undrift.cluster.connect import Clusters
from undrift.cluster.options import ClusterOptions
from undrift.model.objects import Ref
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
    assert target.app.status.deploying
    assert "shop: compared with revision 10, but revision 11 is pending-upgrade" in loaded.notes
    causes = {"bomb": "unpacks to more", "damaged": "is damaged", "never": "no deployed revision"}
    assert [failure.app for failure in loaded.errors] == list(causes)
    assert all(causes[failure.app] in failure.message for failure in loaded.errors)
    assert f"{space.namespace}/shop" in [app.name for app in everywhere.apps]


def install(space, name, files, *flags):
    write_files(space.folder / name, files)
    env = {**os.environ, "KUBECONFIG": str(space.plane.admin)}
    command = ["helm", "install", name, name, "-n", space.namespace, *flags]
    subprocess.run(command, cwd=space.folder, env=env, check=True, capture_output=True)


def volatile(space):
    loaded = releases(space, space.namespace)
    objects = (desired for target in loaded.targets for desired in target.objects)
    return {
        d.manifest["metadata"]["name"]: {p[-1] for p in d.volatile} for d in objects
    }, loaded.notes[1:]  # The first says that Git was not consulted.


SECRET = """
{{- $old := lookup "v1" "Secret" .Release.Namespace .Chart.Name }}
apiVersion: v1
kind: Secret
metadata: {name: {{ .Chart.Name }}}
stringData:
  user: {{ .Values.user }}
  config: two words
  random: {{ randAlpha 16 }}
  kept: {{ if $old }}{{ $old.data.kept | b64dec }}{{ else }}{{ .Values.user }}{{ end }}
"""


def test_what_a_recorded_chart_draws_or_looks_up_is_volatile(space, programs):
    files = chart({"a": "1"}) | {"templates/secret.yaml": SECRET, "templates/map.yaml": None}
    inner = files | {"Chart.yaml": chart({}, "inner")["Chart.yaml"]}
    install(space, "shop", files, "--set=user=robot")
    parent = chart({"a": "1"}, "parent") | below("charts/inner", inner)
    install(space, "parent", parent, "--set=inner.user=robot")
    # A record holds no subchart, so there only what looks generated is found.
    wanted = {"shop": {"random", "kept"}, "parent": set(), "inner": {"random"}}
    assert volatile(space) == (wanted, ())
    programs.keep_only("git")
    assert volatile(space) == (wanted, ())


def test_only_a_chart_with_such_functions_needs_helm(space, programs):
    install(space, "plain", chart({"a": '{{ "now" }} lookup'}, "plain"))
    files = chart({}) | {"templates/secret.yaml": SECRET, "templates/map.yaml": None}
    install(space, "shop", files, "--set=user=robot")
    programs.keep_only("git")
    found, (note,) = volatile(space)
    assert found == {"plain": set(), "shop": {"random"}}
    assert note.startswith("shop: ")
    assert note.endswith("helm is not installed: put it on PATH")


def test_objects_go_to_the_namespace_in_the_record_and_not_to_that_of_its_secret(space):
    payload = {"namespace": "elsewhere", "manifest": as_bytes([config_map()]).decode()}
    space.kubectl(
        "create", "-f", "-", stdin=record("a", 1, "deployed", json.dumps(payload).encode())
    )
    try:
        (target,) = releases(space, space.namespace).targets
        refs = (Ref("", "ConfigMap", each, "flags") for each in ("elsewhere", space.namespace))
        with Clusters(ClusterOptions(kubeconfig=str(space.plane.admin))) as clusters:
            app = replace(target.app, cluster=clusters.current())
            deployed = [app.deployed_once(ref, {}) for ref in refs]
    finally:
        space.kubectl("delete", "secrets", "--all", "--wait=false")
    assert (target.namespace, target.tracking.namespace) == ("elsewhere", "elsewhere")
    assert deployed == [True, False]


def test_a_crd_that_helm_upgrade_left_behind_gets_a_note(space):
    group = f"{space.namespace}.example.org"
    old, same = crd(group, "Old", "v1"), crd(group, "Same", "v1")
    wanted = as_bytes([crd(group, "Old", "v1", "v2"), same, crd(group, "Skipped", "v1")])
    files = [{"name": "crds/all.yaml", "data": base64.b64encode(wanted).decode()}]
    content = {"manifest": as_bytes([config_map()]).decode(), "chart": {"files": files}}
    for obj in (old, same, record("shop", 1, "deployed", json.dumps(content).encode())):
        space.kubectl("create", "-f", "-", stdin=obj)
    try:
        (note,) = (note for note in releases(space, space.namespace).notes if "CRD" in note)
        assert note.startswith(f"shop: the CRD olds.{group} differs from the chart's crds/all.yaml")
    finally:
        space.kubectl("delete", "crd", "--wait=false", f"olds.{group}", f"sames.{group}")
