"""Takes back one write. It overwrites nothing that has changed since."""

from collections.abc import Iterable
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from undrift.cluster.api import ApiCluster
from undrift.cluster.errors import ApiError
from undrift.cluster.live import Live
from undrift.cluster.resources import Resource
from undrift.compare.attribution import UNDRIFT
from undrift.compare.difference import Difference
from undrift.compare.schema import UNKNOWN_KIND
from undrift.heal.brakes.lease import change_leased_brakes
from undrift.heal.brakes.record import Brake, with_brakes
from undrift.heal.changes import SideEffects, TakeBack
from undrift.heal.evidence.facts import Progress
from undrift.heal.evidence.gather import Evidence
from undrift.heal.gate import judge, judge_side_effects
from undrift.heal.journal import Write
from undrift.heal.json_patch import guarded, operations
from undrift.heal.kinds import CRD, NAMESPACE, kind_of, restarts_pods
from undrift.heal.managed_fields import given_back
from undrift.heal.outcome import Action, Outcome, State, Verdict
from undrift.heal.retry import (
    attempts,
    gave_up,
    has_moved,
    is_rejection,
    may_be_a_race,
    served,
    set_owners,
)
from undrift.heal.revealing import Refreshes
from undrift.heal.undo.cluster import Place
from undrift.heal.undo.plan import changes_from, forms_to_recreate, is_the_one_created, reversal
from undrift.heal.undo.reveal import hide_again
from undrift.model.errors import ClusterError
from undrift.model.objects import Object, Ref
from undrift.model.paths import parse_path
from undrift.model.report import ResourceReport, Status
from undrift.model.times import format_time
from undrift.scan.checker import Checker

# `preview` sends no write at all, and `dry-run` only such as the server does not keep.
Mode = Literal["preview", "dry-run", "write"]

_OPPOSITES: dict[Action, tuple[Action, Status]] = {
    "patch": ("patch", "Drifted"),
    "create": ("delete", "Orphaned"),
    "delete": ("create", "Missing"),
}
_SUCCESS: dict[Mode, State] = {"preview": "planned", "dry-run": "validated", "write": "done"}
# With more, one brake covers the whole object, so that the annotation stays small.
_MOST_BRAKES = 20


class Pass(Struct, frozen=True):
    """What the steps of one pass through a heal share."""

    mode: Mode
    checker: Checker
    evidence: Evidence
    progress: Progress


