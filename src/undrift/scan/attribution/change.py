"""The types of attribution: a change, its author, and a source that can name the author."""

from collections.abc import Iterator
from functools import cached_property
from typing import Protocol

from msgspec import Struct

from undrift.cluster.live import Live
from undrift.cluster.resources import Resource
from undrift.compare.findings import Drift
from undrift.compare.ownership import Entry, FieldSet, Ownership
from undrift.model.objects import Ref
from undrift.model.paths import ABSENT, Path, value_at
from undrift.model.times import parse_time
from undrift.sources.app import App


class Author(Struct, frozen=True, kw_only=True):
    """Who made a change, and when. Each field is a fact or None."""

    user: str | None = None
    impersonated: str | None = None
    # RFC 3339.
    changed_at: str | None = None


NOBODY = Author()


class Subject:
    """A live object whose changes are to be attributed. `app` is None if no source declares it."""

    def __init__(self, resource: Resource, live: Live, app: App | None = None) -> None:
        self.resource, self.live, self.app = resource, live, app
        self.ref = Ref(resource.group, resource.kind, live.namespace, live.name)

    @cached_property
    def ownership(self) -> Ownership:
        return Ownership(self.live.managed_fields())

    @cached_property
    def created(self) -> float | None:
        return seconds(value_at(self.live.body(), ("metadata", "creationTimestamp")))

    @cached_property
    def recorded_times(self) -> list[float]:
        """When the object itself says that it was created and written."""
        times = (self.created, *(seconds(entry.time) for entry in self.ownership.entries))
        return [time for time in times if time is not None]


class FieldChange(Struct, frozen=True, kw_only=True):
    """A field that someone set or removed. `entry` is its owner in managedFields, if it has one."""

    subject: Subject
    path: Path
    entry: Entry | None
    removed: bool = False

    @classmethod
    def of(cls, subject: Subject, drift: Drift) -> "FieldChange":
        finding, difference = drift.finding, drift.difference
        owners = subject.ownership.owners(difference.unit or difference.path)
        named = (
            entry
            for entry in (*owners, *subject.ownership.entries)
            if (entry.manager, entry.time) == (finding.manager, finding.time)
        )
        return cls(
            subject=subject,
            path=difference.path,
            entry=next(named, None),
            removed=difference.live is ABSENT,
        )

    @property
    def is_all_that_entry_owns(self) -> bool:
        if self.entry is None or self.removed:
            return False
        owned = self.subject.ownership.find(self.entry, self.path)
        return owned is not None and len([*_leaves(owned)]) == len([*_leaves(self.entry.fields)])


class AuthorSource(Protocol):
    def author(self, change: FieldChange, known: Author) -> Author:
        """Adds what it can prove to `known`, which is what the sources before it found."""


def seconds(time: object) -> float | None:
    """An RFC 3339 instant in seconds since the epoch, or None for anything else."""
    instant = parse_time(time)
    return instant.timestamp() if instant else None


def _leaves(fields: FieldSet) -> Iterator[FieldSet]:
    children = [child for name, child in fields.items() if name != "." and isinstance(child, dict)]
    if not children:
        yield fields
    for child in children:
        yield from _leaves(child)
