import pytest

from tests.argocd import recordings
from tests.support.repos import chart, git, write_files
from tests.support.samples import config_map
from undrift.fetch import semver
from undrift.model.errors import InputError


def at(number, folder="."):
    return {f"{folder}/a.yaml": [config_map(n=str(number))]}


def test_names_constraints_and_hashes_find_their_commit(argo, repo):
    tags = ["v1.2.0", "v1.10.0", "v1.11.0-rc.1", "1.2", "shop/v3.0.0", None]
    commits = [repo.commit(at(number), tag) for number, tag in enumerate(tags)]
    git(repo.folder, "branch", "release/one", commits[0])
    git(repo.folder, "update-ref", "refs/pull/7/head", pulled := repo.commit(at("pull")))
    git(repo.folder, "reset", "--hard", commits[5])
    wanted = {
        "": commits[5],
        "HEAD": commits[5],
        "release/one": commits[0],
        "v1.10.0": commits[1],
        "1.*": commits[1],
        ">=1.11.0-0": commits[2],
        "1.2": commits[3],
        commits[4][:8]: commits[4],
        "refs/pull/7/head": pulled,
    }
    sources = [repo.source(targetRevision=revision) for revision in wanted]
    sources.append(repo.source(targetRevision="3.*", tagPrefix="shop/"))
    assert [app.revision for app in argo.load(*sources).apps] == [*wanted.values(), commits[4]]


def test_an_exact_version_means_the_tag_with_the_prefix(argo, repo):
    plain = repo.commit({"a.yaml": [config_map()]}, tag="1.0.0")
    prefixed, _ = repo.commit({}, tag="shop/1.0.0"), repo.commit({}, tag="2.0.0")
    source = repo.source(targetRevision="1.0.0")
    apps = argo.load(source, source | {"tagPrefix": "shop/"}).apps
    assert [app.revision for app in apps] == [plain, prefixed]
    assert "no revision" in argo.error(repo.source(targetRevision="2.0.0", tagPrefix="shop/"))


@pytest.mark.parametrize("revision", ["nowhere", "9.*", "abcdef1", "f" * 40])
def test_an_unknown_revision_is_named(argo, repo, revision):
    repo.commit(at(1))
    assert f'has no revision "{revision}"' in argo.error(repo.source(targetRevision=revision))


def test_the_revision_that_was_synced_is_compared_with_the_source_that_it_had(argo, repo):
    old, newer, _ = (repo.commit(at(number) | at(f"moved {number}", "old")) for number in range(3))

    def compared(state, path, *commits):
        status = recordings.status(state, argo.namespace, repo.source(path), *commits)
        return argo.data(argo.app(repo.source(), status=status))["n"]

    assert compared("synced", ".", newer) == "1"
    assert compared("synced", "old", newer) == "moved 1"
    assert compared("release_waits", "old", old, newer) == "moved 0"
    assert compared("never_synced", ".", newer) == "2"


def test_several_sources_take_their_revisions_by_position(argo, repo):
    commits = [repo.commit({f"{x}/a.yaml": [config_map(x, n=n)] for x in "ab"}) for n in "012"]
    status = {"sync": {"status": "Synced", "revisions": [commits[1], commits[0]]}}
    objects = argo.objects(argo.app([repo.source("a"), repo.source("b")], status=status))
    assert [manifest["data"]["n"] for manifest in objects.values()] == ["1", "0"]


def test_a_hydrated_app_is_read_from_its_sync_branch(argo, repo):
    git(repo.folder, "branch", "hydrated", repo.commit(at("wet", "out")))
    repo.commit(at("dry", "out") | at("dry"))
    hydrator = {
        "drySource": repo.source(helm={"releaseName": "unused"}),
        "syncSource": {"targetBranch": "hydrated", "path": "out"},
    }
    assert argo.data(argo.app(repo.source(), sourceHydrator=hydrator)) == {"n": "wet"}


def test_the_revision_flag_is_for_the_repositories_that_have_it(argo, server, repo):
    other = server.repository("other")
    pinned = other.commit({"b.yaml": [config_map("b")]})
    url = server.publish_chart(chart({"a": "1"}))
    proposed = repo.commit(at(1), "next")
    repo.commit(at(2))
    packaged = {"repoURL": url, "chart": "shop", "targetRevision": "1.0.0"}
    sources = [packaged, repo.source(), other.source()]
    for revision in ("next", proposed):
        application = argo.target(sources, revision=revision).app.application
        assert (application.basis, application.revisions) == (
            "override",
            ("1.0.0", proposed, pinned),
        )
    assert "has no revision" in argo.error(sources, revision="nowhere")
    assert "none of its sources" in argo.load(packaged, revision="next").notes[0]
    server.publish_chart(chart({"a": "2"}, version="2.0.0"))
    assert argo.data(packaged, revision="2.0.0") == {"a": "2"}


def test_a_checkout_is_read_as_it_is_and_never_changed(argo, server, repo, tmp_path):
    repo.commit(at(1) | {"kustomization.yaml": "resources: [a.yaml]"})
    clone = repo.clone(tmp_path / "clone")
    write_files(clone, at("committed"))
    git(clone, "commit", "--all", "--message=Local")
    source = repo.source(kustomize={"namePrefix": "x-"})
    for number in "23":
        write_files(clone, at(number) | {"kustomization.yaml": "resources: [a.yaml, new.yaml]"})
        write_files(clone, {"new.yaml": [config_map("new")]})
        before = {path: path.read_bytes() for path in clone.rglob("*") if path.is_file()}
        objects = argo.objects(source, checkout=str(clone))
        assert (set(objects), objects["x-flags"]["data"]) == ({"x-flags", "x-new"}, {"n": number})
    assert argo.data(source, checkout=str(clone), revision="main") == {"n": "committed"}
    assert argo.data(source, checkout=str(clone), revision="HEAD~1") == {"n": "1"}
    assert before == {path: path.read_bytes() for path in clone.rglob("*") if path.is_file()}
    assert not server.requests


def test_a_checkout_of_another_repository_is_refused(argo, server, repo, tmp_path):
    other = server.repository("other")
    other.commit(at(1))
    argo.create(argo.app(repo.source()))
    with pytest.raises(InputError, match="a clone of none"):
        argo.select(all_apps=True, checkout=str(other.clone(tmp_path / "clone")))
    with pytest.raises(InputError, match="not a Git clone"):
        argo.select(all_apps=True, checkout=str(tmp_path / "nowhere"))


@pytest.mark.parametrize(
    ("constraint", "best"),
    [
        ("*", "2.1.0"),
        ("1.x", "1.10.0"),
        ("~1.2.0", "v1.2.9"),
        ("~1", "1.10.0"),
        ("^0.1.1", "0.1.5"),
        ("^0.0.1", "0.0.1"),
        ("^1.2", "1.10.0"),
        (">= 1.0, < 1.3", "v1.2.9"),
        ("<=1.2", "v1.2.9"),
        (">2", None),
        ("1.0 - 1.2.3", "1.2.3"),
        ("0.1.x || 1.2.*", "v1.2.9"),
        (">1.0.0 !=2.1.0", "1.10.0"),
        (">=3.0.0-0", "3.0.0-rc.10"),
        ("main", None),
    ],
)
def test_constraints(constraint, best):
    versions = "0.0.1 0.0.2 0.1.5 0.2.0 1.2.3 v1.2.9 1.10.0 2.1.0 3.0.0-rc.2 3.0.0-rc.10 latest"
    assert semver.highest(constraint, versions.split()) == best
