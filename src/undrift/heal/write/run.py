"""Carries out a plan. One object's failure stops no other."""

from collections.abc import Iterable

from msgspec.structs import replace

from undrift.heal.evidence.facts import Progress
from undrift.heal.evidence.gather import Evidence
from undrift.heal.evidence.view import View
from undrift.heal.journal import Journal
from undrift.heal.outcome import Outcome, Result, Verdict
from undrift.heal.plan import Plan
from undrift.heal.steps import Step
from undrift.heal.write.batches import NOT_READY, Pace
from undrift.heal.write.create import create
from undrift.heal.write.delete import delete
from undrift.heal.write.patch import Patch
from undrift.heal.write.recorder import Recorder
from undrift.heal.write.rejections import explained
from undrift.heal.write.reveal import RevealPatch, hide_lapsed, with_refreshes
from undrift.heal.write.writer import Writer
from undrift.model.errors import ClusterError, UndriftError
from undrift.model.scrub.output import scrubbed
from undrift.scan.results import Compared, Missing

_SUCCESSES = ("done", "validated", "not-validated")
_STOPPED = Verdict(
    NOT_READY, "skipped", "an earlier workload did not become ready: mend that, and heal again"
)


def heal(
    plan: Plan, *, journal: Journal | None = None, dry_run: bool = False, pace: Pace | None = None
) -> Result:
    """Heals without asking. Failures are in the result, so decide by `Result.exit_code()`.

    A dry run writes nothing, not even to the journal, and so waits for nothing.
    """
    run, journal = Run(plan, dry_run=dry_run), journal or Journal()
    if pace and not dry_run:
        result = run.write_in_batches(pace, journal)
    else:
        result = run.write(plan.steps, journal)
    outcomes, errors = (*result.outcomes, *plan.left), (*plan.errors, *result.errors)
    return scrubbed(replace(result, outcomes=outcomes, errors=errors))


class Run:
    """One pass through a plan, in its order. A step left out holds back its app's prunes."""

    def __init__(self, plan: Plan, *, dry_run: bool = False) -> None:
        self._plan, self._dry_run = plan, dry_run
        self._progress = progress = Progress(simulated=dry_run)
        for step in plan.steps:
            if step.action != "delete":
                progress.expect(step.checked)
        # Pruning is a second phase, with evidence of its own: the apps are scanned again for it.
        checker = plan.terms.checker
        pruned = (step.checked.target for step in plan.steps if step.action == "delete")
        afterwards = View(list({t.app.ref: t for t in pruned}.values()), checker, None)
        self._for_writes = Evidence(plan.view, progress, checker.clock, plan.brakes)
        self._for_prunes = Evidence(afterwards, progress, checker.clock, plan.brakes)

    def write(self, steps: Iterable[Step], journal: Journal) -> Result:
        """Makes some of the plan's steps, as one heal in the journal."""
        dry_run, automatic = self._dry_run, self._plan.terms.automatic
        with Recorder(journal, dry_run=dry_run, automatic=automatic) as recorder:
            made = [(step, self._make(step, recorder)) for step in steps]
        outcomes = with_refreshes(made)
        return Result(id=recorder.id, dry_run=dry_run, outcomes=tuple(outcomes))

    def write_in_batches(self, pace: Pace, journal: Journal) -> Result:
        """Makes all the steps as one heal, until a restarted workload does not become ready."""
        plan, outcomes, failure = self._plan, list[Outcome](), None
        with Recorder(journal, dry_run=False, automatic=plan.terms.automatic) as recorder:
            for batch in pace.batches(plan.steps):
                if failure:
                    outcomes += [step.outcome.stopped(_STOPPED) for step in batch]
                    continue
                restarted = []
                for step in batch:
                    made = self._make(step, recorder)
                    outcomes += made
                    # A request that failed on its way back may have been applied.
                    is_sent = any(outcome.state in ("done", "failed") for outcome in made)
                    if is_sent and step.outcome.restarts_pods:
                        restarted.append(step.checked)
                failure = pace.wait([each for each in restarted if isinstance(each, Compared)])
                # Minutes may have passed, in which an app was synced or paused.
                clock = plan.terms.checker.clock
                self._for_writes = Evidence(plan.view, self._progress, clock, plan.brakes)
        errors = (failure,) if failure else ()
        return Result(id=recorder.id, outcomes=tuple(outcomes), errors=errors)

    def _make(self, step: Step, recorder: Recorder) -> list[Outcome]:
        evidence = self._for_prunes if step.action == "delete" else self._for_writes
        outcomes = self._send(Writer(self._plan.terms, evidence, recorder), step)
        if not any(outcome.state in ("refused", "failed") for outcome in outcomes):
            self._progress.finish(step.checked)
        for outcome in outcomes:
            if outcome.state in _SUCCESSES:
                self._progress.note(step.checked, step.subject)
            if outcome.state == "done" and self._plan.brakes:
                paths = [finding.path for finding in outcome.resource.findings]
                self._plan.brakes.note_heal(step.checked, paths or [""])
        return outcomes

    def _send(self, writer: Writer, step: Step) -> list[Outcome]:
        result = step.checked
        if isinstance(result, Compared) and not step.lapsed:
            patch = (RevealPatch if step.reveals else Patch)(writer, step, result)
            try:
                patch.run()
            except UndriftError as error:
                return [*patch.settled, _failed(patch.step, error)]
            return patch.settled
        try:
            if isinstance(result, Compared):
                return hide_lapsed(writer, step, result)
            if isinstance(result, Missing):
                return create(writer, step, result, self._progress.written)
            return delete(writer, step, result)
        except UndriftError as error:
            return [_failed(step, error)]


def _failed(step: Step, error: UndriftError) -> Outcome:
    reason = explained(error, step.checked.ref) if isinstance(error, ClusterError) else str(error)
    return step.outcome.ended("failed", reason)
