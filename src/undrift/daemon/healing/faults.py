"""The findings that self-heal may take on. All others wait for a person."""

from msgspec import Struct

from undrift.compare.attribution import actor_named
from undrift.compare.findings import Drift
from undrift.model.paths import ABSENT, value_at
from undrift.model.policy import Policy
from undrift.scan.checker import Checked


class Fault(Struct, frozen=True):
    """A finding, or a whole object that is Missing or Orphaned. `id` is as in the history."""

    id: str
    type: str
    path: str = ""
    manager: str | None = None


def faults_of(checked: Checked, policy: Policy) -> list[Fault]:
    status = checked.report.status
    if status == "Missing":
        return [Fault("missing", "missing")]
    if status == "Orphaned":
        loses_keys = checked.ref.is_secret and not policy.self_heal.secret_keys
        prunable = checked.target.application and checked.report.severity and not loses_keys
        return [Fault("orphaned", "orphaned")] if prunable else []
    findings = (drift.finding for drift in checked.drifts if _may_heal(checked, drift, policy))
    return [Fault(f.id, f.type, f.path, f.manager) for f in findings]


def may_have_finished(checked: Checked) -> bool:
    """Whether it is a Missing Job that the cluster deletes by itself once it has run."""
    if (
        checked.live
        or not checked.expected
        or (checked.ref.group, checked.ref.kind) != ("batch", "Job")
    ):
        return False
    ttl = value_at(checked.expected.source.manifest, ("spec", "ttlSecondsAfterFinished"))
    return isinstance(ttl, int)


def _may_heal(checked: Checked, drift: Drift, policy: Policy) -> bool:
    finding, allowed = drift.finding, policy.self_heal
    removes_key = drift.difference.path[0] == "data" and drift.wanted is ABSENT
    if finding.held_until or (checked.ref.is_secret and removes_key and not allowed.secret_keys):
        return False
    if finding.type in ("stale", "removed") or (drift.declared and finding.type == "changed"):
        return True
    actors = {actor_named(manager, policy) for manager in finding.managers}
    by_people_alone = finding.actor == "person" and actors <= {"person", "deployer"}
    return by_people_alone or finding.actor == "deployer" or allowed.unknown_additions
