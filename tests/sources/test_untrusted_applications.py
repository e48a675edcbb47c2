"""Each case aims only at files and servers that the test made."""

import json
import os
from pathlib import Path

import pytest
import yaml

from tests.support.repos import archive, below, chart, git
from tests.support.samples import config_map
from undrift.model.policy import ArgoCD

VALUES = chart({"values": "{{ toJson .Values }}"})
PLAIN = {"a.yaml": [config_map()]}
UP = "../" * 30
UNRESTRICTED = {"kustomize.buildOptions": "--enable-helm --load-restrictor LoadRestrictionsNone"}


def errors(argo, *sources):
    loaded = argo.load(*sources)
    assert not loaded.targets
    return [failure.message for failure in loaded.errors]


def test_only_network_addresses_are_fetched(argo, server, repo, programs):
    repo.commit(PLAIN)
    programs.record("git")
    addresses = [
        str(repo.folder),
        f"file://{repo.folder}",
        "ext::true",
        "--upload-pack=true",
        f"git://{server.host}/repo.git",
        f"ssh://-v@{server.host}/repo.git",
        "git@127.0.0.1:--help",
        f"{server.url}/other/../repo.git",
        f"{repo.url}\nx",
    ]
    sources = [repo.source(repoURL=address) for address in addresses]
    sources.append({"repoURL": f"file://{repo.folder}", "chart": "shop", "targetRevision": "1.0.0"})
    assert all("is not allowed" in message for message in errors(argo, *sources))
    assert not programs.calls()


def test_no_field_becomes_an_option_or_a_template(argo, server, repo):
    repo.commit(VALUES)
    sources = [
        repo.source(targetRevision="--help"),
        repo.source(helm={"releaseName": '{{ env "HOME" }}'}),
        repo.source(helm={"fileParameters": [{"name": "a=x,b", "path": "Chart.yaml"}]}),
        {"repoURL": server.url, "chart": "../shop", "targetRevision": "1.0.0"},
        {"repoURL": f"oci://{server.host}/shop", "path": ".", "targetRevision": "../../x"},
    ]
    assert all(" is not " in message for message in errors(argo, *sources))
    helm = {"parameters": [{"name": "--help", "value": "a"}]}
    assert json.loads(argo.data(repo.source(helm=helm))["values"]) == {"--help": "a"}


def test_paths_and_links_stay_in_the_repository(argo, repo, outside):
    private = outside / "private.yaml"
    dependency = {"name": "private", "version": "1.0.0", "repository": f"file://{UP}{outside}"}
    repo.commit(
        below("chart", VALUES)
        | below("linking", VALUES | {"templates/link.yaml": private})
        | below("depending", chart({"a": "1"}, dependencies=[dependency]))
        | below("good", PLAIN)
        | {
            "folder": outside,
            "plain/link.yaml": Path(f"{UP}{private}"),
            "link.yaml": private,
            "overridden/.argocd-source.yaml": private,
        }
    )
    lender = repo.source("", ref="values")
    sources = [
        *map(repo.source, (str(outside), f"{UP}{outside}", "folder", "plain", "overridden")),
        *map(repo.source, ("linking", "depending")),
        repo.source("chart", helm={"valueFiles": [f"{UP}{private}"]}),
        repo.source("chart", helm={"valueFiles": ["/link.yaml"], "ignoreMissingValueFiles": True}),
        repo.source("chart", helm={"valueFiles": ["/folder/*.yaml"]}),
        repo.source("chart", helm={"fileParameters": [{"name": "a", "path": f"{UP}{private}"}]}),
        [repo.source("chart", helm={"valueFiles": [f"$values/{UP}{private}"]}), lender],
    ]
    for message in errors(argo, *sources):
        assert "outside the repository" in message
    assert "not allowed" in argo.error(
        repo.source("chart", helm={"valueFiles": [f"file://{private}"]})
    )
    assert list(argo.objects(repo.source("good"))) == ["flags"]


def test_a_comma_in_a_file_name_names_no_second_file(argo, repo, outside):
    name = f"a.yaml,{outside}/private.yaml"
    repo.commit(VALUES | {"a.yaml": "a: 1", name: "b: 2"})
    assert argo.data(repo.source(helm={"valueFiles": [name]})) == {"values": '{"b":2}'}


