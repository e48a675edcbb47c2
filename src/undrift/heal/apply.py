"""Carries out a plan. One object's failure stops no other."""

from msgspec.structs import replace

from undrift.cluster.errors import ApiError
from undrift.cluster.live import Live
from undrift.heal.deployers import UNCLAIMED
from undrift.heal.guards import Refusal, check
from undrift.heal.journal import Journal
from undrift.heal.kinds import CRD, NAMESPACE, kind_of
from undrift.heal.last_applied import recorded
from undrift.heal.outcome import Outcome, Result, State
from undrift.heal.patching import TOO_LONG, Patching
from undrift.heal.plan import Plan, Step
from undrift.heal.prune import reason_to_spare
from undrift.heal.recorder import Recorder
from undrift.heal.sending import (
    attempts,
    explained,
    gave_up,
    has_moved,
    is_rejection,
    lacks_namespace,
    may_be_a_race,
    served,
    without_server_fields,
    writable,
)
from undrift.model.errors import ClusterError, UndriftError
from undrift.model.objects import Object, Ref, identical
from undrift.model.paths import value_at, with_value
from undrift.scan.autoscalers import Autoscalers
from undrift.scan.checker import Checker


def apply(
    plan: Plan, *, journal: Journal, dry_run: bool = False, automatic: bool = False
) -> Result:
    """Failures are in the result. A dry run writes nothing, not even to the journal.

    `automatic` is for a heal that no person has looked at, to which stricter rules apply.
    """
    with Recorder(journal, dry_run=dry_run, automatic=automatic) as recorder:
        run = _Run(plan.checker, recorder, automatic)
        outcomes = [outcome for step in plan.steps for outcome in run.make(step)]
    return Result(
        id=recorder.id, dry_run=dry_run, outcomes=(*outcomes, *plan.left), errors=plan.errors
    )


