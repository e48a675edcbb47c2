"""What an AppProject forbids, by Argo CD's own rules of matching."""

from datetime import datetime

import pytest
from msgspec.structs import replace

from tests.argocd import recordings
from tests.argocd.checks import Checks
from tests.support.plane import eventually
from tests.support.repos import argocd_secret
from undrift.model.errors import InputError
from undrift.model.objects import Ref
from undrift.model.times import format_time, now
from undrift.sources.argocd.project.permissions import Project
from undrift.sources.argocd.project.windows import Window
from undrift.sources.argocd.status import DestinationSpec

NOON = datetime.fromisoformat("2026-03-02T12:00:00Z")
ACCOUNTS = [{"server": "*", "namespace": "*", "defaultServiceAccount": "ci:deployer"}]
ACCOUNT = "system:serviceaccount:ci:deployer"


@pytest.mark.parametrize(
    ("patterns", "allowed"),
    [
        (["https://host/org**"], True),
        (["https://host/**"], True),
        (["https://host/*/*/app"], True),
        (["https://host/org/{team,x}/a?[o-q].git"], True),
        (["https://host/org*"], False),
        (["https://host/org?team/app"], False),
        (["*", "!https://host/o**"], False),
        (["!https://host/*"], True),
        ([], False),
    ],
)
def test_only_two_stars_cross_a_slash_in_a_repository(patterns, allowed):
    project = Project(source_repos=tuple(patterns))
    assert project.allows_repository("https://Host/org/team/app.git") == allowed


def test_a_source_namespace_may_be_a_regular_expression():
    project = Project(source_namespaces=("/^team-[0-9]+$/", "dev-*"))
    names = ("team-1", "team-x", "dev-x")
    assert [project.allows_apps_in(name) for name in names] == [True, False, True]


@pytest.mark.parametrize(
    ("schedule", "zone", "is_open"),
    [
        ("CRON_TZ=Europe/Berlin 0 13 * * *", "", True),
        ("TZ=Europe/Berlin 0 12 * * *", "", False),
        ("0 12 * * *", "Mars/Base", True),
        ("0 13 * * *", "Mars/Base", False),
    ],
)
def test_a_schedule_may_name_its_zone_and_an_unknown_zone_is_utc(schedule, zone, is_open):
    window = Window(kind="deny", schedule=schedule, duration="1m", time_zone=zone)
    assert window.is_open(NOON) == is_open


def test_a_window_matches_only_the_name_or_server_that_the_app_has_written():
    window = Window(clusters=("in-cluster",))
    assert window.applies_to("shop", DestinationSpec(name="in-cluster"))
    assert not window.applies_to("shop", DestinationSpec(server="https://kubernetes.default.svc"))


def refusals(checks, action="patch", name="flags", automatic=False):
    with checks.app() as app:
        ref = Ref("", "ConfigMap", checks.space.namespace, name)
        return " ".join(
            o.message for o in app.write_policy(automatic=automatic).objections(action, ref)
        )


@pytest.mark.parametrize("state", ["synced", "never_synced"])
def test_signatures_and_accounts_allow_only_what_argo_cd_has_applied(space, repo, state):
    recordings.restore(state, space, repo)
    checks, is_new = Checks(space, space.namespace), state == "never_synced"
    space.patch("appproject/default", {"spec": {"signatureKeys": [{"keyID": "A"}]}})
    assert ("signed commits" in refusals(checks)) == is_new

    accounts = {"signatureKeys": None, "destinationServiceAccounts": ACCOUNTS}
    space.patch("appproject/default", {"spec": accounts})
    assert not refusals(checks)
    space.patch("configmap/argocd-cm", {"data": {"application.sync.impersonation.enabled": "true"}})
    assert (f"--as {ACCOUNT}" in refusals(checks)) == is_new
    assert f"--as {ACCOUNT}" in refusals(checks, "delete", "old")
    checks.cluster = replace(checks.cluster, as_user=ACCOUNT, as_groups=("system:masters",))
    assert not refusals(checks, "delete", "old")

    space.patch("appproject/default", {"spec": {"destinationServiceAccounts": None}})
    assert "destinationServiceAccounts" in refusals(checks)


def test_a_viewer_sees_only_what_the_project_permits(space, repo):
    recordings.restore("synced", space, repo)
    own = {"destinations": [{"server": "*", "namespace": space.namespace}]}
    space.patch("appproject/default", {"spec": own | {"clusterResourceWhitelist": None}})
    mine = Ref("", "Secret", space.namespace, "db")
    others = [replace(mine, namespace="kube-system"), Ref("", "Namespace", "", "default")]
    with Checks(space, space.namespace).app() as app:
        assert app.visible([mine, *others]) == {mine}
        elsewhere = [{"server": "https://other.example", "namespace": "*"}]
        for name, allowed in (("destinations", elsewhere), ("sourceRepos", ["https://other/*"])):
            space.patch("appproject/default", {"spec": own | {name: allowed}})
            with pytest.raises(InputError, match=f"not among its {name}"):
                app.visible([mine, *others])


def test_a_first_release_to_another_cluster_is_left_to_argo_cd(space, repo):
    recordings.restore("synced", space, repo)
    name, checks = f"application/{space.namespace}", Checks(space, space.namespace)
    created = space.get(name)["metadata"]["creationTimestamp"]
    eventually(lambda: format_time(now()) > created)
    long_ago = {"finishedAt": "2000-01-01T00:00:00Z"}
    server = {"name": None, "server": "https://kubernetes.default.svc"}
    spec = {"syncPolicy": {"automated": {"selfHeal": True}}, "destination": server}
    space.patch(name, {"spec": spec, "status": {"operationState": long_ago, "history": None}})
    assert not refusals(checks, automatic=True)
    space.kubectl("delete", "configmap/flags")
    assert "first sync" in refusals(checks, "create", automatic=True)
    assert not refusals(checks, "create")
    former = argocd_secret("former", "cluster", name="former", server="https://127.0.0.1:1")
    space.kubectl("create", "-f", "-", stdin=former)
    assert "first sync" in refusals(checks, "create")
    assert not refusals(Checks(space, space.namespace, revision="main"), "create")


@pytest.mark.parametrize("phase", ["Succeeded", "Failed"])
def test_a_partial_sync_to_another_cluster_is_not_its_first_release(space, repo, phase):
    recordings.restore("synced_selectively", space, repo)
    name, checks = f"application/{space.namespace}", Checks(space, space.namespace)
    created = space.get(name)["metadata"]["creationTimestamp"]
    eventually(lambda: format_time(now()) > created)
    former = argocd_secret("former", "cluster", name="former", server="https://127.0.0.1:1")
    space.kubectl("create", "-f", "-", stdin=former)
    server = {"name": None, "server": "https://kubernetes.default.svc"}
    space.patch(name, {"spec": {"destination": server}})
    last = {"phase": phase, "finishedAt": format_time(now())}
    space.patch(name, {"status": {"operationState": last}})
    synced = '{"data": {"colour": "green"}}'
    space.kubectl("patch", "configmap/flags", "--field-manager=argocd-controller", "-p", synced)
    assert not refusals(checks, "create", "other")
    space.kubectl("delete", "configmap/other")
    assert "first sync" in refusals(checks, "create", "other")
