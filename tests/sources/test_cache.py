import os
import tempfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.plane import eventually
from tests.support.repos import below, chart
from tests.support.samples import config_map, crd
from undrift.fetch.cache import Cache
from undrift.model.folders import cache_dir
from undrift.model.policy import ArgoCD

MIX = (
    {"plain/a.yaml": [config_map()]}
    | below("chart", chart({"a": "{{ .Values.a }}"}))
    | {"overlay/kustomization.yaml": "resources: [a.yaml]", "overlay/a.yaml": [config_map()]}
)


def cached_files():
    return [path for path in (cache_dir() / "sources").rglob("*") if path.is_file()]


def manifests(loaded):
    assert not loaded.errors
    return [target.objects for target in loaded.targets]


def test_one_fetch_serves_all_apps_and_a_warm_run_needs_no_tool(argo, server, repo, programs):
    commits = [repo.commit(MIX), repo.commit({})]
    folders = ("plain", "chart", "overlay")
    pinned = [repo.source(folder, targetRevision=c) for folder in folders for c in commits]
    floating = [repo.source(folder) for folder in folders]
    programs.record("git", "helm", "kustomize")
    cold = manifests(argo.load(*pinned, *floating))
    assert sum(call.startswith("git fetch") for call in programs.calls()) == 1
    server.requests.clear()
    assert manifests(argo.load(*pinned)) == cold[:6]
    assert (programs.calls(), server.requests) == ([], [])
    assert manifests(argo.load(*floating)) == cold[6:]
    assert programs.calls() == [f"git ls-remote -- {repo.url}"]


def test_a_cached_commit_renders_anew_with_no_network(argo, server, repo):
    source = repo.source("chart", targetRevision=repo.commit(MIX))
    assert argo.data(source | {"helm": {"values": "a: 1"}}) == {"a": "1"}
    server.requests.clear()
    assert argo.data(source | {"helm": {"values": "a: 2"}}) == {"a": "2"}
    assert not server.requests


def test_a_new_kind_in_the_cluster_renders_a_chart_anew(argo, repo):
    repo.commit(chart({"has": '{{ .Capabilities.APIVersions.Has "cache.example.org/v1" }}'}))
    assert argo.data(repo.source()) == {"has": "false"}
    argo.plane.install_crds([crd("cache.example.org", "Novelty", "v1")])
    eventually(lambda: argo.clusters.current().discovery(refresh=True).resolve("novelty"))
    assert argo.data(repo.source()) == {"has": "true"}


def test_the_cache_is_private_and_no_temporary_file_is_left(argo, repo, tmp_path, monkeypatch):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    repo.commit(MIX)
    argo.target(repo.source("chart"))
    assert cached_files()
    assert not [path for path in cache_dir().rglob("*") if path.stat().st_mode & 0o077]
    assert not list(scratch.iterdir())


@pytest.mark.parametrize("pattern", ["*", "*.pack", "HEAD", "main"])
def test_a_damaged_cache_is_rebuilt(argo, repo, pattern):
    first = repo.commit(MIX)
    argo.target(repo.source("plain"))
    for path in cached_files():
        if path.match(pattern):
            path.chmod(0o600)
            path.write_bytes(path.read_bytes()[:-30].replace(b"blue", b"pink") + b"x" * 30)
    assert argo.data(repo.source("plain"))["colour"] == "blue"
    assert argo.data(repo.source("overlay", targetRevision=first))["colour"] == "blue"
    repo.commit({"plain/a.yaml": [config_map(n="2")]})
    assert argo.data(repo.source("plain")) == {"n": "2"}


def test_it_works_where_the_cache_cannot_be_written(argo, repo, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "file"))
    repo.commit(MIX)
    assert list(argo.objects(repo.source("plain"))) == ["flags"]


def test_parallel_runs_share_a_cache_that_is_trimmed_under_them(argo, repo):
    repo.commit(MIX)
    argo.policy = ArgoCD(cache_megabytes=0)
    with ThreadPoolExecutor(4) as pool:
        runs = list(pool.map(lambda _: manifests(argo.load(repo.source("plain"))), range(8)))
    assert runs == [runs[0]] * 8
    argo.load(repo.source("plain"))
    assert sum(path.stat().st_size for path in cached_files()) == 0


def test_what_was_used_longest_ago_goes_first(tmp_path):
    cache = Cache(2500, tmp_path)
    for age, key in enumerate("abc"):
        cache.put(key, bytes(1000))
        os.utime(cache_dir() / "sources" / key, (age, age))
    cache.get("a")
    cache.trim()
    assert [key for key in "abc" if cache.get(key)] == ["a", "c"]
