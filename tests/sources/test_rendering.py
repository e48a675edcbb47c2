"""Where a render follows Argo CD and Helm in detail, and what it does without the cache."""

import json
from pathlib import Path

import pytest

from tests.support.repos import archive, below, chart, git
from tests.support.samples import config_map
from tests.support.tools import helm3
from undrift.fetch.credentials import FixedKeyring
from undrift.fetch.fetcher import Fetcher, Remote
from undrift.fetch.store import Store
from undrift.model import globs
from undrift.model.blocks import typed
from undrift.model.errors import RenderError
from undrift.model.policy import ArgoCD
from undrift.render import kustomization
from undrift.render.cache import RenderCache
from undrift.render.programs import HelmFinder
from undrift.render.result import Capabilities
from undrift.render.stage import Overlay
from undrift.sources.argocd.plan import Step
from undrift.sources.argocd.renderer import Renderer, Subject
from undrift.sources.argocd.repo_server.job import Identity, ToolSettings
from undrift.sources.argocd.repo_server.source import Source

PLAIN = {"a.yaml": [config_map(n="1")]}
LAYER = "application/vnd.oci.image.layer.v1.tar+gzip"
HELM_VERSION = chart({"helm": "{{ .Capabilities.HelmVersion.Version | trunc 2 }}"})


@pytest.fixture
def store():
    made = Store(ArgoCD())
    yield made
    made.close()


@pytest.fixture
def render(store):
    """Renders a source with no cluster, as one long-lived process would."""

    def run(given, policy=None, *, fresh=False, **settings):
        source = typed(given, Source, "the source")
        with Fetcher(store, FixedKeyring(), fresh=fresh) as fetcher:
            step = Step(source, fetcher.resolve(source.remote(source.target_revision)))
            app = Identity("shop", "shop", "default", "shop")
            renderer = Renderer(store, ToolSettings(**settings), policy or ArgoCD())
            return renderer.render(Subject(app, (step,), Capabilities(), fetcher), step)

    return run


def data(rendered):
    return {k: v for desired in rendered.objects for k, v in desired.manifest["data"].items()}


def volatile(rendered):
    return {path[-1] for desired in rendered.objects for path in desired.volatile}


@pytest.mark.parametrize("folder", ["charts/shop", "."])
def test_the_helm_of_that_argo_cd_runs_and_a_wrong_one_is_noted(render, repo, programs, folder):
    overlay = {"kustomization.yaml": {"helmCharts": [{"name": "shop"}]}}
    repo.commit(below("charts/shop", HELM_VERSION | {"values.yaml": "{}"}) | overlay)
    third = helm3()
    programs.keep_only("git", "helm", "kustomize")

    def rendered(version, **policy):
        options = {"argocd_version": version, "kustomize_options": ("--enable-helm",)}
        found = render(repo.source(folder), ArgoCD(**policy), **options)
        return data(found)["helm"], " ".join(found.notes)

    assert rendered(None) == rendered((3, 5)) == ("v4", "")
    for _ in ("rendered", "cached"):
        used, note = rendered((3, 4))
        assert used == "v4"
        assert "runs Helm 3, but it was rendered with Helm 4" in note
    assert rendered((3, 4), helm3=str(third)) == ("v3", "")
    with pytest.raises(RenderError, match="the policy names /no/helm"):
        rendered((3, 4), helm3="/no/helm")
    (programs.folder / "helm3").symlink_to(third)
    assert (rendered((3, 4)), rendered((3, 5))) == (("v3", ""), ("v4", ""))


def test_which_mention_of_a_value_file_counts_depends_on_argo_cd(render, repo):
    repo.commit(chart({"x": "{{ .Values.x }}"}) | {"a.yaml": "x: a", "b.yaml": "x: b"})
    source = repo.source(helm={"valueFiles": ["a.yaml", "b.yaml", "a.yaml"]})
    assert [data(render(source, argocd_version=(3, n)))["x"] for n in (3, 4)] == ["a", "b"]


def test_a_fresh_render_sees_a_chart_that_was_pushed_again_and_mends_the_cache(render, server):
    url = server.publish_chart(chart({"a": "old"}))
    source = {"repoURL": url, "chart": "shop", "targetRevision": "1.0.0"}
    assert data(render(source)) == {"a": "old"}
    # The index keeps the old digest, which helm does not check.
    server.pages["/charts/shop-1.0.0.tgz"] = archive(below("shop", chart({"a": "new"})))
    assert data(render(source)) == {"a": "old"}
    assert data(render(source, fresh=True)) == {"a": "new"}
    assert (
        data(render(source)) == data(render(source | {"helm": {"values": "b: 1"}})) == {"a": "new"}
    )


