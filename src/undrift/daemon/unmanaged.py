"""`watch --unmanaged`: searches at each interval, and announces what has appeared."""

import math
import threading
from collections import Counter
from collections.abc import Callable
from datetime import datetime, timedelta

from msgspec.structs import replace

from undrift.daemon.controller.manager import Manager
from undrift.daemon.election import Election
from undrift.daemon.logs import log
from undrift.daemon.notify.notification import Notification
from undrift.daemon.results import Key
from undrift.model.clock import Clock
from undrift.model.errors import UndriftError
from undrift.model.report import SEVERITIES, Failure, Report
from undrift.model.times import parse_time
from undrift.scan.results import Unmanaged
from undrift.scan.unmanaged.run import Found, search_clusters

_POLL_SECONDS = 0.25
# Announcements are not stored, so a new leader announces only objects that are this recent.
_RECENT = timedelta(hours=1)


class UnmanagedSearcher:
    """Lists the cluster at each interval, because a watch would cache every object in it."""

    def __init__(
        self,
        manager: Manager,
        election: Election,
        notify: Callable[[Notification], None],
        interval: float,
        clock: Clock,
    ) -> None:
        self._manager, self._election, self._notify = manager, election, notify
        self._interval, self._clock = interval, clock
        self.has_searched = False
        self._found = Found.of((), (), ())
        self._clusters: set[str] = set()
        # The objects that were found and are still there, so that each is announced once.
        self._known: set[Key] = set()
        # Whether the last search saw everything, so that what the next one adds is new.
        self._known_all = False
        # Those yet to be announced, with the time when each appeared.
        self._unannounced: dict[Key, tuple[Unmanaged, datetime]] = {}

    def run(self, stopping: threading.Event) -> None:
        due = -math.inf
        while not stopping.wait(_POLL_SECONDS):
            if self._clock.monotonic() >= due and (self.has_searched or self._manager.has_synced):
                self._publish(self._search())
                due = self._clock.monotonic() + self._interval
            self._announce()

    def added_to(self, report: Report) -> Report:
        found = self._found.report
        return replace(
            report,
            errors=(*report.errors, *found.errors),
            resources=(*report.resources, *found.resources),
        )

    def counts(self) -> Counter[tuple[str, ...]]:
        """The unmanaged objects by cluster and severity."""
        counts = Counter[tuple[str, ...]]({(c, s): 0 for c in self._clusters for s in SEVERITIES})
        counts.update((r.cluster, r.severity) for r in self._found.report.resources if r.severity)
        return counts

    def _search(self) -> Found:
        """Searches the clusters. On a failure it returns the last result, with an error added."""
        loaded, session = self._manager.targets.loaded(), self._manager.connection.session
        # All that an unreadable source declares would seem unmanaged.
        if any(error.app is None for error in loaded.errors):
            return self._last_with("a source cannot be read")
        namespace, selection = session.clusters.options.namespace, self._manager.checker.selection
        try:
            found = search_clusters(session, loaded.targets, namespace, selection)
        except UndriftError as error:
            return self._last_with(str(error))
        searched = {target.cluster.name for target in loaded.targets}
        self._clusters = searched or {session.clusters.current().name}
        return found

    def _last_with(self, cause: str) -> Found:
        failure = Failure(message=f"cannot look for unmanaged objects: {cause}")
        return Found.of(self._found.checked, [failure], ())

    def _publish(self, found: Found) -> None:
        moment = self._clock.now()
        present = {Key(i.cluster.name, None, i.ref): i for i in found.checked if i.report.severity}
        for key in present.keys() - self._known:
            report = present[key].report
            appeared = moment if self._known_all else parse_time(report.time) or moment
            self._unannounced[key] = present[key], appeared
            log("warning", "unmanaged", **key.log_fields, manager=report.manager)
        is_whole = found.report.exit_code() != 2
        # An object that an error hides is still there, and must not be announced a second time.
        self._known = set(present) if is_whole else self._known | present.keys()
        self._known_all = is_whole
        self._unannounced = {k: v for k, v in self._unannounced.items() if k in present}
        before, self._found, self.has_searched = self._found.report, found, True
        if (before.resources, before.errors) != (found.report.resources, found.report.errors):
            self._manager.results.invalidate()

    def _announce(self) -> None:
        if not self._election.announces:
            return
        waiting, self._unannounced = self._unannounced, {}
        for item, appeared in waiting.values():
            report = item.report
            if report.severity and self._clock.now() - appeared < _RECENT:
                by = f", made by {report.manager}" if report.manager else ""
                self._notify(Notification("Unmanaged", item, f"in no Git{by}", report.severity))
