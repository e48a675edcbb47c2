"""The part of the daemon that only looks: it joins the sources to a monitor for each cluster."""

import threading
from collections.abc import Callable, Iterator, Sequence

from msgspec.structs import replace

from undrift.cluster.api import ApiCluster
from undrift.cluster.base import Cluster
from undrift.daemon.board import Board, Key
from undrift.daemon.crew import Crew
from undrift.daemon.desired.followed import Followed
from undrift.daemon.desired.roster import Doubts, Roster
from undrift.daemon.logs import log
from undrift.daemon.monitor import Monitor
from undrift.daemon.view import Freshness
from undrift.model.errors import InputError, UndriftError
from undrift.model.report import Failure, Report
from undrift.scan.checker import Checked, Checker
from undrift.scan.run import Request
from undrift.sources.target import Target


class Lookout:
    """Thread-safe. Making one reads the sources, and raises UndriftError as `diff` would."""

    def __init__(self, request: Request, board: Board, crew: Crew, interval: float) -> None:
        if request.selection.ids:
            raise InputError("a finding's id cannot be watched: pass --only KIND/NAME[:PATH]")
        self.checker = Checker(request.policy, request.selection)
        self._board, self._crew = board, crew
        self._lock = threading.Lock()
        self._monitors: dict[Cluster, Monitor] = {}
        self._orders: tuple[Sequence[Target], Doubts] = ((), {})
        self._watching = False
        self._report = (-1, Report())
        self._reconnect_failure = ""
        self.roster = Roster(self._retarget, board.bump)
        self.followed = Followed(request, self.roster, crew, interval, self._is_troubled)

    def start(self) -> None:
        self._watching = True
        self._retarget(*self._orders)
        self.followed.start()

    def close(self) -> None:
        self._watching = False
        self._board.listeners.clear()
        for monitor in self._monitors.values():
            monitor.stop()
        self.followed.close()

    @property
    def settled(self) -> bool:
        return self.followed.settled and all(m.settled for m in self._monitors.values())

    def report(self) -> Report:
        generation, (kept_at, kept) = self._board.generation, self._report
        if generation != kept_at:
            kept = self._gather()
            self._report = generation, kept
        return kept

    def inspect(self, key: Key) -> Checked | None:
        checked = self._board.get(key)
        if checked is None:
            return None
        monitor = self._monitors.get(checked.target.cluster)
        checked = (monitor.explain(key) if monitor else None) or checked
        # A row keeps its target while the app's revision and status move on.
        return replace(checked, target=self.roster.current(checked.target) or checked.target)

    def freshness(self) -> list[Freshness]:
        seen = [
            Freshness(cluster=m.cluster.name, last_good=m.last_good, trouble=m.remarks.trouble)
            for m in self._monitors.values()
        ]
        unseen = {
            error.cluster: Freshness(cluster=error.cluster, last_good=None, trouble=error.message)
            for error in self.roster.loaded().errors
            if error.cluster
        }
        by_name = unseen | {freshness.cluster: freshness for freshness in seen}
        return [by_name[name] for name in sorted(by_name)]

    def is_deploying(self, watched: Target) -> bool:
        target = self.roster.current(watched)
        return target is not None and self.followed.follower_of(target).is_deploying(target)

    def doubter(self) -> Callable[[Key], bool]:
        """Says whether a row may be missing from the board only because of an error."""
        places = {(error.cluster, error.app) for error in self._errors()}
        # An app that no longer exists is an error only because it was asked for by name.
        apps = {app.name for app in self.roster.loaded().apps}
        failed = {app for _, app in places if app in apps}
        return lambda key: (
            key.app in failed or not places.isdisjoint([(None, None), (key.cluster, None)])
        )

    def supervise(self) -> None:
        """To be called about once a second."""
        for monitor in self._monitors.values():
            monitor.blank_if_stuck()
        self._reconnect_if_needed()

    def _reconnect_if_needed(self) -> None:
        """Credentials written into the kubeconfig itself are read again once the old ones fail."""
        troubled = any(monitor.remarks.trouble for monitor in self._monitors.values())
        try:
            if (troubled or self.roster.failing) and self.followed.reconnect_if_rotated():
                log("info", "connected again, since the kubeconfig changed")
        except UndriftError as error:
            if str(error) != self._reconnect_failure:
                log("error", "cannot use the changed kubeconfig", reason=str(error))
            self._reconnect_failure = str(error)

    def _is_troubled(self, cluster: Cluster) -> bool:
        monitor = self._monitors.get(cluster)
        return bool(monitor and monitor.remarks.trouble)

    def _retarget(self, targets: Sequence[Target], doubts: Doubts) -> None:
        by_cluster: dict[Cluster, list[Target]] = {}
        for target in targets:
            by_cluster.setdefault(target.cluster, []).append(target)
        with self._lock:
            self._orders = targets, doubts
            if not self._watching:
                return
            old, monitors = self._monitors, dict[Cluster, Monitor]()
            for cluster, its_targets in by_cluster.items():
                assert isinstance(cluster, ApiCluster)
                monitor = old.get(cluster) or Monitor(
                    cluster, self.checker, self._board, self._crew
                )
                monitor.follow(its_targets, doubts)
                monitors[cluster] = monitor
            # Replaced whole, so that readers need no lock.
            self._monitors = monitors
            for gone in old.keys() - monitors.keys():
                old[gone].stop()
            self._board.bump()

    def _errors(self) -> list[Failure]:
        remarks = (monitor.remarks for monitor in self._monitors.values())
        return [*self.roster.loaded().errors, *(e for remark in remarks for e in remark.errors)]

    def _gather(self) -> Report:
        loaded, rows = self.roster.loaded(), self._board.rows()
        rows.sort(key=_order)
        errors = self._errors() or list(self._unmatched(rows))
        notes = [note for monitor in self._monitors.values() for note in monitor.remarks.notes]
        return Report(
            errors=tuple(dict.fromkeys(errors)),
            resources=tuple([row.report for row in rows]),
            apps=loaded.apps,
            notes=(*loaded.notes, *notes),
        )

    def _unmatched(self, rows: Sequence[Checked]) -> Iterator[Failure]:
        """A typing mistake must not read as "in sync"."""
        selection = self.checker.selection
        unmatched = dict.fromkeys(selection.only)
        for row in rows if unmatched else ():
            for selector in selection.paths(row.ref, row.resource):
                unmatched.pop(selector, None)
        for selector in unmatched:
            yield Failure(message=f'--only "{selector}" matches no desired object')
        if selection.exclude and not rows and self._monitors:
            yield Failure(message="nothing to compare: --exclude leaves no object")


def _order(row: Checked) -> tuple[object, ...]:
    """By app, as in its files, and then the orphans."""
    report, ref = row.report, row.ref
    place = (report.origin.file, report.origin.line or 0) if report.origin else ("", 0)
    head = (report.cluster, report.app or "", row.expected is None)
    return *head, place, ref.kind, ref.namespace, ref.name
