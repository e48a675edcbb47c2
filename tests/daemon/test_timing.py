"""The daemon's timing rules, on a clock that the test moves."""

import contextlib
from datetime import timedelta
from types import SimpleNamespace

import pytest

from tests.daemon.helpers import chat
from tests.support.clock import FakeClock
from tests.support.samples import config_map
from tests.web.views import scanned
from undrift.daemon.controller.health import HealthProbe
from undrift.daemon.history.store import HistoryStore
from undrift.daemon.history.tracker import Tracker
from undrift.daemon.notify.announcer import Announcer
from undrift.daemon.notify.notification import Notification
from undrift.daemon.notify.webhook import Webhook
from undrift.daemon.results import Results
from undrift.daemon.selfheal.schedule import RateLimit, Schedule
from undrift.model.errors import ClusterError
from undrift.model.policy import Notifications

GRACE = 5
IN_GIT = {**config_map(a="1", b="1"), "metadata": {"name": "flags", "namespace": "shop"}}
TARGET = scanned([IN_GIT], [IN_GIT]).checked[0].target


def result(**changed):
    """The verdict on the ConfigMap with these keys changed."""
    live = {**IN_GIT, "data": {**IN_GIT["data"], **changed}}
    return scanned([IN_GIT], [live]).checked[0].with_target(TARGET)


@pytest.fixture
def clock():
    return FakeClock()


class Healing:
    """A schedule that follows a store of results."""

    def __init__(self, clock):
        self.clock, self.results, self.schedule = clock, Results(clock), Schedule(clock)
        self.results.subscribe(self.schedule.observe)

    @property
    def item(self):
        (item,) = self.schedule.items.values()
        return item

    def due_after(self, seconds):
        self.clock.advance(seconds)
        return [f.path for item in self.schedule.items.values() for f in item.due(GRACE)]

    def seconds_until_due(self):
        return next(second for second in range(1, 1000) if self.due_after(1))


@pytest.fixture
def healing(clock):
    healing = Healing(clock)
    healing.results.put(result(a="2"))
    return healing


def test_each_finding_has_a_grace_period_of_its_own(healing):
    assert healing.due_after(3) == []
    healing.results.put(result(a="3", b="2"))
    assert healing.due_after(2) == ["data.a"]
    assert healing.due_after(3) == ["data.a", "data.b"]


def test_grace_begins_again_when_a_finding_returns_or_a_release_is_seen(healing):
    healing.due_after(4)
    healing.results.put(result())
    assert healing.schedule.items == {}
    healing.results.put(result(a="2"))
    assert healing.seconds_until_due() == GRACE
    healing.item.restart_grace()
    assert healing.seconds_until_due() == GRACE


def test_back_off_doubles_up_to_its_limit_and_begins_again_for_a_new_reason(healing):
    healing.due_after(GRACE)
    tries = [
        (healing.item.back_off(healing.item.findings, reason, 10), healing.seconds_until_due())
        for reason in ["quota"] * 5 + ["webhook"]
    ]
    assert tries == [(True, 2), (False, 4), (False, 8), (False, 10), (False, 10), (True, 2)]


def test_one_findings_back_off_does_not_delay_another(healing):
    for _ in range(6):
        healing.item.back_off(healing.item.findings, "refused", 900)
    healing.results.put(result(a="2", b="2"))
    assert healing.due_after(GRACE) == ["data.b"]


@pytest.mark.parametrize(("refused", "seconds"), [(True, 2), (False, 16)])
def test_a_change_of_the_app_cuts_the_back_off_of_a_refusal_but_not_of_a_failure(
    healing, refused, seconds
):
    healing.due_after(GRACE)
    for _ in range(4):
        healing.item.back_off(healing.item.findings, "why", 30, refused=refused)
    healing.item.retry_refused()
    assert healing.seconds_until_due() == seconds


def test_a_write_is_not_repeated_until_its_result_is_seen_or_overdue(healing, clock):
    healing.item.await_result(healing.item.findings, clock.now())
    assert healing.seconds_until_due() == 10
    healing.item.await_result(healing.item.findings, clock.now())
    clock.advance(1)
    healing.results.put(result(a="3"))
    assert healing.seconds_until_due() == GRACE - 1


