"""The daemon follows edits of its policy file, and a damaged file never allows more writes."""

import os

import pytest

from tests.daemon.helpers import data_of, set_key
from tests.support.clock import FakeClock
from tests.support.daemon import watching
from tests.support.plane import eventually
from tests.support.samples import config_map
from undrift.daemon.policy_watcher import PAUSE_SECONDS, PolicyWatcher
from undrift.model.policy_file import load_policy


def rule(key):
    return f"ignoreDifferences:\n- kind: ConfigMap\n  jsonPointers: [/data/{key}]\n"


GOOD = f"selfHeal:\n  grace: 0\n{rule('a')}{rule('b')}"


class Watched:
    """A watcher for a daemon that heals, and the policy that it has put in force."""

    def __init__(self, file):
        self.file, self.clock, self.policy = file, FakeClock(), load_policy(str(file))
        self.watcher = PolicyWatcher(str(file), self.policy, self._set, self.clock, heals=True)

    def _set(self, policy):
        self.policy = policy

    def save(self, text):
        # The size and the time may both stay the same within one tick of the file system's clock.
        before = self.file.stat().st_mtime_ns if self.file.exists() else 0
        self.file.write_text(text)
        os.utime(self.file, ns=(before + 1, before + 1))
        self.wait(1)

    def wait(self, seconds):
        self.clock.advance(seconds)
        self.watcher.poll()
        self.watcher.poll()

    @property
    def ignored(self):
        return "".join(rule.json_pointers[0][-1] for rule in self.policy.ignore_differences)

    @property
    def heals(self):
        return self.watcher.reason_not_to_heal() is None


@pytest.fixture
def watched(tmp_path):
    (tmp_path / "policy.yaml").write_text(GOOD)
    return Watched(tmp_path / "policy.yaml")


def test_a_file_that_is_cut_at_any_byte_never_allows_more_writes(watched):
    good = watched.policy
    for length in range(len(GOOD)):
        watched.save(GOOD[:length])
        watched.wait(2 * PAUSE_SECONDS)
        assert watched.policy == good or not watched.heals, GOOD[:length]
        watched.save(GOOD)
        assert (watched.policy, watched.heals, watched.watcher.problems) == (good, True, {})


@pytest.mark.parametrize(
    "text", [None, "", "# Nothing\n---\n", "\ufeff", "null\n", "selfHeal: [", "selfheal: {}"]
)
def test_a_wrong_empty_or_deleted_file_leaves_the_last_good_policy(watched, text):
    if text is None:
        watched.file.unlink()
    else:
        watched.save(text)
    watched.wait(2 * PAUSE_SECONDS)
    assert (watched.ignored, watched.heals) == ("ab", True)
    assert str(watched.file) in watched.watcher.problems["invalid"]


@pytest.mark.parametrize("text", ["{}", GOOD.replace("/a", "/c"), GOOD.replace("0", "1s")])
def test_an_edit_that_may_allow_more_is_shown_at_once_and_healed_by_later(watched, text):
    watched.save(text)
    assert watched.policy == load_policy(str(watched.file))
    watched.wait(PAUSE_SECONDS - 1)
    assert not watched.heals
    watched.wait(1)
    assert (watched.heals, watched.watcher.problems) == (True, {})


def test_a_lost_end_can_be_confirmed_with_a_comment(watched):
    watched.save(GOOD.removesuffix(rule("b")) + "# The end\n")
    watched.wait(PAUSE_SECONDS)
    assert (watched.ignored, watched.heals) == ("a", True)


def test_a_new_rule_stops_heals_as_it_is_saved_and_is_protected_from_then_on(watched):
    watched.file.write_text(GOOD + rule("c"))
    assert not watched.heals
    watched.wait(1)
    assert (watched.ignored, watched.heals) == ("abc", True)
    watched.save(GOOD)
    assert (watched.ignored, watched.heals) == ("ab", False)


def test_what_is_read_only_at_the_start_is_named_and_the_rest_is_followed(watched):
    watched.save(f"history: {{maxEpisodes: 1}}\n{GOOD}{rule('c')}")
    assert (watched.ignored, watched.policy.history.max_episodes) == ("abc", 100_000)
    assert "changed in history," in watched.watcher.problems["needs-restart"]


def test_a_mounted_config_map_and_a_save_by_rename_are_followed(tmp_path):
    def publish(version, text):
        """As the kubelet does."""
        (tmp_path / version).mkdir()
        (tmp_path / version / "policy.yaml").write_text(text)
        (tmp_path / "..data_tmp").symlink_to(version)
        (tmp_path / "..data_tmp").replace(tmp_path / "..data")

    publish("..1", rule("a"))
    (tmp_path / "policy.yaml").symlink_to("..data/policy.yaml")
    watched = Watched(tmp_path / "policy.yaml")
    publish("..2", rule("b"))
    watched.wait(1)
    assert watched.ignored == "b"
    (tmp_path / "draft").write_text(rule("c"))
    (tmp_path / "draft").replace(watched.file)
    watched.wait(1)
    assert watched.ignored == "c"


def test_the_report_follows_a_policy_that_appears_and_says_when_it_is_wrong(space):
    space.deploy(config_map())
    with watching(space) as daemon:
        space.patch("configmap/flags", {"data": {"a": "1", "b": "1"}})
        daemon.becomes("ConfigMap/flags", "Drifted")
        space.write(".undrift.yaml", rule("a") + rule("b"))
        daemon.becomes("ConfigMap/flags", "Synced")
        daemon.logged("finding ended", path="data.b", ending="ignored")

        space.write(".undrift.yaml", "ignoreDiferences: []")
        daemon.logged("the policy needs attention", problem="invalid")
        assert ".undrift.yaml:1: unknown key" in daemon.get("/").data.decode()
        assert daemon.metric("undrift_policy_problems", problem="invalid") == 1
        assert daemon.resource("ConfigMap/flags")["status"] == "Synced"

        space.write(".undrift.yaml", rule("a"))
        (finding,) = daemon.becomes("ConfigMap/flags", "Drifted")["findings"]
        assert finding["path"] == "data.b"
        assert (daemon.report()["warnings"], daemon.metric("undrift_policy_problems")) == ([], 0)


def test_self_heal_leaves_what_a_new_rule_or_a_lost_one_covers(space):
    space.write("policy.yaml", GOOD)
    space.deploy(config_map())
    with watching(space, "-f", "git.yaml", "--self-heal", "--config", "policy.yaml") as daemon:
        space.write("policy.yaml", GOOD + rule("c"))
        space.patch("configmap/flags", {"data": dict.fromkeys("abcd", "1")})
        assert daemon.logged("healed")["paths"] == ["data.d"]

        space.write("policy.yaml", GOOD)
        eventually(lambda: any("lost its end" in r["reason"] for r in daemon.records("not healed")))
        assert data_of(space).keys() >= set("abc")

        space.write("policy.yaml", GOOD + rule("c"))
        set_key(space, "flags", "e", "1")
        daemon.logged("healed", paths=["data.e"])
        assert data_of(space).keys() >= set("abc")
