"""Heals the findings of one object with one patch."""

import contextlib

from msgspec.structs import replace

from undrift.cluster.live import Live
from undrift.compare.attribution import UNDRIFT
from undrift.compare.canonical import canonical
from undrift.heal.annotate import annotate
from undrift.heal.brakes.record import BRAKES_ANNOTATION, with_brakes
from undrift.heal.changes import SideEffects
from undrift.heal.deployers import UNCLAIMED
from undrift.heal.gate import judge_side_effects
from undrift.heal.json_patch import guarded, operations
from undrift.heal.last_applied import LAST_APPLIED_PATH, repaired
from undrift.heal.managed_fields import handed_over, left_to_controllers
from undrift.heal.outcome import Outcome
from undrift.heal.retry import (
    as_deployer,
    attempts,
    gave_up,
    has_moved,
    is_rejection,
    may_be_a_race,
    set_owners,
    writable,
)
from undrift.heal.revealing import without, write_records
from undrift.heal.revert_fields import healed
from undrift.heal.steps import Step
from undrift.heal.write.tokens import revocations
from undrift.heal.write.writer import CHANGED, TOO_LONG, Writer
from undrift.model.errors import ClusterError
from undrift.model.objects import Object, annotations_of, identical
from undrift.model.paths import ABSENT, value_at
from undrift.model.reveals import Reveal, unrevealed
from undrift.scan.results import Compared

_STILL_THERE = (
    "the server took the patch, but this is still there, so it is immutable or a webhook "
    "puts it back: change Git, or add an ignore rule"
)


