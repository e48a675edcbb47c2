"""The outcomes of a check, one type for each state that an object can be in."""

from typing import Literal, Self

from msgspec import Struct
from msgspec.structs import replace

from undrift.cluster.base import Cluster
from undrift.cluster.live import Live
from undrift.cluster.resources import Resource
from undrift.compare.findings import Drift
from undrift.compare.schema import UNKNOWN_KIND, Shape
from undrift.model.objects import Ref
from undrift.model.report import ResourceReport
from undrift.model.unmanaged import UnmanagedResource
from undrift.scan.holds import Holds, UnreadableHolds
from undrift.scan.placement import ResolvedObject
from undrift.sources.target import Target

# Why an object has no verdict.
UnknownCause = Literal[
    # The cluster, the app's source, the object or one that bears on it could not be read.
    "unreadable",
    # Its kind is not served, or it has no namespace.
    "unresolved",
    # The server would reject its manifest.
    "invalid",
    # The deployer's own record contradicts the render, so the render is wrong.
    "render-mismatch",
]


class _Result(Struct, frozen=True, kw_only=True):
    """The fields that every result has. Only `report` is masked, so show nothing else.

    Each subclass narrows the types of the fields that it is sure to have.
    """

    report: ResourceReport
    ref: Ref
    resource: Resource | None
    resolved: ResolvedObject | None = None
    live: Live | None = None
    shape: Shape = UNKNOWN_KIND
    # One for each of the report's findings, held ones too.
    drifts: tuple[Drift, ...] = ()


class _TargetResult(_Result, frozen=True, kw_only=True):
    """The result for an object that a source declares or tracks."""

    target: Target

    def with_target(self, target: Target) -> Self:
        """The same result under a newer load of its app that declares the same objects."""
        resolved = self.resolved and replace(self.resolved, target=target)
        return replace(self, target=target, resolved=resolved)


class _DeclaredResult(_TargetResult, frozen=True, kw_only=True):
    resolved: ResolvedObject


class Compared(_DeclaredResult, frozen=True, kw_only=True):
    """It is declared and live. It is Drifted if it has `drifts`, and otherwise Synced."""

    resource: Resource
    live: Live
    # Read only if there are `drifts`.
    holds: Holds | UnreadableHolds = Holds()
    # It is being deleted. That is one of its `drifts`, which no write can revert.
    terminating: bool = False


class Missing(_DeclaredResult, frozen=True, kw_only=True):
    """It is declared and not live. It has no `resource` if its CRD is Missing too.

    A Job that asks to be deleted once it has run is reported as Synced. It is of this type all the
    same, so that a person who names it can have it created.
    """

    live: None = None


class AbsentHook(_DeclaredResult, frozen=True, kw_only=True):
    """A hook that is not live. It counts as Synced, since a hook exists only around a sync."""

    live: None = None


class Orphaned(_TargetResult, frozen=True, kw_only=True):
    """Its app tracks it and no longer declares it. `live` may hold only the metadata."""

    resource: Resource
    live: Live
    holds: Holds | UnreadableHolds = Holds()


class Unknown(_TargetResult, frozen=True, kw_only=True):
    """It has no verdict: `report.reason` says why. `resolved` is None if it is not declared."""

    cause: UnknownCause


class Unmanaged(_Result, frozen=True, kw_only=True):
    """It is live, and nothing accounts for it. `live` holds only a part of its metadata."""

    report: UnmanagedResource
    resource: Resource
    live: Live
    cluster: Cluster


CheckResult = Compared | Missing | AbsentHook | Orphaned | Unknown
# All that a report can show.
ShownResult = CheckResult | Unmanaged