class UndoStep:
    def __init__(self, write: Write, place: Place, this: Pass) -> None:
        self._write, self._place, self._cluster, self._pass = write, place, place.cluster, this
        self._intent, self._ref, self._mode = write.intent, write.intent.ref, this.mode
        self._policy = this.checker.policy
        # The object just before the undo patched it. One that is made anew has no such past.
        self._unpatched: Object = {"metadata": {}}
        # The object in which a reveal was hidden.
        self._hidden: Live | None = None
        # The paths at which a later undo of the same heal must not write again.
        self.settled: tuple[str, ...] = ()
        action, status = _OPPOSITES[write.intent.action]
        report = ResourceReport(
            cluster=place.cluster.name,
            app=write.intent.app,
            api_version=write.intent.api_version,
            kind=self._ref.kind,
            namespace=self._ref.namespace or None,
            name=self._ref.name,
            status=status,
        )
        self._action = action
        self._outcome = Outcome(action="hide" if write.intent.reveals else action, resource=report)

    def run(self) -> list[Outcome]:
        try:
            return self._with_retries()
        except ClusterError as error:
            return [self._outcome.ended("failed", f"{error}: settle that, and undo again")]

    def refresh(self, refreshes: Refreshes) -> list[str]:
        """Has the deployer notice what `run` has hidden, if anything, and gives notes."""
        if self._hidden is None:
            return []
        place = self._place
        return refreshes.of_tracker(place.session, place.home, place.cluster, self._hidden.whole())

    def _with_retries(self) -> list[Outcome]:
        intent, cluster = self._intent, self._cluster
        versions = cluster.discovery().versions(self._ref.group, intent.kind)
        if intent.action == "create" and not versions:
            return [self._outcome.needless("its kind is gone")]
        if self._mode != "write" and (lacking := self._awaited()):
            waiting = self._outcome.ended("not-validated", f"{lacking} does not exist yet")
            ending = waiting if self._mode == "dry-run" else self._succeeded()
            return self._stopped(None, value=intent.before) or [ending]
        resource = served(cluster, intent.api_version, intent.kind, wait=bool(self._awaited()))
        way = {"patch": self._restore, "create": self._delete, "delete": self._recreate}
        live, lost = cluster.get(resource, intent.namespace, intent.name), False
        if intent.reveals:
            brakes, now = self._brakes(intent.paths), self._pass.checker.clock.now()
            planned = self._outcome.ended(_SUCCESS[self._mode])
            outcome = hide_again(intent, cluster, resource, live, planned, brakes, now)
            self._hidden = live if outcome.state == "done" else None
            return [outcome]
        last = None
        for _ in attempts():
            self._pass.evidence.renew()
            try:
                outcomes = way[intent.action](resource, live)
            except ClusterError as error:
                last = error
                fresh = cluster.get(resource, intent.namespace, intent.name)
                raced = has_moved(live, fresh) if live else fresh is not None
                if not may_be_a_race(error) or (is_rejection(error) and not raced):
                    raise
                live, lost = fresh, lost or not is_rejection(error)
                continue
            if not lost or outcomes[0].state != "skipped":
                return outcomes
            # There is nothing left to do because the write got through, and only its reply did not.
            notes = self._restore_owners(resource, live) if live and intent.before else []
            return [self._succeeded(*notes)]
        raise gave_up(last)

    def _judge(self, live: Object | None, **details: Any) -> Verdict | None:
        """Asks the gate. Any verdict is `refused`, since the heal then stands and can be undone."""
        checker = self._pass.checker
        resource = self._cluster.discovery().find(self._intent.api_version, self._ref.kind)
        change = TakeBack(
            action=self._action,
            cluster=self._cluster,
            ref=self._ref,
            live=live,
            policy=checker.policy,
            now=checker.clock.now(),
            named=checker.selection.names(self._ref, resource),
            intent=self._intent,
            session=self._place.session,
            home=self._place.home,
            **details,
        )
        verdict = judge(change, self._pass.evidence)
        return verdict and replace(verdict, state="refused")

    def _stopped(self, live: Object | None, **details: Any) -> list[Outcome]:
        verdict = self._judge(live, **details)
        return [self._outcome.stopped(verdict)] if verdict else []

    def _awaited(self) -> Ref | None:
        """The Namespace or CRD of a pruned object, if this undo brings that back too."""
        if self._intent.action != "delete":
            return None
        for cluster, other in self._pass.progress.written:
            holds = kind_of(other) == NAMESPACE and other.name == self._ref.namespace
            defines = kind_of(other) == CRD and other.name.partition(".")[2] == self._ref.group
            if cluster == self._cluster.name and (holds or defines):
                return other
        return None

    def _succeeded(self, *notes: str) -> Outcome:
        # A deployer does not see a field that comes back beside those that Git declares.
        findings = self._outcome.resource.findings
        is_unseen = bool(findings) and all(finding.type == "removed" for finding in findings)
        if self._intent.self_heal and not is_unseen:
            notes = (*notes, "its deployer's self-heal is on, and may revert this")
        return self._outcome.ended(_SUCCESS[self._mode], None, *notes)

    def _brakes(self, paths: Iterable[str]) -> list[Brake]:
        """Gives the brakes that keep a daemon from healing again what was undone."""
        until = format_time(self._pass.checker.clock.now() + self._policy.self_heal.fight_pause)
        brakes = [Brake("undo", until, path) for path in paths]
        return brakes if 0 < len(brakes) <= _MOST_BRAKES else [Brake("undo", until)]

    def _braked(self, obj: Object, paths: Iterable[str] = ()) -> Object:
        return with_brakes(obj, self._pass.checker.clock.now(), add=self._brakes(paths))

    def _restore(self, resource: Resource, live: Live | None) -> list[Outcome]:
        before = self._intent.before
        assert before
        if live is None or live.uid != before["metadata"].get("uid"):
            conflict = f"it has been {'made anew' if live else 'deleted'} since the heal"
            return self._stopped(None, conflict=conflict) or [self._outcome.needless(conflict)]
        body, shape = live.body(), self._cluster.shape(resource) or UNKNOWN_KIND

        def verdict_on(field: Difference, conflict: str | None) -> Verdict | None:
            return self._judge(
                body, field=field, path=field.path, value=field.desired, conflict=conflict
            )

        back = reversal(self._write, body, shape, verdict_on)
        unchanged = replace(self._outcome, restarts_pods=False)
        stopped = [unchanged.about(found).stopped(why) for why, found in back.stopped.items()]
        if not back.findings:
            self.settled = back.settled
            return stopped or [self._outcome.needless("it is as it was before the heal")]
        paths = [finding.path for finding in back.findings]
        restarts = restarts_pods(self._ref, body, map(parse_path, paths))
        self._outcome = replace(self._outcome.about(back.findings), restarts_pods=restarts)
        if self._mode == "preview":
            return [self._succeeded(), *stopped]
        patch = guarded(live, operations(body, self._braked(back.obj, paths)))

        def request(*, dry_run: bool) -> Live:
            return self._as_deployer().patch(
                resource, live.namespace, live.name, patch, manager=UNDRIFT, dry_run=dry_run
            )

        whole = SideEffects(
            action="patch",
            cluster=self._cluster,
            ref=self._ref,
            live=body,
            shape=shape,
            policy=self._policy,
            now=self._pass.checker.clock.now(),
        )
        if verdict := judge_side_effects(whole, lambda: request(dry_run=True), self._pass.evidence):
            return [self._outcome.stopped(verdict), *stopped]
        self._unpatched = live.whole()
        notes = self._restore_owners(resource, request(dry_run=self._mode == "dry-run"))
        self.settled = back.settled
        return [self._succeeded(*notes), *stopped]

    def _as_deployer(self) -> ApiCluster:
        """The connection for writes, which act as the same user as the heal did."""
        return self._place.session.clusters.acting_as(self._cluster, self._intent.acts_as)

    def _restore_owners(self, resource: Resource, reply: Live) -> list[str]:
        original = self._intent.before
        assert original
        try:
            if self._mode == "write":
                set_owners(
                    self._as_deployer(),
                    resource,
                    reply,
                    lambda live: given_back(self._unpatched, live.whole(), original),
                )
        except ClusterError as error:
            return [f"its fields were not given back to their managers: {error}"]
        return []

    def _delete(self, resource: Resource, live: Live | None) -> list[Outcome]:
        created, gone = self._write.reply or self._intent.after, self._pass.progress.deleted_uids
        assert created
        if live is None or "deletionTimestamp" in live.body()["metadata"]:
            gone.add(created["metadata"].get("uid", ""))
            return [self._outcome.needless("it is gone already")]
        if not is_the_one_created(self._write, live):
            return [self._outcome.needless("it is not the object that the heal created")]
        shape = self._cluster.shape(resource) or UNKNOWN_KIND
        paths = changes_from(created, live, shape, self._policy)
        conflict = (
            f"{paths[0]} has changed since: delete it yourself, or keep it" if paths else None
        )
        if stopped := self._stopped(live.body(), conflict=conflict):
            return stopped
        notes = self._brake_creation() if self._mode == "write" else []
        if self._mode != "preview":
            self._as_deployer().delete(
                resource,
                live.namespace,
                live.name,
                uid=live.uid,
                resource_version=live.resource_version,
                dry_run=self._mode == "dry-run",
            )
        gone.add(live.uid)
        return [self._succeeded(*notes)]

    def _brake_creation(self) -> list[str]:
        now = self._pass.checker.clock.now()
        try:
            change_leased_brakes(self._cluster, self._ref, now, add=self._brakes(()))
        except ClusterError as error:
            return [f"a daemon may create it again, since it could not be told: {error}"]
        return []

    def _recreate(self, resource: Resource, live: Live | None) -> list[Outcome]:
        pruned = self._intent.before
        assert pruned
        forms, conflict = forms_to_recreate(pruned), None
        if live and "deletionTimestamp" in live.body()["metadata"]:
            conflict = "it is still being deleted: undo again later"
        elif live:
            shape = self._cluster.shape(resource) or UNKNOWN_KIND
            same = live.uid == pruned["metadata"].get("uid")
            if same or not changes_from(forms[-1], live, shape, self._policy):
                return [self._outcome.needless("it is there")]
            conflict = "another object has its name by now: delete that, or keep it"
        if stopped := self._stopped(None, value=pruned, conflict=conflict):
            return stopped
        self._pass.progress.written[self._cluster.name, self._ref] = pruned
        if self._mode == "preview":
            return [self._succeeded()]
        reply, first = self._create(resource, [self._braked(form) for form in forms])
        moved = [] if first else ["its old addresses were taken, so it has new ones"]
        return [self._succeeded(*moved, *self._restore_owners(resource, reply))]

    def _create(self, resource: Resource, forms: list[Object]) -> tuple[Live, bool]:
        """Creates the first form that the server accepts, and says if that was the best one."""
        dry_run = self._mode == "dry-run"
        for form in forms[:-1]:
            try:
                reply = self._as_deployer().create(resource, form, manager=UNDRIFT, dry_run=dry_run)
            except ApiError as error:
                if error.status != 422:
                    raise
            else:
                return reply, form is forms[0]
        reply = self._as_deployer().create(resource, forms[-1], manager=UNDRIFT, dry_run=dry_run)
        return reply, len(forms) == 1
