import contextlib
import sqlite3
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from undrift.daemon.history.store import HistoryStore, OpenEpisode
from undrift.daemon.results import Key
from undrift.model.clock import SYSTEM_CLOCK
from undrift.model.errors import InputError
from undrift.model.objects import Ref
from undrift.model.policy import History as Retention
from undrift.model.times import now

KEY = Key("prod", None, Ref("", "ConfigMap", "shop", "flags"))


def opened(path):
    return contextlib.closing(HistoryStore(path, SYSTEM_CLOCK))


def record(history, path, days_ago, lasted=None):
    began = now() - timedelta(days=days_ago)
    episode = OpenEpisode(
        finding=path,
        path=path,
        type="added",
        severity="low",
        manager="kubectl-edit",
        began=began,
    )
    with history.transaction():
        history.begin(KEY, episode)
        if lasted:
            history.end(KEY, episode, "put back", began + timedelta(days=lasted))


def paths(history):
    return [episode.path for episode in history.episodes(KEY.cluster, KEY.ref)]


def test_an_open_episode_is_stored_once_and_outlives_the_process(tmp_path):
    for _ in range(2):
        with opened(tmp_path / "h") as history:
            record(history, "data.a", 1)
    with opened(tmp_path / "h") as history:
        assert [(key, e.path) for key, e in history.unfinished()] == [(KEY, "data.a")]
    assert (tmp_path / "h").stat().st_mode & 0o777 == 0o600


def test_retention_forgets_only_what_has_ended(tmp_path):
    with opened(tmp_path / "h") as history:
        record(history, "open", 90)
        for days in (40, 20, 10):
            record(history, f"{days} days", days, lasted=1)
        history.trim(Retention(retention=timedelta(days=30)))
        assert paths(history) == ["10 days", "20 days", "open"]
        history.trim(Retention(max_episodes=1))
        assert paths(history) == ["10 days", "open"]


def test_the_trend_is_blank_before_the_history_begins(tmp_path):
    with opened(tmp_path / "h") as history:
        record(history, "data.a", 0, lasted=2)
        record(history, "data.b", 0)
        days = [now() + timedelta(days=offset) for offset in (-1, 1, 3, 3)]
        assert history.trend(days) == [None, 2, 2, 1]


def test_the_trend_keeps_a_peak_that_fell_between_two_instants(tmp_path):
    with opened(tmp_path / "h") as history:
        record(history, "data.a", 0, lasted=1)
        record(history, "data.b", 0, lasted=1)
        days = [now() + timedelta(days=offset) for offset in (-1, 5, 9)]
        assert history.trend(days) == [None, 2, 0]


def test_a_database_of_schema_1_opens_with_all_that_it_holds(tmp_path):
    with contextlib.closing(sqlite3.connect(tmp_path / "h")) as db:
        db.executescript(Path(__file__).with_name("history-1.sql").read_text())
    with opened(tmp_path / "h") as history:
        ((key, standing),) = history.unfinished()
        assert (key, standing.finding, standing.announced) == (KEY, "3f9a1c07b2", True)
        days = [datetime(2025, 1, day, 12, tzinfo=UTC) for day in (1, 2, 3, 4)]
        assert history.trend(days) == [None, 1, 2, 2]
        history.end(key, standing, "adopted", now())
        record(history, "data.new", 0)
        assert [(e.path, e.manager, e.ending) for e in history.episodes("prod", KEY.ref)] == [
            ("data.new", "kubectl-edit", None),
            ("data.size", "some-operator", "adopted"),
            ("data.debug", "kubectl-edit", "healed"),
        ]
        assert history.failures == 0


def test_every_kind_of_episode_that_the_first_release_wrote_opens_whole(tmp_path):
    with contextlib.closing(sqlite3.connect(tmp_path / "h")) as db:
        db.executescript(Path(__file__).with_name("history-1-dump.sql").read_text())
    with opened(tmp_path / "h") as history:
        web = history.episodes("prod", Ref("apps", "Deployment", "shop", "web"))
        assert [(e.path, e.manager, e.began.day, e.ended.day, e.ending) for e in web[::-1]] == [
            (f'metadata.labels["é/{n}"]', "kubectl-label", n + 2, n + 3, ending)
            for n, ending in enumerate(["healed", "put back", "adopted", "ignored", "gone"])
        ]
        ((key, missing),) = history.unfinished()
        role = Ref("rbac.authorization.k8s.io", "ClusterRole", "", "reader")
        assert (key, missing.type, missing.announced) == (
            Key("prod", "shop", role),
            "missing",
            True,
        )
        days = [datetime(2025, 1, day, 12, tzinfo=UTC) for day in (1, 2, 7, 8)]
        assert history.trend(days) == [0, 1, 1, 1]


def test_a_newer_schema_is_refused_and_left_alone(tmp_path):
    with contextlib.closing(sqlite3.connect(tmp_path / "h")) as db:
        db.execute("PRAGMA user_version = 99")
    before = (tmp_path / "h").read_bytes()
    with pytest.raises(InputError, match=r"schema 99.*upgrade undrift"):
        opened(tmp_path / "h")
    assert (tmp_path / "h").read_bytes() == before


@pytest.mark.parametrize("offset", [0, 4096])
def test_a_damaged_file_is_set_aside(tmp_path, offset):
    with opened(tmp_path / "h") as history:
        record(history, "data.a", 1)
    sound = (tmp_path / "h").read_bytes()
    damaged = sound[:offset] + b"\xff" * 200 + sound[offset + 200 :]
    (tmp_path / "h").write_bytes(damaged)
    with opened(tmp_path / "h") as history:
        record(history, "data.b", 1)
        assert paths(history) == ["data.b"]
    assert [file.read_bytes() for file in tmp_path.glob("h.damaged-*")] == [damaged]


def test_a_folder_that_cannot_be_made_is_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="UNDRIFT_STATE_DIR"):
        opened(tmp_path / "file" / "h")
