"""The controller of one cluster: it turns every change into keys on a work queue."""

import contextlib
import threading
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from typing import Literal

from undrift.cluster.api import ApiCluster
from undrift.cluster.base import Name
from undrift.cluster.informer import Informer, NotSynced, Write
from undrift.cluster.live import Live
from undrift.cluster.reflector import is_refusal
from undrift.cluster.resources import Resource
from undrift.compare.handovers import handovers_for
from undrift.daemon.controller.cluster_status import ClusterStatus, outage_status, status_of
from undrift.daemon.controller.dry_runs import DryRuns
from undrift.daemon.controller.health import HealthProbe
from undrift.daemon.controller.reconcile import Reconciler, Request
from undrift.daemon.controller.related import InformerLister, RelatedInformers
from undrift.daemon.controller.snapshot import Snapshot
from undrift.daemon.controller.targets import DesiredState
from undrift.daemon.controller.watch_set import API_KINDS, WatchSet, key_of
from undrift.daemon.logs import log
from undrift.daemon.results import Key, Results
from undrift.daemon.workqueue import WorkQueue
from undrift.model.clock import Clock
from undrift.model.errors import ClusterError
from undrift.model.objects import Ref
from undrift.model.threads import Spawner
from undrift.scan.checker import Checker
from undrift.scan.coverage import record_gaps
from undrift.scan.placement import Placement, ResolvedObject
from undrift.scan.results import CheckResult, Unknown
from undrift.sources.app import AppRef
from undrift.sources.target import Target

# Discovery and the published schema lag behind a CRD, so they are read twice after it changes.
_DISCOVER_SOON, _DISCOVER_AGAIN = 0.5, 4
_DISCOVER_RETRY, _DISCOVER_POLL = 2, 60

# Why a new snapshot is needed: the desired state has changed, or the served kinds may have.
_Task = Literal["place", "discover"]
# Is told of each change before it is reconciled: the write, or if it is not known, the object as it
# is now. It runs on an informer's thread, and must be quick.
WriteObserver = Callable[[ApiCluster, Resource, Ref, Write | Live | None], None]


