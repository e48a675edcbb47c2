import base64
import json

import pytest

from tests.argocd import recordings
from tests.support.plane import free_port
from tests.support.repos import application, argocd_secret, write_files
from tests.support.samples import config_map
from undrift.cluster.connect import Clusters
from undrift.cluster.options import ClusterOptions
from undrift.model.errors import InputError
from undrift.model.objects import Ref
from undrift.model.policy import ArgoCD, Policy
from undrift.sources.argocd.index import ApplicationIndex
from undrift.sources.load import load
from undrift.sources.options import Sources
from undrift.sources.session import Session


@pytest.fixture
def source(repo):
    repo.commit({"a.yaml": [config_map()]})
    return repo.source()


def cluster_secret(name, plane, server=None, **config):
    tls = {"caData": base64.b64encode(plane.ca.read_bytes()).decode()}
    config = json.dumps({"tlsClientConfig": tls, **config})
    return argocd_secret(name, "cluster", name=name, server=server or plane.url, config=config)


def test_apps_are_chosen_by_name_project_label_and_shard(argo, space, source):
    labelled = argo.app(source, "b", project="team")
    labelled["metadata"]["labels"] = {"tier": "web"}
    argo.create(argo.app(source, "a"), labelled, argo.app(source, "c", project="team"))
    space.kubectl("create", "-f", "-", stdin=application("far", space.namespace, source))
    far = f"{space.namespace}/far"

    def names(**options):
        return [app.name for app in argo.select(**options).apps]

    assert names(all_apps=True) == ["a", "b", "c"]
    assert names(apps=("c", far, f"{argo.namespace}/a")) == ["a", "c", far]
    assert names(all_apps=True, projects=("team",)) == ["b", "c"]
    assert names(selector="tier=web") == ["b"]
    shards = [names(all_apps=True, shard=(index, 5)) for index in range(5)]
    assert sorted(name for shard in shards for name in shard) == ["a", "b", "c"]
    assert max(map(len, shards)) < 3
    argo.configure({"application.namespaces": f"x, /^{space.namespace}$/"}, "argocd-cmd-params-cm")
    assert names(all_apps=True) == ["a", "b", "c", far]


def test_naming_nothing_that_exists_is_an_error(argo, source):
    argo.create(argo.app(source))
    for options in ({}, {"apps": ("typo",)}, {"projects": ("typo",)}, {"helm_releases": ("typo",)}):
        with pytest.raises(InputError, match=r"no (desired|Application|Helm release)"):
            argo.select(**options)
    loaded = argo.select(apps=("shop", "typo"))
    assert (len(loaded.targets), [failure.app for failure in loaded.errors]) == (1, ["typo"])


def test_bad_local_input_is_reported_before_any_cluster_is_needed(tmp_path):
    write_files(tmp_path, {"a.yaml": "apiVersion: v1\nkind: ["})
    sources = Sources(files=(str(tmp_path / "a.yaml"),), all_apps=True)
    with pytest.raises(InputError, match=r"a\.yaml:"):
        load(sources, Clusters(ClusterOptions(kubeconfig=str(tmp_path / "none"))), Policy())


def test_one_run_covers_two_clusters_and_outlives_a_dead_one(argo, space, second_plane, source):
    there = {"namespace": space.namespace}
    second_plane.kubectl("create", "namespace", space.namespace)
    second_plane.kubectl("create", "-n", space.namespace, "-f", "-", stdin=config_map(colour="red"))
    space.deploy(config_map())
    token = second_plane.tokens["reader"]
    argo.create(
        cluster_secret("edge", second_plane, bearerToken=token),
        cluster_secret("dead", second_plane, f"https://127.0.0.1:{free_port()}", bearerToken=token),
        argo.app(source, "home", destination=there | {"server": "https://kubernetes.default.svc"}),
        *(
            argo.app(source, name, destination=there | {"name": name})
            for name in ("edge", "dead", "lost")
        ),
    )
    report = space.report("--all-apps", "--argocd-namespace", argo.namespace, exits=2)
    verdicts = {(r["app"], r["cluster"], r["status"]) for r in report["resources"]}
    assert verdicts == {("home", "test", "Synced"), ("edge", "edge", "Drifted")}
    assert [error["app"] for error in report["errors"]] == ["dead", "lost"]
    assert token not in json.dumps(report)


def test_a_context_is_found_by_name_or_by_server(argo, second_plane, source, monkeypatch):
    monkeypatch.setenv("KUBECONFIG", f"{argo.plane.admin}:{second_plane.reader}")
    argo.create(cluster_secret("edge", second_plane, execProviderConfig={"command": "unused"}))
    wanted = [{"name": "second"}, {"server": f"{second_plane.url}/"}, {"name": "edge"}]
    with Clusters(ClusterOptions()) as argo.clusters:
        loaded = argo.load(*(argo.app(source, destination=each) for each in wanted))
    assert [target.cluster.name for target in loaded.targets] == ["second"] * 3
    destinations = [target.app.application.destination for target in loaded.targets]
    assert [d.name for d in destinations] == ["second", "edge", "edge"]
    assert {d.server for d in destinations} == {second_plane.url}


