import os
import subprocess

import pytest

from tests.support.repos import archive, below, chart, write_files
from undrift.model.errors import InputError
from undrift.render.kustomize import build
from undrift.sources.load import check_sources
from undrift.sources.options import Sources

HOOK = """
apiVersion: v1
kind: ConfigMap
metadata: {name: hook, annotations: {helm.sh/hook: pre-delete}}
"""


def test_an_upgrade_by_hand_is_found_healed_and_adopted(space):
    data = {
        "colour": "{{ .Values.colour }}",
        "size": "{{ .Values.box.size }}",
        "run": "{{ .Release.Revision }} {{ .Release.IsUpgrade }}",
    }
    files = chart(data) | {"templates/hook.yaml": HOOK, "values.yaml": "box: {size: small}"}
    values = {"base.yaml": "colour: grey\n", "prod.yaml": "colour: blue # agreed\n"}
    packed = {"shop.tgz": archive(below("shop", files))}
    write_files(space.folder, below("chart", files) | values | packed)

    def helm(*args):
        env = {**os.environ, "KUBECONFIG": str(space.plane.admin)}
        command = ["helm", *args, "shop", "chart", "-n", space.namespace]
        subprocess.run(command, cwd=space.folder, env=env, check=True, capture_output=True)

    release = ("--helm-release", "shop", "-n", space.namespace)
    git = (*release, "--chart", "chart", "--values", "base.yaml", "--values", "prod.yaml")
    helm("install", "-f", "base.yaml", "-f", "prod.yaml")
    assert space.report(*release, "--chart", "shop.tgz", *git[-2:], exits=0)["notes"] == []

    helm("upgrade", "--reuse-values", "--set", "colour=laptop,box.size=huge,token=note-canary")
    assert "Git was not consulted" in space.report(*release, exits=0)["notes"][0]
    report = space.report(*git, exits=1)
    [resource] = report["resources"]
    assert {f["path"]: (f["desired"], f["live"]) for f in resource["findings"]} == {
        "data.colour": ("blue", "laptop"),
        "data.size": ("small", "huge"),
    }
    assert report["notes"] == ["shop: these values differ from Git's: box.size, colour, token"]

    space.undrift("heal", *git, "--only", "configmap/shop:data.size", "--yes", exits=0)
    assert space.get("configmap/shop")["data"]["size"] == "small"
    space.undrift("adopt", *git, "--yes", exits=0)
    assert (space.folder / "prod.yaml").read_text() == "colour: laptop # agreed\n"
    space.patch("configmap/shop", {"data": {"size": "wide"}})
    space.undrift("adopt", *git, "--values-file", "base.yaml", "--yes", exits=0)
    assert (space.folder / "base.yaml").read_text() == "colour: grey\nbox:\n  size: wide\n"
    space.report(*git, exits=0)
    assert "is no chart" in space.undrift("diff", *release, "--chart", ".", exits=2).stdout
    space.write("sealed.yaml", "colour: ENC[AES256_GCM,data:x]\nsops: {mac: x}\n")
    sealed = space.undrift("heal", *git, "--values", "sealed.yaml", "--yes", exits=2)
    assert "encrypted with SOPS" in sealed.stdout + sealed.stderr


@pytest.mark.parametrize(
    ("sources", "message"),
    [
        (Sources(helm_releases=("a",), values=("v.yaml",)), "pass --chart"),
        (Sources(helm_releases=("a", "b"), chart="c"), "for one release"),
        (Sources(all_helm_releases=True, chart="c"), "for one release"),
        (Sources(helm_releases=("a",), checkout="."), "nothing reads --checkout"),
        (Sources(files=("a.yaml",), revision="main"), "nothing reads --revision"),
    ],
)
def test_a_flag_that_would_have_no_effect_is_an_error(sources, message):
    with pytest.raises(InputError, match=message):
        check_sources(sources)


def test_a_kustomization_with_an_encrypted_secret_is_compared_by_key(tmp_path):
    secret = {
        "apiVersion": "v1",
        "kind": "Secret",
        "metadata": {"name": "db"},
        "stringData": {"password": "ENC[AES256_GCM,data:AA==,iv:AA==,tag:AA==,type:str]"},
        "sops": {"mac": "ENC[AES256_GCM,data:AA==,type:str]"},
    }
    write_files(tmp_path, {"db.yaml": secret, "kustomization.yaml": "resources: [db.yaml]"})
    [desired] = build(tmp_path)
    assert (desired.encrypted, desired.volatile) == (True, (("stringData", "password"),))
    assert "ENC[" not in str(desired.manifest)