class Controller:
    """Thread-safe. It is the `Handler` of its informers.

    One thread builds a `Snapshot` whenever the desired state or discovery changes, and one worker
    reconciles objects against the newest. The manager calls `check_health`.
    """

    def __init__(
        self,
        cluster: ApiCluster,
        desired: DesiredState,
        checker: Checker,
        results: Results,
        threads: Spawner,
        clock: Clock,
        observers: Sequence[WriteObserver] = (),
    ) -> None:
        self.cluster, self._observers = cluster, observers
        # When the whole cluster was last known to be seen as it is.
        self.last_good: datetime | None = None
        self._desired, self._selection, self._results = desired, checker.selection, results
        self._threads, self._clock = threads, clock
        self._queue, self._tasks = WorkQueue[Ref](clock), WorkQueue[_Task](clock)
        self._probe = HealthProbe(cluster, clock)
        self._related = RelatedInformers(cluster, self._queue.add_all, threads, clock)
        self._dry_runs = DryRuns(self._queue.add, clock)
        self._reconciler = Reconciler(
            cluster, checker, results, self._related, self._dry_runs, clock
        )
        self._snapshot: Snapshot | None = None
        self._discovery_error: str | None = None
        # Only `check_health` writes these two.
        self._outage: str | None = None
        self._last_status = ClusterStatus()
        # The last desired state that was checked in full, and those of its apps that have been
        # watched ever since. They are written under the lock.
        self._checked_state: DesiredState | None = None
        self._checked_apps: frozenset[AppRef] = frozenset()
        # The informers' threads fill these two, under the lock.
        self._lock = threading.Lock()
        self._writes: dict[Ref, Write | None] = {}
        self._api_changed_at: dict[str, float] = {}

    def start(self) -> None:
        self._tasks.add("place")
        self._threads.spawn("snapshots", self._run_tasks)
        self._threads.spawn("reconcile", self._run_worker)
        self._threads.spawn("probe", self._probe.run)
        self._dry_runs.start(self._threads)

    def stop(self) -> None:
        """Ends its threads, which stop the informers and remove the cluster's results."""
        self._tasks.shut_down()
        self._queue.shut_down()
        self._probe.stop()
        self._dry_runs.stop()

    def set_desired(self, desired: DesiredState) -> None:
        with self._lock:
            self._desired = desired
            self._checked_apps &= desired.apps
        self._tasks.add("place")

    def set_checker(self, checker: Checker) -> None:
        """Checks every object again, under another policy."""
        self._reconciler.checker = checker
        self._queue.add_all(self._reconciler.outdated())

    def outdated(self) -> set[Ref]:
        """The objects that have not been checked since `set_checker`."""
        return self._reconciler.outdated()

    def unchecked(self) -> list[Target]:
        """The targets whose first check is still running, so that they may lack results."""
        targets = () if self._outage else self._desired.targets
        return [target for target in targets if target.app.ref not in self._checked_apps]

    @property
    def has_synced(self) -> bool:
        """Whether every object has its verdict, which in an outage is Unknown."""
        if self._outage:
            return self._queue.idle
        # Asked in the order in which work moves on, so work that moves meanwhile is still seen.
        return (
            self._tasks.idle
            and self._caches_have_synced()
            and self._queue.idle
            and self._reconciler.has_synced
        )

    def status(self) -> ClusterStatus:
        name, snapshot, outage = self.cluster.name, self._snapshot, self._outage
        if outage:
            return outage_status(name, outage, () if snapshot else self._desired.targets)
        return status_of(name, snapshot) if snapshot else ClusterStatus()

    def declared_by(self, target: Target) -> set[Ref] | None:
        """The target's objects that are checked, or None if it has not been placed yet."""
        snapshot = self._snapshot
        if snapshot is None or not any(placed is target for placed in snapshot.desired.targets):
            return None
        return {item.ref for item in snapshot.watch_set.placement.selected if item.target is target}

    def record_gaps(self, results: Iterable[CheckResult]) -> tuple[list[Unknown], list[str]]:
        """Accounts for the objects that a deployer's record lists and that have no result."""
        snapshot = self._snapshot
        if snapshot is None or self._outage:
            return [], []
        own = (result for result in results if result.target.cluster is self.cluster)
        return record_gaps(snapshot.watch_set.placement, own, self._selection)

    def explain(self, key: Key) -> CheckResult | None:
        """Checks one object again with `explained` filled, and changes nothing."""
        snapshot = self._snapshot
        return self._reconciler.explain(snapshot, key) if snapshot and not self._outage else None

    @property
    def placement(self) -> Placement | None:
        """What is checked now. Each change gives a new Placement."""
        snapshot = self._snapshot
        return snapshot.watch_set.placement if snapshot else None

    def declarations(self, ref: Ref) -> Sequence[ResolvedObject]:
        """The object as each app declares it."""
        snapshot = self._snapshot
        return snapshot.watch_set.declared.get(ref, ()) if snapshot else ()

    def last_known(self, resource: Resource, name: Name) -> Live | None:
        snapshot = self._snapshot
        informer = snapshot.informers.get(resource) if snapshot else None
        cached = informer.last_known(name) if informer else None
        return cached.live if cached else None

    def lister(self) -> InformerLister:
        """Reads related objects from the caches alone. Raises NotSynced if nothing is placed."""
        if (placement := self.placement) is None:
            raise NotSynced
        return InformerLister(self._related, placement, None)

    def watch_related(self) -> None:
        """Starts now the informers that a check would start only once it found a difference."""
        if (placement := self.placement) is None:
            return
        places = {
            (item.ref.group, item.ref.kind, item.ref.namespace) for item in placement.selected
        }
        queries = {
            (*row.holder_kind, namespace)
            for group, kind, namespace in places
            for row in handovers_for(group, kind)
            if row.by
        }
        for query in queries:
            with contextlib.suppress(NotSynced):
                self._related.read(placement, query, start=True)

    def check_health(self) -> None:
        """Notices the beginning and end of an outage. One thread calls it, about twice a second."""
        # With an old snapshot, the verdicts would be on desired state that has been replaced.
        outage = self._probe.error or (None if self._is_current() else self._discovery_error)
        if outage != self._outage:
            self._set_outage(outage)
        self._note_checked_apps()
        old, new = self._last_status, self.status()
        self._last_status = new
        if new.must_poll_discovery:
            self._tasks.add_after("discover", _DISCOVER_POLL)
        if not new.unreachable and self._caches_have_synced():
            self.last_good = self._clock.now()
        if new != old:
            self._results.invalidate()
        if new.unreachable and not old.unreachable:
            log("error", "out of reach", cluster=self.cluster.name, reason=new.unreachable)
        elif old.unreachable and not new.unreachable:
            log("info", "in reach again", cluster=self.cluster.name)

    def on_change(self, resource: Resource, name: Name, write: Write | None) -> None:
        key = key_of(resource, name)
        for observe in self._observers:
            observe(self.cluster, resource, key, write or self.last_known(resource, name))
        with self._lock:
            # Two writes that are reconciled together cannot be told apart.
            self._writes[key] = None if key in self._writes else write
        self._queue.add(key)

    def on_event(self, resource: Resource, name: Name | None) -> None:
        if (resource.group, resource.kind) in API_KINDS:
            self._discover_soon(name[1] if name else "")

    def on_health(self, resource: Resource) -> None:
        snapshot = self._snapshot
        if snapshot is None or (informer := snapshot.informers.get(resource)) is None:
            return
        errors = informer.reflector.errors
        if errors and informer.filter.names:
            self._dry_runs.forget_refusals()
        if any(is_refusal(error, 404) for error in errors):
            self._discover_soon("")
        self._queue.add_all(snapshot.keys_of(resource))

    def _run_worker(self) -> None:
        while (key := self._queue.get()) is not None:
            self._process(key)
            self._queue.done(key)
            self._note_checked_apps()
        self._related.stop()
        self._reconciler.remove_all()

    def _note_checked_apps(self) -> None:
        desired = self._desired
        if desired is self._checked_state or self._outage or not self.has_synced:
            return
        with self._lock:
            if desired is self._desired:
                self._checked_state, self._checked_apps = desired, desired.apps
        self._results.invalidate()

    def _process(self, key: Ref) -> None:
        snapshot, outage = self._snapshot, self._outage
        assert snapshot
        checker = self._reconciler.checker
        with self._lock:
            write = self._writes.pop(key, None)
        delay = self._reconciler.reconcile(Request(key, snapshot, outage, write))
        if write and self._reconciler.is_waiting(key):
            with self._lock:
                self._writes[key] = None if key in self._writes else write
        is_replaced = snapshot is not self._snapshot or checker is not self._reconciler.checker
        if is_replaced or outage != self._outage:
            self._queue.add(key)
        elif delay is not None:
            self._queue.add_after(key, delay)

    def _run_tasks(self) -> None:
        for task in self._tasks:
            self._update_snapshot(rediscover=task == "discover")
        if self._snapshot:
            for informer in self._snapshot.informers.values():
                informer.reflector.stop()

    def _update_snapshot(self, *, rediscover: bool) -> None:
        """Places the desired state, adjusts the informers, and queues every affected object."""
        old, desired = self._snapshot, self._desired
        redefined = self._take_api_changes() if rediscover else set()
        try:
            discovery = self.cluster.discovery(refresh=rediscover)
        except ClusterError as error:
            self._discovery_error = str(error)
            self._tasks.add_after("discover", _DISCOVER_RETRY)
            return
        before = old.watch_set.placement if old else None
        watch_set = WatchSet(Placement(desired.targets, discovery, self._selection, before))
        informers, unstarted = self._informers_for(watch_set)
        new = self._snapshot = Snapshot(desired, watch_set, informers)
        self._discovery_error = None
        if before:
            self._related.on_placement(before, watch_set.placement)
        self._queue.add_all(self._affected(old, new, redefined))
        for informer in unstarted:
            informer.reflector.start()
        self._results.invalidate()

    def _informers_for(
        self, watch_set: WatchSet
    ) -> tuple[dict[Resource, Informer], list[Informer]]:
        """Returns all informers that are needed, and the new ones. It stops those that are not."""
        old = dict(self._snapshot.informers) if self._snapshot else {}
        informers, unstarted = {}, []
        for resource, wanted in watch_set.filters().items():
            if resource in old and old[resource].refilter(wanted):
                informers[resource] = old.pop(resource)
            else:
                new = Informer(self.cluster, resource, wanted, self, self._threads, self._clock)
                informers[resource] = new
                unstarted.append(new)
        for informer in old.values():
            informer.reflector.stop()
        return informers, unstarted

    def _affected(self, old: Snapshot | None, new: Snapshot, redefined: set[str]) -> list[Ref]:
        """The objects whose verdict may differ between two snapshots."""
        declared = new.watch_set.declared
        keys = new.watch_set.changed_since(old.watch_set if old else None)
        was, now = old.desired.untrusted if old else {}, new.desired.untrusted
        apps = {app for app in (*was, *now) if was.get(app) != now.get(app)}
        for item in new.watch_set.placement.selected:
            if item.resource and f"{item.resource.plural}.{item.resource.group}" in redefined:
                self._dry_runs.forget(Key.of(item.target, item.ref))
                keys.append(item.ref)
            elif item.target.app.ref in apps:
                keys.append(item.ref)
        orphans = [key for key in self._reconciler.published() if key not in declared]
        return [*keys, *orphans, *new.possible_orphans(new.informers)]

    def _discover_soon(self, definition: str) -> None:
        """Schedules discovery. `definition` names the CRD that changed, or is empty."""
        with self._lock:
            self._api_changed_at[definition] = self._clock.monotonic()
        self._tasks.add_after("discover", _DISCOVER_SOON)

    def _take_api_changes(self) -> set[str]:
        """Returns the CRDs that changed lately, and schedules the second discovery for them."""
        horizon = self._clock.monotonic() - _DISCOVER_AGAIN
        with self._lock:
            changed = self._api_changed_at
            self._api_changed_at = {name: at for name, at in changed.items() if at > horizon}
            if self._api_changed_at:
                self._tasks.add_after("discover", max(changed.values()) - horizon)
        return set(changed)

    def _set_outage(self, outage: str | None) -> None:
        if outage is None:
            # The watches may have missed events, so no cache counts until it has listed again.
            for informer in self._informers():
                informer.reflector.relist()
            self._related.relist()
        self._outage = outage
        self._dry_runs.forget_refusals()
        if outage:
            self._reconciler.mark_all_unknown(outage)
        self._queue.add_all(self._reconciler.published())

    def _is_current(self) -> bool:
        return self._snapshot is not None and self._snapshot.desired is self._desired

    def _caches_have_synced(self) -> bool:
        return self._is_current() and not any(informer.pending for informer in self._informers())

    def _informers(self) -> Iterable[Informer]:
        snapshot = self._snapshot
        return snapshot.informers.values() if snapshot else ()
