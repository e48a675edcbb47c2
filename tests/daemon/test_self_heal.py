"""What self-heal reverts, what it leaves, and its brakes."""

import base64
import threading

import pytest

from tests.daemon.helpers import (
    AUTOMATED,
    chat,
    data_of,
    episodes,
    events,
    quick_policy,
    set_key,
)
from tests.support.daemon import watching
from tests.support.plane import eventually
from tests.support.proxy import FaultyProxy, forward
from tests.support.samples import config_map, secret, service
from undrift.model.folders import state_dir

HEALING = ("-f", "git.yaml", "--self-heal")
IN_GIT = config_map()["data"]


def test_it_reverts_people_and_what_git_declares_and_leaves_the_rest(space):
    quick_policy(space)
    space.deploy(config_map(), service(), secret(password="right-value"))
    theirs = {"password": "wrong-value", "extra": "extra-value"}
    with chat() as (url, texts), watching(space, *HEALING, UNDRIFT_WEBHOOK_URL=url) as daemon:
        space.patch("configmap/flags", {"data": {"theirs": "1", "size": "s"}}, "some-operator")
        space.patch("configmap/flags", {"data": {"mine": "1", "colour": None}}, "kubectl-edit")
        space.patch("secret/db", {"stringData": theirs})
        space.kubectl("delete", "service/web")

        eventually(lambda: data_of(space) == {**IN_GIT, "theirs": "1"})
        daemon.logged("healed", name="web", action="create")
        daemon.logged("healed", name="db")
        stored = {k: base64.b64decode(v) for k, v in space.get("secret/db")["data"].items()}
        assert stored == {"password": b"right-value", "extra": b"extra-value"}
        eventually(lambda: daemon.metric("undrift_findings") == 2)
        eventually(lambda: events(space, "Healed", "Secret") and "Healed" in "".join(texts))
        told = daemon.get("/metrics").data.decode() + space.kubectl("get", "events", "-o", "json")

    assert set(episodes()) == {
        ("flags", "data.theirs", "some-operator", None),
        ("flags", "data.size", "some-operator", "healed"),
        ("flags", "data.mine", "kubectl-edit", "healed"),
        ("flags", "data.colour", "kubectl-edit", "healed"),
        ("db", "data.password", "kubectl-patch", "healed"),
        ("db", "data.extra", "kubectl-patch", None),
        ("web", "", None, "healed"),
    }
    told += daemon.log() + "".join(texts)
    told += "".join(file.read_text("latin-1") for file in (state_dir() / "watch").iterdir())
    for value in ("right-value", *theirs.values(), "T0KEN"):
        assert value not in told
        assert base64.b64encode(value.encode()).decode() not in told


def test_the_policy_can_opt_in_and_caps_the_heals(space):
    quick_policy(space, selfHeal={"unknownAdditions": True, "secretKeys": True, "maxPerMinute": 2})
    space.deploy(config_map(), secret(password="x"))
    with watching(space, *HEALING) as daemon:
        set_key(space, "flags", "theirs", "1", "some-operator")
        space.patch("secret/db", {"stringData": {"extra": "y"}})
        eventually(lambda: daemon.metric("undrift_heals_total", result="healed") == 2)
        assert (data_of(space), list(space.get("secret/db")["data"])) == (IN_GIT, ["password"])

        set_key(space, "flags", "third", "1")
        daemon.logged("not healed", reason="selfHeal.maxPerMinute allows 2 heals a minute")
        assert "third" in data_of(space)


def test_nothing_is_healed_within_the_grace_period(space):
    quick_policy(space, selfHeal={"grace": "1h"}, notifications={"delay": "1s"})
    space.deploy(config_map())
    with watching(space, *HEALING):
        set_key(space, "flags", "debug", "1")
        eventually(lambda: events(space, "Drifted"))
        assert "debug" in data_of(space)


def test_a_fight_is_given_up_and_names_the_other_manager(space):
    quick_policy(space)
    space.deploy(config_map())
    with watching(space, *HEALING) as daemon:
        for heals in range(4):
            eventually(lambda heals=heals: len(daemon.records("healed")) == heals)
            set_key(space, "flags", "colour", "red", "colour-operator")
        daemon.logged("fight", path="data.colour", manager="colour-operator")
        (event,) = eventually(lambda: events(space, "HealFight"))
        assert "colour-operator" in event["message"]
        assert daemon.metric("undrift_fights") == 1

        set_key(space, "flags", "debug", "1")
        eventually(lambda: data_of(space) == {**IN_GIT, "colour": "red"})
        assert events(space, "Healed")[0]["involvedObject"]["uid"]


def test_a_heal_that_is_undone_stays_undone(space):
    quick_policy(space)
    space.deploy(config_map())
    with watching(space, *HEALING) as daemon:
        set_key(space, "flags", "colour", "red")
        space.undrift("undo", daemon.logged("healed")["heal"], "--yes", exits=0)
        daemon.logged("not healed", rule="undone")
        assert data_of(space)["colour"] == "red"

        set_key(space, "flags", "colour", "blue")
        daemon.logged("finding ended", ending="put back")
        set_key(space, "flags", "colour", "green")
        eventually(lambda: data_of(space) == IN_GIT)


