"""What `undrift triage` shows of a cause, and what it offers to do with it."""

import shlex
from collections.abc import Iterable, Iterator, Sequence

from msgspec import Struct

from undrift.model.times import now
from undrift.report.causes import Cause, Member
from undrift.report.ignoring import narrowest_rules, policy_lines
from undrift.report.outcome import Outcome
from undrift.report.terminal import Paint
from undrift.report.text import checkout_arguments, finding_lines, heading
from undrift.scan.holds import place_to_hold
from undrift.scan.selection import Selection

_EXAMPLES = 3
_KEYS = {
    "ignore": "i",
    "heal": "h",
    "adopt": "a",
    "hold": "o",
    "skip": "s",
    "list": "l",
    "quit": "q",
}
# An ignore rule and adopt are about fields, and a hold needs a live object to stand on.
_UNFIT = {"missing": ("ignore", "adopt", "hold"), "orphaned": ("ignore", "adopt")}


def choices_for(cause: Cause) -> dict[str, str]:
    """The answers that make sense for this cause, each with its key."""
    return {word: key for word, key in _KEYS.items() if word not in _UNFIT.get(cause.types, ())}


def cause_lines(cause: Cause, number: int, total: int, paint: Paint) -> Iterator[str]:
    yield paint(f"Cause {number} of {total}: {cause}", "bold")
    yield from member_lines(cause.members[:_EXAMPLES], paint)
    if len(cause.members) > _EXAMPLES:
        yield paint(f"  and {len(cause.members) - _EXAMPLES} more", "dim")


def member_lines(members: Iterable[Member], paint: Paint) -> Iterator[str]:
    for item in (member.item for member in members):
        yield f"  {heading(item.resource, paint, with_cluster=True)}"
        if item.finding:
            yield from (f"  {line}" for line in finding_lines(item.finding, paint, now()))


class Offers(Struct, frozen=True):
    """The rules and commands that triage prints where it cannot ask."""

    outcome: Outcome
    selection: Selection
    # The flags that name the sources and the cluster, and those that `selection` came from.
    arguments: Sequence[str]
    narrowing: Sequence[str]
    policy_file: str

    def lines(self, cause: Cause, paint: Paint) -> Iterator[str]:
        only = (word for selector in self._selectors(cause) for word in ("--only", selector))
        choices, chosen = choices_for(cause), [*self.narrowing, *only]

        def command(verb: str, *words: str) -> str:
            return paint(shlex.join(["undrift", verb, *self.arguments, *words]))

        if "ignore" in choices:
            yield paint(f"To ignore it, add to {self.policy_file}:")
            rules = narrowest_rules(cause, self.outcome)
            yield from (f"    {line}" for line in policy_lines(rules))
        prune = ["--prune"] * (cause.types == "orphaned")
        yield f"To heal it:  {command('heal', *chosen, *prune)}"
        if "adopt" in choices:
            checkout = checkout_arguments(self.outcome.report, self.arguments)
            yield f"To adopt it: {command('adopt', *checkout, *chosen)}"
            terms = ("--for", "2h", "--reason", "why")
            yield f"To hold it:  {command('hold', *sorted(cause.ids), *terms)}"

    def _selectors(self, cause: Cause) -> Iterable[str]:
        """Selectors that choose this cause: one pattern if that fits exactly, or else each finding.

        They name no finding and no manager, since that would get a write past some of the rules.
        """
        each = dict.fromkeys(map(_selector, cause.members))
        # After an `--only`, the outcome lacks some of what a pattern would match.
        if self.selection.only or not cause.path:
            return each
        pattern = Selection(only=(f"*:{cause.path}",))
        matches = {
            drift.finding.id
            for result, _ in self.outcome.objects
            for paths in [pattern.paths(result.ref, result.resource)]
            for drift in pattern.chosen(result.drifts, paths.values())
        }
        return pattern.only if matches == with_linked(cause) else each


def with_linked(cause: Cause) -> set[str]:
    """The ids of the cause's findings, and of those linked to them, which go wherever they go."""
    findings = filter(None, (member.item.finding for member in cause.members))
    return cause.ids.union(*(finding.linked for finding in findings))


def _selector(member: Member) -> str:
    """Selects one member of a cause without naming it.

    The `*` makes it a pattern. A name would get a write past rules, as to prune a claim.
    """
    ref = member.result.ref
    whole = "/".join(filter(None, [f"{ref.kind}.*", ref.namespace, ref.name]))
    return f"{whole}:{place_to_hold(member.drift)}" if member.drift else whole