class Patch:
    """One object's patch. Findings move from `step` to `settled` as they are healed or stopped."""

    def __init__(self, writer: Writer, step: Step, result: Compared) -> None:
        self._writer, self.step, self._result = writer, step, result
        self._cluster, self._policy = writable(result.target.cluster), writer.terms.checker.policy
        self.settled: list[Outcome] = []
        self._conflicts: dict[str, str] = {}
        self._notes: list[str] = []

    def run(self) -> None:
        """Sends the patch, with retries. If it raises UndriftError, `step` has what is left."""
        last = None
        for _ in attempts():
            passed, stopped = self._writer.vet(self.step, self._conflicts)
            self.step, self.settled = passed or self.step.of([]), [*self.settled, *stopped]
            if passed is None:
                return
            try:
                reply = self._send()
            except ClusterError as error:
                last = error
                if not may_be_a_race(error):
                    raise
                reply = self._recover(error)
            if reply:
                self._finish(reply)
            if not self.step.drifts:
                return
        raise gave_up(last)

    def _send(self) -> Live | None:
        """Gives the patched object, or None if the gate objects to the patch's side effects."""
        if self._result.live.has_reveals and not self._writer.dry_run:
            self._hide_reveals()
        step, result, writer = self.step, self._result, self._writer
        live, before = result.live, result.live.body()
        after = self._with_last_applied(healed(before, step.subject, result.shape, step.drifts))
        patch = guarded(live, [*operations(before, after), *revocations(live.whole(), after)])

        def request(*, dry_run: bool = writer.dry_run) -> Live:
            return as_deployer(result.target).patch(
                result.resource, live.namespace, live.name, patch, manager=UNDRIFT, dry_run=dry_run
            )

        whole = SideEffects(
            action="patch",
            cluster=self._cluster,
            ref=result.ref,
            live=before,
            shape=result.shape,
            policy=self._policy,
            now=writer.terms.checker.clock.now(),
        )
        if verdict := judge_side_effects(whole, lambda: request(dry_run=True), writer.evidence):
            self.settled.append(step.outcome.stopped(verdict))
            self.step = step.of([])
            return None
        return writer.recorder.send(step, result.resource, live, after, request)

    def _hide_reveals(self) -> None:
        """Takes back the reveals that the patch would damage, so an undo finds the true writers."""
        result, whole = self._result, self._result.live.whole()
        plain = unrevealed(whole)
        rewrites_last_applied = self._with_last_applied(plain) is not plain

        def is_touched(reveal: Reveal) -> bool:
            paths = (drift.difference.path for drift in self.step.drifts)
            return rewrites_last_applied or any(map(reveal.overlaps, paths))

        after = without(whole, is_touched)
        self._result = replace(
            result, live=write_records(self._cluster, result.resource, result.live, after)
        )

    def _got_through(self, fresh: Compared) -> bool:
        """Whether a request whose reply was lost has been applied."""
        current = {drift.finding.id for drift in fresh.drifts}
        return not any(drift.finding.id in current for drift in self.step.drifts)

    def _with_last_applied(self, obj: Object) -> Object:
        step, method = self.step, self.step.method
        annotated = value_at(obj, LAST_APPLIED_PATH) is not ABSENT
        if method:
            wanted = method.last_applied or (annotated and not method.server_side)
        else:
            # Only by the annotation can an unknown deployer take over what undrift comes to own.
            wanted = annotated or any(drift.declared for drift in step.drifts)
        if not wanted or self._result.resolved.source.masked:
            return obj
        changes = [drift.difference for drift in step.drifts]
        mended = repaired(obj, step.subject, self._result.shape, changes)
        self._notes = [] if mended else [TOO_LONG]
        return mended or obj

    def _recover(self, error: ClusterError) -> Live | None:
        """Reads the object again after a failed request. Gives it if only the reply was lost."""
        old = self._result.live
        fresh = self._cluster.get(self._result.resource, old.namespace, old.name)
        if not has_moved(old, fresh):
            if is_rejection(error):
                raise error
            return None
        if fresh is None or fresh.uid != old.uid:
            what = "made anew" if fresh else "deleted"
            raise ClusterError(f"it was {what} since the plan was made: heal again")
        result = self._check(fresh)
        current = {drift.finding.id: drift for drift in result.drifts}
        if not is_rejection(error) and self._got_through(result):
            return fresh
        standing, gone = [], []
        planned = {seen.finding.id for seen in self.step.drifts}
        for seen in self.step.drifts:
            drift = current.get(seen.finding.id)
            if not any(other.difference.overlaps(seen.difference) for other in result.drifts):
                gone.append(seen)
                continue
            standing.append(drift or seen)
            is_same = drift and identical(drift.difference.live, seen.difference.live)
            # Without a finding that is newly linked to it, the patch would be half a change.
            if not (drift and is_same and planned.issuperset(drift.finding.linked)):
                self._conflicts[seen.finding.id] = CHANGED
        self._result, self.step = result, replace(self.step, checked=result).of(standing)
        if gone:
            self.settled.append(
                self.step.of(gone).outcome.needless("someone else has put it right")
            )
        return None

    def _finish(self, reply: Live) -> None:
        step, writer = self.step, self._writer
        reply = reply if writer.dry_run else self._hand_over(reply)
        standing = self._unhealed(reply)
        if gone := [drift for drift in step.drifts if drift.finding.id not in standing]:
            self.settled.append(step.of(gone).outcome.ended(writer.success, None, *self._notes))
            if not writer.dry_run:
                self._lift_undo_brakes(reply, step.of(gone))
        if unhealed := [drift for drift in step.drifts if drift.finding.id in standing]:
            self.settled.append(step.of(unhealed).outcome.ended("failed", _STILL_THERE))
        self.step = step.of([])

    def _unhealed(self, reply: Live) -> set[str]:
        """Gives the ids of the findings that the patch did not heal.

        A value that has not changed is among them, even if a dry run would now explain it.
        """
        seen = {drift.finding.id: drift for drift in self.step.drifts}
        left = {
            d.finding.id: d.difference.live
            for d in self._check(reply, confirm=False).drifts
            if d.finding.id in seen and not identical(d.difference.live, seen[d.finding.id].wanted)
        }
        unmoved = {key for key, live in left.items() if identical(live, seen[key].difference.live)}
        if len(unmoved) == len(left):
            return unmoved
        return unmoved | (left.keys() & {drift.finding.id for drift in self._check(reply).drifts})

    def _hand_over(self, reply: Live) -> Live:
        method, before = self.step.method or UNCLAIMED, self._result.live.stored_managed_fields()
        manifest, shape, policy = self.step.subject, self._result.shape, self._policy
        written, desired = canonical(manifest, shape, defaults=False), canonical(manifest, shape)

        def record(live: Live) -> list[Object]:
            current = canonical(live.body(), shape)
            entries = left_to_controllers(
                before, live.stored_managed_fields(), desired, current, policy
            )
            return handed_over(before, entries, method, written, policy)

        try:
            return set_owners(
                as_deployer(self._result.target), self._result.resource, reply, record
            )
        except ClusterError as error:
            self._notes.append(
                f"the fields were not handed back to {method.manager}, "
                f"whose next server-side apply may conflict: {error}"
            )
            return reply

    def _lift_undo_brakes(self, live: Live, done: Step) -> None:
        """Lifts the `undo` brakes on what was healed again. If that fails, they expire later."""
        paths, now = {d.finding.path for d in done.drifts}, self._writer.terms.checker.clock.now()

        def lifted(obj: Object) -> Object:
            return with_brakes(obj, now, drop=lambda b: b.cause == "undo" and b.path in paths)

        if BRAKES_ANNOTATION in annotations_of(live.body()):
            with contextlib.suppress(ClusterError):
                annotate(self._cluster, self._result.resource, live, lifted)

    def _check(self, live: Live, *, confirm: bool = True) -> Compared:
        result = self._writer.check(self._result.resolved, live, confirm=confirm)
        if not isinstance(result, Compared):
            raise ClusterError(f"it can no longer be checked: {result.report.reason}")
        return result
