"""Each state in the life of an app: as recorded, and beside real Argo CD."""

import pytest
from msgspec.structs import replace

import undrift
from tests.adopt.support import planned, reasons
from tests.argocd import recordings
from tests.argocd.checks import Checks
from tests.argocd.driver import maps
from tests.argocd.histories import HISTORIES
from tests.argocd.servers import NAMESPACE
from tests.support.samples import config_map
from undrift.scan.request import Request
from undrift.scan.selection import Selection


def adoption(space, clone):
    checks = Checks(space, space.namespace, checkout=str(clone))
    return Request(sources=checks.sources, cluster=checks.cluster)


@pytest.mark.parametrize("name", HISTORIES)
def test_a_recorded_state(space, repo, name):
    recordings.restore(name, space, repo)
    Checks(space, space.namespace).agree_with(HISTORIES[name])


@pytest.mark.argocd
@pytest.mark.parametrize("name", HISTORIES)
def test_beside_argo_cd(app, name, monkeypatch):
    history = HISTORIES[name]
    history.play(app)
    monkeypatch.setenv("ARGOCD_AUTH_TOKEN", app.argocd.token)
    assert Checks(app.space, NAMESPACE, argocd_server=app.argocd.url).found() == history.found
    Checks(app.space, NAMESPACE, app.argocd.version).agree_with(history)


def test_what_happens_to_the_application_after_the_plan_stops_the_write(space, repo):
    recordings.restore("synced", space, repo)
    name = f"application/{space.namespace}"
    before = space.get(name)
    revision, source = before["status"]["sync"]["revision"], before["spec"]["source"]

    def state(history, *commits):
        return {"status": recordings.status(history, space.namespace, source, *commits)}

    # A sync has ended, and Argo CD has not compared since.
    later = state("synced", "f" * 40)["status"]
    lagging = {"operationState": later["operationState"] | {"finishedAt": "2100-01-01T00:00:00Z"}}
    skip = {"annotations": {"argocd.argoproj.io/skip-reconcile": "true"}}
    changes = [
        ({"status": lagging}, "heal again"),
        ({"operation": {"sync": {}}}, "is running"),
        (state("sync_running", revision, revision), "is running"),
        (state("sync_failed", revision, revision), "has synced"),
        (state("synced_selectively", revision, revision), "has synced"),
        (state("synced_from_local_files", revision), "has synced"),
        (state("release_waits", revision, "f" * 40), "another revision"),
        ({"status": {"conditions": [{"type": "InvalidSpecError"}]}}, "rejects"),
        ({"metadata": skip}, "skip-reconcile"),
        ({"spec": {"source": {"path": "other"}}}, "has changed"),
    ]
    with Checks(space, space.namespace).plan() as plan:
        for change, words in changes:
            space.patch(name, change)
            (outcome,) = undrift.heal(plan).outcomes
            assert (outcome.state, words in outcome.reason) == ("refused", True), outcome.reason
            before["metadata"]["resourceVersion"] = space.get(name)["metadata"]["resourceVersion"]
            space.kubectl("replace", "-f", "-", stdin=before)
        assert [outcome.state for outcome in undrift.heal(plan).outcomes] == ["done"]


def test_an_object_without_managed_fields_casts_no_doubt_on_a_selective_sync(space, repo):
    recordings.restore("synced_selectively", space, repo)
    space.patch("configmap/flags", {"metadata": {"managedFields": [{}]}})
    report = Checks(space, space.namespace).diff()
    (flags,) = (each for each in report.resources if each.name == "flags")
    assert [finding.desired for finding in flags.findings] == ["green"]
    assert "shows no write" not in "\n".join(report.notes)


def test_adopt_undoes_no_commit_that_a_sync_only_seems_to_have_applied(space, repo, tmp_path):
    recordings.restore("nothing_synced_with_kubectl", space, repo)
    request = adoption(space, repo.clone(tmp_path / "clone"))
    plan = planned(request)
    assert not plan.edits
    assert "shows no write" in reasons(plan)
    named = Selection(only=("ConfigMap/other:data.colour",))
    assert len(planned(replace(request, selection=named)).edits) == 1


def test_adopt_undoes_no_waiting_revert_of_a_hotfix(space, repo, tmp_path):
    recordings.restore("hotfix_synced_selectively_and_reverted", space, repo)
    space.patch("configmap/flags", {"data": {"colour": "green"}})
    revision = repo.commit(maps(flags="blue", other="blue"))
    space.patch(f"application/{space.namespace}", {"status": {"sync": {"revision": revision}}})
    plan = planned(adoption(space, repo.clone(tmp_path / "clone")))
    assert not plan.edits
    assert "ahead or behind" in plan.warnings[0]


def test_adopt_takes_what_was_synced_from_local_files(space, repo, tmp_path):
    recordings.restore("synced_from_local_files", space, repo)
    plan = planned(adoption(space, repo.clone(tmp_path / "clone")))
    assert (len(plan.edits), plan.refused) == (1, ())


def test_adopt_refuses_an_edit_of_the_application_and_takes_the_rest(space, repo, tmp_path):
    recordings.restore("application_edited", space, repo)
    space.patch("configmap/flags", {"data": {"colour": "red"}})
    plan = planned(adoption(space, repo.clone(tmp_path / "clone")))
    (refused,) = plan.refused
    assert "own spec" in refused.reason
    assert "ignoreDifferences" in refused.patch
    assert len(plan.edits) == 1


def test_a_sync_that_only_seems_to_have_applied_a_commit_allows_no_prune(space, repo):
    recordings.restore("nothing_synced_with_kubectl", space, repo)
    name = f"application/{space.namespace}"
    status = space.get(name)["status"]
    revision = repo.commit(maps(other=None))
    status["sync"]["revision"] = status["operationState"]["syncResult"]["revision"] = revision
    status["resources"][1]["requiresPruning"] = True
    del status["operationState"]["syncResult"]["resources"][1]
    space.patch(name, {"spec": {"syncPolicy": {"automated": {}}}, "status": status})

    (outcome,) = Checks(space, space.namespace).heal(only=["ConfigMap/other"]).outcomes
    assert (outcome.rule, "not been synced in full" in outcome.reason) == ("not-deployed", True)


def test_a_hook_is_not_healed_if_the_revision_that_ran_it_is_gone(space, repo):
    recordings.restore("synced", space, repo)
    hook = config_map("hook", colour="never-run")
    hook["metadata"]["annotations"] = {"helm.sh/hook": "pre-install"}
    revision = repo.commit({"hook.yaml": [hook]})
    space.deploy(hook)
    space.patch("configmap/hook", {"data": {"colour": "red"}})
    status = recordings.status("synced", space.namespace, repo.source(), "f" * 40)
    status["sync"]["revision"] = revision
    space.patch(f"application/{space.namespace}", {"status": status})

    outcomes = Checks(space, space.namespace).heal().outcomes
    (outcome,) = (each for each in outcomes if each.resource.name == "hook")
    assert (outcome.rule, "hooks ran last" in outcome.reason) == ("not-deployed", True)
