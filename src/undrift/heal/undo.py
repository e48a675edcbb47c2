"""Takes a heal back, last write first. It overwrites nothing that has changed since."""

import contextlib
from collections.abc import Iterator
from typing import Literal

from msgspec.structs import replace

from undrift.cluster.api import ApiCluster
from undrift.cluster.connect import Clusters
from undrift.cluster.errors import ApiError
from undrift.cluster.live import Live
from undrift.cluster.options import ClusterOptions
from undrift.cluster.resources import Resource
from undrift.compare.attribution import UNDRIFT
from undrift.compare.schema import UNKNOWN_KIND
from undrift.heal import whereabouts
from undrift.heal.contents import held_by
from undrift.heal.journal import Heal, Journal, Log, Sequel, Write
from undrift.heal.kinds import CRD, NAMESPACE, kind_of, restarts_pods
from undrift.heal.outcome import Action, Outcome, Result, State
from undrift.heal.owners import given_back
from undrift.heal.patch import guarded, operations
from undrift.heal.reversal import changes_from, forms_to_recreate, is_the_one_created, reversal
from undrift.heal.sending import (
    attempts,
    gave_up,
    has_moved,
    is_rejection,
    may_be_a_race,
    served,
    set_owners,
)
from undrift.model.errors import ClusterError, InputError
from undrift.model.objects import Object, Ref
from undrift.model.paths import parse_path
from undrift.model.policy import Policy
from undrift.model.report import Finding, ResourceReport, Status
from undrift.scan.holds import holds_on

# `preview` sends no write at all, and `dry-run` only such as the server does not keep.
Mode = Literal["preview", "dry-run", "write"]

_OPPOSITES: dict[Action, tuple[Action, Status]] = {
    "patch": ("patch", "Drifted"),
    "create": ("delete", "Orphaned"),
    "delete": ("create", "Missing"),
}
_SUCCESS: dict[Mode, State] = {"preview": "planned", "dry-run": "validated", "write": "done"}


class Undo:
    """Of one heal. Making one raises ClusterError unless each of its clusters is found."""

    def __init__(self, heal: Heal, journal: Journal, clusters: Clusters, policy: Policy) -> None:
        self.id, self._journal, self._policy = heal.id, journal, policy
        addresses = dict.fromkeys(write.intent.cluster for write in _open_writes(heal))
        self._clusters = {a: whereabouts.find(a, clusters, policy) for a in addresses}

    def run(self, mode: Mode) -> Result:
        """Raises JournalError, having sent nothing, if it could not record what it does."""
        with self._journal.reopen(self.id) if mode == "write" else contextlib.nullcontext() as log:
            writes = _open_writes(self._journal.find(self.id))
            past = {address: _Past() for address in self._clusters}
            outcomes = []
            for write in reversed(writes):
                address = write.intent.cluster
                step = _Step(write, self._clusters[address], self._policy, mode, past[address])
                outcomes += step.run(log)
        return Result(id=self.id, dry_run=mode == "dry-run", outcomes=tuple(outcomes))


@contextlib.contextmanager
def undoing(
    heal_id: str | None, journal: Journal, options: ClusterOptions, policy: Policy
) -> Iterator[Undo]:
    """By default of the last heal. Its clusters stay connected until the block ends."""
    if options.live:
        raise InputError("a heal cannot be undone in a snapshot: drop --live")
    heal = journal.find(heal_id)
    options = replace(options, kubeconfig=options.kubeconfig or heal.header.kubeconfig)
    with Clusters(options) as clusters:
        yield Undo(heal, journal, clusters, policy)


def _open_writes(heal: Heal) -> list[Write]:
    return [write for write in heal.writes if write.state != "undone"]


class _Past:
    def __init__(self) -> None:
        self.deleted: set[Ref] = set()
        self.recreated: set[Ref] = set()


