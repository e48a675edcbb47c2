"""Sorts differences into those that are findings and those that a rule explains."""

from typing import Any

from msgspec import Struct

from undrift.compare.difference import Difference, narrow
from undrift.compare.inside import sparing
from undrift.compare.rules import ADMISSION, Rules
from undrift.compare.sides import Sides, Why
from undrift.model.objects import identical
from undrift.model.paths import ABSENT, is_within

DEFAULT = Why("default", "a default that follows from another field")


class Explained(Struct, frozen=True):
    difference: Difference
    why: Why


class Standing(Struct, frozen=True):
    """A difference that no rule explains, and so becomes a finding.

    `wanted` is the desired value, but with the live value in each part that is explained.
    """

    difference: Difference
    wanted: Any
    # Why objects that might have explained it could not be read.
    unread: tuple[str, ...] = ()


Verdict = Explained | Standing


class Judge:
    def __init__(self, sides: Sides) -> None:
        self._sides, self.rules = sides, Rules(sides)

    def verdicts(self, difference: Difference) -> list[Verdict]:
        """Judges a difference whole, or by its parts where their verdicts or managers differ."""
        if why := self._explain(difference):
            return [Explained(difference, why)]
        if difference.holds(dict) and isinstance(difference.path[-1], str):
            return self._by_field(difference)
        return [self._atomic(difference)]

    def _explain(self, difference: Difference) -> Why | None:
        why = self.rules.explain(difference)
        # A default looks like an addition by admission, as neither has an owner. They are told
        # apart because a heal must also change the defaults that follow from what it changes.
        return DEFAULT if why in (None, ADMISSION) and self._follows(difference) else why

    def _follows(self, difference: Difference) -> bool:
        """Whether both sides hold only a default, which differs because another field does."""
        sides = self._sides
        return (
            difference.form == "value"
            and not sides.declares(difference)
            and (difference.live is ABSENT or sides.in_bare_live(difference.path) is ABSENT)
        )

    def _by_field(self, whole: Difference) -> list[Verdict]:
        """Judges a map field by field. It stays one finding if one manager wrote all of it."""
        fields = [whole.field(name) for name in whole.field_names]
        parts = [part for field in fields if not self._follows(field) for part in narrow(field)]
        verdicts = [verdict for part in parts for verdict in self.verdicts(part)]
        if all(
            isinstance(v, Standing) and identical(v.wanted, v.difference.desired) for v in verdicts
        ):
            owners = (self._sides.attribution.owners(v.difference) for v in verdicts)
            if len({found[0].manager if found else None for found in owners}) <= 1:
                return [self._standing(whole, whole.desired)]
        return verdicts

    def _atomic(self, difference: Difference) -> Verdict:
        """Judges each item and field of an unkeyed list. All unexplained parts form one finding."""
        reasons: list[Why] = []

        def spared(part: Difference) -> bool:
            why = self.rules.explain(part)
            # The admission rule applies only to a whole list, and this list was judged just before.
            if why and why is not ADMISSION:
                reasons.append(why)
                return True
            return False

        wanted = sparing(difference, spared)
        if reasons and identical(wanted, difference.live):
            return Explained(difference, reasons[0])
        return self._standing(difference, wanted if reasons else difference.desired)

    def _standing(self, difference: Difference, wanted: Any) -> Standing:
        unread = (why for path, why in self.rules.grants.unread if is_within(path, difference.path))
        return Standing(difference, wanted, tuple(dict.fromkeys(unread)))
