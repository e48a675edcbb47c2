"""Restarts and replicas: one heals, one tells, and nothing is recorded twice."""

from tests.daemon.helpers import chat, data_of, episodes, events, quick_policy, set_key
from tests.support.daemon import watching
from tests.support.plane import eventually
from tests.support.samples import config_map

HEALING = ("-f", "git.yaml", "--self-heal")


def test_a_killed_daemon_goes_on_where_it_was(space):
    names = ("standing", "fixed", "adopted", "ignored", "dropped", "healed")
    quick_policy(space)
    space.deploy(*map(config_map, names))
    for name in names[:-1]:
        set_key(space, name, "theirs", "1", "some-operator")
    set_key(space, "healed", "mine", "1")
    with watching(space, *HEALING) as first:
        heal = first.logged("healed")["heal"]
        eventually(lambda: ("healed", "data.mine", "kubectl-edit", "healed") in episodes())
        eventually(
            lambda: len([e for e in events(space, "Drifted") if "theirs" in e["message"]]) == 5
        )
        first.kill()

    set_key(space, "fixed", "theirs", None)
    in_git = [config_map(name) for name in ("standing", "fixed", "ignored", "healed")]
    space.write("git.yaml", [*in_git, config_map("adopted", colour="blue", size="big", theirs="1")])
    rule = {"kind": "ConfigMap", "name": "ignored", "jsonPointers": ["/data/theirs"]}
    quick_policy(space, ignoreDifferences=[rule])
    space.undrift("undo", heal, "--yes", exits=0)
    with watching(space, *HEALING) as second:
        second.logged("finding ended", name="dropped")
        second.logged("not healed", rule="undone")
        assert not second.records("standing by")
    assert [
        (name, ending) for name, path, _, ending in sorted(episodes(), key=str) if "theirs" in path
    ] == [
        ("adopted", "adopted"),
        ("dropped", "gone"),
        ("fixed", "put back"),
        ("ignored", "ignored"),
        ("standing", None),
    ]
    assert {e["count"] for e in events(space, "Drifted") if "theirs" in e["message"]} == {1}


def test_only_the_leader_acts_and_the_other_takes_over_when_it_is_killed(space):
    quick_policy(space)
    space.deploy(config_map())
    with chat() as (url, texts), watching(space, *HEALING, UNDRIFT_WEBHOOK_URL=url) as leader:
        leader.logged("leading")
        with watching(space, *HEALING, UNDRIFT_WEBHOOK_URL=url) as other:
            other.logged("standing by")
            set_key(space, "flags", "theirs", "1", "some-operator")
            set_key(space, "flags", "mine", "1")
            leader.logged("healed")
            other.becomes("ConfigMap/flags", "Drifted")
            assert (leader.metric("undrift_leader"), other.metric("undrift_leader")) == (1, 0)
            lease = f"lease/{other.logged('standing by')['lease'].partition('/')[2]}"
            renewals = set()
            eventually(
                lambda: renewals.add(space.get(lease)["spec"]["renewTime"]) or len(renewals) > 4
            )
            assert not other.records("healed")

            leader.kill()
            set_key(space, "flags", "later", "1")
            other.logged("healed", seconds=60, paths=["data.later"])
            assert "later" not in data_of(space)
    assert "".join(texts).count("data.theirs") == 1
    assert [e["count"] for e in events(space, "Drifted") if "theirs" in e["message"]] == [1]


def test_with_no_lease_to_be_had_it_heals_only_when_told_that_it_is_alone(space):
    quick_policy(space)
    space.deploy(config_map())
    set_key(space, "flags", "mine", "1")
    with watching(space, *HEALING, "--lease-namespace", "no-such-namespace") as daemon:
        eventually(
            lambda: any("--no-leader-election" in r["reason"] for r in daemon.records("not healed"))
        )
        assert "mine" in data_of(space)
    with watching(space, *HEALING, "--no-leader-election") as daemon:
        daemon.logged("healed")