def test_a_values_schema_opens_no_other_file(argo, repo, outside):
    (outside / "schema.json").write_text('{"required": ["private"]}')
    schema = json.dumps({"$ref": f"file://{outside}/schema.json"})
    repo.commit(VALUES | {"values.schema.json": schema})
    assert argo.data(repo.source()) == {"values": "{}"}


def test_a_submodule_cannot_be_a_local_repository(argo, server, repo):
    local = server.repository("local")
    commit = local.commit(PLAIN)
    (repo.folder / "vendor").mkdir()
    git(repo.folder, "update-index", "--add", "--cacheinfo", f"160000,{commit},vendor")
    repo.commit({".gitmodules": f'[submodule "v"]\npath = vendor\nurl = {local.folder}\n'})
    assert "the submodule vendor: the address" in argo.error(repo.source("vendor"))


def test_a_repository_cannot_call_the_users_git_filters(argo, repo, tmp_path):
    repo.commit(PLAIN | {".gitattributes": "* filter=mine"})
    git(tmp_path, "config", "--global", "filter.mine.smudge", f"touch {tmp_path}/ran; cat")
    assert list(argo.objects(repo.source())) == ["flags"]
    assert not (tmp_path / "ran").exists()


def test_an_archive_holds_only_regular_files_of_its_own(argo, server, outside, monkeypatch):
    monkeypatch.setattr("undrift.fetch.archives.MOST_UNPACKED_BYTES", 1 << 20)
    cases = {
        "which is outside it": {f"{UP}{outside}/written": "x"},
        "not a regular file": {"templates/link.yaml": outside / "private.yaml"},
        "unpacks to more than": {"large": bytes(2 << 20)},
    }
    for number, (cause, files) in enumerate(cases.items()):
        server.push("shop", f"{number}.0.0", archive(below("shop", VALUES | files)))
        source = {"repoURL": server.host, "chart": "shop", "targetRevision": f"{number}.0.0"}
        assert cause in argo.error(source)
    assert not (outside / "written").exists()


def test_a_layer_must_match_its_digest(argo, server):
    server.push("shop", "1.0.0", archive(below("shop", VALUES)))
    (blob,) = (page for page in server.pages if "/blobs/" in page)
    server.pages[blob] = archive(below("shop", chart({"a": "other"})))
    source = {"repoURL": server.host, "chart": "shop", "targetRevision": "1.0.0"}
    assert "digest" in argo.error(source)


def test_a_redirect_cannot_lead_to_a_local_file(argo, server, repo, outside):
    repo.commit(VALUES)
    server.pages["/v.yaml"] = lambda _: (302, {"Location": f"file://{outside}/private.yaml"}, b"")
    assert "not allowed" in argo.error(repo.source(helm={"valueFiles": [f"{server.url}/v.yaml"]}))


def test_a_kustomization_stays_in_the_repository_even_unrestricted(argo, server, repo, outside):
    argo.configure(UNRESTRICTED)
    folder, file = f"{UP}{outside}", f"{outside}/private.yaml"
    generator = {"apiVersion": "builtin", "kind": "ConfigMapGenerator", "metadata": {"name": "a"}}
    reader = generator | {"files": [file]}
    library = server.repository("library")
    library.commit({"kustomization.yaml": {"resources": [folder]}})
    cases = [
        {"resources": [folder]},
        {"Resources": [file]},
        {"resources": ["link"]},
        {"resources": [library.url]},
        {"resources": [f"{library.url}//{folder}"]},
        {"components": [folder]},
        {"patches": [{"path": file}]},
        {"patchesStrategicMerge": [file]},
        {"configMapGenerator": [{"name": "a", "files": [f"key={file}"]}]},
        {"secretGenerator": [{"name": "a", "envs": [file]}]},
        {"generators": [yaml.safe_dump(reader)]},
        {"generators": ["../reader.yaml"]},
        {"generators": ["../patched"]},
        {"helmGlobals": {"chartHome": str(outside.parent)}, "helmCharts": [{"name": "outside"}]},
        {"helmCharts": [{"name": "a", "additionalValuesFiles": [file]}]},
    ]
    patch = json.dumps([{"op": "add", "path": "/files", "value": [file]}])
    patches = [{"target": {"name": "a"}, "patch": patch}]
    repo.commit(
        {f"{n}/kustomization.yaml": case for n, case in enumerate(cases)}
        | {
            "2/link": outside,
            "reader.yaml": reader,
            "patched/a.yaml": generator,
            "patched/kustomization.yaml": {"resources": ["a.yaml"], "patches": patches},
            "good/kustomization.yaml": {"resources": []},
        }
    )
    sources = [repo.source(str(n)) for n in range(len(cases))]
    sources.append(repo.source("good", kustomize={"components": [folder]}))
    sources.append(repo.source("good", kustomize={"patches": [{"path": file}]}))
    for message in errors(argo, *sources):
        assert "outside the repository" in message


