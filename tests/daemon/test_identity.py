"""The job names the Lease and the history's file, so an upgrade must find the same one."""

import contextlib

import pytest

from undrift.daemon.identity import Instance, job_of
from undrift.scan.request import Request
from undrift.scan.selection import Selection
from undrift.sources.options import Sources

# As undrift 0.1 computes them.
JOBS = [
    ({"files": ("/git/b", "/git/a")}, {}, "51542d2de0"),
    ({"kustomize": ("/git/prod",)}, {"exclude": ("Secret",)}, "d456447a02"),
    ({"all_apps": True}, {}, "0876f2700b"),
    ({"all_apps": True, "shard": (1, 3)}, {}, "0d75df9443-1-of-3"),
    ({"apps": ("b", "a"), "argocd_namespace": "cd"}, {"only": ("deploy/web",)}, "b7598c080d"),
    ({"projects": ("p",), "selector": "team=a"}, {}, "cffac68118"),
    ({"helm_releases": ("shop",)}, {}, "f1b76caab6"),
    ({"all_helm_releases": True}, {}, "02dcddfc86"),
]


@pytest.mark.parametrize(("sources", "selection", "job"), JOBS)
def test_the_same_flags_name_the_same_job_in_every_release(sources, selection, job):
    request = Request(sources=Sources(**sources), selection=Selection(**selection))
    assert job_of(request, "shop") == job


def test_a_relative_path_names_the_job_of_its_absolute_one(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    paths = ("git", str(tmp_path / "git"), "other")
    here, same, other = (job_of(Request(sources=Sources(files=(p,))), "shop") for p in paths)
    assert here == same != other


def test_a_restart_takes_over_the_identity_and_a_second_process_gets_its_own():
    def start():
        return contextlib.closing(Instance("job", "prod"))

    with start() as first, start() as second:
        assert first.identity != second.identity
        assert first.history != second.history
    with start() as again:
        assert (again.identity, again.history) == (first.identity, first.history)


def started(scope):
    with contextlib.closing(Instance("job", "prod", scope)) as instance:
        return instance.identity, instance.history


def test_a_restart_never_takes_the_history_of_another_namespace():
    """It would end that namespace's open findings as gone, and announce its own again."""
    scopes = ["shop", "shop-2", None]
    before = [started(scope) for scope in scopes]
    assert len({history for _, history in before}) == len(scopes)
    assert [started(scope) for scope in reversed(scopes)] == before[::-1]


def test_the_files_of_an_older_release_are_taken_over_with_any_namespace():
    identity, history = before = started(None)
    history.with_suffix(".lock").write_bytes(bytes.fromhex(identity.rpartition("_")[2]))
    assert started("shop") == before
