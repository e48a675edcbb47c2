"""Which reviews the ledger takes as proof."""

import json

import pytest

from tests.guard.helpers import review
from tests.support.clock import FakeClock
from undrift.cluster.informer import Write
from undrift.cluster.live import Live
from undrift.cluster.resources import CONFIG_MAPS
from undrift.compare.schema import builtin_shape
from undrift.daemon.admission.ledger import Ledger
from undrift.daemon.admission.review import read_review
from undrift.model.objects import Ref
from undrift.scan.attribution.change import NOBODY, FieldChange, Subject

REF = Ref("", "ConfigMap", "shop", "flags")


def state(version, uid="u", metadata=(), **data):
    head = {"name": "flags", "namespace": "shop", "uid": uid, "resourceVersion": str(version)}
    return {
        "apiVersion": "v1",
        "kind": "ConfigMap",
        "metadata": {**head, **dict(metadata)},
        "data": data,
    }


class History:
    def __init__(self):
        self.clock = FakeClock()
        self.ledger = Ledger(self.clock)

    def reviewed(self, user, old, new):
        self.ledger.expect(read_review(json.dumps(review(user, old, new)).encode()))

    def stored(self, old, new, by=None):
        if by:
            self.reviewed(by, old, new)
        write = Write(Live.of(old), Live.of(new or old), deletes=new is None)
        self.ledger.written("c", REF, write, builtin_shape("v1", "ConfigMap"))

    def user(self, obj, *path, removed=False):
        subject = Subject(CONFIG_MAPS, Live.of(obj))
        change = FieldChange(subject=subject, path=path, entry=None, removed=removed)
        return self.ledger.author(change, NOBODY).user


@pytest.fixture
def history():
    return History()


def test_a_review_counts_only_once_its_write_is_delivered(history):
    history.reviewed("alice", state(1), state(1, a="1"))
    assert history.user(state(2, a="1"), "data", "a") is None
    history.stored(state(1), state(2, a="1"))
    assert history.user(state(2, a="1"), "data", "a") == "alice"


@pytest.mark.parametrize(
    ("old", "new", "seconds"),
    [
        (state(1), state(1, a="2"), 0),
        (state(0), state(0, a="1"), 0),
        (state(1, uid="other"), state(1, uid="other", a="1"), 0),
        (state(1), None, 0),
        (state(1), state(1, a="1"), 60),
    ],
)
def test_a_review_of_another_write_names_nobody(history, old, new, seconds):
    history.reviewed("mallory", old, new)
    history.clock.advance(seconds)
    history.stored(state(1), state(2, a="1"))
    assert history.user(state(2, a="1"), "data", "a") is None


def test_two_users_who_asked_for_the_same_write_are_not_told_apart(history):
    history.reviewed("bob", state(1), state(1, a="1"))
    history.stored(state(1), state(2, a="1"), by="alice")
    assert history.user(state(2, a="1"), "data", "a") is None


def test_a_write_without_a_review_takes_the_name_off_its_own_field(history):
    history.stored(state(1), state(2, a="1", b="1"), by="alice")
    history.stored(state(2, a="1", b="1"), last := state(3, a="2", b="1"))
    assert [history.user(last, "data", key) for key in "ab"] == [None, "alice"]


def test_nothing_is_known_across_a_missed_write(history):
    history.stored(state(1), state(2, a="1"), by="alice")
    assert history.user(state(3, a="2"), "data", "a") is None
    history.stored(state(3, a="2"), last := state(4, a="2", b="1"), by="bob")
    assert [history.user(last, "data", key) for key in "ab"] == [None, "bob"]


def test_a_creator_is_not_blamed_for_what_git_has_added_since(history):
    history.reviewed("alice", None, state("", a="1"))
    history.ledger.appeared("c", REF, Live.of(made := state(1, a="1")))
    assert history.user(made, "data", "a") == "alice"
    assert history.user(made, "data", "b", removed=True) is None


def test_the_deleter_is_who_asked_and_not_who_removed_the_finalizer(history):
    kept = state(1, metadata={"finalizers": ["a/b"]})
    going = state(2, metadata={"finalizers": ["a/b"], "deletionTimestamp": "2026-01-01T00:00:00Z"})
    history.reviewed("alice", kept, None)
    history.stored(kept, going)
    assert history.user(going, "metadata", "deletionTimestamp") == "alice"
    history.stored(going, None, by="bob")
    assert history.ledger.deleter("c", REF).user == "alice"
    history.ledger.appeared("c", REF, None)
    assert history.ledger.deleter("c", REF) == NOBODY
