"""Turns a scan into the writes that would make the cluster match Git. Planning never writes."""

import functools
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence

from msgspec import Struct
from msgspec.structs import replace

from undrift.heal.brakes.tracker import BrakeTracker
from undrift.heal.deployers import method_of, usual_method
from undrift.heal.evidence.facts import Progress
from undrift.heal.evidence.gather import Evidence
from undrift.heal.evidence.signs import ControllerSigns
from undrift.heal.evidence.view import View
from undrift.heal.exposure import lapsed
from undrift.heal.kinds import rank
from undrift.heal.outcome import Outcome
from undrift.heal.steps import Step, Terms
from undrift.model.errors import InputError
from undrift.model.objects import Ref
from undrift.model.report import Failure
from undrift.model.scrub.output import scrubbed
from undrift.scan.checker import Checker
from undrift.scan.lister import ClusterLister
from undrift.scan.placement import ResolvedObject
from undrift.scan.results import CheckResult, Compared, Missing, Orphaned, Unknown
from undrift.scan.run import Scan
from undrift.scan.selection import Selection
from undrift.sources.app import AppRef, Method


class Plan(Struct, frozen=True, kw_only=True):
    """The writes of one heal. They can be made while the scan's clusters stay connected."""

    # In the order in which they are made.
    steps: tuple[Step, ...]
    # What differs from Git, but is skipped or refused.
    left: tuple[Outcome, ...]
    errors: tuple[Failure, ...]
    terms: Terms
    view: View
    # The daemon's brakes. It is None for a heal that a person asked for.
    brakes: BrakeTracker | None = None

    def __repr__(self) -> str:
        return f"Plan({len(self.steps)} steps)"

    @property
    def outcomes(self) -> tuple[Outcome, ...]:
        """What would be done and what is left, fit to be shown."""
        return scrubbed((*(step.outcome for step in self.steps), *self.left))

    def narrowed(self, wants: Callable[[Outcome], bool]) -> "Plan":
        """Keeps what `wants` accepts. It is asked about each finding, creation and deletion.

        It is asked once about findings that are linked.
        """
        steps = []
        for step in self.steps:
            if kept := [part for part in step.by_change() if wants(scrubbed(part.outcome))]:
                steps.append(step.of(drift for part in kept for drift in part.drifts))
        return replace(self, steps=tuple(steps))


def plan(scan: Scan, *, prune: bool = False, reveal: bool = False) -> Plan:
    """Plans a heal, or a reveal, of all that the scan found. Raises InputError for a snapshot."""
    targets, results = scan.loaded.targets, scan.checked
    if any(cluster.version() is None for cluster in {r.target.cluster for r in results}):
        raise InputError("a snapshot cannot be healed: drop --live, and name a cluster")
    view = View(targets, scan.checker, results)
    steps = list(_reveals(results) if reveal else _steps(results, scan.checker.selection))
    planned = _plan(steps, results, Terms(checker=scan.checker, prune=prune), view, None)
    if reveal:
        hides = _hides((*results, *scan.unchosen), scan.checker, view)
        planned = replace(planned, steps=(*hides, *planned.steps))
    unknown = (result.report for result in results if isinstance(result, Unknown))
    errors = (
        Failure(message=f"{r.ref}: {r.reason}", app=r.app, cluster=r.cluster) for r in unknown
    )
    return replace(planned, errors=scrubbed((*scan.report.errors, *errors)))


def plan_automatic(
    results: Sequence[CheckResult],
    checker: Checker,
    *,
    due: Mapping[Ref, Collection[str]],
    brakes: BrakeTracker,
    signs: ControllerSigns | None = None,
    reveal: bool = False,
) -> Plan:
    """Plans a heal that no person looks at. `results` are all of one app's, healthy ones too.

    `due` has the objects to heal, each with the ids of the findings to heal.
    """
    steps, later = [], []
    for step in _reveals(results) if reveal else _steps(results, Selection()):
        ids = set(due.get(step.checked.ref, ()))
        ids |= {key for d in step.drifts if d.finding.id in ids for key in d.finding.linked}
        drifts = [drift for drift in step.drifts if drift.finding.id in ids]
        if drifts or (step.checked.ref in due and not step.drifts):
            steps.append(step.of(drifts))
        if rest := [drift for drift in step.drifts if drift.finding.id not in ids]:
            later.append(step.of(rest))
    view = View([result.target for result in results[:1]], checker, results, signs)
    terms = Terms(checker=checker, prune=True, automatic=True)
    return _plan(steps, results, terms, view, brakes, later)


