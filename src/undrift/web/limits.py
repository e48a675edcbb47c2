"""What limits the commands for a finding or an object, as heal, hold and adopt would judge it."""

from msgspec import Struct

from undrift.adopt.run import is_never_adopted
from undrift.compare.findings import Drift
from undrift.heal.changes import Creation, Prune, Repair, Revert
from undrift.heal.rules.table import RULES
from undrift.model.objects import Object
from undrift.model.paths import format_path
from undrift.model.times import now
from undrift.scan.holds import Holds
from undrift.scan.results import CheckResult, Compared, Missing, Orphaned


class Limits(Struct, frozen=True, kw_only=True):
    # Why heal is sure to leave it.
    no_heal: str | None = None
    adoptable: bool = True
    # The list that it is in, if no path names it alone: its order, or a member of a set.
    whole_list: str | None = None
    # The paths of the holds that cover it. None is a hold on the whole object.
    holds: tuple[str | None, ...] = ()


def limits_of(result: CheckResult, finding_id: str | None = None) -> Limits:
    """The limits for one finding or, with no id, for a Missing or Orphaned object."""
    if not isinstance(result, (Compared, Missing, Orphaned)):
        return Limits()
    common: Object = {
        "cluster": result.target.cluster,
        "ref": result.ref,
        "result": result,
        "policy": result.target.app.session.policy,
        "now": now(),
        "named": True,
    }
    if isinstance(result, Missing):
        manifest = result.resolved.source.manifest
        return Limits(no_heal=_objection(Creation(**common, action="create", value=manifest)))
    common["live"] = result.live.whole()
    active = result.holds.active if isinstance(result.holds, Holds) else ()
    if isinstance(result, Orphaned):
        no_heal = _objection(Prune(**common, action="delete"))
        return Limits(no_heal=no_heal, holds=tuple(hold.path for hold in active))
    drift = next((each for each in result.drifts if each.finding.id == finding_id), None)
    if drift is None:
        return Limits()
    revert = Revert(
        **common, action="patch", path=drift.difference.path, value=drift.wanted, drift=drift
    )
    return Limits(
        no_heal=_objection(revert),
        adoptable=not is_never_adopted(result, drift),
        whole_list=_whole_list(drift),
        holds=tuple(hold.path for hold in active if hold.covers(drift.finding.path)),
    )


def _objection(change: Repair) -> str | None:
    """Asks only the rules that need no request, because a page is drawn every few seconds."""
    rules = (rule for rule in RULES if rule.reads is None and rule.applies_to(change))
    return next(filter(None, (rule.check(change) for rule in rules)), None)


def _whole_list(drift: Drift) -> str | None:
    path = drift.difference.path
    whole = {"order": path, "member": path[:-1]}.get(drift.difference.form)
    return format_path(whole) if whole else None
