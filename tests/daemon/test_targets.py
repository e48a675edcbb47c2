"""The store of desired state: what makes the controllers check again, and what does not."""

import threading

import pytest
from msgspec.structs import replace

from tests.support.clock import FakeClock
from tests.support.plane import eventually
from tests.support.samples import config_map
from tests.web.views import scanned
from undrift.daemon.controller.targets import TargetStore
from undrift.daemon.controller.verifier import RenderVerifier
from undrift.daemon.results import Results
from undrift.model.report import Failure
from undrift.scan.checker import unknown
from undrift.sources.app import AppStatus, Record
from undrift.sources.plain import PlainApp
from undrift.sources.target import Loaded

RESULT = scanned([config_map(colour="blue")], []).checked[0]
BLUE, RED = RESULT.target, scanned([config_map(colour="red")], []).checked[0].target


def with_app(**fields):
    return replace(BLUE, app=replace(BLUE.app, **fields))


class Store:
    """A store with one source, and all that it has told the controllers."""

    def __init__(self):
        self.published = []
        self.targets = TargetStore(self.published.append, lambda: None)
        self.sink = self.targets.new_sink()

    def load(self, target):
        """Returns the target that is watched afterwards."""
        self.sink.update({"": Loaded(targets=(target,))})
        return self.published[-1].targets[0]


@pytest.fixture
def store():
    return Store()


def test_a_new_status_causes_no_check_but_a_new_record_does(store):
    status = AppStatus(basis="deployed")
    watched = store.load(with_app(status=status))
    assert store.load(with_app(status=replace(status, prune=True))) is watched
    assert len(store.published) == 1
    assert store.targets.current(watched).app.status.prune

    record = Record(synced=True, objects={})
    assert store.load(with_app(status=status, record=record)).app.record == record
    assert store.targets.current(watched) is None


def test_an_app_that_stops_rendering_keeps_its_objects_but_is_not_trusted(store):
    watched = store.load(BLUE)
    store.sink.update({"": Loaded(errors=(Failure(message="no such chart"),))})
    assert store.published[-1].targets == [watched]
    assert "no such chart" in store.published[-1].untrusted[watched.app.ref]
    assert store.targets.current(watched) is None

    assert store.load(BLUE) is watched
    assert store.published[-1].untrusted == {}


def test_a_doubted_render_is_made_again_once_and_replaces_the_cached_one(store):
    renders = []

    class CachedApp(PlainApp):
        def render_afresh(self):
            renders.append(RED.objects)
            return RED.objects

    def doubt(target):
        results.put(unknown(RESULT.with_target(target).resolved, "why", cause="render-mismatch"))
        eventually(lambda: verifier.idle)

    results, verifier = Results(FakeClock()), RenderVerifier(store.targets, FakeClock())
    results.subscribe(verifier.observe)
    threading.Thread(target=verifier.run, daemon=True).start()
    cached = store.load(replace(BLUE, app=CachedApp(session=BLUE.app.session)))
    assert not store.targets.is_verified(cached)
    doubt(cached)
    (fresh,) = store.published[-1].targets
    doubt(fresh)
    verifier.stop()
    assert renders == [fresh.objects] == [store.targets.current(fresh).objects]
    assert store.targets.is_verified(fresh)