class _Run:
    def __init__(self, checker: Checker, recorder: Recorder, automatic: bool) -> None:
        self._checker, self._recorder, self._automatic = checker, recorder, automatic
        self._dry_run = recorder.dry_run
        self._success: State = "validated" if self._dry_run else "done"
        # The namespaces, and the groups and kinds, that this run has brought to each cluster.
        self._brought: set[tuple[int, str | tuple[str, str]]] = set()
        # By target, an object that this run could not create.
        self._lacking: dict[int, Ref] = {}

    def make(self, step: Step) -> list[Outcome]:
        if step.action == "patch":
            patching = Patching(step, self._checker, self._recorder, lambda: self._check(step))
            try:
                patching.run()
            except UndriftError as error:
                return [*patching.settled, _stopped(patching.step, error)]
            self._note_brought(step)
            return patching.settled
        try:
            outcome = self._create(step) if step.action == "create" else self._delete(step)
        except UndriftError as error:
            if step.action == "create":
                self._lacking[id(step.checked.target)] = step.checked.ref
            return [_stopped(step, error)]
        if step.action == "create":
            self._note_brought(step)
        return [outcome]

    def _check(self, step: Step) -> None:
        check(step, automatic=self._automatic)

    def _note_brought(self, step: Step) -> None:
        cluster, ref = id(step.checked.target.cluster), step.checked.ref
        if kind_of(ref) == NAMESPACE:
            self._brought.add((cluster, ref.name))
        elif kind_of(ref) == CRD:
            spec = step.manifest.get("spec")
            defined = value_at(spec, ("group",)), value_at(spec, ("names", "kind"))
            self._brought.add((cluster, (str(defined[0]), str(defined[1]))))

    def _create(self, step: Step) -> Outcome:
        cluster, ref = writable(step.checked.target.cluster), step.checked.ref
        method, new_kind = step.method or UNCLAIMED, (id(cluster), kind_of(ref)) in self._brought
        self._check(step)
        if step.checked.resource is None and new_kind and self._dry_run:
            return step.outcome.ended("not-validated", "its CRD does not exist yet")
        resource = step.checked.resource or served(
            cluster, step.manifest["apiVersion"], ref.kind, wait=new_kind
        )
        manifest = _as_deployed(step)
        annotated = recorded(manifest, manifest) if method.last_applied else manifest
        sent, notes = annotated or manifest, [] if annotated else [TOO_LONG]

        def request() -> Live:
            return cluster.create(
                resource,
                sent,
                manager=method.manager,
                server_side=method.server_side,
                dry_run=self._dry_run,
            )

        last = None
        for attempt in attempts():
            if attempt:
                self._check(step)
            try:
                self._recorder.send(step, resource, None, sent, request)
            except ClusterError as error:
                last = error
                new_namespace = (id(cluster), ref.namespace) in self._brought
                if self._dry_run and new_namespace and lacks_namespace(error, ref):
                    return step.outcome.ended("not-validated", "its namespace does not exist yet")
                exists = isinstance(error, ApiError) and error.status == 409
                if is_rejection(error) and not exists:
                    raise
                if (live := cluster.get(resource, ref.namespace, ref.name)) is None:
                    continue
                if exists:
                    return self._beaten(step, live)
            return step.outcome.ended(self._success, None, *notes)
        raise gave_up(last)

    def _beaten(self, step: Step, live: Live) -> Outcome:
        expected = step.checked.expected
        assert expected
        cluster = expected.target.cluster
        expected = replace(expected, resource=cluster.discovery().find(live.api_version, live.kind))
        if self._checker.check(expected, live, Autoscalers(cluster)).report.status == "Synced":
            return step.outcome.ended("skipped", "someone else has created it")
        return step.outcome.ended("refused", "someone else has created it, unlike Git: heal again")

    def _delete(self, step: Step) -> Outcome:
        orphan, cluster = step.checked, writable(step.checked.target.cluster)
        resource, ref, seen = orphan.resource, orphan.ref, orphan.live
        assert resource
        assert seen
        if lacking := self._lacking.get(id(orphan.target)):
            return step.outcome.ended("skipped", f"{lacking} may replace it, and was not created")
        sent: Live | None = None
        last = None
        for _ in attempts():
            self._check(step)
            live = cluster.get(resource, ref.namespace, ref.name)
            if live is None or (sent and "deletionTimestamp" in live.body()["metadata"]):
                if sent:
                    return step.outcome.ended(self._success)
                return step.outcome.ended("skipped", "someone else has deleted it")
            if reason := reason_to_spare(orphan, live.body(), self._checker):
                return step.outcome.ended("skipped", reason)
            if _was_edited(seen, live):
                raise Refusal("it has changed since the plan was made: look at it, and heal again")
            try:
                self._send_deletion(step, live)
            except ClusterError as error:
                last = error
                invalid = isinstance(error, ApiError) and error.status == 422
                if invalid or not may_be_a_race(error):
                    raise
                sent = sent if is_rejection(error) else live
                continue
            finalizers = live.body()["metadata"].get("finalizers")
            waits = (
                [f"it goes once these have finished: {', '.join(finalizers)}"] if finalizers else []
            )
            return step.outcome.ended(self._success, None, *waits)
        raise gave_up(last)

    def _send_deletion(self, step: Step, live: Live) -> None:
        cluster, resource = writable(step.checked.target.cluster), step.checked.resource
        assert resource

        def request() -> None:
            cluster.delete(
                resource,
                live.namespace,
                live.name,
                uid=live.uid,
                resource_version=live.resource_version,
                dry_run=self._dry_run,
            )

        self._recorder.send(step, resource, live, None, request)


def _stopped(step: Step, error: UndriftError) -> Outcome:
    reason = explained(error, step.checked.ref) if isinstance(error, ClusterError) else str(error)
    return step.outcome.ended("refused" if isinstance(error, Refusal) else "failed", reason)


def _as_deployed(step: Step) -> Object:
    """Git's manifest, with the marks by which its deployer will know it."""
    manifest, tracking = without_server_fields(step.manifest), step.checked.target.tracking
    if tracking and step.tracked:
        marks = tracking.marks(step.checked.ref)
        for field, values in (("labels", marks.labels), ("annotations", marks.annotations)):
            for key, value in values.items():
                manifest = with_value(manifest, ("metadata", field, key), value)
    return manifest


def _was_edited(seen: Live, live: Live) -> bool:
    """Whether more than its status has changed. Of `seen`, only the metadata may be known."""
    if not has_moved(seen, live):
        return False
    if seen.uid != live.uid or "status" not in live.whole():
        return True

    def marks(version: Live) -> list[object]:
        metadata = version.body()["metadata"]
        entries = [e for e in version.managed_fields() if e.get("subresource") != "status"]
        return [entries, *(metadata.get(name) for name in ("generation", "labels", "annotations"))]

    return not identical(marks(seen), marks(live))
