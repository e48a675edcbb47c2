"""What `undrift triage` shows of a cause, and what it offers to do with it."""

import shlex
from collections.abc import Iterable, Iterator, Sequence

from msgspec import Struct

from undrift.model.times import now
from undrift.report.causes import Cause, Member
from undrift.report.ignoring import narrowest_rules, policy_lines
from undrift.report.outcome import Outcome
from undrift.report.terminal import Paint
from undrift.report.text import finding_lines, heading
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
        choices, chosen = choices_for(cause), [*self.narrowing, *self._chosen(cause)]

        def command(verb: str, *words: str) -> str:
            return paint(shlex.join(["undrift", verb, *self.arguments, *words]))

        if "ignore" in choices:
            yield paint(f"To ignore it, add to {self.policy_file}:")
            rules = narrowest_rules(cause, self.outcome)
            yield from (f"    {line}" for line in policy_lines(rules))
        prune = ["--prune"] * (cause.types == "orphaned")
        yield f"To heal it:  {command('heal', *chosen, *prune)}"
        if "adopt" in choices:
            yield f"To adopt it: {command('adopt', *chosen)}"
            terms = ("--for", "2h", "--reason", "why")
            yield f"To hold it:  {command('hold', *sorted(cause.ids), *terms)}"

    def _chosen(self, cause: Cause) -> list[str]:
        """Flags that choose this cause: one pattern if that fits exactly, or else each object."""
        managers = (cause.manager,) if cause.manager else ()
        pattern = Selection(only=(f"*:{cause.path}",), managers=managers)
        matches = (
            drift.finding.id
            for result, _ in self.outcome.objects
            for paths in [pattern.paths(result.ref, result.resource)]
            for drift in pattern.chosen(result.drifts, paths.values())
        )
        # After an `--only`, the outcome lacks some of what the pattern would match.
        fits = cause.path and not self.selection.only and cause.ids == set(matches)
        selectors = pattern.only if fits else dict.fromkeys(map(_selector, cause.members))
        flags = [*(("--manager", m) for m in managers), *(("--only", s) for s in selectors)]
        return [word for flag in flags for word in flag]


def _selector(member: Member) -> str:
    """Its `*` keeps a pasted command from naming the object, which would let a claim be pruned."""
    ref = member.result.ref
    whole = "/".join(filter(None, [f"{ref.kind}.*", ref.namespace, ref.name]))
    return f"{whole}:{member.drift.finding.path}" if member.drift else whole
