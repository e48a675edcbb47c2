"""The daemon as a whole: it puts the parts together, runs them, and is the web layer's `View`."""

import contextlib
import os
import threading
import time
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Self

from msgspec import Struct

from undrift.daemon.board import Board, Key
from undrift.daemon.crew import Crew
from undrift.daemon.election import Election
from undrift.daemon.healing.healer import Healer
from undrift.daemon.history import History
from undrift.daemon.logs import log
from undrift.daemon.lookout import Lookout
from undrift.daemon.outlets.events import Events
from undrift.daemon.outlets.metrics import Readings, exposition
from undrift.daemon.outlets.news import Outlet
from undrift.daemon.outlets.webhook import Webhook
from undrift.daemon.recorder import Recorder
from undrift.daemon.seat import Seat, job_of
from undrift.daemon.view import Episode, Freshness
from undrift.heal.journal import Journal
from undrift.model.errors import UndriftError
from undrift.model.objects import Ref
from undrift.model.report import Report
from undrift.scan.checker import Checked
from undrift.scan.run import Request
from undrift.tools import process

_TICK_SECONDS, _TICK_SECONDS_AT_START = 0.5, 0.05
# For each of the steps of a shutdown that can be done without.
_PARTING_SECONDS = 3


class Options(Struct, frozen=True, kw_only=True):
    self_heal: bool = False
    # Between two readings of a source that cannot be watched.
    interval: timedelta = timedelta(minutes=1)
    leader_election: bool = True
    lease_namespace: str | None = None
    webhook_url: str | None = None

    def __repr__(self) -> str:
        return "Options(***)"


class Daemon:
    """Making one reads the sources and raises UndriftError if it cannot start. `run` watches."""

    def __init__(self, request: Request, options: Options) -> None:
        self._crew, self._board = Crew(), Board()
        self.ready, self._asked_to_stop, self._began = False, False, time.monotonic()
        self._outlets: dict[str, Outlet] = {}
        policy, interval = request.policy, max(1, options.interval.total_seconds())
        if options.webhook_url:
            self._outlets["webhook"] = Webhook(options.webhook_url, policy.notifications)
        with contextlib.ExitStack() as stack:
            self._lookout = Lookout(request, self._board, self._crew, interval)
            stack.callback(self._lookout.close)
            home = self._lookout.followed.home
            job = job_of(request, home)
            seat = stack.enter_context(contextlib.closing(Seat(job, home.name)))
            self._history = stack.enter_context(contextlib.closing(History(seat.history)))
            if policy.notifications.events:
                self._outlets["events"] = Events(seat.identity)
            self._election = self._elect(request, options, job, seat)
            outlets = list(self._outlets.values())
            self._recorder = Recorder(
                self._board, self._lookout, self._history, self._election, outlets, policy
            )
            self._healer = self._make_healer(request) if options.self_heal else None
            self._resources = stack.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._crew.stopping.set()
        self._resources.close()
        process.stop_all()

    def run(self) -> None:
        """Until `stop`. A heal in progress is finished. Raises UndriftError if a thread died."""
        crew = self._crew
        crew.spawn("election", self._election.run)
        outlets = [crew.spawn(name, outlet.run) for name, outlet in self._outlets.items()]
        recorder = crew.spawn("recorder", self._recorder.run)
        if self._healer:
            crew.spawn("healer", self._healer.run)
        self._lookout.start()
        crew.spawn("supervisor", self._supervise)
        while not (self._asked_to_stop or crew.stopping.is_set()):
            time.sleep(_TICK_SECONDS / 2)
        crew.stopping.set()
        log("info", "stopping")
        if self._healer:
            self._healer.writing.acquire()
            # The watch needs a moment to bring the last heal into the history.
            time.sleep(_TICK_SECONDS / 2)
        self._recorder.stop()
        _await([recorder])
        for outlet in self._outlets.values():
            outlet.stop()
        _await([crew.spawn("resign", self._election.resign), *outlets])
        if crew.crash:
            raise UndriftError(crew.crash)

    def stop(self) -> None:
        """It takes no lock, so a signal handler may call it."""
        self._asked_to_stop = True

    @property
    def alive(self) -> bool:
        return self._crew.crash is None

    @property
    def generation(self) -> int:
        return self._board.generation

    def report(self) -> Report:
        return self._lookout.report()

    def inspect(self, cluster: str, app: str | None, ref: Ref) -> Checked | None:
        return self._lookout.inspect(Key(cluster, app, ref))

    def history(self, cluster: str, ref: Ref) -> Sequence[Episode]:
        return self._history.episodes(cluster, ref)

    def trend(self, instants: Sequence[datetime]) -> Sequence[int | None]:
        return self._history.trend(instants)

    def freshness(self) -> Sequence[Freshness]:
        return self._lookout.freshness()

    def metrics(self) -> bytes:
        parts: dict[str, Outlet | History] = {**self._outlets, "history": self._history}
        readings = Readings(
            report=self.report() if self.ready else None,
            freshness=self.freshness(),
            uptime=time.monotonic() - self._began,
            heals=dict(self._healer.heals) if self._healer else {},
            fights=self._healer.fights() if self._healer else {},
            failures={(name,): part.failures for name, part in parts.items()},
            leads=self._election.leads,
        )
        return exposition(readings)

    def _elect(self, request: Request, options: Options, job: str, seat: Seat) -> Election:
        followed, sources = self._lookout.followed, request.sources
        usual = sources.argocd_namespace if sources.names_applications else followed.home.namespace
        namespace = options.lease_namespace or os.environ.get("POD_NAMESPACE") or usual
        # A daemon that only reports must not take the Lease from one that heals.
        name = f"undrift-{'heal' if options.self_heal else 'watch'}-{job}"
        chosen = name if options.leader_election else None
        return Election(lambda: followed.home, namespace, chosen, seat.identity)

    def _make_healer(self, request: Request) -> Healer:
        journal = Journal(kubeconfig=request.cluster.kubeconfig)
        parts = (self._board, self._lookout, self._election, self._recorder)
        return Healer(*parts, journal, self._crew.stopping)

    def _supervise(self) -> None:
        while not self._crew.stopping.wait(_TICK_SECONDS if self.ready else _TICK_SECONDS_AT_START):
            if not self.ready and self._lookout.settled:
                self.ready = True
                self._board.bump()
                log("info", "ready", objects=len(self._board.rows()))
            self._lookout.supervise()


def _await(threads: Sequence[threading.Thread]) -> None:
    deadline = time.monotonic() + _PARTING_SECONDS
    for thread in threads:
        thread.join(max(0, deadline - time.monotonic()))