def test_an_unclear_destination_is_an_error(argo, second_plane, source):
    twin = cluster_secret("twin", second_plane, f"{second_plane.url}/other")
    twin["stringData"]["name"] = "edge"
    argo.create(cluster_secret("edge", second_plane), twin)
    assert "several clusters" in argo.error(argo.app(source, destination={"name": "edge"}))
    for destination in ({}, {"name": "in-cluster", "server": second_plane.url}):
        assert "either a name or a server" in argo.error(argo.app(source, destination=destination))


@pytest.mark.parametrize(
    ("command", "config"),
    [
        ("get-token", {"execProviderConfig": {"command": "get-token", "env": {"REGION": "eu"}}}),
        ("aws", {"awsAuthConfig": {"clusterName": "edge", "roleArn": "role"}}),
    ],
)
def test_a_secret_runs_a_command_only_if_the_policy_allows_it(
    argo, second_plane, source, programs, tmp_path, command, config
):
    credential = {
        "apiVersion": "client.authentication.k8s.io/v1beta1",
        "kind": "ExecCredential",
        "status": {"token": second_plane.tokens["reader"]},
    }
    programs.add(command, f"echo $* > {tmp_path}/ran; echo '{json.dumps(credential)}'")
    argo.create(cluster_secret("edge", second_plane, **config))
    app = argo.app(source, destination={"name": "edge", "namespace": "default"})
    assert "argocd.execCommands" in argo.error(app)
    assert not (tmp_path / "ran").exists()
    argo.policy = ArgoCD(exec_commands=(command,))
    assert argo.target(app).cluster.name == "edge"
    assert ("--role-arn=role" in (tmp_path / "ran").read_text()) == (command == "aws")


def test_a_secret_cannot_redirect_an_allowed_command(argo, second_plane, source, tmp_path):
    provider = {"command": "get-token", "env": {"PATH": str(tmp_path)}}
    argo.create(cluster_secret("edge", second_plane, execProviderConfig=provider))
    argo.policy = ArgoCD(exec_commands=("get-token",))
    assert "sets PATH" in argo.error(argo.app(source, destination={"name": "edge"}))


def test_a_long_lived_loader_sees_new_commits_when_refreshed(argo, repo, source):
    app = argo.app(source)
    with argo.loader() as loader:
        first = loader.load([app]).apps[0].revision
        second = repo.commit({})
        assert loader.load([app]).apps[0].revision == first
        loader.refresh()
        assert loader.load([app]).apps[0].revision == second


def test_only_some_changes_to_an_application_need_a_render(argo, repo, source):
    commit = repo.commit({})
    synced = recordings.status("synced", argo.namespace, source, commit)
    drifted = synced | {"sync": synced["sync"] | {"status": "OutOfSync"}}
    waiting = recordings.status("release_waits", argo.namespace, source, commit, repo.commit({}))
    app = argo.app(source, status=synced)
    changed = argo.app(source, status=drifted | {"health": {"status": "Degraded"}})
    with argo.loader() as loader:
        assert loader.render_key(changed) == loader.render_key(app)
        restated = loader.restate(loader.load([app]).targets[0], changed)
        fresh = loader.load([changed]).targets[0]
        assert (restated.app.status, restated.app.record) == (fresh.app.status, fresh.app.record)
        moved = argo.app(source | {"path": "x"}, status=synced)
        for other in (argo.app(source), argo.app(source, status=waiting), moved):
            assert loader.render_key(other) != loader.render_key(app)


def test_a_secrets_address_beats_a_context_of_its_name(argo, second_plane, source):
    token = second_plane.tokens["reader"]
    argo.create(cluster_secret(argo.plane.name, second_plane, BearerToken=token))
    app = argo.app(source, destination={"name": argo.plane.name, "namespace": "default"})
    assert argo.target(app).cluster.server == second_plane.url
    argo.policy = ArgoCD(contexts={argo.plane.name: argo.plane.name})
    assert argo.target(app).cluster.server == argo.plane.url
    argo.policy = ArgoCD(contexts={argo.plane.name: "typo"})
    assert '"typo"' in argo.error(app)


def test_only_apps_on_an_objects_own_cluster_have_a_claim_on_it(argo, second_plane, source):
    status = recordings.status("synced", argo.namespace, source, "a" * 40)
    there = {"name": "edge", "namespace": argo.namespace}
    argo.create(
        cluster_secret("edge", second_plane, bearerToken=second_plane.tokens["reader"]),
        argo.app(source, "here", status=status),
        argo.app(source, "there", status=status, destination=there),
        argo.app(source, "lost", status=status, destination=there | {"name": "unknown"}),
    )
    session = Session(Sources(argocd_namespace=argo.namespace), argo.clusters, Policy())
    home, ref = argo.clusters.current(), Ref("", "ConfigMap", argo.namespace, "flags")
    claimants = ApplicationIndex(session, home).listing(home, ref, {})
    assert [claimant.ref.name for claimant in claimants] == ["here", "lost"]
