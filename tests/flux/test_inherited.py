"""Secrets that reach an app through the Kustomization that deploys it."""

import json
import subprocess
import sys

import pytest

from tests.flux.driver import flux_object
from tests.flux.snapshots import SOURCE, in_shop, record
from tests.support.repos import as_bytes
from tests.support.samples import config_map

SOPS = {"sops": {"mac": "ENC[AES256_GCM,data:x,type:str]"}}
CIPHERTEXT = "ENC[AES256_GCM,data:y,type:str]"
# Too short for the scrubber to find, so only the mark on its place can hide it.
PIN = "x4711"
SEALED = {"decryption": {"provider": "sops"}}
FILLED = {"postBuild": {"substituteFrom": [{"kind": "Secret", "name": "vars"}]}}
VARS = {
    "apiVersion": "v1",
    "kind": "Secret",
    "metadata": {"name": "vars", "namespace": "shop"},
    "data": {"pin": "eDQ3MTE="},
}


@pytest.fixture
def diff(server, tmp_path, monkeypatch):
    """`parent` is the spec of a Kustomization that deploys the folder `apps` of `files`."""
    monkeypatch.setenv("UNDRIFT_CACHE_DIR", str(tmp_path / "cache"))

    def run(parent, files, live, *flags):
        repository = server.repository()
        status = {"lastAppliedRevision": f"main@sha1:{repository.commit(files)}"}
        usual = {"path": "apps", "targetNamespace": "shop", "sourceRef": SOURCE}
        own = [flux_object("GitRepository", url=repository.url)]
        own.append(flux_object("Kustomization", **usual | parent))
        objects = [*map(in_shop, own), *live]
        objects = [o | {"status": status} if o["kind"] == "Kustomization" else o for o in objects]
        (tmp_path / "live.yaml").write_bytes(as_bytes(objects))
        command = [sys.executable, "-m", "undrift", "diff", "--live=live.yaml", "-ojson", *flags]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 1, done.stdout + done.stderr
        assert PIN not in done.stdout + done.stderr
        [resource] = json.loads(done.stdout)["resources"]
        return {finding["path"]: finding["desired"] for finding in resource["findings"]}

    return run


def release(pin, inline):
    """A HelmRelease and its ConfigMap, one of which has the values."""
    values = {"pin": pin, "size": "big"}
    spec = {"values": values} if inline else {"valuesFrom": [{"kind": "ConfigMap", "name": "v"}]}
    holder = config_map("v", **{"values.yaml": json.dumps(values)})
    return [flux_object("HelmRelease", **spec), *([] if inline else [holder])]


def released(inline):
    app, *holders = (in_shop(each, "kustomize") for each in release(PIN, inline))
    made = {"name": "shop", "namespace": "shop", "version": 1, "status": "deployed"}
    deployed = in_shop(config_map("shop", dial=f"tel:{PIN}", size="big"), "helm")
    return [
        app | {"status": {"history": [made]}},
        *holders,
        record(deployed, {"pin": PIN, "size": "big"}),
        deployed | {"data": {"dial": "none", "size": "small"}},
    ]


@pytest.mark.parametrize(
    ("parent", "in_git", "inline", "size"),
    [
        (SEALED, [release(CIPHERTEXT, inline=True)[0] | SOPS], True, "big"),
        # The Secret of variables is gone, or may not be read.
        (FILLED, release("${pin}", inline=True), True, "big"),
        (FILLED, release("${pin}", inline=False), False, "big"),
        (SEALED | {"path": "moved"}, [], True, "***"),
    ],
)
def test_a_releases_value_is_public_only_if_git_shows_it(diff, parent, in_git, inline, size):
    found = diff(parent, {"apps/all.yaml": in_git}, released(inline), "--flux-release=shop/shop")
    assert found == {"data.dial": "***", "data.size": size}


def test_a_release_of_fluxs_is_masked_under_helm_release_too(diff):
    files = {"apps/all.yaml": release("${pin}", inline=True)}
    found = diff(FILLED, files, released(inline=True), "--helm-release=shop/shop")
    assert found == {"data.dial": "***", "data.size": "big"}


def test_a_secret_in_a_kustomizations_own_spec_is_masked_and_not_cached(diff, tmp_path):
    def child(pin):
        patch = f"- {{op: add, path: /data/patched, value: 'tel:{pin}'}}"
        return flux_object(
            "Kustomization",
            "child",
            path="child",
            targetNamespace="shop",
            sourceRef=SOURCE,
            patches=[{"target": {"kind": "ConfigMap"}, "patch": patch}],
            postBuild={"substitute": {"code": pin, "size": "big"}},
        )

    files = {
        "apps/child.yaml": child("${pin}"),
        "child/flags.yaml": config_map(dial="tel:${code^^}", size="${size}"),
    }
    edited = in_shop(config_map(dial="a", patched="b", size="c"))
    live = [VARS, in_shop(child(PIN), "kustomize"), edited]
    found = diff(FILLED, files, live, "--kustomization=shop/child")
    assert [found[f"data.{key}"] for key in ("dial", "patched", "size")] == ["***", "***", "big"]
    kept = [file.read_bytes() for file in (tmp_path / "cache").rglob("*") if file.is_file()]
    assert any(b"tel:${pin}" in data for data in kept)
    assert not any(PIN.encode() in data for data in kept)
