"""The manager: it runs the sources' watchers, and one controller for each cluster."""

import threading
from collections.abc import Iterable

from msgspec.structs import replace

from undrift.cluster.api import ApiCluster
from undrift.cluster.base import Cluster
from undrift.daemon.controller.connection import Connection
from undrift.daemon.controller.controller import Controller, WriteObserver
from undrift.daemon.controller.targets import DesiredState, TargetStore
from undrift.daemon.controller.verifier import RenderVerifier
from undrift.daemon.logs import log
from undrift.daemon.results import Key, Results
from undrift.daemon.view import Freshness, belongs_to
from undrift.model.clock import Clock
from undrift.model.errors import InputError, UndriftError
from undrift.model.policy import Policy
from undrift.model.report import AppReport, Failure, Report
from undrift.model.threads import Spawner
from undrift.model.times import format_time
from undrift.scan.app_scope import apps_in_scope
from undrift.scan.checker import Checker
from undrift.scan.coverage import is_chosen, selection_errors
from undrift.scan.ignore_rules import rule_warnings
from undrift.scan.record import doubts_render
from undrift.scan.request import Request
from undrift.scan.results import CheckResult
from undrift.sources.target import Target
from undrift.sources.watching import WatchContext

_STILL_RUNNING = "the first check is still running"


