"""Races, refusals and crashes lose nothing."""

import json
import os
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import undrift
from tests.heal.bench import reasons, states
from tests.support.proxy import drop_reply, forward, reset
from tests.support.samples import config_map, secret
from undrift import Journal

GIT, EDITED = {"colour": "blue", "size": "big"}, {"colour": "blue", "size": "small", "debug": "1"}


def racing(write):
    """Another writer gets in just before the request does."""

    def fault(exchange):
        write()
        forward(exchange)

    return fault


def test_an_unrelated_change_in_between_only_costs_a_retry(drifted, proxy):
    drifted.through(proxy)
    proxy.fail(racing(lambda: drifted.edit("cm/flags", {"data": {"new": "1"}})), method="PATCH")
    assert states(drifted.heal()) == [("flags", "done")]
    assert drifted.get("cm/flags", "data") == {**GIT, "new": "1"}


@pytest.mark.parametrize("value", ["newer", None])
def test_a_value_that_the_user_has_not_seen_is_not_overwritten(drifted, value):
    with drifted.plan() as plan:
        drifted.edit("cm/flags", {"data": {"size": value}})
        result = undrift.apply(plan)
    assert (states(result), result.exit_code()) == ([("flags", "refused"), ("flags", "done")], 2)
    assert drifted.get("cm/flags", "data") == {
        "colour": "blue",
        **({"size": value} if value else {}),
    }


def test_an_object_made_anew_or_created_by_another_is_left(drifted):
    drifted.space.write("git.yaml", [config_map(), config_map("new")])
    with drifted.plan() as plan:
        drifted.delete("cm/flags")
        drifted.create(config_map(size="small"), config_map("new", mine="1"))
        result = undrift.apply(plan)
    assert (states(result), result.id) == ([("flags", "failed"), ("new", "refused")], None)
    assert drifted.get("cm/flags", "data") == {"size": "small"}
    assert drifted.get("cm/new", "data") == {"mine": "1"}


def test_no_write_of_a_racing_writer_is_lost(drifted):
    written = {f"k{n}": "1" for n in range(60)}

    def write():
        for key in written:
            drifted.edit("cm/flags", {"data": {key: "1"}}, manager="k9s")

    with ThreadPoolExecutor(1) as pool:
        writing = pool.submit(write)
        while not writing.done():
            drifted.edit("cm/flags", {"data": {"size": "small"}})
            drifted.heal(only=["cm/flags:data.size"])
        writing.result()
    assert drifted.heal(only=["cm/flags:data.size"]).exit_code() == 0
    assert drifted.get("cm/flags", "data") == {**GIT, "debug": "1", **written}


@pytest.mark.parametrize("fault", [drop_reply, reset])
def test_a_lost_reply_or_request_is_found_out_and_can_be_undone(drifted, proxy, fault):
    drifted.through(proxy)
    drifted.space.write("git.yaml", [config_map(), config_map("new")])
    for method in ("PATCH", "POST"):
        proxy.fail(fault, method=method)
    assert states(drifted.heal()) == [("flags", "done"), ("new", "done")]
    assert drifted.get("cm/flags", "data") == GIT
    assert ("undrift", "Update") not in drifted.managers("cm/flags")
    for method in ("PATCH", "DELETE"):
        proxy.fail(fault, method=method)
    assert drifted.undo(cluster=drifted.options).exit_code() == 0
    assert (drifted.get("cm/flags", "data"), drifted.get("cm/new")) == (EDITED, None)
    assert {manager for *_, manager in drifted.findings()} == {"kubectl-edit"}


@pytest.mark.parametrize(("fault", "method", "after"), [
    (reset, "PATCH", 0), (drop_reply, "PATCH", 0), (drop_reply, "PATCH", 1), (drop_reply, "POST", 0)
])  # fmt: skip
def test_undo_knows_what_a_killed_heal_did(drifted, proxy, fault, method, after):
    path = drifted.space.write("git.yaml", [config_map(), config_map("new"), config_map("never")])

    def kill(exchange):
        fault(exchange)
        process.kill()
        process.wait()

    proxy.fail(kill, method=method, after=after)
    command = [
        sys.executable,
        "-m",
        "undrift",
        "heal",
        "--yes",
        "-f",
        path,
        "-n",
        drifted.namespace,
    ]
    env = {**os.environ, "KUBECONFIG": str(proxy.kubeconfig)}
    with subprocess.Popen(command, env=env, stdout=subprocess.DEVNULL) as process:
        assert process.wait() < 0
    assert drifted.get("cm/flags", "data") == (EDITED if fault is reset else GIT)
    assert drifted.undo().exit_code() == 0
    assert (drifted.get("cm/flags", "data"), drifted.get("cm/new")) == (EDITED, None)


def test_nothing_is_sent_if_the_journal_cannot_be_written(drifted, proxy, tmp_path):
    drifted.through(proxy)
    (tmp_path / "file").touch()
    with drifted.plan() as plan:
        result = undrift.apply(plan, journal=Journal(tmp_path / "file" / "journal"))
    assert (result.exit_code(), proxy.seen("PATCH")) == (2, [])
    assert "UNDRIFT_STATE_DIR" in reasons(result)


def test_a_denial_names_the_way_out_and_leaves_nothing_to_undo(drifted):
    drifted.options = undrift.ClusterOptions(
        kubeconfig=str(drifted.space.plane.reader), namespace=drifted.namespace
    )
    result = drifted.heal()
    assert (states(result), result.id) == ([("flags", "failed")], None)
    assert "grant that verb" in reasons(result)
    with pytest.raises(undrift.InputError, match="no heal to undo"):
        drifted.undo()


def test_the_journal_is_private_and_holds_no_value_that_undo_does_not_need(bench):
    bench.space.deploy(secret(same="untouched-value", other="from-git"))
    bench.edit("secret/db", {"stringData": {"other": "edited"}})
    bench.heal()
    (file,) = Journal().folder.iterdir()
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert json.loads(file.read_text().split()[0])["format"] == 1
    untouched = ("untouched-value", bench.get("secret/db", "data.same"))
    assert not any(
        text in file.read_text() for text in (*untouched, *bench.space.plane.tokens.values())
    )
