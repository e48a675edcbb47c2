import json
from pathlib import Path

import pytest

from tests.support.repos import chart, git
from tests.support.samples import config_map
from undrift.model.objects import Origin

TREE = {
    "app/a.yaml": [config_map("a")],
    "app/.hidden.yml": [config_map("hidden")],
    "app/b.json": json.dumps(config_map("b")),
    "app/loud.YAML": [config_map("loud")],
    "app/deep/c.yaml": [config_map("c")],
    "app/deep/er/d.yaml": [config_map("d")],
    "other.yaml": [config_map("other")],
}


@pytest.mark.parametrize(
    ("directory", "names"),
    [
        ({}, "hidden a b"),
        ({"recurse": True}, "hidden a b c d"),
        ({"recurse": True, "include": "deep/*"}, "c d"),
        ({"recurse": True, "include": "{a.yaml,*/[cd].yaml}", "exclude": "*er/*"}, "a c"),
        ({"disableExtensionFilter": True}, "hidden a b loud"),
    ],
)
def test_files_are_chosen_as_argo_cd_chooses_them(argo, repo, directory, names):
    repo.commit(TREE)
    assert list(argo.objects(repo.source("app", directory=directory))) == names.split()


def test_each_object_knows_its_file_line_and_commit(argo, repo):
    commit = repo.commit({"app/two.yaml": [config_map("a", x="1"), config_map("b")]})
    origins = [desired.origin for desired in argo.target(repo.source("app")).objects]
    assert origins == [Origin("app/two.yaml", 1, commit), Origin("app/two.yaml", 8, commit)]


def test_yaml_that_is_no_manifest_is_skipped(argo, repo):
    repo.commit(
        {
            "a.yaml": [config_map("a")],
            "values.yaml": "replicas: 2",
            "broken.yaml": "a: [",
            "marked.yaml": "# +argocd:skip-file-rendering\napiVersion: v1\nkind: [\nmetadata:",
        }
    )
    assert list(argo.objects(repo.source())) == ["a"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("apiVersion: v1\nkind: ConfigMap\nmetadata: [", "bad.yaml:"),
        ("version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n", "Git LFS"),
    ],
)
def test_a_manifest_that_cannot_be_read_fails_the_app(argo, repo, content, cause):
    repo.commit({"bad.yaml": content})
    assert cause in argo.error(repo.source())


def test_a_missing_path_is_an_error_and_not_an_empty_app(argo, repo):
    repo.commit(TREE)
    assert '"gone" is not a folder' in argo.error(repo.source("gone"))


def test_hooks_are_not_desired(argo, repo):
    def annotated(name, key, value):
        return config_map(name) | {"metadata": {"name": name, "annotations": {key: value}}}

    nameless = {"generateName": "migrate-", "annotations": {"argocd.argoproj.io/hook": "PreSync"}}
    objects = [
        annotated("skip", "argocd.argoproj.io/hook", "Skip"),
        annotated("test", "helm.sh/hook", "test"),
        annotated("crd", "helm.sh/hook", "crd-install"),
        config_map() | {"metadata": nameless},
    ]
    repo.commit({"all.yaml": objects})
    assert list(argo.objects(repo.source())) == ["crd"]


def test_the_last_duplicate_wins_across_sources(argo, repo):
    placed = config_map(n="2") | {"metadata": {"name": "flags", "namespace": argo.namespace}}
    repo.commit({"one/a.yaml": [config_map(n="1")], "two/a.yaml": [placed]})
    (desired,) = argo.target([repo.source("one"), repo.source("two")]).objects
    assert desired.manifest["data"] == {"n": "2"}
    assert "one/a.yaml" in desired.warnings[0].message


def test_links_within_the_repository_are_followed(argo, repo):
    repo.commit({"shared/a.yaml": [config_map("a")], "app/a.yaml": Path("../shared/a.yaml")})
    assert list(argo.objects(repo.source("app"))) == ["a"]


def test_a_submodule_is_fetched_at_its_recorded_commit(argo, server, repo):
    library = server.repository("library")
    commit = library.commit({"a.yaml": [config_map(n="1")]})
    library.commit({"a.yaml": [config_map(n="2")]})
    (repo.folder / "vendor").mkdir()
    git(repo.folder, "update-index", "--add", "--cacheinfo", f"160000,{commit},vendor")
    repo.commit({".gitmodules": '[submodule "v"]\npath = vendor\nurl = ../library.git\n'})
    assert argo.data(repo.source("vendor")) == {"n": "1"}


def test_jsonnet_gets_variables_arguments_and_libraries(argo, repo):
    program = """function(colour, count) [(import 'map.libsonnet')({
        colour: colour, count: std.toString(count + 1), app: std.extVar('app'),
        text: importstr 'near.txt'})]"""
    library = (
        "function(data) {apiVersion: 'v1', kind: 'ConfigMap', metadata: {name: 'a'}, data: data}"
    )
    repo.commit({"app/main.jsonnet": program, "app/near.txt": "hi", "lib/map.libsonnet": library})
    jsonnet = {
        "extVars": [{"name": "app", "value": "$ARGOCD_APP_NAME-${UNKNOWN}$$"}],
        "tlas": [{"name": "colour", "value": "red"}, {"name": "count", "value": "1", "code": True}],
        "libs": ["lib"],
    }
    data = argo.data(repo.source("app", directory={"jsonnet": jsonnet}))
    assert data == {"colour": "red", "count": "2", "app": "shop-$", "text": "hi"}


def test_a_kustomization_beats_a_chart_unless_kustomize_is_off(argo, repo):
    overlay = {"kustomization.yaml": "resources: [a.yaml]", "a.yaml": [config_map("a")]}
    repo.commit(chart({"a": "1"}) | overlay)
    assert list(argo.objects(repo.source(helm={}))) == ["a"]
    argo.configure({"kustomize.enable": "false"})
    assert list(argo.objects(repo.source())) == ["shop"]


def test_two_tools_in_one_source_are_an_error(argo, repo):
    repo.commit(TREE)
    source = repo.source(helm={"releaseName": "a"}, directory={"recurse": True})
    assert "both helm and directory" in argo.error(source)


def test_override_files_change_the_tool_settings_but_not_the_place(argo, repo):
    overrides = {
        "app/.argocd-source.yaml": {"path": ".", "directory": {"recurse": True, "include": "a*"}},
        "app/.argocd-source-shop.yaml": {"directory": {"include": "deep/*", "exclude": None}},
    }
    repo.commit(TREE | overrides)
    assert list(argo.objects(repo.source("app", directory={"exclude": "*"}))) == ["c", "d"]


@pytest.mark.parametrize(
    ("fields", "status"), [({"plugin": {}}, None), ({}, {"sourceType": "Plugin"})]
)
def test_a_plugin_app_says_what_it_needs(argo, repo, fields, status):
    assert "--argocd-server" in argo.error(argo.app(repo.source(**fields), status=status))
