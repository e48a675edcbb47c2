"""Puts each write of one heal in the journal before it is sent."""

from collections.abc import Callable
from typing import Self

from undrift.cluster.api import ApiCluster
from undrift.cluster.live import Live
from undrift.cluster.resources import Resource
from undrift.compare.masking import hidden_paths
from undrift.heal.journal import Address, Intent, Journal, JournalError, Log, Sequel
from undrift.heal.last_applied import LAST_APPLIED_PATH
from undrift.heal.retry import is_rejection, writable
from undrift.heal.steps import Step
from undrift.model.errors import ClusterError
from undrift.model.objects import Object, identical
from undrift.model.paths import ABSENT, Path, format_path, value_at, with_value
from undrift.model.times import format_time, now
from undrift.sources.target import Target


class Recorder:
    """Records the writes of one heal. It opens the journal at the first, and never in a dry run."""

    def __init__(self, journal: Journal, *, dry_run: bool, automatic: bool) -> None:
        self._journal, self.dry_run, self._automatic = journal, dry_run, automatic
        self._log: Log | None = None
        self._broken: JournalError | None = None
        self._identities: dict[ApiCluster, str] = {}
        self._unrejected = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._log:
            # Heals that changed nothing must not crowd out those that can be undone.
            if not self._unrejected:
                self._log.discard()
            self._log.close()

    @property
    def id(self) -> str | None:
        return self._log.id if self._log and self._unrejected else None

    def send(
        self,
        step: Step,
        resource: Resource,
        before: Live | None,
        after: Object | None,
        request: Callable[[], Live | None],
    ) -> Live | None:
        """Records a write and then sends it. If it raises JournalError, nothing was sent."""
        if self.dry_run:
            return request()
        old = _without_status(before.whole()) if before else None
        untouched = _untouched(old, after) if old and after else []
        log, number = self._intend(
            step, resource, _without(old, untouched), _without(after, untouched)
        )
        self._unrejected += 1
        try:
            reply = request()
        except ClusterError as error:
            if is_rejection(error):
                self._unrejected -= 1
                log.note(Sequel(number=number, state="rejected"))
            raise
        log.note(
            Sequel(
                number=number,
                state="done",
                after=_without(reply.body() if reply else None, untouched),
            )
        )
        return reply

    def _intend(
        self, step: Step, resource: Resource, before: Object | None, after: Object | None
    ) -> tuple[Log, int]:
        if self._broken:
            raise self._broken
        target, ref = step.checked.target, step.checked.ref
        resolved = step.checked.resolved
        hidden = hidden_paths(resolved.source, step.checked.shape) if resolved else ()
        intent = Intent(
            time=format_time(now()),
            cluster=self._address(target),
            app=step.checked.report.app,
            app_type=target.app.ref.type,
            self_heal=target.app.status.reverts,
            acts_as=target.app.status.acts_as,
            action=step.action,
            api_version=resource.api_version,
            kind=ref.kind,
            namespace=ref.namespace,
            name=ref.name,
            paths=tuple(drift.finding.path for drift in step.drifts),
            hidden=tuple(map(format_path, hidden)),
            reveals=step.reveals,
            before=before,
            after=after,
        )
        try:
            self._log = self._log or self._journal.begin(automatic=self._automatic)
            return self._log, self._log.intend(intent)
        except JournalError as error:
            # The intent may be on disk or not, so no later one could be sure of its number.
            self._broken = error
            raise

    def _address(self, target: Target) -> Address:
        cluster, home = writable(target.cluster), target.app.home
        if home is None:
            return Address(*self._name(cluster))
        away = None if home.cluster is cluster else Address(*self._name(writable(home.cluster)))
        return Address(*self._name(cluster), away, home.deployer_namespace)

    def _name(self, cluster: ApiCluster) -> tuple[str, str, str]:
        if cluster not in self._identities:
            self._identities[cluster] = cluster.identity()
        return cluster.name, cluster.server, self._identities[cluster]


def _without_status(obj: Object) -> Object:
    return {name: value for name, value in obj.items() if name != "status"}


def _untouched(before: Object, after: Object) -> list[Path]:
    """Bulky or secret values that a patch leaves alone, and that an undo has no need of."""
    maps = (field for field in ("data", "binaryData") if isinstance(before.get(field), dict))
    paths: list[Path] = [
        LAST_APPLIED_PATH,
        *((field, key) for field in maps for key in before[field]),
    ]
    return [path for path in paths if identical(value_at(before, path), value_at(after, path))]


def _without(obj: Object | None, paths: list[Path]) -> Object | None:
    for path in paths if obj else ():
        obj = with_value(obj, path, ABSENT)
    return obj
