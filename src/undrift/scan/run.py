"""A whole scan: loads the sources, surveys each cluster, and gathers the report."""

import contextlib
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

from msgspec import Struct
from msgspec.structs import force_setattr, replace

from undrift.cluster.base import Cluster
from undrift.cluster.connect import Clusters
from undrift.cluster.options import ClusterOptions
from undrift.model.errors import ClusterError, InputError
from undrift.model.policy import Policy
from undrift.model.report import Failure, Report
from undrift.model.times import format_time
from undrift.scan.app_scope import app_namespace, apps_in_scope
from undrift.scan.attribution.step import attribute
from undrift.scan.checker import Checker
from undrift.scan.coverage import is_chosen, selection_errors, selection_notes
from undrift.scan.ignore_rules import rule_warnings
from undrift.scan.matches import Matches
from undrift.scan.owners import owner_notes
from undrift.scan.record import doubts_render, rendered_afresh
from undrift.scan.results import CheckResult
from undrift.scan.selection import Selection
from undrift.scan.survey import Survey
from undrift.sources.app import AppRef
from undrift.sources.load import load
from undrift.sources.options import Sources
from undrift.sources.target import Loaded, Target

# A function that is told what the scan is doing now. It may be called from any thread.
Progress = Callable[[str], None]

_REQUESTS_AT_ONCE = 8
# Fewer objects are compared in less time than it takes to remember them.
_REMEMBER_FROM = 100


class Request(Struct, frozen=True, kw_only=True):
    """What to compare with what, as the flags of every command give it."""

    sources: Sources
    cluster: ClusterOptions = ClusterOptions()
    policy: Policy = Policy()
    selection: Selection = Selection()
    # Files, folders or `-`, from which to name users.
    audit_logs: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        """Derives the narrowing of apps here, so that no way of making a request can forget it."""
        namespace = app_namespace(self.sources, self.cluster.namespace)
        force_setattr(self, "selection", replace(self.selection, app_namespace=namespace))


class Scan(Struct, frozen=True):
    """A report, and in `checked` the result behind each of its resources, in the same order."""

    report: Report
    checked: tuple[CheckResult, ...]
    loaded: Loaded
    checker: Checker
    # The results that were checked, but in which no finding was chosen.
    unchosen: tuple[CheckResult, ...] = ()


def quiet(_: str) -> None:
    """The Progress that shows nothing."""


@contextlib.contextmanager
def scanning(
    request: Request, *, explain: bool = False, progress: Progress = quiet, remember: bool = False
) -> Iterator[Scan]:
    """Loads the sources and scans them. The clusters stay connected until the block ends.

    With `remember`, an object that matched in the last such scan is not compared again, provided
    that nothing has changed on either side.
    """
    with Clusters(request.cluster) as clusters:
        progress("reading desired state")
        loaded = load(request.sources, clusters, request.policy)
        matches = _matches(request, loaded) if remember and not explain else None
        checker = Checker(request.policy, request.selection, explain, matches=matches)
        found = scan(loaded, checker, progress, request.audit_logs)
        if matches:
            matches.save()
        yield found


def _matches(request: Request, loaded: Loaded) -> Matches | None:
    if sum(len(target.objects) for target in loaded.targets) < _REMEMBER_FROM:
        return None
    clusters = sorted({target.cluster.name for target in loaded.targets})
    return Matches(request.sources, request.selection, clusters)