class Manager:
    """Thread-safe. The constructor reads the sources, and raises UndriftError as `diff` would."""

    def __init__(self, request: Request, threads: Spawner, clock: Clock, interval: float) -> None:
        if request.selection.ids:
            raise InputError("a finding's id cannot be watched: pass --only KIND/NAME[:PATH]")
        self.checker = Checker(request.policy, request.selection, clock=clock)
        self.results = Results(clock)
        self.targets = TargetStore(self._set_desired, self.results.invalidate)
        self._verifier = RenderVerifier(self.targets, clock)
        self.results.subscribe(self._verifier.observe)
        self._threads, self._clock, self._interval = threads, clock, interval
        self._lock = threading.Lock()
        self._started = False
        # Replaced whole, so that readers need no lock.
        self._controllers: dict[Cluster, Controller] = {}
        self._observers: list[WriteObserver] = []
        self._cached_report = (-1, Report())
        self._reconnect_error = ""
        self.connection = Connection(request, self._new_context, threads)

    def start(self) -> None:
        self._started = True
        self.targets.publish()
        self.connection.start()
        self._threads.spawn("verify", self._verifier.run)

    def close(self) -> None:
        self.results.unsubscribe_all()
        self._verifier.stop()
        with self._lock:
            self._started = False
            for controller in self._controllers.values():
                controller.stop()
        self.connection.close()

    @property
    def has_synced(self) -> bool:
        """Whether every source is loaded, and every object has its verdict."""
        if not self.connection.has_synced:
            return False
        # A render that the verifier replaces gives the controllers work again.
        return (
            self._controllers_have_synced()
            and self._verifier.idle
            and self._controllers_have_synced()
        )

    def controllers(self) -> list[Controller]:
        return list(self._controllers.values())

    def set_policy(self, policy: Policy) -> None:
        """Checks every object again, if the policy is another one."""
        with self._lock:
            if policy != self.checker.policy:
                checker = replace(self.checker, policy=policy)
                for controller in self._controllers.values():
                    controller.set_checker(checker)
                # Last, so that whoever sees the new checker also sees which results are outdated.
                self.connection.session.policy, self.checker = policy, checker
        self.results.invalidate()

    def observe_writes(self, observer: WriteObserver) -> None:
        self._observers.append(observer)

    def report(self) -> Report:
        """The whole report. It is built again only after a change."""
        generation, (cached_at, report) = self.results.generation, self._cached_report
        if generation != cached_at:
            report = self._build_report()
            self._cached_report = generation, report
        return report

    def inspect(self, key: Key) -> CheckResult | None:
        """One result, with `explained` filled and with its app's newest status."""
        result = self.results.get(key)
        if result is None:
            others = self._all_results()[0]
            return next((each for each in others if Key.of(each.target, each.ref) == key), None)
        controller = self._controllers.get(result.target.cluster)
        explained = controller.explain(key) if controller else None
        if explained:
            # Only the stored findings have the authors that the daemon has learned.
            known = {(f.id, f.time): f for f in result.report.findings}
            findings = tuple(known.get((f.id, f.time), f) for f in explained.report.findings)
            result = replace(explained, report=replace(explained.report, findings=findings))
        return self._with_current_target(result)

    def results_of(self, app: AppReport) -> list[CheckResult]:
        """One app's results in the report's order, with the app's newest status."""
        found = [result for result in self._all_results()[0] if belongs_to(result, app)]
        return [self._with_current_target(result) for result in sorted(found, key=_report_order)]

    def complete_view(self, watched: Target) -> list[CheckResult] | None:
        """Every result of one target. None while one is lacking, outdated or in doubt."""
        controller = self._controllers.get(watched.cluster)
        if controller is None or (declared := controller.declared_by(watched)) is None:
            return None
        outdated = controller.outdated()
        results = [result for result in self._all_results()[0] if result.target is watched]
        refs = {result.ref for result in results}
        if declared - refs or outdated & refs:
            return None
        if any(map(doubts_render, results)) and not self.targets.is_verified(watched):
            return None
        return results

    def freshness(self) -> list[Freshness]:
        by_name = {
            error.cluster: Freshness(cluster=error.cluster, last_good=None, trouble=error.message)
            for error in self.targets.loaded().errors
            if error.cluster
        }
        for controller in self._controllers.values():
            name, trouble = controller.cluster.name, controller.status().unreachable
            by_name[name] = Freshness(cluster=name, last_good=controller.last_good, trouble=trouble)
        return [by_name[name] for name in sorted(by_name)]

    def is_deploying(self, watched: Target) -> bool:
        """Whether a release of the target's app is under way, so that differences are expected."""
        target = self.targets.current(watched)
        if target is None:
            return False
        return target.app.status.deploying or self.connection.watcher_of(target).is_changing(target)

    def known_absent(self, keys: Iterable[Key]) -> list[Key]:
        """Takes keys with no result, and returns those whose objects no error can be hiding."""
        places = {(error.cluster, error.app) for error in self.errors()}
        # An app that no longer exists is an error only because it was asked for by name.
        apps = {app.name for app in self.targets.loaded().apps}
        failed = {app for _, app in places if app in apps}
        return [
            key
            for key in keys
            if key.app not in failed and places.isdisjoint([(None, None), (key.cluster, None)])
        ]

    def check_health(self) -> None:
        """Looks for outages, and reconnects if that may end one. Call it about twice a second."""
        for controller in self._controllers.values():
            controller.check_health()
        if self.targets.failing or any(map(self._is_unreachable, self._controllers)):
            self._reconnect()

    def _controllers_have_synced(self) -> bool:
        return all(controller.has_synced for controller in self._controllers.values())

    def _all_results(self) -> tuple[list[CheckResult], list[str]]:
        """The results, with one for each object that only a deployer's record lists, and notes."""
        results, notes = self.results.all(), list[str]()
        for controller in self._controllers.values():
            gaps, its_notes = controller.record_gaps(results)
            results += gaps
            notes += its_notes
        return results, notes

    def _with_current_target(self, result: CheckResult) -> CheckResult:
        return result.with_target(self.targets.current(result.target) or result.target)

    def _new_context(self) -> WatchContext:
        return WatchContext(
            sink=self.targets.new_sink(),
            threads=self._threads,
            clock=self._clock,
            interval=self._interval,
            is_unreachable=self._is_unreachable,
            memory={},
        )

    def _reconnect(self) -> None:
        """Reads the kubeconfig again, because credentials in the file itself may have changed."""
        try:
            if self.connection.reconnect_if_rotated():
                log("info", "connected again, since the kubeconfig changed")
        except UndriftError as error:
            if str(error) != self._reconnect_error:
                log("error", "cannot use the changed kubeconfig", reason=str(error))
            self._reconnect_error = str(error)

    def _is_unreachable(self, cluster: Cluster) -> bool:
        controller = self._controllers.get(cluster)
        return bool(controller and controller.status().unreachable)

    def _set_desired(self, desired: DesiredState) -> None:
        """Gives each cluster's targets to its controller, and starts and stops controllers."""
        by_cluster: dict[Cluster, list[Target]] = {}
        for target in desired.targets:
            by_cluster.setdefault(target.cluster, []).append(target)
        with self._lock:
            if not self._started:
                return
            old = self._controllers
            self._controllers = {
                cluster: self._controller_for(cluster, DesiredState(targets, desired.untrusted))
                for cluster, targets in by_cluster.items()
            }
            for cluster in old.keys() - by_cluster.keys():
                old[cluster].stop()
            self.results.invalidate()

    def _controller_for(self, cluster: Cluster, desired: DesiredState) -> Controller:
        if controller := self._controllers.get(cluster):
            controller.set_desired(desired)
            return controller
        assert isinstance(cluster, ApiCluster)
        controller = Controller(
            cluster,
            desired,
            self.checker,
            self.results,
            self._threads,
            self._clock,
            self._observers,
        )
        controller.start()
        return controller

    def errors(self) -> list[Failure]:
        """The errors of the sources and of the clusters."""
        statuses = [controller.status() for controller in self._controllers.values()]
        return [*self.targets.loaded().errors, *(e for status in statuses for e in status.errors)]

    def _build_report(self) -> Report:
        # Read in the order in which a new app moves on, so that it is never taken for in sync.
        unchecked = [Failure(message=_STILL_RUNNING, app=app) for app in self.targets.unrendered()]
        loaded, selection = self.targets.loaded(), self.checker.selection
        unchecked += [_still_running(t) for c in self._controllers.values() for t in c.unchecked()]
        results, notes = self._all_results()
        results.sort(key=_report_order)
        errors = [*self.errors(), *unchecked]
        if not errors and (self._controllers or selection.only):
            errors = [Failure(message=text) for text in selection_errors(results, selection)]
        notes += [note for c in self._controllers.values() for note in c.status().notes]
        report = Report(
            time=format_time(self._clock.now()),
            errors=tuple(dict.fromkeys(errors)),
            resources=tuple([r.report for r in results if is_chosen(r, selection)]),
            apps=loaded.apps,
            notes=(*loaded.notes, *notes),
            warnings=tuple(rule_warnings(results, self.checker, whole=False)),
        )
        return apps_in_scope(report, selection)


def _still_running(target: Target) -> Failure:
    app = target.report.name if target.report else None
    return Failure(message=_STILL_RUNNING, app=app, cluster=target.cluster.name)


def _report_order(result: CheckResult) -> tuple[object, ...]:
    """Sorts by app, then as in the app's files, with its orphans last."""
    report, ref = result.report, result.ref
    place = (report.origin.file, report.origin.line or 0) if report.origin else ("", 0)
    head = (report.cluster, report.app or "", result.resolved is None)
    return *head, place, ref.kind, ref.namespace, ref.name