def test_a_fresh_render_downloads_a_dependency_again(render, server, repo):
    url = server.publish_chart(chart({"a": "old"}, "db"))
    wanted = [{"name": "db", "version": "1.0.0", "repository": url}]
    repo.commit(chart({"b": "1"}, dependencies=wanted))
    assert data(render(repo.source()))["a"] == "old"
    server.publish_chart(chart({"a": "new"}, "db"))
    assert data(render(repo.source(), fresh=True))["a"] == "new"


def test_a_base_on_a_branch_is_a_caveat_and_a_fresh_render_follows_it(render, server, repo):
    base = server.repository("base")
    commit = base.commit(PLAIN | {"kustomization.yaml": "resources: [a.yaml]"})
    refs = {"moving": "main", "pinned": commit}
    repo.commit(
        {f"{k}/kustomization.yaml": {"resources": [f"{base.url}?ref={v}"]} for k, v in refs.items()}
    )
    assert render(repo.source("pinned")).caveats == ()
    for _ in ("rendered", "cached"):
        (caveat,) = render(repo.source("moving")).caveats
        assert caveat.startswith(f"{base.url} is not pinned")
    base.commit({"a.yaml": [config_map(n="2")]})
    assert data(render(repo.source("moving"), fresh=True)) == {"n": "2"}


LOOKUPS = {
    "steady": 'lookup {{ "lookup" }} {{ .Values.lookup }}',
    "field": '{{ with lookup "v1" "Secret" "n" "db" }}{{ .data.password }}{{ else }}x{{ end }}',
    "indexed": '{{ get ((lookup "v1" "Secret" "n" "db").data | default dict) .Values.key }}',
    "spec": '{{ $s := lookup "v1" "Service" "n" "a" }}{{ if $s }}{{ $s.spec.clusterIP }}{{ end }}',
    "dug": '{{ lookup "apps/v1" "Deployment" "n" "a" | dig "spec" "replicas" 1 }}',
    "listed": '{{ range (lookup "v1" "Node" "" "").items }}{{ .metadata.name }}{{ end }}',
    "viaValues": "{{ tpl .Values.text . }}",
}


@pytest.mark.parametrize("folder", ["charts/shop", "."])
def test_what_a_chart_looks_up_is_volatile(render, repo, folder):
    values = {"key": "indexed", "text": '{{ lookup "v1" "Secret" "n" "db" | empty }}'}
    guard = '{{ if not (lookup "v1" "ConfigMap" "n" "flags") }}'
    once = guard + json.dumps(config_map(n="1")) + "{{ end }}"
    files = chart(LOOKUPS) | {"values.yaml": values, "templates/once.yaml": once}
    repo.commit(
        below("charts/shop", files) | {"kustomization.yaml": {"helmCharts": [{"name": "shop"}]}}
    )
    rendered = render(repo.source(folder), kustomize_options=("--enable-helm",))
    assert volatile(rendered) == set(LOOKUPS) - {"steady"}
    assert (len(rendered.objects), rendered.unnamed, data(rendered)["field"]) == (2, (), "x")


def test_if_a_chart_fails_on_what_it_finds_any_secret_value_is_volatile(render, repo):
    guard = '{{ if lookup "v1" "Secret" "n" "db" }}{{ fail "installed already" }}{{ end }}'
    secret = "{apiVersion: v1, kind: Secret, metadata: {name: db}, stringData: {password: x}}"
    repo.commit(chart({"a": guard}) | {"templates/secret.yaml": secret})
    assert volatile(render(repo.source())) == {"password"}


def test_helmignore_holds_for_a_dependency_in_a_folder(render, repo):
    near = chart({"files": '{{ range $n, $_ := .Files.Glob "**.txt" }}{{ $n }} {{ end }}'}, "near")
    near |= dict.fromkeys(("a.txt", "in/a.txt", "b.txt", "in/b.txt", "old/c.txt", "d.txt"), "x")
    near |= {"templates/draft.yaml": [config_map(draft="1")]}
    near |= {".helmignore": "# d.txt\ntemplates/draft.*\n/a.txt\nb.txt\nold/\nd.txt/\n"}
    wanted = [{"name": "near", "version": "*", "repository": "file://../near"}]
    repo.commit(below("app", chart({"a": "1"}, dependencies=wanted)) | below("near", near))
    found = data(render(repo.source("app")))
    assert found["files"].split() == data(render(repo.source("near")))["files"].split()
    assert (found["files"].split(), set(found)) == (["d.txt", "in/a.txt"], {"a", "files"})