def scan(
    loaded: Loaded, checker: Checker, progress: Progress = quiet, audit_logs: Sequence[str] = ()
) -> Scan:
    """Checks every target, and renders an app again where its cached render is in doubt.

    Raises UndriftError if there is nothing to compare, or the files' cluster is out of reach.
    An app's cluster that is out of reach is in the report's `errors`, and stops no other.
    """
    by_cluster: dict[Cluster, list[Target]] = {}
    for target in loaded.targets:
        by_cluster.setdefault(target.cluster, []).append(target)
    counter = _Counter(sum(len(target.objects) for target in loaded.targets), progress)
    errors, notes, checked = list(loaded.errors), list(loaded.notes), []
    idle = list(checker.selection.exclude)
    # The targets whose cached render proved to be out of date.
    replaced: dict[AppRef, Target] = {}

    def survey(cluster: Cluster) -> tuple[Survey, list[CheckResult]]:
        with _pool(_REQUESTS_AT_ONCE) as requests:
            first = Survey(cluster, by_cluster[cluster], checker, loaded.listed)
            results = first.run(requests, counter.add)
            doubted = {r.target.app.ref: r.target for r in results if doubts_render(r)}
            renders = requests.map(rendered_afresh, doubted.values())
            if not (fresh := {target.app.ref: target for target in renders if target}):
                return first, results
            replaced.update(fresh)
            targets = [fresh.get(target.app.ref, target) for target in by_cluster[cluster]]
            second = Survey(cluster, targets, checker)
            return second, second.run(requests, lambda _: None)

    with _pool(_REQUESTS_AT_ONCE) as pool:
        for cluster, future in [(c, pool.submit(survey, c)) for c in by_cluster]:
            try:
                finished, found = future.result()
            except ClusterError as error:
                if not loaded.apps:
                    raise
                apps = [
                    target.report.name if target.report else None for target in by_cluster[cluster]
                ]
                errors += [Failure(message=str(error), app=a, cluster=cluster.name) for a in apps]
                continue
            checked += found
            errors += finished.errors
            notes += [*cluster.notes, *finished.notes]
            idle = [selector for selector in idle if selector not in finished.excluded]

    if not errors:
        _require_matches(checked, checker.selection, loaded)
        notes += [
            f'--exclude "{selector}" matches nothing: check its spelling' for selector in idle
        ]
    notes += [*selection_notes(checked, checker.selection), *owner_notes(checked)]
    unchosen = []
    if checker.selection.only or checker.selection.has_filters:
        unchosen = [item for item in checked if not is_chosen(item, checker.selection)]
        checked = [item for item in checked if is_chosen(item, checker.selection)]
    if audit_logs:
        progress("reading the audit log")
    checked, attribution_notes = attribute(checked, audit_logs)
    report = Report(
        time=format_time(checker.clock.now()),
        errors=tuple(errors),
        resources=tuple([item.report for item in checked]),
        apps=loaded.apps,
        notes=(*notes, *attribution_notes),
        warnings=tuple(rule_warnings(checked, checker, whole=not errors)),
    )
    report = apps_in_scope(report, checker.selection)
    targets = tuple(replaced.get(target.app.ref, target) for target in loaded.targets)
    return Scan(
        report,
        tuple(checked),
        replace(loaded, targets=targets, listed=()),
        checker,
        tuple(unchosen),
    )


def _require_matches(checked: list[CheckResult], selection: Selection, loaded: Loaded) -> None:
    """Raises InputError if nothing was compared, so that a typo cannot read as "in sync"."""
    if not (loaded.targets or selection.only):
        return  # A shard may have no app.
    for message in selection_errors(checked, selection):
        raise InputError(message)
    if not checked and not loaded.apps and loaded.targets:
        raise InputError("nothing to compare: the sources hold no object")


@contextlib.contextmanager
def _pool(size: int) -> Iterator[ThreadPoolExecutor]:
    """A thread pool that, unlike the executor's own `with`, drops its queue after Ctrl-C."""
    pool = ThreadPoolExecutor(size)
    try:
        yield pool
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


class _Counter:
    def __init__(self, total: int, progress: Progress) -> None:
        self._done, self._total, self._progress = 0, total, progress
        self._lock = threading.Lock()
        self.add(0)

    def add(self, count: int) -> None:
        with self._lock:
            self._done += count
            self._progress(f"compared {self._done} of {self._total} objects")
