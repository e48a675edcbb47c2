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

    def run(parent, files, live, *flags, owner=None):
        repository = server.repository()
        status = {"lastAppliedRevision": f"main@sha1:{repository.commit(files)}"}
        usual = {"path": "apps", "targetNamespace": "shop", "sourceRef": SOURCE}
        source = in_shop(flux_object("GitRepository", url=repository.url))
        objects = [source, in_shop(flux_object("Kustomization", **usual | parent), owner), *live]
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


def kustomization(name, **spec):
    usual = {"path": name, "targetNamespace": "shop", "sourceRef": SOURCE}
    return flux_object("Kustomization", name, **usual | spec)


def deployed_by(name, obj):
    labelled = in_shop(obj, "kustomize")
    labelled["metadata"]["labels"]["kustomize.toolkit.fluxcd.io/name"] = name
    return labelled


def patch_of(text, kind="ConfigMap"):
    return [{"target": {"kind": kind}, "patch": text}]


JSON_PATCH = f"- {{op: add, path: /data/dial, value: 'tel:{PIN}'}}"
MERGE_PATCH = as_bytes(config_map(dial=f"tel:{PIN}")).decode()


@pytest.mark.parametrize("text", [JSON_PATCH, MERGE_PATCH, JSON_PATCH.replace("tel", "${kind}")])
def test_an_encrypted_patch_is_masked_and_not_cached(diff, tmp_path, text):
    def child(text):
        variables = {"substitute": {"kind": "tel"}}
        return kustomization("child", patches=patch_of(text), postBuild=variables)

    files = {"apps/a.yaml": child(CIPHERTEXT) | SOPS, "child/a.yaml": config_map(size="big")}
    live = [deployed_by("shop", child(text)), in_shop(config_map(dial="a", size="b"))]
    found = diff(SEALED, files, live, "--kustomization=shop/child")
    assert (found["data.dial"], found["data.size"]) == ("***", "big")
    kept = [file.read_bytes() for file in (tmp_path / "cache").rglob("*") if file.is_file()]
    assert not any(PIN.encode() in data for data in kept)


def test_an_items_name_in_an_encrypted_patch_is_masked_where_it_is_a_value(diff):
    def account(name, **fields):
        metadata = {"name": "robot", "annotations": {"note": "robot"}}
        made = {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": metadata}
        return made | {"imagePullSecrets": [{"name": name}]} | fields

    def child(text):
        return kustomization("child", patches=patch_of(text, "ServiceAccount"))

    patch = f"- {{op: add, path: /imagePullSecrets, value: [{{name: {PIN}}}]}}"
    files = {"apps/a.yaml": child(CIPHERTEXT) | SOPS, "child/a.yaml": account("old")}
    live = [deployed_by("shop", child(patch)), in_shop(account("other"))]
    found = diff(SEALED, files, live, "--kustomization=shop/child")
    assert found["imagePullSecrets"] == [{"name": "*** (Git)"}]


@pytest.mark.parametrize("flag", ["--flux-release=shop/shop", "--helm-release=shop/shop"])
def test_an_encrypted_post_renderer_is_masked(diff, flag):
    def app(text):
        return flux_object(
            "HelmRelease", postRenderers=[{"kustomize": {"patches": patch_of(text)}}]
        )

    made = {"name": "shop", "namespace": "shop", "version": 1, "status": "deployed"}
    deployed = in_shop(config_map("shop", dial=f"tel:{PIN}", size="big"), "helm")
    live = [
        deployed_by("shop", app(JSON_PATCH)) | {"status": {"history": [made]}},
        record(deployed, {}),
        deployed | {"data": {"dial": "none", "size": "small"}},
    ]
    found = diff(SEALED, {"apps/a.yaml": app(CIPHERTEXT) | SOPS}, live, flag)
    assert found == {"data.dial": "***", "data.size": "big"}


def by_variable(pin):
    return {"postBuild": {"substitute": {"pin": pin}}}


def by_patch(pin):
    text = f"- {{op: replace, path: /spec/values/pin, value: '{pin}'}}"
    return {"patches": patch_of(text, "HelmRelease")}


@pytest.mark.parametrize("owner", [None, "kustomize"], ids=["root", "its own parent"])
@pytest.mark.parametrize(("last", "in_git"), [(by_variable, "${pin}"), (by_patch, "unset")])
def test_a_secret_is_traced_through_several_parents(diff, last, in_git, owner):
    def chain(pin):
        return kustomization("second", **by_variable(pin)), kustomization("third", **last(pin))

    files = dict(zip(("apps/a.yaml", "second/a.yaml"), chain("${pin}"), strict=True))
    files["third/a.yaml"] = release(in_git, inline=True)
    app, *rest = released(inline=True)
    second, third = chain(PIN)
    live = [deployed_by("shop", second), deployed_by("second", third), deployed_by("third", app)]
    root = {"postBuild": FILLED["postBuild"] | {"substitute": {"unused": "a"}}}
    found = diff(root, files, [*live, *rest], "--flux-release=shop/shop", owner=owner)
    assert found == {"data.dial": "***", "data.size": "big"}
