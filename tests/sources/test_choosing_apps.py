"""`--app GLOB`, `--appset`, `--recursive`, `--exclude-app`, `-n`, and sources in the policy."""

import json

import pytest

from tests.daemon.helpers import AUTOMATED, Argo, data_of, quick_policy, set_key
from tests.support.daemon import watching
from tests.support.plane import eventually
from tests.support.proxy import FaultyProxy, status
from tests.support.repos import application
from tests.support.samples import config_map
from undrift.cluster.options import ClusterOptions
from undrift.daemon.identity import job_of
from undrift.model.errors import InputError
from undrift.model.named_sources import NamedSources
from undrift.model.policy_file import load_policy, parse_policy
from undrift.scan.request import Request
from undrift.sources.argocd import selection
from undrift.sources.argocd.lineage import Lineage
from undrift.sources.argocd.settings import Settings
from undrift.sources.configured import with_configured
from undrift.sources.load import check_sources
from undrift.sources.options import Sources


def app(name, *generates, appset=None, labels=None, namespace="argocd"):
    listed = [
        {"group": "argoproj.io", "kind": kind, "namespace": "argocd", "name": child}
        for kind, _, child in (text.partition("/") for text in generates)
    ]
    raw = application(name, namespace, {}, status={"resources": listed})
    owners = [{"kind": "ApplicationSet", "name": appset}] if appset else []
    raw["metadata"] |= {"ownerReferences": owners, "labels": labels or {}}
    return raw


FLEET = [
    app("root", "Application/root", "Application/infra", labels={"top": "yes"}),
    app("infra", "ApplicationSet/shops"),
    app("shop-eu", appset="shops"),
    app("shop-us", appset="shops"),
    app("blog"),
    app("shop-of-another-argo", namespace="team"),
]


@pytest.mark.parametrize(
    ("flags", "names"),
    [
        ({"apps": ("shop-*",)}, "shop-eu shop-us"),
        ({"apps": ("*/shop-*",)}, "shop-eu shop-us"),
        ({"appsets": ("shops",), "apps": ("blog",)}, "blog shop-eu shop-us"),
        ({"all_apps": True, "exclude_apps": ("shop-*", "argocd/root")}, "blog infra"),
        ({"apps": ("root",), "recursive": True}, "infra root shop-eu shop-us"),
        (
            {"selector": "top=yes", "recursive": True, "exclude_apps": ("*t", "i*")},
            "shop-eu shop-us",
        ),
    ],
)
def test_which_applications_are_chosen(flags, names):
    sources = Sources(**flags)
    chosen = [r["metadata"]["name"] for r in FLEET if selection.matches(r, sources, Settings())]
    if sources.recursive:
        lineage = Lineage(sources)
        for raw in FLEET:
            lineage.note(raw, Settings())
        chosen = lineage.chosen()
    assert sorted(name for name in chosen if selection.is_taken(name, sources)) == names.split()


def test_a_glob_or_a_set_that_matches_nothing_is_missing():
    sources = Sources(apps=("shop-*", "wiki-*"), appsets=("shops", "blogs"))
    assert list(selection.missing(FLEET, sources)) == ["wiki-*", "blogs"]


@pytest.mark.parametrize(
    "flags",
    [{"checkout": "."}, {"shard": (0, 2)}, {"exclude_apps": ("a",)}, {"recursive": True}],
    ids=str,
)
def test_a_flag_that_files_would_ignore_is_an_error(flags):
    with pytest.raises(InputError, match=next(iter(flags)).partition("_")[0]):
        check_sources(Sources(files=("a.yaml",), **flags))


def test_flags_that_name_a_source_replace_the_policys_and_others_adjust_it():
    configured = NamedSources(all_apps=True, exclude_apps=("a",), argocd_namespace="cd")
    assert with_configured({"revision": "x"}, configured) == Sources(
        all_apps=True, exclude_apps=("a",), argocd_namespace="cd", revision="x"
    )
    assert with_configured({"apps": ("a",)}, configured) == Sources(
        apps=("a",), argocd_namespace="cd"
    )
    assert with_configured({"argocd_namespace": "argocd"}, configured).argocd_namespace == "argocd"
    release = NamedSources(helm_releases=("shop",), chart="c")
    charts = [with_configured({"helm_releases": (n,)}, release).chart for n in ("shop", "blog")]
    assert charts == ["c", None]


def test_the_policys_paths_start_from_its_folder_and_it_cannot_redirect_a_token(tmp_path):
    (path := tmp_path / "policy.yaml").write_text("sources: {files: [m, /abs], chart: c}")
    sources = load_policy(str(path)).sources
    assert (sources.files, sources.chart) == ((f"{tmp_path}/m", "/abs"), f"{tmp_path}/c")
    with pytest.raises(InputError, match="unknown key"):
        parse_policy("sources: {argocdServer: 'https://example.com'}", "policy")


def test_a_namespace_does_not_change_the_job_of_apps():
    narrowed = Request(sources=Sources(all_apps=True), cluster=ClusterOptions(namespace="shop"))
    assert narrowed.selection.app_namespace == "shop"
    assert job_of(narrowed, "shop") == job_of(Request(sources=Sources(all_apps=True)), "default")


