"""Surveys each cluster for the targets that were loaded, and gathers the report."""

import contextlib
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

from msgspec import Struct
from msgspec.structs import replace

from undrift.cluster.base import Cluster
from undrift.model.errors import ClusterError, InputError
from undrift.model.report import Failure, Report
from undrift.model.times import format_time
from undrift.scan.app_scope import apps_in_scope
from undrift.scan.attribution.step import attribute
from undrift.scan.checker import Checker
from undrift.scan.coverage import is_chosen, selection_errors, selection_notes
from undrift.scan.ignore_rules import rule_warnings
from undrift.scan.owners import owner_notes
from undrift.scan.progress import ComparedCounter, Progress, quiet
from undrift.scan.record import doubts_render, rendered_afresh
from undrift.scan.results import CheckResult
from undrift.scan.selection import Selection
from undrift.scan.survey import Survey
from undrift.sources.app import AppRef
from undrift.sources.target import Loaded, Target

_REQUESTS_AT_ONCE = 8


class Scan(Struct, frozen=True):
    """A report, and in `checked` the result behind each of its resources, in the same order."""

    report: Report
    checked: tuple[CheckResult, ...]
    loaded: Loaded
    checker: Checker
    # The results that were checked, but in which no finding was chosen.
    unchosen: tuple[CheckResult, ...] = ()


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
    counter = ComparedCounter(sum(len(target.objects) for target in loaded.targets), progress)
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
