"""Heals the findings of one object."""

from collections.abc import Callable

from msgspec.structs import replace

from undrift.cluster.live import Live
from undrift.compare.attribution import UNDRIFT
from undrift.compare.canonical import canonical
from undrift.compare.findings import Drift
from undrift.heal.deployers import UNCLAIMED
from undrift.heal.guards import Refusal
from undrift.heal.last_applied import LAST_APPLIED_PATH, repaired
from undrift.heal.outcome import Outcome, State
from undrift.heal.owners import handed_over, left_to_controllers
from undrift.heal.patch import guarded, operations
from undrift.heal.plan import Step, reason_to_leave
from undrift.heal.recorder import Recorder
from undrift.heal.restore import healed
from undrift.heal.sending import (
    attempts,
    gave_up,
    has_moved,
    is_rejection,
    may_be_a_race,
    set_owners,
    writable,
)
from undrift.model.errors import ClusterError
from undrift.model.objects import Object, identical
from undrift.model.paths import ABSENT, parse_path, value_at
from undrift.scan.autoscalers import Autoscalers
from undrift.scan.checker import Checked, Checker
from undrift.scan.holds import holds_on

TOO_LONG = (
    "the last-applied annotation would be too long, so only a server-side sync can remove fields"
)

_CHANGED = "it has changed again since the plan was made: look at it, and heal again"
_SURVIVED = (
    "the server took the patch, but this is still there, so it is immutable or a webhook "
    "puts it back: change Git, or add an ignore rule"
)