def _reveals(results: Iterable[CheckResult]) -> Iterator[Step]:
    for result in results:
        if isinstance(result, Compared) and result.drifts:
            yield Step(checked=result, drifts=result.drifts, reveals=True)


def _hides(results: Iterable[CheckResult], checker: Checker, view: View) -> Iterator[Step]:
    """Gives a step for each object that has reveals which are no longer valid.

    The object is checked again in full, lest a finding that the user left out seem to be gone.
    """
    checker = replace(checker, selection=Selection())
    for result in results:
        if isinstance(result, Compared) and result.live.has_reveals:
            lister = ClusterLister(result.target.cluster, view.declared(result.target.cluster))
            whole = checker.check(result.resolved, result.live, lister)
            if isinstance(whole, Compared) and (paths := lapsed(whole)):
                yield Step(checked=result, lapsed=tuple(paths))


def _steps(results: Iterable[CheckResult], selection: Selection) -> Iterator[Step]:
    for result in results:
        if isinstance(result, (Compared, Missing, Orphaned)):
            # A Job that deleted itself once it had run is in sync, though it is not there.
            absent = isinstance(result, Missing) and selection.names(result.ref, result.resource)
            if absent or result.report.status != "Synced":
                yield Step(checked=result, drifts=result.drifts)


def _plan(
    wanted: Sequence[Step],
    results: Sequence[CheckResult],
    terms: Terms,
    view: View,
    brakes: BrakeTracker | None,
    later: Sequence[Step] = (),
) -> Plan:
    """Judges the patches and creations, and then the deletions as if those had been made.

    `later` has the patches that are not due yet, as after a failure. The deletions wait for them.
    """
    progress, left = Progress(simulated=True), list[Outcome]()
    evidence = Evidence(view, progress, terms.checker.clock, brakes)

    def vetted(steps: Iterable[Step]) -> Iterator[Step]:
        for step in steps:
            passed, stopped = terms.vet(step, evidence)
            left.extend(stopped)
            if step.action != "delete" and any(each.state == "refused" for each in stopped):
                progress.expect(step.checked)
            if passed:
                progress.note(passed.checked, passed.subject)
                yield passed

    writes = _with_methods(vetted(s for s in wanted if s.action != "delete"), results, terms)
    writes += vetted(_prerequisites(writes, terms.checker, evidence))
    # Orphans go in the reverse order of creation, so that nothing is deleted while in use.
    orphans = sorted((s for s in wanted if s.action == "delete"), key=_rank, reverse=True)
    if orphans:
        for step in later:
            passed, stopped = terms.vet(step, evidence)
            if passed or any(each.state == "refused" for each in stopped):
                progress.expect(step.checked)
    steps = (*sorted(writes, key=_rank), *vetted(orphans))
    return Plan(
        steps=steps, left=scrubbed(tuple(left)), errors=(), terms=terms, view=view, brakes=brakes
    )


def _with_methods(
    steps: Iterable[Step], results: Sequence[CheckResult], terms: Terms
) -> list[Step]:
    policy, by_app = terms.checker.policy, defaultdict(list)
    for result in results:
        by_app[result.target.app.ref].append(result)

    @functools.cache
    def usual(app: AppRef) -> Method | None:
        return usual_method(by_app[app], policy)

    def method(result: Compared | Missing | Orphaned) -> Method | None:
        own = None if isinstance(result, Orphaned) else method_of(result, policy)
        return own or usual(result.target.app.ref)

    return [replace(step, method=method(step.checked)) for step in steps]


def _prerequisites(steps: Sequence[Step], checker: Checker, evidence: Evidence) -> list[Step]:
    """Gives steps for what the deployer would create first, such as a missing namespace."""
    creations = [step.checked for step in steps if step.action == "create"]
    known, made = {(result.target.cluster, result.ref) for result in creations}, []
    for result in {(r.target.app.ref, r.ref.namespace): r for r in creations}.values():
        target, cluster = result.target, result.target.cluster
        for source, method in target.app.prerequisites(result.ref):
            ref = Ref.of(source.manifest)
            resource = cluster.discovery().find(source.manifest["apiVersion"], ref.kind)
            resolved = ResolvedObject(target, source, ref, resource)
            missing = checker.check(resolved, None, evidence.lister(cluster))
            if isinstance(missing, Missing) and (cluster, ref) not in known:
                known.add((cluster, ref))
                made.append(Step(checked=missing, method=method, tracked=False))
    return made


def _rank(step: Step) -> tuple[int, int, int]:
    return rank(step.checked.ref, step.checked.target.app.object_options(step.subject).wave)