def test_a_kustomization_cannot_steer_git_or_helm(argo, repo):
    argo.configure(UNRESTRICTED)
    cases = [
        ({"resources": [f"file://{repo.folder}//0"]}, "not allowed"),
        ({"resources": [f"{repo.url}?ref=--help"]}, "not a revision"),
        ({"helmCharts": [{"name": "a", "releaseName": "--help"}]}, "cannot be passed"),
        ({"helmCharts": [{"name": "../a"}]}, "cannot be passed"),
        ({"helmCharts": [{"name": "a", "repo": f"file://{repo.folder}"}]}, "not allowed"),
        ({"helmGlobals": {"configHome": "plugins"}}, "not allowed"),
    ]
    repo.commit({f"{n}/kustomization.yaml": case for n, (case, _) in enumerate(cases)})
    messages = errors(argo, *(repo.source(str(n)) for n in range(len(cases))))
    for message, (_, cause) in zip(messages, cases, strict=True):
        assert cause in message


def test_build_options_cannot_turn_on_programs(argo, repo, programs):
    options = "--enable-alpha-plugins --enable-exec --helm-command ./x -o out --enable-helm"
    argo.configure({"kustomize.buildOptions": options})
    repo.commit(PLAIN | {"kustomization.yaml": "resources: [a.yaml]"})
    programs.record("kustomize")
    assert list(argo.objects(repo.source())) == ["flags"]
    assert [call.split()[3:] for call in programs.calls()] == [["--enable-helm"]]


def test_a_tool_sees_none_of_the_users_variables(argo, repo, programs, monkeypatch, tmp_path):
    monkeypatch.setenv("CLOUD_TOKEN", "canary")
    repo.commit(VALUES)
    programs.add("helm", f"env > {tmp_path}/seen")
    argo.load(repo.source())
    assert f"KUBECONFIG={os.devnull}" in (tmp_path / "seen").read_text()
    assert "canary" not in (tmp_path / "seen").read_text()


def test_jsonnet_imports_stay_in_the_repository(argo, repo, outside):
    private = outside / "private.yaml"
    programs = [f"importstr '{private}'", f"importbin '{UP}{private}'", "importstr 'link'", "[]"]
    repo.commit(
        {f"{n}/main.jsonnet": text for n, text in enumerate(programs)} | {"2/link": private}
    )
    code = {"name": "a", "value": f"importstr '{private}'", "code": True}
    repo.commit({"code/main.jsonnet": "std.extVar('a')"})
    sources = [repo.source(str(n)) for n in range(3)]
    sources.append(repo.source("3", directory={"jsonnet": {"libs": [f"{UP}{outside}"]}}))
    sources.append(repo.source("code", directory={"jsonnet": {"extVars": [code]}}))
    for message in errors(argo, *sources):
        assert "outside the repository" in message


def test_a_render_that_never_ends_is_stopped_and_the_rest_go_on(argo, repo):
    endless = "local f(n) = if n == 0 then 0 else f(n - 1) + f(n - 1); f(90)"
    repo.commit({"slow/main.jsonnet": endless} | below("good", PLAIN))
    argo.target(repo.source("good"))
    argo.policy = ArgoCD(timeout_seconds=2)
    loaded = argo.load(repo.source("slow"), repo.source("good"))
    assert "was stopped after 2 s" in loaded.errors[0].message
    assert len(loaded.targets) == 1


@pytest.mark.parametrize(
    "spec",
    [None, [], {"source": "x"}, {"sources": [{}]}, {"source": {"repoURL": "x", "helm": []}}],
)
def test_a_malformed_application_is_one_error(argo, spec):
    assert "its s" in argo.error(argo.app({}) | {"spec": spec, "status": {"history": 3}})
