"""`reconcile(key)` on the real API server, with the test deciding when each cache syncs."""

import contextlib
import threading

import pytest

from tests.support.clock import FakeClock
from tests.support.plane import eventually
from tests.support.samples import autoscaler, deployment
from undrift.cluster.informer import Informer
from undrift.daemon.controller.dry_runs import DryRuns
from undrift.daemon.controller.reconcile import Reconciler, Request
from undrift.daemon.controller.related import RelatedInformers
from undrift.daemon.controller.snapshot import Snapshot
from undrift.daemon.controller.targets import DesiredState
from undrift.daemon.controller.watch_set import WatchSet
from undrift.daemon.results import Key, Results
from undrift.model.objects import Ref
from undrift.model.policy import Policy
from undrift.scan.checker import Checker
from undrift.scan.placement import Placement
from undrift.scan.selection import Selection
from undrift.sources.load import load
from undrift.sources.options import Sources


class Harness:
    """A reconciler for the Deployment `web`. It is the informers' spawner and their handler."""

    def __init__(self, space, clusters):
        self.clock, self.held, self.requeued, self._threads = FakeClock(), [], [], []
        self.ref, cluster = Ref("apps", "Deployment", space.namespace, "web"), clusters.current()
        sources = Sources(files=(str(space.folder / "git.yaml"),))
        targets = load(sources, clusters, Policy()).targets
        watch_set = WatchSet(Placement(targets, cluster.discovery(), Selection()))
        resource = watch_set.declared[self.ref][0].resource
        wanted = watch_set.filters()[resource]
        self.informer = Informer(cluster, resource, wanted, self, self, self.clock)
        self.informer.reflector.start()
        self.snapshot = Snapshot(DesiredState(targets), watch_set, {resource: self.informer})
        self.key, self.results = Key.of(targets[0], self.ref), Results(self.clock)
        self.related = RelatedInformers(cluster, self.requeued.extend, self, self.clock)
        dry_runs = DryRuns(self.requeued.append, self.clock)
        self.reconciler = Reconciler(
            cluster, Checker(), self.results, self.related, dry_runs, self.clock
        )

    def spawn(self, name, work):
        self.held.append(work)

    def on_change(self, *_):
        pass

    on_event = on_health = on_change

    def sync(self):
        """Lets the informers that have been started so far run."""
        while self.held:
            self._threads.append(threading.Thread(target=self.held.pop(), daemon=True))
            self._threads[-1].start()
        eventually(lambda: not self.informer.pending)

    def reconcile(self):
        delay = self.reconciler.reconcile(Request(self.ref, self.snapshot))
        return self.results.get(self.key).report.status, delay

    def close(self):
        self.informer.reflector.stop()
        self.related.stop()
        for thread in self._threads:
            thread.join(30)


@pytest.fixture
def harness(space, clusters):
    space.deploy(deployment(), autoscaler(1, 5))
    with contextlib.closing(Harness(space, clusters)) as harness:
        yield harness


def scale(space, harness):
    name = (space.namespace, "web")
    space.patch("deployment/web", {"spec": {"replicas": 4}}, "kube-controller-manager")
    eventually(lambda: harness.informer.get(name).live.body()["spec"]["replicas"] == 4)


def test_there_is_no_verdict_until_the_objects_and_its_autoscalers_caches_have_synced(
    space, harness
):
    seen = []
    harness.results.subscribe(lambda change: seen.append(change.result.report.status))
    harness.reconcile()
    harness.sync()
    scale(space, harness)

    assert harness.reconciler.explain(harness.snapshot, harness.key) is None
    assert not harness.held, "a reader started an informer"
    harness.reconcile()
    assert harness.held
    assert not harness.reconciler.has_synced

    harness.sync()
    eventually(lambda: harness.ref in harness.requeued)
    # Each kind of autoscaler that the check reads starts an informer of its own.
    eventually(lambda: harness.sync() or harness.reconcile() == ("Synced", None))
    assert harness.reconciler.has_synced
    assert seen == ["Unknown", "Synced"]

    harness.requeued.clear()
    space.kubectl("delete", "hpa/web")
    eventually(lambda: harness.ref in harness.requeued)


def test_synced_stands_for_three_seconds_while_the_next_verdict_waits(space, harness):
    harness.sync()
    assert harness.reconcile() == ("Synced", None)
    scale(space, harness)
    assert harness.reconcile() == ("Synced", 3)
    harness.clock.advance(2)
    assert harness.reconcile() == ("Synced", 1)
    harness.clock.advance(1)
    assert harness.reconcile() == ("Unknown", None)
