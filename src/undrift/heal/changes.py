"""What the gate judges: one change of one field, or one creation or deletion.

They hold Secret values, so nothing of them may be shown.
"""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from msgspec import Struct

from undrift.cluster.base import Cluster
from undrift.compare.difference import Difference
from undrift.compare.findings import Drift
from undrift.compare.schema import Shape
from undrift.heal.journal import Intent
from undrift.heal.outcome import Action
from undrift.model.objects import Object, Ref
from undrift.model.paths import ABSENT, Path
from undrift.model.policy import Policy
from undrift.scan.results import Compared, Missing, Orphaned
from undrift.scan.selection import Selection
from undrift.sources.revealing import Exposure
from undrift.sources.session import Session
from undrift.sources.target import Target


class Change(Struct, frozen=True, kw_only=True, eq=False):
    """A write that is proposed."""

    action: Action
    cluster: Cluster
    ref: Ref
    # None if the object does not exist. Of an orphan, it may hold only the metadata.
    live: Object | None = None
    # For a patch, the field and its new value. For a creation, `value` is the manifest.
    path: Path = ()
    value: Any = ABSENT
    policy: Policy
    now: datetime
    # No person has looked at it.
    automatic: bool = False
    # The user asked for just this with `--only`: a finding by id or path, an object by name.
    named: bool = False
    # What has happened to it since the user saw it, if anything.
    conflict: str | None = None

    @property
    def metadata(self) -> Object:
        return self.live["metadata"] if self.live else {}

    @property
    def spellings(self) -> Sequence[Path]:
        """The paths by which a hold may name what it changes."""
        return (self.path,)


class Repair(Change, frozen=True, kw_only=True, eq=False):
    """A change that makes an object match Git."""

    result: Compared | Missing | Orphaned

    @property
    def target(self) -> Target:
        return self.result.target


class Revert(Repair, frozen=True, kw_only=True, eq=False):
    """Puts one finding right."""

    result: Compared
    live: Object
    drift: Drift
    selection: Selection = Selection()

    @property
    def spellings(self) -> Sequence[Path]:
        return self.drift.spellings


class Revelation(Revert, frozen=True, kw_only=True, eq=False):
    """Has the deployer put one finding right at its next sync, so a revert's rules apply to it."""

    exposure: Exposure
    # The findings of the object that are revealed together, this one among them.
    along: tuple[Drift, ...]


class Creation(Repair, frozen=True, kw_only=True, eq=False):
    """Creates a Missing object."""

    result: Missing


class Prune(Repair, frozen=True, kw_only=True, eq=False):
    """Deletes an orphan."""

    result: Orphaned
    live: Object
    # Whether pruning was asked for at all.
    asked: bool = True


class SideEffects(Change, frozen=True, kw_only=True, eq=False):
    """A whole patch as the server would store it. `value` is the object from a dry run."""

    live: Object
    shape: Shape


class TakeBack(Change, frozen=True, kw_only=True, eq=False):
    """Undoes one write of a heal, or one field of it."""

    intent: Intent
    # The cluster in which the app's deployer runs, and the settings by which to find it there.
    home: Cluster
    session: Session
    # For a patch, the field that it takes back.
    field: Difference | None = None

    @property
    def spellings(self) -> Sequence[Path]:
        return self.field.spellings if self.field else (self.path,)
