"""Gives the verdicts on one place in a cluster, from what the mirrors hold."""

import time
from collections.abc import Callable, Mapping

from msgspec.structs import replace

from undrift.cluster.api import ApiCluster
from undrift.cluster.resources import Resource
from undrift.daemon.board import Board, Key
from undrift.daemon.crew import Crew
from undrift.daemon.dry_runs import DryRuns
from undrift.daemon.layout import Layout, Slot
from undrift.daemon.mirror import Mirror, Seen, Write
from undrift.daemon.scalers import NotKnownYet, WatchedAutoscalers
from undrift.model.errors import ClusterError, InputError, bug
from undrift.model.holds import read_holds
from undrift.model.times import now
from undrift.scan.checker import Checked, Checker, unknown
from undrift.scan.deprecations import deprecated
from undrift.scan.expected import Expected

_RETRY_SECONDS = 15
# How long Synced may stand while the next verdict awaits a list or a dry run.
_PATIENCE_SECONDS = 3
_NOT_YET = "it has not been checked yet"


class Judge:
    """Only `explain` may be called from a thread other than the monitor's."""

    def __init__(
        self,
        cluster: ApiCluster,
        checker: Checker,
        board: Board,
        mirrors: Mapping[Resource, Mirror],
        crew: Crew,
        again: Callable[[Slot, Write | None], None],
    ) -> None:
        self._cluster, self._checker, self._board = cluster, checker, board
        self._mirrors, self._again = mirrors, again
        self.autoscalers, self.dry_runs = WatchedAutoscalers(), DryRuns(cluster, crew)
        # Why nothing in the cluster can be seen.
        self.outage: str | None = None
        # Why an app's desired state cannot be trusted.
        self.doubts: Mapping[str | None, str] = {}
        self.orphans: dict[Slot, Key] = {}
        # When a verdict will change with no event, on the monotonic clock.
        self.alarms: dict[Slot, float] = {}
        self._patient_until: dict[Slot, float] = {}

    def judge(self, layout: Layout, slot: Slot, write: Write | None) -> None:
        self.alarms.pop(slot, None)
        deadline = self._patient_until.pop(slot, time.monotonic() + _PATIENCE_SECONDS)
        if slot in self.orphans or (slot[0] in layout.searched and slot not in layout.slots):
            self._judge_orphan(layout, slot)
        for expected in layout.slots.get(slot, ()):
            checked = self._verdict(self._checker, layout, expected, write)
            old = self._board.get(Key.of(expected.target, expected.ref))
            if checked:
                self._publish(slot, checked, write)
            elif old is None or old.expected is None:
                self._board.put(unknown(expected, _NOT_YET))
            elif old.report.status == "Synced" and time.monotonic() < deadline:
                self.alarms[slot] = self._patient_until[slot] = deadline
            elif old.report.status == "Synced":
                self._board.put(unknown(expected, "its check is waiting for the cluster"))

    def explain(self, layout: Layout, expected: Expected) -> Checked | None:
        return self._verdict(replace(self._checker, explain=True), layout, expected, None)

    def _verdict(
        self, checker: Checker, layout: Layout, expected: Expected, write: Write | None
    ) -> Checked | None:
        """None while a list or a dry run is awaited."""
        resource, slot = expected.resource, (expected.resource, expected.name)
        if reason := self.outage or self.doubts.get(Key.of(expected.target, expected.ref).app):
            return unknown(expected, reason)
        seen, notices = None, []
        if resource:
            mirror = self._mirrors.get(resource)
            found = mirror.look(expected.name) if mirror else False
            if mirror is None or isinstance(found, bool):
                return None
            if isinstance(found, ClusterError):
                return unknown(expected, str(found))
            seen = found
            notices = [deprecated(resource, text, layout.discovery) for text in mirror.warnings]
        try:
            return self.dry_runs.check(
                checker, expected, seen, self.autoscalers, notices, lambda: self._again(slot, write)
            )
        except NotKnownYet:
            return None
        except ClusterError as error:
            self.alarms[slot] = time.monotonic() + _RETRY_SECONDS
            return unknown(expected, str(error), notices)
        except Exception as error:  # One odd object must not blind the daemon to all others.
            return unknown(expected, bug(error), notices)

    def _judge_orphan(self, layout: Layout, slot: Slot) -> None:
        resource, name = slot
        assert resource
        mirror = self._mirrors.get(resource) if resource in layout.searched else None
        found = mirror.look(name) if mirror else None
        if isinstance(found, bool):
            return
        seen = mirror.held(name) if mirror else None
        checked = self._orphan(layout, resource, seen) if seen else None
        key = Key.of(checked.target, checked.ref) if checked else None
        if (old := self.orphans.pop(slot, None)) and old != key and old not in layout.expected:
            self._board.drop(old, self._cluster)
        if checked is None or key is None:
            return
        self.orphans[slot] = key
        trouble = str(found) if isinstance(found, ClusterError) else None
        if reason := self.outage or self.doubts.get(key.app) or trouble:
            report = replace(checked.report, status="Unknown", reason=reason, severity=None)
            checked = replace(checked, report=report)
        self._publish(slot, checked, None)

    def _orphan(self, layout: Layout, resource: Resource, seen: Seen) -> Checked | None:
        target = layout.claims.claimant(resource, seen.live)
        checked = self._checker.orphan(target, resource, seen.live) if target else None
        return checked if checked and self._checker.selection.wants(checked.ref, resource) else None

    def _publish(self, slot: Slot, checked: Checked, write: Write | None) -> None:
        self._board.put(checked, write)
        if checked.live is None or checked.report.status not in ("Drifted", "Orphaned"):
            return
        try:
            ends = [hold.expiry for hold in read_holds(checked.live.body(), now())]
        except InputError:
            return
        if ends:
            self.alarms[slot] = time.monotonic() + (min(ends) - now()).total_seconds()