def test_a_deploy_of_changed_files_is_not_reverted(space):
    """The deploy lands before the daemon has read the files, which are still being written."""
    quick_policy(space, selfHeal={"grace": "0"})
    space.deploy(config_map())
    file, done = space.folder / "git.yaml", threading.Event()

    def keep_writing():
        while not done.wait(0.02):
            file.touch()

    with watching(space, *HEALING) as daemon:
        threading.Thread(target=keep_writing, daemon=True).start()
        try:
            space.deploy(config_map(colour="red"))
            daemon.logged("not healed", name="flags")
        finally:
            done.set()
        daemon.becomes("ConfigMap/flags", "Synced")
        assert data_of(space) == {"colour": "red"}
        assert not daemon.records("healed")


def test_a_missing_object_is_still_healed_after_other_files_change(space):
    quick_policy(space, selfHeal={"grace": "4s"})
    space.deploy(config_map("other"))
    space.write("git/flags.yaml", [config_map()])
    with watching(space, "-f", "git", "--self-heal") as daemon:
        space.write("git/other.yaml", [config_map("other")])
        daemon.logged("healed", name="flags")


def test_sigterm_finishes_the_write_in_progress(space):
    quick_policy(space)
    space.deploy(config_map())
    arrived, gate = threading.Event(), threading.Event()

    def slow(exchange):
        arrived.set()
        gate.wait(60)
        forward(exchange)

    with (
        FaultyProxy(space.plane) as proxy,
        watching(space, *HEALING, "--kubeconfig", proxy.kubeconfig) as daemon,
    ):
        proxy.fail(slow, "/configmaps/flags", method="PATCH")
        set_key(space, "flags", "debug", "1")
        assert arrived.wait(30)
        daemon.process.terminate()
        daemon.logged("stopping")
        gate.set()
        assert daemon.process.wait(30) == 0
        assert data_of(space) == IN_GIT
        lease = daemon.logged("leading")["lease"].partition("/")[2]
        assert not space.get(f"lease/{lease}")["spec"].get("holderIdentity")
        assert daemon.records("healed")


def test_an_application_is_healed_only_as_it_allows(space, argo):
    def is_left(name="flags", **why):
        daemon.logged("not healed", name=name, **why)
        assert "debug" in data_of(space, name)

    quick_policy(space)
    argo.deploy("shop", config_map("left", debug="1"))
    argo.sync("shop", config_map())
    with watching(space, *argo.flags, "--self-heal") as daemon:
        set_key(space, "flags", "debug", "1")
        is_left(rule="not-opted-in")
        (event, *_) = eventually(lambda: events(space, "Drifted", "Application"))
        uid = space.get(f"application/{argo.name('shop')}")["metadata"]["uid"]
        assert event["involvedObject"]["uid"] == uid

        paused = {"metadata": {"annotations": {"undrift/pause": "incident"}}}
        argo.patch("shop", {**paused, "spec": {"syncPolicy": {"automated": {"selfHeal": True}}}})
        is_left(reason="the Application has the annotation undrift/pause")

        resumed = {"metadata": {"annotations": None}}
        argo.patch("shop", {**resumed, "status": {"operationState": {"phase": "Running"}}})
        is_left(reason="a release is under way")

        window = {"kind": "deny", "schedule": "* * * * *", "duration": "1h", "applications": ["*"]}
        space.patch("appproject/default", {"spec": {"syncWindows": [window]}})
        argo.patch("shop", {"status": {"operationState": {"phase": "Succeeded"}}})
        eventually(lambda: any("window" in r["reason"] for r in daemon.records("not healed")))
        assert "debug" in data_of(space)

        space.patch("appproject/default", {"spec": {"syncWindows": None}})
        eventually(lambda: data_of(space) == IN_GIT)
        eventually(lambda: "does not have prune on" in daemon.log())
        is_left("left", rule="not-opted-in")

        argo.patch("shop", {"spec": {"syncPolicy": AUTOMATED}})
        daemon.logged("finding ended", name="left", ending="healed")
        assert data_of(space, "left") is None


@pytest.mark.parametrize(
    "left", [None, '{"version":1,"holds":[{"until":"2020-01-01T00:00:00Z","reason":"expired"}]}']
)
def test_a_hold_outlasts_the_edit_that_erases_it_but_not_a_release(space, left):
    quick_policy(space)
    space.deploy(config_map())
    hold = ["hold", "cm/flags", "-n", space.namespace]
    space.undrift(*hold, "--for=1h", "--reason=x", exits=0)
    with watching(space, *HEALING) as daemon:
        erased = {"metadata": {"annotations": {"undrift/hold": left}, "labels": {"by": "hand"}}}
        space.patch("configmap/flags", erased)
        daemon.logged("not healed", name="flags")
        assert "erased its hold" in daemon.log()
        assert "labels" in space.get("configmap/flags")["metadata"]

        space.undrift(*hold, "--for=1h", "--reason=x", exits=0)
        space.undrift(*hold, "--release", exits=0)
        eventually(lambda: "labels" not in space.get("configmap/flags")["metadata"])


def test_a_job_that_deletes_itself_is_not_run_again(space):
    quick_policy(space)
    pod = {"restartPolicy": "Never", "containers": [{"name": "a", "image": "a:1"}]}
    job = {"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": "migrate"}}
    job["spec"] = {"ttlSecondsAfterFinished": 3600, "template": {"spec": pod}}
    space.write("git.yaml", [job, config_map()])
    with watching(space, *HEALING) as daemon:
        assert daemon.resource("Job/migrate")["warnings"][0]["type"] == "expired-job"
        daemon.logged("healed", name="flags")
    assert space.get("job/migrate") is None
