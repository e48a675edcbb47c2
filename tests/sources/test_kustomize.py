import subprocess

import pytest
import yaml

from tests.support.repos import below, chart, write_files
from tests.support.samples import config_map, deployment, secret, service
from undrift.fetch.fetcher import Remote
from undrift.model.errors import InputError, RenderError
from undrift.render.kustomize import build
from undrift.render.references import remote_base

IMAGE, DIGEST = "registry.example.com/web", "sha256:" + "a" * 64
TREE = {
    "base/kustomization.yaml": {"resources": ["all.yaml"]},
    "base/all.yaml": [deployment(), service()],
    "extra/kustomization.yaml": {
        "apiVersion": "kustomize.config.k8s.io/v1alpha1",
        "kind": "Component",
        "resources": ["map.yaml"],
    },
    "extra/map.yaml": [config_map()],
    "prod/kustomization.yaml": {
        "resources": ["../base"],
        "namePrefix": "old-",
        "commonAnnotations": {"team": "old"},
        "labels": [{"pairs": {"tier": "old"}}],
        "images": [{"name": IMAGE, "newName": "mirror.example.com/web", "newTag": "2.0"}],
        "replicas": [{"name": "web", "count": 3}],
    },
}
LABELS = {"commonLabels": {"env": "$ARGOCD_APP_NAME"}}


@pytest.mark.parametrize(
    ("overrides", "edits"),
    [
        (
            {"namePrefix": "a-", "nameSuffix": "-z", "namespace": "there"},
            ["set nameprefix -- a-", "set namesuffix -- -z", "set namespace -- there"],
        ),
        *(
            ({"images": [image]}, [f"set image {image}"])
            for image in (
                f"{IMAGE}:3.0",
                f"{IMAGE}=*:3.0",
                f"{IMAGE}=other:5000/web",
                f"{IMAGE}=other/web:*",
                f"{IMAGE}@{DIGEST}",
                f"{IMAGE}=other/web:4@{DIGEST}",
                "mirror.example.com/web:5",
            )
        ),
        ({"replicas": [{"name": "web", "count": "0"}]}, ["set replicas web=0"]),
        (LABELS, ["add label env:shop"]),
        (LABELS | {"labelWithoutSelector": True}, ["add label env:shop --without-selector"]),
        (
            LABELS | {"labelWithoutSelector": True, "labelIncludeTemplates": True},
            ["add label env:shop --without-selector --include-templates"],
        ),
        (
            {"commonAnnotations": {"team": "$X", "b": '"a:1"'}, "forceCommonAnnotations": True},
            ['add annotation --force team:$X b:"a:1"'],
        ),
        (
            {"commonAnnotations": {"app": "$ARGOCD_APP_NAME"}, "commonAnnotationsEnvsubst": True},
            ["add annotation app:shop"],
        ),
        (
            {"components": ["../extra", "../gone"], "ignoreMissingComponents": True},
            ["add component ../extra"],
        ),
    ],
)
def test_an_override_gives_what_kustomize_edit_gives(argo, repo, overrides, edits):
    repo.commit(TREE)
    for command in [*(f"edit {edit}" for edit in edits), "build"]:
        built = subprocess.run(
            ["kustomize", *command.split()],
            cwd=repo.folder / "prod",
            capture_output=True,
            check=True,
        )
    objects = argo.target(repo.source("prod", kustomize=overrides)).objects
    assert [desired.manifest for desired in objects] == list(yaml.safe_load_all(built.stdout))


def test_an_annotation_that_is_there_already_needs_force(argo, repo):
    repo.commit(TREE)
    source = repo.source("prod", kustomize={"commonAnnotations": {"team": "new"}})
    assert "forceCommonAnnotations" in argo.error(source)


def test_overrides_work_with_only_kubectl_and_touch_no_other_app(argo, repo, programs):
    repo.commit(TREE)
    programs.keep_only("git", "kubectl")
    patch = {
        "target": {"kind": "Deployment"},
        "patch": "- {op: add, path: /spec/paused, value: true}",
    }
    patched = argo.app(repo.source("prod", kustomize={"patches": [patch]}), "patched")
    loaded = argo.load(patched, argo.app(repo.source("prod"), "plain"))
    assert [t.objects[-1].manifest["spec"].get("paused") for t in loaded.targets] == [True, None]
    assert loaded.targets[0].objects[0].origin.file == "prod"


def test_remote_bases_and_files_are_fetched_and_followed(argo, server, repo):
    library = server.repository("library")
    server.pages["/plain.yaml"] = [config_map("plain")]
    resources = [f"{library.url}//deep/base?ref=main", f"{server.url}/plain.yaml"]
    repo.commit({"app/kustomization.yaml": {"resources": resources}})
    for number in "12":
        base = {"kustomization.yaml": "resources: [a.yaml]", "a.yaml": [config_map(n=number)]}
        library.commit(below("deep/base", base))
        objects = argo.objects(repo.source("app"))
        assert (set(objects), objects["flags"]["data"]) == ({"flags", "plain"}, {"n": number})