def test_an_object_with_only_a_generate_name_is_set_apart(render, repo):
    job = {"apiVersion": "batch/v1", "kind": "Job", "metadata": {"generateName": "seed-"}}
    files = chart({'"n"': "1"}) | {"templates/job.yaml": [job]}
    repo.commit(below("plain", PLAIN | {"job.yaml": [job]}) | below("chart", files))
    for folder in ("plain", "chart"):
        rendered = render(repo.source(folder))
        assert (data(rendered), [str(ref) for ref in rendered.unnamed]) == (
            {"n": "1"},
            ["Job/seed-"],
        )


def test_submodules_can_be_switched_off(render, server, repo):
    (repo.folder / "vendor").mkdir()
    git(repo.folder, "update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},vendor")
    modules = f'[submodule "v"]\npath = vendor\nurl = {server.url}/gone.git\n'
    repo.commit(PLAIN | {".gitmodules": modules})
    assert data(render(repo.source(), submodules=False)) == {"n": "1"}
    with pytest.raises(RenderError, match="the submodule vendor"):
        render(repo.source())


def test_an_oci_address_is_taken_as_it_is(render, server):
    server.push("team/web", "1.0.0", archive(below("shop", chart({"a": "1"}))))
    source = {
        "repoURL": f"oci://{server.host}/team/web",
        "chart": "shop",
        "targetRevision": "1.0.0",
    }
    assert data(render(source)) == {"a": "1"}


def test_a_link_in_an_artifact_is_followed_only_inside_it(render, server, outside):
    def rendered(tag, files):
        server.push("config", tag, archive(files), LAYER)
        return render(
            {"repoURL": f"oci://{server.host}/config", "path": "prod", "targetRevision": tag}
        )

    assert data(rendered("in", {"prod/a.yaml": Path("../a.yaml")} | PLAIN)) == {"n": "1"}
    with pytest.raises(RenderError, match="leads outside"):
        rendered("out", {"prod/a.yaml": outside / "private.yaml"})
    with pytest.raises(RenderError, match="as a link and as no link"):
        rendered("through", {"prod": outside, "prod/written": "x"})
    assert not (outside / "written").exists()


def test_a_source_that_names_nothing_is_rejected_as_by_argo_cd(argo, repo):
    repo.commit(PLAIN | below("a", PLAIN))
    assert "has no path and no chart" in argo.error([repo.source("a"), repo.source("")])
    assert "has no path and no chart" in argo.error(repo.source(""))


@pytest.mark.parametrize(
    ("pattern", "matched"),
    [
        ("[a-z]", "am"),
        ("[!a-z]", "-0_"),
        ("[a0]", "0a"),
        ("[_a-z]", "-_a"),
        ("[a-z0-9]", ""),
        ("{a,[a-z0-9]}", ""),
        ("[z-a]", ""),
        ("[a", ""),
    ],
)
def test_a_class_in_a_glob_is_one_range_or_one_list(pattern, matched):
    assert "".join(c for c in "-0_am" if globs.matches(pattern, c)) == matched


def test_changed_files_are_listed_once_from_the_mirror(store, server, repo):
    commits = repo.commit(PLAIN), repo.commit({"a.yaml": None, "b/é.yaml": [config_map(n="1")]})
    with Fetcher(store, FixedKeyring()) as fetcher:
        pins = [fetcher.resolve(Remote("git", repo.url, commit)) for commit in commits]
        assert (
            fetcher.changed_files(*pins) == fetcher.changed_files(*pins) == ["a.yaml", "b/é.yaml"]
        )


def test_a_folder_with_no_kustomization_is_built_from_the_one_that_is_given(
    store, server, programs
):
    server.push("config", "v1", archive(PLAIN), "application/x-own")
    programs.record("kustomize")
    with Fetcher(store, FixedKeyring()) as fetcher:
        pin = fetcher.resolve(Remote("artifact", f"oci://{server.host}/config", "v1", layer=""))
        checkout = fetcher.checkout(pin)
        overlay = Overlay(checkout, checkout.root, fetcher, lambda _: {"resources": ["a.yaml"]})
        cache = RenderCache(store.cache, HelmFinder())
        for _ in ("built", "cached"):
            assert b"name: flags" in cache.output(
                pin, fetcher, lambda: kustomization.output(overlay, ())
            )
    assert len(programs.calls()) == 1