@pytest.fixture
def argo(space, repo):
    return Argo(space, repo)


def test_the_command_and_the_daemon_follow_an_app_of_apps(space, argo):
    def child(name):
        return application(argo.name(name), space.namespace, argo.repo.source(name))

    def names(report):
        return sorted(each["name"].rpartition("-")[2] for each in report["apps"])

    for name in ("shop", "blog", "wiki"):
        argo.sync(name, config_map(name))
    argo.sync("root", child("shop"), child("wiki"))
    sources = {"apps": ["*-root"], "recursive": True, "excludeApps": ["*-wiki"]}
    quick_policy(space, sources={**sources, "argocdNamespace": space.namespace})
    assert names(json.loads(space.undrift("diff", "-o", "json").stdout)) == ["root", "shop"]
    assert "leaves no app" in space.undrift("diff", "--exclude-app=*", exits=2).stderr

    with watching(space, "--no-leader-election") as daemon:
        assert names(daemon.report()) == ["root", "shop"]
        argo.sync("root", child("blog"))
        eventually(lambda: {"blog", "root"} == set(names(daemon.report())))


def test_an_application_that_left_git_is_an_orphan_and_the_kind_is_listed_once(space, argo):
    argo.sync("root", config_map())
    argo.deploy("root", application(argo.name("left"), space.namespace, argo.repo.source("root")))
    space.kubectl("label", "application", argo.name("root"), "top=yes")

    def orphans_and_lists(*flags):
        with FaultyProxy(space.plane) as proxy:
            own = ("--argocd-namespace", space.namespace, "--kubeconfig", proxy.kubeconfig)
            found = space.report(*own, *flags)["resources"]
            lists = proxy.seen("GET", r"/v1alpha1/applications\?(?!.*continue=)")
        return [r["name"] for r in found if r["status"] == "Orphaned"], len(lists)

    assert orphans_and_lists("--app", "*-root") == ([argo.name("left")], 1)
    # A list that a selector has narrowed would lack the orphan.
    assert orphans_and_lists("-l", "top=yes") == ([argo.name("left")], 2)


def test_applications_that_arrive_in_pages_are_each_checked_once_or_the_run_fails(space, argo):
    names = [f"app-{number:02}" for number in range(30)]
    argo.repo.commit({f"{name}/all.yaml": [config_map(name)] for name in names})
    apps = [application(name, space.namespace, argo.repo.source(name)) for name in names]
    space.kubectl("create", "-f", "-", stdin=apps)
    later_page = r"/applications\?.*continue="
    with FaultyProxy(space.plane) as proxy:
        flags = (*argo.flags, "--kubeconfig", proxy.kubeconfig)
        for fault in (None, status(410, "Expired")):
            if fault:
                proxy.fail(fault, later_page)
            report = space.report(*flags, exits=1)
            assert [app["name"] for app in report["apps"]] == names
            assert [(r["app"], r["name"]) for r in report["resources"]] == [(n, n) for n in names]
        assert proxy.seen("GET", later_page)
        proxy.fail(status(400, "BadRequest"), later_page)
        assert "cannot list applications" in space.undrift("diff", *flags, exits=2).stderr
    space.kubectl("delete", "applications", "--all", "--wait=false")


def test_a_namespace_narrows_what_is_written_and_not_what_the_gate_sees(space, argo):
    other = f"{space.namespace}-other"
    space.kubectl("create", "namespace", other)
    absent = config_map("absent")
    absent["metadata"]["namespace"] = other
    argo.sync("shop", config_map(), syncPolicy=AUTOMATED)
    argo.deploy("shop", config_map("left"))
    revision = argo.repo.commit({"shop/more.yaml": [absent]})
    argo.patch("shop", {"status": {"sync": {"revision": revision}}})
    set_key(space, "flags", "debug", "on")

    report = space.report(*argo.flags)
    assert [r["name"] for r in report["resources"]] == ["flags", "left"]
    assert (
        f"-n {space.namespace} leaves out 1 object that the apps have outside it" in report["notes"]
    )
    assert "no object in" in space.undrift("diff", *argo.flags, "-n", "nowhere", exits=2).stderr

    # The Missing object in the other namespace may be the orphan's successor.
    space.undrift("heal", *argo.flags, "-n", space.namespace, "--prune", "--yes")
    assert "debug" not in data_of(space)
    quick_policy(space)
    with watching(space, *argo.flags, "--self-heal") as daemon:
        set_key(space, "flags", "trace", "on")
        eventually(lambda: "trace" not in data_of(space))
        daemon.becomes("ConfigMap/flags", "Synced")
    assert data_of(space, "left")
    assert space.plane.kubectl("get", "cm", "absent", "-n", other, "--ignore-not-found") == ""


def test_adopt_is_not_offered_for_standard_input(space):
    space.deploy(config_map())
    set_key(space, "flags", "debug", "on")
    text = (space.folder / "git.yaml").read_text()
    for source, is_offered in (("-", False), ("git.yaml", True)):
        done = space.undrift("diff", "-f", source, "-n", space.namespace, stdin=text, exits=1)
        assert ("undrift adopt" in done.stdout) == is_offered