class _Step:
    """`past` gathers what this undo has deleted or brought back in the cluster, or would have."""

    def __init__(
        self, write: Write, cluster: ApiCluster, policy: Policy, mode: Mode, past: _Past
    ) -> None:
        self._write, self._cluster, self._policy = write, cluster, policy
        self._mode, self._past = mode, past
        # The record before the last write that was sent.
        # The object just before the undo patched it. One that is made anew has no such past.
        self._unpatched: Object = {"metadata": {}}
        self._intent, self._ref = write.intent, write.intent.ref
        self._settled: tuple[str, ...] = ()
        action, status = _OPPOSITES[write.intent.action]
        report = ResourceReport(
            cluster=cluster.name,
            app=write.intent.app,
            api_version=write.intent.api_version,
            kind=self._ref.kind,
            namespace=self._ref.namespace or None,
            name=self._ref.name,
            status=status,
        )
        self._outcome = Outcome(action=action, resource=report)

    def run(self, log: Log | None) -> list[Outcome]:
        try:
            outcomes = self._with_retries()
        except ClusterError as error:
            return [self._outcome.ended("failed", f"{error}: settle that, and undo again")]
        whole = all(outcome.state != "refused" for outcome in outcomes)
        if log and (whole or self._settled):
            state: Literal["undone", "partly-undone"] = "undone" if whole else "partly-undone"
            log.note(Sequel(number=self._write.number, state=state, paths=self._settled))
        return outcomes

    def _with_retries(self) -> list[Outcome]:
        intent, cluster = self._intent, self._cluster
        if intent.action == "create" and not cluster.discovery().versions(
            self._ref.group, intent.kind
        ):
            return [self._outcome.ended("skipped", "its kind is gone")]
        if self._mode != "write" and (lacking := self._awaited()):
            waiting = self._outcome.ended("not-validated", f"{lacking} does not exist yet")
            return [waiting if self._mode == "dry-run" else self._succeeded()]
        resource = served(cluster, intent.api_version, intent.kind, wait=bool(self._awaited()))
        way = {"patch": self._restore, "create": self._delete, "delete": self._recreate}
        live, lost = cluster.get(resource, intent.namespace, intent.name), False
        last = None
        for _ in attempts():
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
            restored = live if intent.before else None
            return [
                self._succeeded(*(self._restore_owners(resource, restored) if restored else ()))
            ]
        raise gave_up(last)

    def _awaited(self) -> Ref | None:
        """The Namespace or CRD of a pruned object, if this undo brings that back too."""
        for other in self._past.recreated if self._intent.action == "delete" else ():
            if kind_of(other) == NAMESPACE and other.name == self._ref.namespace:
                return other
            if kind_of(other) == CRD and other.name.partition(".")[2] == self._ref.group:
                return other
        return None

    def _succeeded(self, *notes: str) -> Outcome:
        fights = ["Argo CD's self-heal is on, and may revert this"] * self._intent.self_heal
        return self._outcome.ended(_SUCCESS[self._mode], None, *notes, *fights)

    def _restore(self, resource: Resource, live: Live | None) -> list[Outcome]:
        before = self._intent.before
        assert before
        if live is None or live.uid != before["metadata"].get("uid"):
            what = "made anew" if live else "deleted"
            return [self._outcome.ended("refused", f"it has been {what} since the heal")]
        body = live.body()
        back = reversal(self._write, body, self._cluster.shape(resource) or UNKNOWN_KIND)
        outcomes = []
        if back.findings:
            self._describe(back.findings, body)
            notes = self._patch(resource, live, back.obj) if self._mode != "preview" else []
            outcomes.append(self._succeeded(*notes))
        if back.overtaken:
            refused = replace(self._outcome.about(back.overtaken), restarts_pods=False)
            outcomes.append(refused.ended("refused", "it has changed again since the heal"))
        self._settled = back.settled
        return outcomes or [self._outcome.ended("skipped", "it is as it was before the heal")]

    def _describe(self, findings: tuple[Finding, ...], live: Object) -> None:
        restarts = restarts_pods(self._ref, live, [parse_path(f.path) for f in findings])
        self._outcome = replace(self._outcome.about(findings), restarts_pods=restarts)

    def _patch(self, resource: Resource, live: Live, obj: Object) -> list[str]:
        patch, dry_run = guarded(live, operations(live.body(), obj)), self._mode == "dry-run"
        self._unpatched = live.whole()
        reply = self._cluster.patch(
            resource, live.namespace, live.name, patch, manager=UNDRIFT, dry_run=dry_run
        )
        return self._restore_owners(resource, reply)

    def _restore_owners(self, resource: Resource, reply: Live) -> list[str]:
        original = self._intent.before
        assert original
        try:
            if self._mode == "write":
                set_owners(
                    self._cluster,
                    resource,
                    reply,
                    lambda live: given_back(self._unpatched, live.whole(), original),
                )
        except ClusterError as error:
            return [f"its fields were not given back to their managers: {error}"]
        return []

    def _delete(self, resource: Resource, live: Live | None) -> list[Outcome]:
        created = self._write.reply or self._intent.after
        assert created
        if live is None or "deletionTimestamp" in live.body()["metadata"]:
            self._past.deleted.add(self._ref)
            return [self._outcome.ended("skipped", "it is gone already")]
        if not is_the_one_created(self._write, live):
            return [self._outcome.ended("skipped", "it is not the object that the heal created")]
        shape, way_out = (
            self._cluster.shape(resource) or UNKNOWN_KIND,
            "delete it yourself, or keep it",
        )
        if paths := changes_from(created, live, shape, self._policy):
            return [self._outcome.ended("refused", f"{paths[0]} has changed since: {way_out}")]
        if holds := holds_on(live.body(), self._policy)[0]:
            return [self._outcome.ended("refused", f"it is held ({holds[0].reason}): release it")]
        if contents := held_by(self._cluster, self._ref, live.body(), self._past.deleted):
            return [self._outcome.ended("refused", f"it holds {contents}: {way_out}")]
        if self._mode != "preview":
            self._cluster.delete(
                resource,
                live.namespace,
                live.name,
                uid=live.uid,
                resource_version=live.resource_version,
                dry_run=self._mode == "dry-run",
            )
        self._past.deleted.add(self._ref)
        return [self._succeeded()]

    def _recreate(self, resource: Resource, live: Live | None) -> list[Outcome]:
        pruned = self._intent.before
        assert pruned
        forms = forms_to_recreate(pruned)
        if live is None:
            self._past.recreated.add(self._ref)
            if self._mode == "preview":
                return [self._succeeded()]
            reply, first = self._create(resource, forms)
            moved = [] if first else ["its old addresses were taken, so it has new ones"]
            return [self._succeeded(*moved, *self._restore_owners(resource, reply))]
        if "deletionTimestamp" in live.body()["metadata"]:
            return [self._outcome.ended("refused", "it is still being deleted: undo again later")]
        shape = self._cluster.shape(resource) or UNKNOWN_KIND
        if live.uid != pruned["metadata"].get("uid") and changes_from(
            forms[-1], live, shape, self._policy
        ):
            return [self._outcome.ended("refused", "another object has its name by now")]
        return [self._outcome.ended("skipped", "it is there")]

    def _create(self, resource: Resource, forms: list[Object]) -> tuple[Live, bool]:
        """The object, and whether the first form was taken."""
        dry_run = self._mode == "dry-run"
        for form in forms[:-1]:
            try:
                reply = self._cluster.create(resource, form, manager=UNDRIFT, dry_run=dry_run)
            except ApiError as error:
                if error.status != 422:
                    raise
            else:
                return reply, form is forms[0]
        reply = self._cluster.create(resource, forms[-1], manager=UNDRIFT, dry_run=dry_run)
        return reply, len(forms) == 1
