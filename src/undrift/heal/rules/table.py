"""Every rule that may stop a write, in the order in which they are asked.

The first rule that objects decides. Those that need no request come first. docs/healing.md lists
the same rules in the same order, and a test holds it to that.
"""

from collections.abc import Callable
from typing import Any, Literal, get_args

from msgspec import Struct

from undrift.heal.changes import (
    Change,
    Creation,
    Prune,
    Repair,
    Revelation,
    Revert,
    SideEffects,
    TakeBack,
)
from undrift.heal.evidence.gather import Evidence
from undrift.heal.outcome import Action
from undrift.heal.rules import deployed, holds, losses, reveals, writers
from undrift.sources.write_policy import Ground


class Rule(Struct, frozen=True):
    """`check` is pure. It gives the reason to stop the change and the way past that, or None."""

    name: str
    state: Literal["skipped", "refused"]
    # The changes that it is asked about.
    about: tuple[type[Change], ...]
    check: Callable[..., str | None]
    # Gathers the evidence that `check` takes after the change. If that fails, the rule refuses.
    reads: Callable[[Evidence, Any], object] | None = None
    action: Action | None = None
    daemon_only: bool = False
    # The user gets past it by naming the finding or the object.
    unless_named: bool = False

    def applies_to(self, change: Change) -> bool:
        return (
            isinstance(change, self.about)
            and self.action in (None, change.action)
            and (change.automatic or not self.daemon_only)
            and not (self.unless_named and change.named)
        )


_ALL, _HEAL, _UNDO = (Repair, TakeBack), (Repair,), (TakeBack,)
_FIELD, _FROM_GIT, _PRUNE = (Revert,), (Revert, Creation), (Prune,)
_SKIP: Literal["skipped"] = "skipped"
_REFUSE: Literal["refused"] = "refused"

# fmt: off
RULES: tuple[Rule, ...] = (
    Rule("terminating", _SKIP, _HEAL, losses.terminating),
    Rule("prune-not-asked", _SKIP, _PRUNE, losses.prune_not_asked),
    Rule("unreadable-hold", _REFUSE, _ALL, holds.unreadable_hold),
    Rule("held", _SKIP, _ALL, holds.held),
    Rule("held-side-effect", _REFUSE, (SideEffects,), holds.held_side_effect),
    Rule("changed", _REFUSE, _ALL, deployed.changed),
    Rule("shown", _SKIP, (Revelation,), reveals.shown),
    Rule("unshowable", _SKIP, (Revelation,), reveals.unshowable),
    Rule("removes-more", _SKIP, (Revelation,), reveals.removes_more),
    Rule("not-opted-in", _REFUSE, _HEAL, deployed.not_opted_in, daemon_only=True),
    Rule("first-sync", _SKIP, _HEAL, deployed.first_sync, Evidence.awaits_first_sync,
         daemon_only=True),

    Rule("ignore-rule", _REFUSE, _FIELD, deployed.broken_ignore_rule),
    Rule("masked", _REFUSE, _FROM_GIT, deployed.masked),
    Rule("encrypted", _REFUSE, _FROM_GIT, deployed.encrypted),
    Rule("paused", _SKIP, _HEAL, deployed.paused),
    Rule("volatile", _REFUSE, _FROM_GIT, deployed.volatile),
    Rule("unknown-field", _REFUSE, _FROM_GIT, deployed.typo),

    Rule("other-deployer", _SKIP, _FIELD, writers.other_deployer, daemon_only=True),
    Rule("machine-addition", _SKIP, _FIELD, writers.machine_addition, daemon_only=True),
    Rule("secret-keys", _SKIP, _HEAL, writers.secret_keys, daemon_only=True),
    Rule("unread-handover", _REFUSE, _FIELD, writers.unread_handover, unless_named=True),

    Rule("job", _SKIP, _ALL, losses.job, action="create", unless_named=True),
    Rule("claims", _SKIP, _ALL, losses.claims_at_risk, action="patch", unless_named=True),
    Rule("emptied-secret", _SKIP, _FIELD, losses.emptied_secret, unless_named=True),
    Rule("issued-token", _SKIP, _FIELD, losses.issued_token, unless_named=True),
    Rule("kept", _SKIP, _PRUNE, losses.kept),
    Rule("owned", _SKIP, _PRUNE, losses.owned),
    Rule("empty-render", _SKIP, _PRUNE, losses.empty_render),
    Rule("holds-data", _SKIP, _PRUNE, losses.holds_data, unless_named=True),
    Rule("finalizer", _SKIP, _ALL, losses.finalizer, action="delete", unless_named=True),

    Rule("undone", _SKIP, _HEAL, holds.braked("undo"), Evidence.brakes, daemon_only=True),
    Rule("fight", _SKIP, _HEAL, holds.braked("fight"), Evidence.brakes, daemon_only=True),
    Rule("erased-hold", _SKIP, _HEAL, holds.braked("erased-hold"), Evidence.brakes),
    Rule("adopted", _SKIP, _HEAL, holds.braked("adopt"), Evidence.brakes),
    Rule("controller", _SKIP, _FIELD, writers.controller, Evidence.controllers, unless_named=True),
    Rule("controller", _SKIP, _FIELD, writers.shared_list, unless_named=True),
    Rule("autoscaled", _SKIP, _FIELD, writers.autoscaled, Evidence.autoscaler),

    *(Rule(ground, _REFUSE, _ALL, deployed.objected(ground), Evidence.objections)
      for ground in get_args(Ground)),
    Rule("declared-twice", _REFUSE, _FIELD, writers.declared_twice, Evidence.declarations),
    Rule("tracked-elsewhere", _REFUSE, _FIELD, writers.tracked_elsewhere, Evidence.trackers),
    Rule("taken-over", _REFUSE, (Creation,), writers.taken_over, Evidence.successors,
         unless_named=True),
    Rule("variable", _REFUSE, _FROM_GIT, deployed.variable, Evidence.substituter),
    Rule("render-mismatch", _REFUSE, _HEAL, deployed.render_mismatch, Evidence.mismatch),
    Rule("render-mismatch", _REFUSE, _FIELD, deployed.never_deployed_field),
    Rule("newer-commit", _SKIP, _HEAL, deployed.newer_commit, Evidence.upcoming),

    Rule("app-incomplete", _SKIP, _PRUNE, losses.app_incomplete, Evidence.gap),
    Rule("listed-elsewhere", _SKIP, _PRUNE, losses.listed_elsewhere, Evidence.claimants),
    Rule("copied-marks", _SKIP, _PRUNE, losses.not_deployed_here, Evidence.deployed_once),
    Rule("has-contents", _REFUSE, _UNDO, losses.has_contents, Evidence.contents, action="delete"),
    Rule("in-use", _SKIP, _ALL, losses.in_use, Evidence.user, action="delete"),
    Rule("dependents", _SKIP, _ALL, losses.dependents, Evidence.dependents, action="delete",
         unless_named=True),
)
# fmt: on
