"""The daemon as a whole: it puts the parts together, runs them, and is the web layer's `View`."""

import contextlib
import os
import threading
import time
from collections import Counter
from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Self

from msgspec import Struct
from msgspec.structs import replace

from undrift.daemon.attribution.attributor import Attributor
from undrift.daemon.controller.manager import Manager
from undrift.daemon.election import Election
from undrift.daemon.history.heals import CommandHeals
from undrift.daemon.history.store import HistoryStore
from undrift.daemon.history.tracker import Tracker
from undrift.daemon.identity import Instance, job_of
from undrift.daemon.logs import log
from undrift.daemon.metrics import Readings, exposition
from undrift.daemon.notify.announcer import Announcer
from undrift.daemon.notify.events import EventRecorder
from undrift.daemon.notify.notification import Notifier
from undrift.daemon.notify.webhook import Webhook
from undrift.daemon.policy_watcher import PolicyWatcher
from undrift.daemon.recorder import Recorder
from undrift.daemon.results import Key
from undrift.daemon.selfheal.healer import Healer
from undrift.daemon.selfheal.revealer import RevealLoop
from undrift.daemon.threads import Threads
from undrift.daemon.unmanaged import UnmanagedSearcher
from undrift.daemon.view import Freshness, differs
from undrift.heal.journal import Journal
from undrift.model.clock import SYSTEM_CLOCK, Clock
from undrift.model.errors import UndriftError
from undrift.model.history import Episode, Gap, History, HistoryQuery
from undrift.model.objects import Ref
from undrift.model.policy_file import DEFAULT_FILE
from undrift.model.report import AppReport, Report
from undrift.scan.request import Request
from undrift.scan.results import CheckResult
from undrift.tools import process

if TYPE_CHECKING:
    from undrift.daemon.admission.guard import Guard, GuardOptions

_HEALTH_SECONDS, _POLL_SECONDS, _SIGNAL_SECONDS = 0.5, 0.05, 0.25
# How long a shutdown waits for each step that it can do without.
_SHUTDOWN_STEP_SECONDS = 3


class Options(Struct, frozen=True, kw_only=True):
    self_heal: bool = False
    reveal: bool = False
    # Between two readings of a source that cannot be watched.
    interval: timedelta = timedelta(minutes=1)
    unmanaged: bool = False
    leader_election: bool = True
    lease_namespace: str | None = None
    webhook_url: str | None = None
    guard: "GuardOptions | None" = None
    policy_file: str = DEFAULT_FILE

    def __repr__(self) -> str:
        return "Options(***)"


