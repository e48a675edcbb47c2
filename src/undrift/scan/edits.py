"""Finds hand edits in a cluster: metadata-only LISTs first, then only the objects that have one."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any

from msgspec import Struct
from msgspec.structs import asdict, replace

from undrift.cluster.base import Cluster, Name, Reading
from undrift.cluster.live import Live
from undrift.cluster.resources import Resource
from undrift.compare.findings import Drift
from undrift.compare.ownership import Entry
from undrift.compare.schema import UNKNOWN_KIND
from undrift.compare.sides import Context
from undrift.model.clock import SYSTEM_CLOCK, Clock
from undrift.model.errors import InputError
from undrift.model.objects import Ref, group_of
from undrift.model.policy import Policy
from undrift.model.report import Failure, Severity
from undrift.model.times import parse_time
from undrift.scan.attribution.audit.log import read_audit_logs
from undrift.scan.attribution.change import AuthorSource, FieldChange, Subject
from undrift.scan.attribution.step import author_of
from undrift.scan.handwritten import HandEdits, suspects
from undrift.scan.holds import Holds, holds_of, with_hold
from undrift.scan.inventory import is_snapshot, take_inventory
from undrift.scan.jq_paths import select_paths
from undrift.scan.selection import Selection


class Edit(Struct, frozen=True, rename="camel", kw_only=True):
    """One hand edit. `value` is masked, and `time` is its manager's last write to the object."""

    path: str
    value: Any
    severity: Severity
    manager: str
    time: str | None
    user: str | None = None
    impersonated: str | None = None
    changed_at: str | None = None
    held_until: str | None = None
    held_reason: str | None = None


class EditedObject(Struct, frozen=True, rename="camel", kw_only=True):
    api_version: str
    kind: str
    namespace: str | None
    name: str
    # None if edits took over all of the deployer's fields, which removes it from `managedFields`.
    deployer: str | None
    edits: tuple[Edit, ...]

    @property
    def ref(self) -> Ref:
        return Ref(group_of(self.api_version), self.kind, self.namespace or "", self.name)


class EditsReport(Struct, frozen=True, kw_only=True):
    """The edits in a namespace, or in a whole cluster. `examined` counts all objects seen."""

    version: int = 1
    cluster: str
    namespace: str | None
    examined: int
    errors: tuple[Failure, ...]
    objects: tuple[EditedObject, ...]
    notes: tuple[str, ...] = ()

    def exit_code(self) -> int:
        """2 if anything could not be read, 1 for an edit that is not held, else 0."""
        unheld = any(not edit.held_until for obj in self.objects for edit in obj.edits)
        return 2 if self.errors else int(unheld)


class _Found(Struct, frozen=True):
    """An edited object, and the change behind each of its edits."""

    edited: EditedObject
    changes: tuple[FieldChange, ...]

    def attributed(self, sources: Sequence[AuthorSource]) -> EditedObject:
        authors = (author_of(change, sources) for change in self.changes)
        pairs = zip(self.edited.edits, authors, strict=True)
        return replace(self.edited, edits=tuple(replace(edit, **asdict(a)) for edit, a in pairs))


class EditSearch(Struct, frozen=True):
    """Searches one cluster. An edit with no recorded time may be recent, so `since` keeps it."""

    cluster: Cluster
    policy: Policy = Policy()
    selection: Selection = Selection()
    since: datetime | None = None
    clock: Clock = SYSTEM_CLOCK
    audit_logs: tuple[str, ...] = ()

    def run(self, namespace: str | None) -> EditsReport:
        inventory = take_inventory(self.cluster, namespace, self.selection, self._sift)
        edited = [item for item in inventory.found if isinstance(item, _Found)]
        log = read_audit_logs(self.audit_logs, [item.changes[0].subject for item in edited])
        found = [item.attributed([log]) for item in edited]
        failures = [item for item in inventory.found if isinstance(item, Failure)]
        return EditsReport(
            cluster=self.cluster.name,
            namespace=namespace,
            examined=inventory.count,
            errors=(*inventory.errors, *dict.fromkeys(failures)),
            objects=tuple(sorted(found, key=lambda obj: (obj.namespace or "", obj.kind, obj.name))),
            notes=tuple(log.notes),
        )

    def _sift(self, listed: Resource, items: list[Live]) -> list[_Found | Failure]:
        """Finds one kind's edits, reading each object in the API version that its editor used."""
        wanted: dict[Resource, dict[Name, Live]] = {}
        for live in items:
            for entry in filter(self._is_recent, suspects(live, self.policy)):
                resource = self._resource_for(entry, live, listed)
                wanted.setdefault(resource, {})[live.namespace, live.name] = live
        found: list[_Found | Failure] = []
        for resource, candidates in wanted.items():
            whole = is_snapshot(self.cluster)
            reading = Reading(candidates, {}) if whole else self.cluster.read(resource, candidates)
            name = self.cluster.name
            found += [Failure(message=why, cluster=name) for why in reading.failures.values()]
            for live in reading.objects.values():
                try:
                    found += self._examine(live, resource, listed)
                except InputError as error:
                    found.append(Failure(message=f"{live.kind}/{live.name}: {error}", cluster=name))
        return found

    def _is_recent(self, entry: Entry) -> bool:
        time = parse_time(entry.time)
        return self.since is None or time is None or time >= self.since

    def _resource_for(self, entry: Entry, live: Live, listed: Resource) -> Resource:
        version = live.api_version if is_snapshot(self.cluster) else entry.api_version
        return self.cluster.discovery().find(version, listed.kind) or listed

    def _examine(self, live: Live, resource: Resource, listed: Resource) -> Iterator[_Found]:
        shape = self.cluster.shape(resource) or UNKNOWN_KIND
        policy = self.policy.in_force(self.cluster.name, None, self.clock.now())
        context = Context(cluster=self.cluster.name, select=select_paths, policy=policy)
        by_hand = HandEdits(live, shape, context)
        holds = holds_of(live.body(), self.policy, self.clock.now())
        active = holds.active if isinstance(holds, Holds) else ()
        edits = tuple(
            (entry, with_hold(drift, active))
            for entry, drift in by_hand.edits()
            if self._is_recent(entry) and self._resource_for(entry, live, listed) == resource
        )
        if edits:
            edited = EditedObject(
                api_version=live.api_version,
                kind=live.kind,
                namespace=live.namespace or None,
                name=live.name,
                deployer=by_hand.deployer.manager if by_hand.deployer else None,
                edits=tuple(_edit(entry, drift) for entry, drift in edits),
            )
            subject = Subject(resource, live)
            changes = (
                FieldChange(subject=subject, path=d.difference.path, entry=e) for e, d in edits
            )
            yield _Found(edited, tuple(changes))


def _edit(entry: Entry, drift: Drift) -> Edit:
    finding = drift.finding
    return Edit(
        path=finding.path,
        value=finding.live,
        severity=finding.severity,
        manager=entry.manager,
        time=entry.time,
        held_until=finding.held_until,
        held_reason=finding.held_reason,
    )
