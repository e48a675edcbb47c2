"""Checks all the targets of one cluster, reading each kind once."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from concurrent.futures import Executor, Future
from queue import SimpleQueue

from undrift.cluster.base import Cluster, Listing, Reading
from undrift.cluster.errors import ApiError
from undrift.cluster.live import Live
from undrift.cluster.resources import Resource
from undrift.model.errors import ClusterError
from undrift.model.objects import Notice
from undrift.model.report import Failure
from undrift.scan.autoscalers import AUTOSCALER_KINDS, Autoscalers
from undrift.scan.checker import Checked, Checker, unknown
from undrift.scan.deprecations import deprecated
from undrift.scan.expected import Expected, expected_of, planned_kinds
from undrift.scan.orphans import Claims
from undrift.sources.target import Target

# With more desired objects of a kind, one full LIST serves the orphan search as well.
_LIST_ONCE_FROM = 20
_KINDS_NAMED = 5

# One kind's desired objects as they are live, and its orphans.
_Read = Future[tuple[Reading, list[Checked]]]


class Survey:
    """Creating one raises ClusterError if the cluster cannot be reached."""

    def __init__(self, cluster: Cluster, targets: Sequence[Target], checker: Checker) -> None:
        self._cluster, self._checker = cluster, checker
        self._discovery = cluster.discovery()
        planned = planned_kinds(targets)
        everything = [e for t in targets for e in expected_of(t, self._discovery, planned)]
        self.expected = [e for e in everything if checker.selection.wants(e.ref, e.resource)]
        # The selectors of --exclude that name a kind of this cluster, or an object.
        self.excluded = {s for s in checker.selection.exclude if self._discovery.resolve(s)}
        for item in everything if checker.selection.exclude else ():
            self.excluded.update(checker.selection.excludes(item.ref, item.resource))
        self.errors: list[Failure] = []
        self.notes: list[str] = []
        self._claims = Claims(targets, everything)
        scalers = (e for e in everything if (e.ref.group, e.ref.kind) in AUTOSCALER_KINDS)
        self._autoscalers = Autoscalers(cluster, (e.source.manifest for e in scalers))
        self._forbidden: list[str] = []
        self._done: dict[int, Checked] = {}
        self._arrivals: SimpleQueue[tuple[Expected, Live] | _Read] = SimpleQueue()

    def run(self, pool: Executor, progress: Callable[[int], None]) -> list[Checked]:
        """The desired objects in Git's order, then the orphans. `progress` gets counts done."""
        kinds: dict[Resource, list[Expected]] = {}
        for item in self.expected:
            if item.resource:
                kinds.setdefault(item.resource, []).append(item)
            else:
                self._done[id(item)] = self._check(item, None, [])
        searched = [
            resource
            for resource in self._claims.resources(self._discovery)
            if self._checker.selection.wants_kind(resource)
        ]
        shared = {r for r in searched if len(kinds.get(r, ())) >= _LIST_ONCE_FROM}
        reads = {
            pool.submit(self._read, resource, items, search=resource in shared): resource
            for resource, items in kinds.items()
        }
        searches = [pool.submit(self._search, r) for r in searched if r not in shared]

        orphans: list[Checked] = []
        again = {}
        for read in self._as_completed(reads):
            reading, found = read.result()
            orphans += found
            for item, live, notices in self._settle(reads[read], kinds[reads[read]], reading):
                again[id(item)] = pool.submit(self._check, item, live, notices, dry_run=True)
            progress(len(kinds[reads[read]]))
        self._done.update({key: future.result() for key, future in again.items()})
        orphans += [orphan for search in searches for orphan in search.result()]
        self._note_blind_spots()
        checked = (self._done[id(item)] for item in self.expected)
        return [*checked, *sorted(orphans, key=lambda orphan: orphan.ref)]

    def _as_completed(self, reads: Collection[_Read]) -> Iterator[_Read]:
        """In between it checks what has arrived, while the server prepares its next page."""
        for read in reads:
            read.add_done_callback(self._arrivals.put)
        for _ in reads:
            while isinstance(arrival := self._arrivals.get(), tuple):
                self._done[id(arrival[0])] = self._check(*arrival, [])
            yield arrival

    def _settle(
        self, resource: Resource, items: list[Expected], reading: Reading
    ) -> Iterator[tuple[Expected, Live | None, list[Notice]]]:
        """Checks what is not checked yet, and gives each object that needs a dry run."""
        notices = [deprecated(resource, text, self._discovery) for text in reading.warnings]
        for item in items:
            checked, live = self._done.get(id(item)), reading.objects.get(item.name)
            if item.name in reading.failures:
                checked = unknown(item, reading.failures[item.name], notices)
            elif checked is None or notices:
                checked = self._check(item, live, notices)
            self._done[id(item)] = checked
            if checked.doubtful:
                yield item, live, notices

    def _check(
        self, item: Expected, live: Live | None, notices: list[Notice], *, dry_run: bool = False
    ) -> Checked:
        return self._checker.check(item, live, self._autoscalers, notices, dry_run=dry_run)

    def _read(
        self, resource: Resource, items: list[Expected], *, search: bool
    ) -> tuple[Reading, list[Checked]]:
        names = {item.name: item for item in items}
        try:
            self._cluster.shape(resource)
        except ClusterError as error:
            return Reading({}, dict.fromkeys(names, str(error))), []
        if search and (listing := self._list_if_possible(resource)):
            everyone = (((live.namespace, live.name), live) for live in listing.items)
            wanted = {name: live for name, live in everyone if name in names}
            return Reading(wanted, {}, listing.warnings), self._orphans(resource, listing.items)
        reading = self._cluster.read(
            resource,
            names,
            lambda live: self._arrivals.put((names[live.namespace, live.name], live)),
        )
        return reading, self._search(resource) if search else []

    def _list_if_possible(self, resource: Resource) -> Listing | None:
        """A failure is not lost: the slower ways that follow meet it again, and report it."""
        try:
            return self._cluster.list(resource)
        except ClusterError:
            return None

    def _search(self, resource: Resource) -> list[Checked]:
        try:
            return self._orphans(resource, self._metadata_of(resource))
        except ClusterError as error:
            message = f"cannot look for orphans among {resource.plural}: {error}"
            self.errors.append(Failure(message=message, cluster=self._cluster.name))
            return []

    def _metadata_of(self, resource: Resource) -> list[Live]:
        """In all namespaces or, where that is forbidden, in those that the apps use."""
        if (found := self._list_if_allowed(resource, None)) is not None:
            return found
        used = {t.namespace for t in self._claims.targets} | {
            e.ref.namespace for e in self.expected
        }
        namespaces = sorted(used - {""}) if resource.namespaced else []
        lists = [self._list_if_allowed(resource, namespace) for namespace in namespaces]
        if not lists or None in lists:
            self._forbidden.append(resource.kind)
        return [live for found in lists for live in found or ()]

    def _list_if_allowed(self, resource: Resource, namespace: str | None) -> list[Live] | None:
        try:
            return list(self._cluster.list(resource, namespace, metadata_only=True).items)
        except ApiError as error:
            if error.status == 403:
                return None
            if error.status in (404, 405):
                return []
            raise

    def _orphans(self, resource: Resource, items: Iterable[Live]) -> list[Checked]:
        selection = self._checker.selection
        claimed = ((self._claims.claimant(resource, live), live) for live in items)
        orphans = [
            self._checker.orphan(target, resource, live) for target, live in claimed if target
        ]
        self.excluded.update([s for o in orphans for s in selection.excludes(o.ref, resource)])
        return [orphan for orphan in orphans if selection.wants(orphan.ref, resource)]

    def _note_blind_spots(self) -> None:
        blind = sorted(set(self._forbidden))
        if len(blind) > _KINDS_NAMED:
            blind[_KINDS_NAMED:] = [f"{len(blind) - _KINDS_NAMED} more kinds"]
        where = f"{self._cluster.name}: orphans were not looked for"
        if blind:
            self.notes.append(f"{where} among {', '.join(blind)}: grant list on them")
        if self._claims.targets and self._discovery.failures:
            self.notes.append(f"{where} in {', '.join(self._discovery.failures)}: discovery failed")