@pytest.mark.parametrize(
    ("text", "address", "revision", "folder"),
    [
        ("github.com/o/r/a/b?ref=v1", "https://github.com/o/r", "v1", "a/b"),
        ("https://example.com/g/sub/r//a?version=v2", "https://example.com/g/sub/r", "v2", "a"),
        ("git@example.com:o/r.git/a", "git@example.com:o/r.git", "", "a"),
        ("ssh://git@example.com:2222/o/r.git", "ssh://git@example.com:2222/o/r.git", "", ""),
        ("git::https://example.com/o/p/_git/r/a", "https://example.com/o/p/_git/r", "", "a"),
    ],
)
def test_the_forms_of_a_remote_base(text, address, revision, folder):
    assert remote_base(text) == (Remote("git", address, revision), folder)


def test_build_options_allow_charts_and_files_from_other_folders(argo, server, repo):
    url = server.publish_chart(chart({"a": "{{ .Values.a }}", "year": '{{ now | date "2006" }}'}))
    entry = {"name": "shop", "repo": url, "version": "1.0.0", "valuesFile": "../values.yaml"}
    repo.commit({"app/kustomization.yaml": {"helmCharts": [entry]}, "values.yaml": "a: shared"})
    assert "--enable-helm" in argo.error(repo.source("app"))
    argo.configure(
        {"kustomize.buildOptions": "--enable-helm --load-restrictor LoadRestrictionsNone"}
    )
    (desired,) = argo.target(repo.source("app")).objects
    assert (desired.manifest["data"]["a"], desired.volatile) == ("shared", (("data", "year"),))


def test_built_in_plugins_work_inline_from_a_file_and_from_a_folder(argo, repo):
    def prefixer(prefix):
        head = {"apiVersion": "builtin", "kind": "PrefixSuffixTransformer"}
        fields = [{"path": "metadata/name"}]
        return head | {"metadata": {"name": prefix}, "prefix": prefix, "fieldSpecs": fields}

    transformers = [yaml.safe_dump(prefixer("a")), "b.yaml", "folder"]
    repo.commit(
        {
            "kustomization.yaml": {"resources": ["map.yaml"], "transformers": transformers},
            "map.yaml": [config_map()],
            "b.yaml": prefixer("b"),
            "folder/kustomization.yaml": "resources: [c.yaml]",
            "folder/c.yaml": prefixer("c"),
        }
    )
    assert list(argo.objects(repo.source())) == ["cbaflags"]


@pytest.mark.parametrize("overrides", [{}, {"namePrefix": "a-"}])
def test_an_error_names_files_as_the_repository_does(argo, repo, overrides):
    repo.commit({"prod/kustomization.yaml": "resources: [gone.yaml]"})
    message = argo.error(repo.source(path="prod", kustomize=overrides))
    assert "'prod/gone.yaml'" in message
    assert "undrift-" not in message


def test_a_local_kustomization_is_built(tmp_path):
    write_files(tmp_path, TREE)
    assert {d.manifest["metadata"]["name"] for d in build(tmp_path / "prod")} == {"old-web"}
    with pytest.raises(InputError, match=r"no kustomization\.yaml"):
        build(tmp_path)


@pytest.mark.parametrize(
    "files",
    [
        {"kustomization.yaml": {"secretGenerator": [{"name": "a", "literals": ["canary"]}]}},
        {"kustomization.yaml": {"secretGenerator": [{"name": "a", "literals": ["k=canary"] * 2}]}},
        {"a.yaml": [secret(k="canary") | {"metadata": {}}]},
        {"a.yaml": [{"stringData": {"k": "canary"}}]},
        {"a.yaml": "{apiVersion: v1, kind: Secret, metadata: {name: a}, data: {k: !!int canary}}"},
        {"kustomization.yaml": {"patches": [{"patch": "stringData:\n  k: canary"}]}},
        {"kustomization.yaml": {"patchesStrategicMerge": ["stringData:\n  k: canary"]}},
        {"kustomization.yaml": {"patches": [{"patch": "- {op: add, path: /a, value: canary}"}]}},
        {"kustomization.yaml": "secretGenerator: [{name: a, envs: [e]}]", "e": b"k=canary\xff"},
    ],
)
def test_an_error_from_kustomize_quotes_no_secret(tmp_path, files):
    write_files(tmp_path, {"kustomization.yaml": "resources: [a.yaml]"} | files)
    with pytest.raises(RenderError, match="kustomize build failed") as raised:
        build(tmp_path)
    assert "canary" not in str(raised.value)
    assert "99 97 110" not in str(raised.value)