class Patching:
    """`check` raises if the step may no longer be made, and is called before each attempt."""

    def __init__(
        self, step: Step, checker: Checker, recorder: Recorder, check: Callable[[], None]
    ) -> None:
        assert step.checked.resource
        assert step.checked.live
        self.step, self._checker, self._recorder, self._check = step, checker, recorder, check
        self._cluster, self._resource = writable(step.checked.target.cluster), step.checked.resource
        self._live: Live = step.checked.live
        # The findings that have left `step`, with what became of them.
        self.settled: list[Outcome] = []
        self._notes: list[str] = []

    def run(self) -> None:
        """If it raises UndriftError, the findings still in `step` are not healed."""
        last = None
        for _ in attempts():
            self._check()
            try:
                reply = self._send()
            except ClusterError as error:
                last = error
                if not may_be_a_race(error):
                    raise
                self._recover(error)
            else:
                self._finish(reply)
            if not self.step.drifts:
                return
        raise gave_up(last)

    def _send(self) -> Live:
        step, live, dry_run = self.step, self._live, self._recorder.dry_run
        before = live.body()
        after = self._with_last_applied(
            healed(before, step.manifest, step.checked.shape, step.drifts)
        )
        patch = guarded(live, operations(before, after))

        def request(*, dry_run: bool = dry_run) -> Live:
            return self._cluster.patch(
                self._resource, live.namespace, live.name, patch, manager=UNDRIFT, dry_run=dry_run
            )

        if held := [hold.path for hold in holds_on(before, self._checker.policy)[0] if hold.path]:
            self._spare(held, before, request(dry_run=True).body())
        return self._recorder.send(step, self._resource, live, after, request) or live

    def _spare(self, held: list[str], before: Object, after: Object) -> None:
        """The server drops some fields with others, as a traffic policy with a Service's type."""
        sides = [canonical(obj, self.step.checked.shape) for obj in (before, after)]
        for path in held:
            if not identical(*(value_at(side, parse_path(path)) for side in sides)):
                raise Refusal(f"the server would change {path} with it, and that is held")

    def _with_last_applied(self, obj: Object) -> Object:
        step, method = self.step, self.step.method
        assert step.checked.expected
        annotated = value_at(obj, LAST_APPLIED_PATH) is not ABSENT
        if method:
            wanted = method.last_applied or (annotated and not method.server_side)
        else:
            # Only by the annotation can an unknown deployer take over what undrift comes to own.
            wanted = annotated or any(drift.declared for drift in step.drifts)
        if not wanted or step.checked.expected.source.masked:
            return obj
        changes = [drift.difference for drift in step.drifts]
        mended = repaired(obj, step.manifest, step.checked.shape, changes)
        self._notes = [] if mended else [TOO_LONG]
        return mended or obj

    def _recover(self, error: ClusterError) -> None:
        """Reads the object again, and keeps just the findings that are as the user saw them."""
        old = self._live
        fresh = self._cluster.get(self._resource, old.namespace, old.name)
        if not has_moved(old, fresh):
            if is_rejection(error):
                raise error
            return
        if fresh is None or fresh.uid != old.uid:
            what = "made anew" if fresh else "deleted"
            raise ClusterError(f"it was {what} since the plan was made: heal again")
        checked = self._judge(fresh)
        current = {drift.finding.id: drift for drift in checked.drifts}
        if not is_rejection(error) and not any(d.finding.id in current for d in self.step.drifts):
            self._finish(fresh)  # Only the reply was lost.
            return
        fates: dict[tuple[State, str] | None, list[Drift]] = {}
        for seen in self.step.drifts:
            drift = current.get(seen.finding.id)
            fates.setdefault(_fate(checked, seen, drift, self._checker), []).append(drift or seen)
        self.step, self._live = replace(self.step, checked=checked).of(fates.pop(None, [])), fresh
        self.settled += [
            self.step.of(ds).outcome.ended(*fate) for fate, ds in fates.items() if fate
        ]

    def _finish(self, reply: Live) -> None:
        step, dry_run = self.step, self._recorder.dry_run
        standing = self._survivors(reply if dry_run else self._hand_over(reply))
        if gone := [drift for drift in step.drifts if drift.finding.id not in standing]:
            state: State = "validated" if dry_run else "done"
            self.settled.append(step.of(gone).outcome.ended(state, None, *self._notes))
        if survivors := [drift for drift in step.drifts if drift.finding.id in standing]:
            self.settled.append(step.of(survivors).outcome.ended("failed", _SURVIVED))
        self.step = step.of([])

    def _survivors(self, reply: Live) -> set[str]:
        """A value that has not moved was not healed, though a dry run would now explain it."""
        seen = {drift.finding.id: drift.difference.live for drift in self.step.drifts}
        left = [d for d in self._judge(reply, confirm=False).drifts if d.finding.id in seen]
        unmoved = {d.finding.id for d in left if identical(d.difference.live, seen[d.finding.id])}
        if len(unmoved) == len(left):
            return unmoved
        return unmoved | {drift.finding.id for drift in self._judge(reply).drifts}

    def _hand_over(self, reply: Live) -> Live:
        method, before = self.step.method or UNCLAIMED, self._live.managed_fields()
        manifest, shape, policy = self.step.manifest, self.step.checked.shape, self._checker.policy
        written, desired = canonical(manifest, shape, defaults=False), canonical(manifest, shape)

        def record(live: Live) -> list[Object]:
            current = canonical(live.body(), shape)
            entries = left_to_controllers(before, live.managed_fields(), desired, current, policy)
            return handed_over(before, entries, method, written, policy)

        try:
            return set_owners(self._cluster, self._resource, reply, record)
        except ClusterError as error:
            self._notes.append(
                f"the fields were not handed back to {method.manager}, "
                f"whose next server-side apply may conflict: {error}"
            )
            return reply

    def _judge(self, live: Live, *, confirm: bool = True) -> Checked:
        expected = self.step.checked.expected
        assert expected
        checked = self._checker.check(expected, live, Autoscalers(self._cluster), dry_run=confirm)
        if checked.report.status == "Unknown":
            raise ClusterError(f"it can no longer be checked: {checked.report.reason}")
        return checked


def _fate(
    checked: Checked, seen: Drift, drift: Drift | None, checker: Checker
) -> tuple[State, str] | None:
    if drift is None:
        moved = any(other.difference.overlaps(seen.difference) for other in checked.drifts)
        return ("refused", _CHANGED) if moved else ("skipped", "someone else has put it right")
    if reason := reason_to_leave(checked, drift, checker):
        return reason
    return None if identical(drift.difference.live, seen.difference.live) else ("refused", _CHANGED)