class Daemon:
    """The constructor reads the sources, and raises UndriftError if the daemon cannot start."""

    def __init__(self, request: Request, options: Options, clock: Clock = SYSTEM_CLOCK) -> None:
        self.ready = False
        self._clock, self._began = clock, clock.monotonic()
        self._threads, self._asked_to_stop = Threads(), False
        self._notifiers: dict[str, Notifier] = {}
        policy, interval = request.policy, max(1, options.interval.total_seconds())
        if options.webhook_url:
            self._notifiers["webhook"] = Webhook(options.webhook_url, policy.notifications, clock)
        with contextlib.ExitStack() as stack:
            manager = self._manager = Manager(request, self._threads, clock, interval)
            stack.callback(manager.close)
            heals = options.self_heal or options.reveal
            watcher = self._policy_watcher = PolicyWatcher(
                options.policy_file, policy, manager.set_policy, clock, heals=heals
            )
            self._guard = _guard(options.guard, manager, clock) if options.guard else None
            home = manager.connection.home
            job = job_of(request, home.namespace)
            scope = request.selection.app_namespace
            instance = stack.enter_context(contextlib.closing(Instance(job, home.name, scope)))
            store = stack.enter_context(contextlib.closing(HistoryStore(instance.history, clock)))
            sources = [self._guard.ledger] if self._guard else []
            self._attributor = Attributor(
                manager.results, sources, request.audit_logs, store.unfinished(), clock
            )
            manager.observe_writes(self._attributor.observe)
            journal = Journal(kubeconfig=request.cluster.kubeconfig)
            self._store = store
            self._tracker = Tracker(
                store, manager.inspect, clock, self._attributor, CommandHeals(journal)
            )
            if policy.notifications.events:
                self._notifiers["events"] = EventRecorder(instance.identity, clock)
            self._election = self._new_election(options, job, instance.identity)
            announcer = Announcer(
                manager.results,
                self._tracker,
                self._election,
                list(self._notifiers.values()),
                manager.is_deploying,
                policy.notifications,
                clock,
            )
            self._recorder = Recorder(
                manager, store, self._tracker, announcer, policy.history, clock
            )
            parts = manager, self._election, self._tracker, announcer, journal, watcher, clock
            self._healers: dict[str, Healer] = {}
            if options.self_heal:
                self._healers["healer"] = Healer(*parts)
            if options.reveal:
                self._healers["revealer"] = RevealLoop(*parts, after_self_heal=options.self_heal)
            self._unmanaged: UnmanagedSearcher | None = None
            if options.unmanaged:
                self._unmanaged = UnmanagedSearcher(
                    manager, self._election, announcer.notify, interval, clock
                )
            self._resources = stack.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._threads.stopping.set()
        self._resources.close()
        process.stop_all()

    def run(self) -> None:
        """Watches until `stop`, then shuts down in order. Raises UndriftError if a thread died."""
        threads = self._threads
        threads.spawn("election", self._election.run)
        notifiers = [threads.spawn(name, each.run) for name, each in self._notifiers.items()]
        recorder = threads.spawn("recorder", self._recorder.run)
        for name, healer in self._healers.items():
            threads.spawn(name, healer.run)
        self._manager.start()
        threads.spawn("policy", lambda: self._policy_watcher.run(threads.stopping))
        self._attributor.start(threads, lambda: self.ready, threads.stopping)
        if self._guard:
            self._guard.start(threads)
        if searcher := self._unmanaged:
            threads.spawn("unmanaged", lambda: searcher.run(threads.stopping))
        threads.spawn("health", self._check_health)
        while not (self._asked_to_stop or threads.stopping.is_set()):
            time.sleep(_SIGNAL_SECONDS)
        threads.stopping.set()
        log("info", "stopping")
        self._shut_down(recorder, notifiers)
        if threads.crash:
            raise UndriftError(threads.crash)

    def stop(self) -> None:
        """Makes `run` end. It takes no lock, so a signal handler may call it."""
        self._asked_to_stop = True

    @property
    def alive(self) -> bool:
        return self._threads.crash is None

    @property
    def generation(self) -> int:
        return self._manager.results.generation

    def report(self) -> Report:
        report = self._manager.report()
        if problems := self._policy_watcher.problems:
            report = replace(report, warnings=(*problems.values(), *report.warnings))
        return self._unmanaged.added_to(report) if self._unmanaged else report

    def inspect(self, cluster: str, app: str | None, ref: Ref) -> CheckResult | None:
        return self._manager.inspect(Key(cluster, app, ref))

    def results_of(self, app: AppReport) -> Sequence[CheckResult]:
        return self._manager.results_of(app)

    def differing(self) -> Sequence[CheckResult]:
        return list(filter(differs, self._manager.results.all()))

    def history(self, cluster: str, ref: Ref) -> Sequence[Episode]:
        return self._store.episodes(cluster, ref)

    def past(self, query: HistoryQuery) -> History:
        return self._store.past(query)

    def gaps(self, since: datetime) -> Sequence[Gap]:
        return self._store.gaps(since)

    def trend(self, instants: Sequence[datetime]) -> Sequence[int | None]:
        return self._store.trend(instants)

    def freshness(self) -> Sequence[Freshness]:
        return self._manager.freshness()

    def metrics(self) -> bytes:
        parts: dict[str, Notifier | HistoryStore | Guard] = {
            **self._notifiers,
            "history": self._store,
        }
        if self._guard:
            parts["guard"] = self._guard
        readings = Readings(
            report=self.report() if self.ready else None,
            freshness=self.freshness(),
            time=self._clock.now(),
            uptime=self._clock.monotonic() - self._began,
            heals=sum((Counter(dict(h.heals)) for h in self._healers.values()), Counter()),
            fights={key: n for h in self._healers.values() for key, n in h.fights.items()},
            failures={(name,): part.failures for name, part in parts.items()},
            reviews=dict(self._guard.reviews) if self._guard else {},
            unmanaged=self._unmanaged.counts() if self._unmanaged and self.ready else {},
            policy_problems=tuple(self._policy_watcher.problems),
            leads=self._election.leads,
        )
        return exposition(readings)

    def _new_election(self, options: Options, job: str, identity: str) -> Election:
        connection = self._manager.connection
        given = options.lease_namespace or os.environ.get("POD_NAMESPACE")
        # A daemon that only reports must not take the Lease from one that heals.
        role = "heal" if options.self_heal else "reveal" if options.reveal else "watch"
        name = f"undrift-{role}-{job}"
        return Election(
            lambda: connection.home,
            given or connection.home_namespace,
            name if options.leader_election else None,
            identity,
            self._clock,
            self._manager.checker.selection.app_namespace,
        )

    def _check_health(self) -> None:
        while not self._threads.stopping.wait(_HEALTH_SECONDS if self.ready else _POLL_SECONDS):
            has_searched = self._unmanaged is None or self._unmanaged.has_searched
            has_synced = self.ready or (self._manager.has_synced and has_searched)
            self._manager.check_health()
            if has_synced and not self.ready:
                self.ready = True
                self._manager.results.invalidate()
                log("info", "ready", objects=len(self._manager.results.all()))

    def _shut_down(self, recorder: threading.Thread, notifiers: list[threading.Thread]) -> None:
        """Finishes the write in progress, records it, sends what is left, and frees the Lease."""
        unguard = [self._threads.spawn("unregister", self._guard.stop)] if self._guard else []
        for healer in self._healers.values():
            healer.stop()
        self._wait_until(lambda: not self._tracker.expects_heals)
        self._recorder.stop()
        self._wait_until(lambda: not recorder.is_alive())
        for notifier in self._notifiers.values():
            notifier.stop()
        last = [self._threads.spawn("release", self._election.release), *notifiers, *unguard]
        self._wait_until(lambda: not any(thread.is_alive() for thread in last))

    def _wait_until(self, condition: Callable[[], bool]) -> None:
        deadline = self._clock.monotonic() + _SHUTDOWN_STEP_SECONDS
        while not condition() and self._clock.monotonic() < deadline:
            time.sleep(_POLL_SECONDS)


def _guard(options: "GuardOptions", manager: Manager, clock: Clock) -> "Guard":
    """Imports the guard only when it is on, since its certificate library takes 8 MiB."""
    from undrift.daemon.admission.guard import Guard

    return Guard(options, manager, clock)