def test_the_cap_is_over_any_minute(clock):
    limit, allowed = RateLimit(2, clock), []
    for second in range(0, 130, 10):
        if not limit.reached:
            limit.count()
            allowed.append(second)
        clock.advance(10)
    assert allowed == [0, 10, 60, 70, 120]


class Announcing:
    """An announcer with a delay of 3 s, and what it has sent."""

    def __init__(self, clock, store):
        self.clock, self.results, self.deploying, self._sent = clock, Results(clock), False, []
        self.election = SimpleNamespace(announces=True, other_leader_alive_at=-1)
        tracker = Tracker(store, lambda key: None, clock)
        self.announcer = Announcer(
            self.results,
            tracker,
            self.election,
            [SimpleNamespace(notify=self._sent.append)],
            lambda target: self.deploying,
            Notifications(),
            clock,
        )
        self.results.subscribe(tracker.record)
        self.results.subscribe(self.announcer.observe)

    def sent_after(self, seconds):
        self.clock.advance(seconds)
        self._sent.clear()
        self.announcer.announce_due()
        return [notification.text for notification in self._sent]


@pytest.fixture
def announcing(clock, tmp_path):
    with contextlib.closing(HistoryStore(tmp_path / "history", clock)) as store:
        announcing = Announcing(clock, store)
        announcing.results.put(result(a="2"))
        yield announcing


def test_a_finding_is_announced_once_and_only_if_it_outlasts_the_delay(announcing):
    assert announcing.sent_after(2) == []
    announcing.results.put(result())
    assert announcing.sent_after(10) == []
    announcing.results.put(result(b="2"))
    assert announcing.sent_after(3) == ["data.b changed"]
    announcing.results.put(result(b="3"))
    assert announcing.sent_after(10) == []


def test_nothing_is_announced_during_a_release(announcing):
    announcing.deploying = True
    assert announcing.sent_after(60) == []
    announcing.deploying = False
    assert announcing.sent_after(2) == []
    assert announcing.sent_after(1) == ["data.a changed"]


@pytest.mark.parametrize(("leader_lived_until", "sent"), [(2, ["data.a changed"]), (4, [])])
def test_the_next_leader_announces_only_what_the_last_did_not_live_to(
    announcing, leader_lived_until, sent
):
    announcing.election.announces = False
    announcing.election.other_leader_alive_at = leader_lived_until
    assert announcing.sent_after(20) == []
    announcing.election.announces = True
    assert announcing.sent_after(1) == sent


def drift(text, severity="medium"):
    return Notification("Drifted", result(a="2"), text, severity)


def test_the_webhook_sends_one_batch_with_the_worst_first_and_repeats_only_later(clock):
    with chat() as (url, texts):
        webhook = Webhook(url, Notifications(repeat_after=timedelta(hours=1)), clock)
        for notification in (drift("mild"), drift("grave", "high"), drift("mild")):
            webhook.notify(notification)
        assert webhook.send_batch() == 10
        for _ in range(2):
            clock.advance(1801)
            webhook.notify(drift("mild"))
            webhook.send_batch()
    lines = [[line.rpartition(" ")[2] for line in text.splitlines()] for text in texts]
    assert lines == [["`grave`", "`mild`"], ["`mild`"]]


def test_the_webhook_backs_off_and_loses_nothing(clock):
    with chat(refusals=6) as (url, texts):
        webhook = Webhook(url, Notifications(), clock)
        webhook.notify(drift("kept"))
        assert [webhook.send_batch() for _ in range(7)] == [21, 43, 87, 175, 300, 300, 10]
    assert (len(texts), webhook.failures) == (1, 6)


def test_a_probe_is_an_error_as_soon_as_it_is_overdue(clock):
    errors = []

    def hang(path):
        for _ in range(2):
            clock.advance(6)
            errors.append(probe.error)
        raise ClusterError("timed out")

    probe = HealthProbe(SimpleNamespace(name="prod", get_raw=hang), clock)
    probe.probe()
    assert [*errors, probe.error] == [None, '"prod" has not answered for 10s', "timed out"]
