"""What a scan found. Encoded as JSON, these types are the `-o json` contract.

Secret values are masked before they reach any of them, so a view may show every field.
"""

from collections.abc import Iterable
from typing import Any, Literal

from msgspec import Struct

from undrift.model.objects import Notice, Origin, Ref, group_of

Status = Literal["Synced", "Drifted", "Missing", "Orphaned", "Unknown", "Unmanaged"]
FindingType = Literal["added", "stale", "changed", "removed"]
Actor = Literal["person", "deployer", "controller", "unknown"]
Severity = Literal["low", "medium", "high"]

SEVERITIES: tuple[Severity, ...] = ("low", "medium", "high")
MASK = "***"


class Finding(Struct, frozen=True, rename="camel", kw_only=True):
    """One difference that nothing explains. Times are RFC 3339, in UTC."""

    id: str
    type: FindingType
    severity: Severity
    path: str
    desired: Any = None
    live: Any = None
    manager: str | None = None
    managers: tuple[str, ...] = ()
    actor: Actor = "unknown"
    # When its manager last wrote to the object. The change was made then or earlier.
    time: str | None = None
    # Who made it, whom they impersonated, and when. Each is a fact or None, never a guess.
    user: str | None = None
    impersonated: str | None = None
    changed_at: str | None = None
    held_until: str | None = None
    held_reason: str | None = None
    held_by: str | None = None
    # In an unkeyed list, the paths of the items and fields that differ.
    parts: tuple[str, ...] = ()
    # The ids of the other findings of the same change, as when a port has a new number. To choose,
    # heal, hold or adopt one of them is to do so with all.
    linked: tuple[str, ...] = ()


def by_change(findings: Iterable[Finding]) -> list[tuple[Finding, ...]]:
    """Groups one object's findings, in their order, so that those which are linked are together."""
    groups: dict[object, list[Finding]] = {}
    for index, finding in enumerate(findings):
        key = frozenset((finding.id, *finding.linked)) if finding.linked else index
        groups.setdefault(key, []).append(finding)
    return [tuple(group) for group in groups.values()]


class Explanation(Struct, frozen=True, kw_only=True):
    """A difference that is no finding: `rule` names what explains it, and `reason` says why."""

    path: str
    rule: str
    reason: str
    desired: Any = None
    live: Any = None
    manager: str | None = None


class ResourceReport(Struct, frozen=True, rename="camel", kw_only=True):
    """The verdict on one object."""

    cluster: str
    app: str | None = None
    api_version: str
    kind: str
    namespace: str | None
    name: str
    status: Status
    # Why the status is Unknown or Unmanaged.
    reason: str | None = None
    # The severity of its worst finding that is not held, or of being Missing or Orphaned.
    severity: Severity | None = None
    origin: Origin | None = None
    findings: tuple[Finding, ...] = ()
    warnings: tuple[Notice, ...] = ()
    # Filled only on request (`--explain`).
    explained: tuple[Explanation, ...] = ()

    @property
    def ref(self) -> Ref:
        return Ref(group_of(self.api_version), self.kind, self.namespace or "", self.name)


class AppReport(Struct, frozen=True, rename="camel", kw_only=True):
    """One app of a deploy tool. `name` is what its resources carry as `app`."""

    name: str
    type: Literal["application", "helm-release", "kustomization", "flux-release"]
    cluster: str | None = None
    project: str | None = None
    revision: str | None = None
    # Argo CD's own verdict: Synced, OutOfSync or Unknown.
    argocd_status: str | None = None
    self_heal: bool = False


class Failure(Struct, frozen=True, kw_only=True):
    """Something that could not be looked at, such as an app that did not render."""

    message: str
    app: str | None = None
    cluster: str | None = None


class Report(Struct, frozen=True, kw_only=True):
    """Every resource that a scan covered, and all that it could not cover."""

    version: int = 1
    # When it was made.
    time: str | None = None
    errors: tuple[Failure, ...] = ()
    resources: tuple[ResourceReport, ...] = ()
    apps: tuple[AppReport, ...] = ()
    # Remarks on the run, such as a file that was skipped.
    notes: tuple[str, ...] = ()
    # What the user should mend, such as an ignore rule that has expired.
    warnings: tuple[str, ...] = ()

    @property
    def remarks(self) -> tuple[str, ...]:
        """The warnings and the notes, for a format that has one place for both."""
        return (*self.warnings, *self.notes)

    def exit_code(self, fail_on: Severity = "low") -> int:
        """2 if anything could not be checked, 1 for drift of at least `fail_on`, else 0."""
        if self.errors or any(resource.status == "Unknown" for resource in self.resources):
            return 2
        failing = SEVERITIES[SEVERITIES.index(fail_on) :]
        return int(any(resource.severity in failing for resource in self.resources))
