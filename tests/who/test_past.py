import contextlib
import csv
import io
import sqlite3
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from tests.support.clock import FakeClock
from tests.support.samples import config_map
from tests.web.views import scanned
from undrift.daemon.archive import read_file
from undrift.daemon.history.gaps import GapRecorder
from undrift.daemon.history.store import HistoryStore
from undrift.daemon.results import Change, Key
from undrift.model.errors import InputError
from undrift.model.history import Episode, EpisodeHold, Gap, History, HistoryQuery, parse_instant
from undrift.model.report import Failure
from undrift.report.history import history_csv
from undrift.scan.checker import unknown

DAY = datetime(2026, 1, 10, tzinfo=UTC)
EPISODE = {"path": "data.a", "type": "added", "severity": "low", "began": DAY}


@pytest.mark.parametrize("dump", ["history-1.sql", "history-1-dump.sql"])
def test_the_first_releases_history_is_read_untouched_and_migrated_whole(tmp_path, dump):
    path = tmp_path / "h"
    with contextlib.closing(sqlite3.connect(path)) as db:
        db.executescript((Path(__file__).parents[1] / "daemon" / dump).read_text())
        rows = db.execute("SELECT * FROM episodes").fetchall()
    before = path.read_bytes()
    read = read_file(path, HistoryQuery())
    assert path.read_bytes() == before
    assert len(read.episodes) == len(rows) > 0
    assert [(gap.cause, gap.end) for gap in read.gaps] == [("not recorded", None)]
    for _ in range(2):
        with contextlib.closing(HistoryStore(path, FakeClock())) as store:
            assert store.past(HistoryQuery()) == read
            assert [row[: len(rows[0])] for row in store.execute("SELECT * FROM episodes")] == rows


def test_gaps_cover_an_error_a_stop_and_a_crash(tmp_path):
    clock = FakeClock()
    start = clock.now().replace(microsecond=0)
    with contextlib.closing(HistoryStore(tmp_path / "h", clock)) as store:

        def gaps(**query):
            return [
                (
                    g.cause,
                    g.app,
                    (g.start - start).total_seconds(),
                    g.end and (g.end - start).seconds,
                )
                for g in store.past(HistoryQuery(**query)).gaps
            ]

        recorder = GapRecorder(store, clock)
        for errors in ([], [Failure(message="no render", app="shop")], []):
            recorder.watching(errors)
            clock.advance(2)
        recorder.stopping()
        GapRecorder(store, clock).watching([])
        assert gaps() == [("could not check", "shop", 0, 4), ("not running", None, 4, 6)]
        clock.advance(100)
        assert gaps(apps=("other",))[1:] == [("not running", None, 6, None)]
        GapRecorder(store, clock).watching([])
        assert gaps()[2:] == [("not running", None, 6, 106)]
        assert gaps(since=start - timedelta(hours=1))[0] == ("no history", None, -3600, 0)
        assert store.failures == 0


@pytest.fixture
def clock():
    return FakeClock()


@pytest.fixture
def store(tmp_path, clock):
    with contextlib.closing(HistoryStore(tmp_path / "h", clock)) as store:
        yield store


def spans(store, **query):
    """Each gap's cause and length in seconds, which is None while it lasts."""
    gaps = store.past(HistoryQuery(**query)).gaps
    return [(gap.cause, gap.end and (gap.end - gap.start).total_seconds()) for gap in gaps]


def test_an_object_that_is_unknown_makes_a_gap_though_there_is_no_error(store, clock):
    (checked,) = scanned([config_map()], [config_map()]).checked
    key, recorder = Key("prod", "shop", checked.ref), GapRecorder(store, clock)
    unread = unknown(checked.resolved, "forbidden")
    for result in (checked, unread, checked, *[unread] * 5, checked):
        recorder.observe(Change(key, result, clock.now()))
        recorder.watching([])
        clock.advance(2)
    assert spans(store, apps=("shop",)) == [("could not check", 10)]
    assert spans(store, apps=("other",)) == []


def test_the_history_begins_only_when_the_first_check_is_over(store, clock):
    started = clock.now()
    clock.advance(600)
    assert spans(store) == [("not running", None)]
    GapRecorder(store, clock).watching([])
    assert spans(store) == []
    assert spans(store, since=started) == spans(store, until=started) == [("no history", 600)]


def test_a_time_in_which_the_history_could_not_be_written_is_a_gap(store, clock):
    recorder = GapRecorder(store, clock)
    for read_only in (0, 0, 1, 1, 0, 0):
        store.execute(f"PRAGMA query_only = {read_only}")
        with store.transaction():
            recorder.watching([])
        clock.advance(2)
    assert spans(store) == [("not running", 6)]


@pytest.mark.parametrize("name", ["0012", "1-2", "2026-01-31", "1e-5", "10%", "true"])
def test_a_name_that_reads_as_a_number_a_date_or_a_switch_stays_text(name):
    episode = Episode(**EPISODE, manager=None, name=name)
    (row,) = csv.DictReader(io.StringIO(history_csv(History(episodes=(episode,)))))
    assert row["name"] == f"'{name}"


def test_a_query_keeps_what_overlaps_and_matches():
    known = {"manager": "kubectl-edit", "user": "alice@x", "app": "web", "project": "shop"}
    episode = Episode(**EPISODE, **known, ended=DAY + timedelta(days=2))
    inside = parse_instant("2026-01-11", DAY)
    globs = {"apps": ("w*",), "projects": ("shop",), "managers": ("kubectl*",), "users": ("a*",)}
    assert HistoryQuery(since=inside, until=inside, **globs).keeps(episode)
    others = [{name: ("other",)} for name in globs]
    assert HistoryQuery(namespace=episode.namespace).keeps(episode)
    others += [{"namespace": "other"}]
    others += [{"since": DAY + timedelta(days=3)}, {"until": parse_instant("1h", DAY)}]
    assert not any(HistoryQuery(**other).keeps(episode) for other in others)
    with pytest.raises(InputError, match="is not a time"):
        parse_instant("2026-13-01", DAY)


def test_text_in_a_cell_stays_text():
    hold = EpisodeHold("soon", ' +1,"2"\n=3', "@bob")
    episode = Episode(**EPISODE, manager="=cmd|' /C calc'!A0", revision="12e4567", hold=hold)
    gap = Gap(start=DAY, end=None, cause="not running")
    first, second = csv.DictReader(
        io.StringIO(history_csv(History(episodes=(episode,), gaps=(gap,))))
    )
    assert [first[name] for name in ("manager", "revision", "held_reason", "held_by", "path")] == [
        "'=cmd|' /C calc'!A0",
        "'12e4567",
        '\' +1,"2"\\n=3',
        "'@bob",
        "data.a",
    ]
    assert (second["record"], second["began"], second["ended"]) == (
        "gap",
        "2026-01-10T00:00:00Z",
        "",
    )
