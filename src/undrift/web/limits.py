"""What limits the commands for a finding or an object, as heal, hold and adopt would judge it."""

from msgspec import Struct

from undrift.adopt.run import is_never_adopted
from undrift.heal.changes import Creation, Prune, Repair, Revert
from undrift.heal.rules.table import RULES
from undrift.model.objects import Object
from undrift.model.paths import format_path
from undrift.model.times import now
from undrift.scan.holds import Holds, covering, place_to_hold
from undrift.scan.results import CheckResult, Compared, Missing, Orphaned


class Limits(Struct, frozen=True, kw_only=True):
    # Why heal is sure to leave it.
    no_heal: str | None = None
    adoptable: bool = True
    # One path for the finding, and then one for each that is linked to it.
    places: tuple[str, ...] = ()
    # It is a masked member of a set, so the only path that can be shown is that of its list.
    whole_list: bool = False
    # The paths of the holds that cover it. None is a hold on the whole object.
    holds: tuple[str | None, ...] = ()


def limits_of(result: CheckResult, finding_id: str | None = None) -> Limits:
    """The limits for a finding and those linked to it or, with no id, for a whole object."""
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
        return Limits(no_heal=no_heal, holds=tuple(hold.place for hold in active))
    drift = next((each for each in result.drifts if each.finding.id == finding_id), None)
    if drift is None:
        return Limits()
    linked = [each for each in result.drifts if each.finding.id in drift.finding.linked]
    drifts, place = [drift, *linked], place_to_hold(drift)
    reverts = (
        Revert(**common, action="patch", path=d.difference.path, value=d.wanted, drift=d)
        for d in drifts
    )
    return Limits(
        no_heal=next(filter(None, map(_objection, reverts)), None),
        adoptable=not any(is_never_adopted(result, each) for each in drifts),
        places=(place, *map(place_to_hold, linked)),
        whole_list=place != format_path(drift.difference.place),
        holds=tuple(hold.place for hold in covering(active, drift.spellings)),
    )


def _objection(change: Repair) -> str | None:
    """Says why heal would stop. It asks only rules that need no request, as pages are polled."""
    rules = (rule for rule in RULES if rule.reads is None and rule.applies_to(change))
    return next(filter(None, (rule.check(change) for rule in rules)), None)
