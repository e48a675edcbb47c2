"""Checks all the targets of one cluster, reading each kind once."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from concurrent.futures import Executor, Future
from queue import SimpleQueue

from undrift.cluster.base import Cluster, Listing, Name, Reading
from undrift.cluster.errors import ApiError
from undrift.cluster.live import Live
from undrift.cluster.resources import Resource
from undrift.model.errors import ClusterError
from undrift.model.objects import Notice
from undrift.model.report import Failure
from undrift.scan.app_scope import scope_notes
from undrift.scan.checker import Checker, Unconfirmed, unknown
from undrift.scan.coverage import blind_spots, record_gaps, search_failure
from undrift.scan.deprecations import deprecated
from undrift.scan.lister import ClusterLister
from undrift.scan.placement import Placement
from undrift.scan.results import CheckResult
from undrift.sources.target import Listed, Target

# With this many desired objects of a kind, one full LIST both reads them and finds orphans.
_LIST_ONCE_FROM = 20

# The live state of one kind's desired objects, and its orphans.
_Read = Future[tuple[Reading, list[CheckResult]]]
# For each declared name of one kind, its positions among the selected objects.
_Positions = dict[Name, list[int]]


class Survey:
    """One pass over a cluster. Creating it raises ClusterError if that cannot be reached."""

    def __init__(
        self,
        cluster: Cluster,
        targets: Sequence[Target],
        checker: Checker,
        listed: Iterable[Listed] = (),
    ) -> None:
        self._cluster, self._checker = cluster, checker
        self._listed = {
            (each.resource.api_version, each.resource.kind): each.items
            for each in listed
            if each.cluster is cluster
        }
        selection, discovery = checker.selection, cluster.discovery()
        self._placement = Placement(targets, discovery, selection)
        if self._placement.errors:
            raise self._placement.errors[0]
        # The selectors of --exclude that name a kind of this cluster, or an object.
        self.excluded = {s for s in selection.exclude if discovery.resolve(s)}
        if selection.exclude:
            for item in self._placement.objects:
                self.excluded.update(selection.excludes(item.ref, item.resource))
        self.errors: list[Failure] = []
        self.notes = list(scope_notes(self._placement.out_of_scope, selection))
        self._lister = ClusterLister(cluster, self._placement.declared)
        self._forbidden: list[str] = []
        # By the object's position among the selected ones, since two apps may declare one object.
        self._found: dict[int, CheckResult | Unconfirmed] = {}
        self._arrivals: SimpleQueue[tuple[list[int], Live] | _Read] = SimpleQueue()

    def run(self, pool: Executor, progress: Callable[[int], None]) -> list[CheckResult]:
        """Checks the declared objects in Git's order, then the orphans. `progress` gets counts."""
        selected = self._placement.selected
        kinds: dict[Resource, _Positions] = {}
        for position, item in enumerate(selected):
            if item.resource:
                kinds.setdefault(item.resource, {}).setdefault(item.name, []).append(position)
            else:
                self._compare(position, None, [])
        searched = self._placement.searched
        shared = {r for r in searched if len(kinds.get(r, ())) >= _LIST_ONCE_FROM}
        reads = {
            pool.submit(self._read, resource, names, search=resource in shared): resource
            for resource, names in kinds.items()
        }
        # Custom kinds are discovered last and are the slowest to list, so they are started first.
        searches = [pool.submit(self._search, r) for r in reversed(searched) if r not in shared]

        orphans: list[CheckResult] = []
        confirming: dict[int, Future[CheckResult]] = {}
        for read in self._as_completed(reads):
            reading, found = read.result()
            orphans += found
            for position, unconfirmed in self._finish(reads[read], kinds[reads[read]], reading):
                confirming[position] = pool.submit(self._confirm, unconfirmed)
            progress(sum(map(len, kinds[reads[read]].values())))
        results = [
            confirming[position].result() if isinstance(result, Unconfirmed) else result
            for position, result in sorted(self._found.items())
        ]
        orphans += [orphan for search in searches for orphan in search.result()]
        self.notes += blind_spots(self._cluster.name, self._placement, self._forbidden)
        gaps, notes = record_gaps(self._placement, orphans, self._checker.selection)
        orphans += gaps
        self.notes += notes
        return [*results, *sorted(orphans, key=lambda orphan: orphan.ref)]

    def _as_completed(self, reads: Collection[_Read]) -> Iterator[_Read]:
        """Yields each read when it ends. Meanwhile it compares the objects that have arrived."""
        for read in reads:
            read.add_done_callback(self._arrivals.put)
        for _ in reads:
            while isinstance(arrival := self._arrivals.get(), tuple):
                for position in arrival[0]:
                    self._compare(position, arrival[1], [])
            yield arrival

    def _finish(
        self, resource: Resource, names: _Positions, reading: Reading
    ) -> Iterator[tuple[int, Unconfirmed]]:
        """Compares the rest of one kind's objects, and gives those that need a dry run."""
        discovery = self._placement.discovery
        notices = [deprecated(resource, text, discovery) for text in reading.warnings]
        for name, positions in names.items():
            for position in positions:
                if name in reading.failures:
                    item = self._placement.selected[position]
                    self._found[position] = unknown(item, reading.failures[name], notices)
                elif notices or position not in self._found:
                    self._compare(position, reading.objects.get(name), notices)
                if isinstance(found := self._found[position], Unconfirmed):
                    yield position, found

    def _compare(self, position: int, live: Live | None, notices: list[Notice]) -> None:
        item = self._placement.selected[position]
        schema = self._cluster.shape(item.resource) if item.resource else None
        self._found[position] = self._checker.compare(item, live, schema, self._lister, notices)

    def _confirm(self, found: Unconfirmed) -> CheckResult:
        return self._checker.confirm(found, found.dry_run())

    def _read(
        self, resource: Resource, names: _Positions, *, search: bool
    ) -> tuple[Reading, list[CheckResult]]:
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
        """Lists a kind, or returns None. The caller then tries slower ways, which report errors."""
        try:
            return self._cluster.list(resource)
        except ClusterError:
            return None

    def _search(self, resource: Resource) -> list[CheckResult]:
        try:
            return self._orphans(resource, self._metadata_of(resource))
        except ClusterError as error:
            self.errors.append(search_failure(self._cluster.name, resource, error))
            return []

    def _metadata_of(self, resource: Resource) -> list[Live]:
        """Lists a kind in all namespaces or, where that is forbidden, in those of the apps."""
        if known := self._listed.get((resource.api_version, resource.kind)):
            return list(known)
        if (found := self._list_if_allowed(resource, None)) is not None:
            return found
        namespaces = sorted(self._placement.namespaces) if resource.namespaced else []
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

    def _orphans(self, resource: Resource, items: Iterable[Live]) -> list[CheckResult]:
        selection = self._checker.selection
        claimed = ((self._placement.claims.claimant(resource, live), live) for live in items)
        orphans: list[CheckResult] = [
            self._checker.orphan(target, resource, live) for target, live in claimed if target
        ]
        self.excluded.update([s for o in orphans for s in selection.excludes(o.ref, resource)])
        return [orphan for orphan in orphans if selection.wants(orphan.ref, resource)]
