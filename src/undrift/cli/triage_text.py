"""What `undrift triage` shows of a cause, and what it offers to do with it."""

import shlex
from collections.abc import Iterable, Iterator, Sequence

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


def offer_lines(
    cause: Cause, outcome: Outcome, arguments: Sequence[str], policy_file: str, paint: Paint
) -> Iterator[str]:
    """The rules and commands for a cause. `arguments` name the sources and the cluster."""
    choices, chosen = choices_for(cause), _chosen(cause, outcome)

    def command(*words: str) -> str:
        return paint(shlex.join(["undrift", *words]))

    if "ignore" in choices:
        yield paint(f"To ignore it, add to {policy_file}:")
        yield from (f"    {line}" for line in policy_lines(narrowest_rules(cause, outcome)))
    prune = ["--prune"] * (cause.types == "orphaned")
    yield f"To heal it:  {command('heal', *arguments, *chosen, *prune)}"
    if "adopt" in choices:
        yield f"To adopt it: {command('adopt', *arguments, *chosen)}"
        ids = [member.item.id for member in cause.members]
        terms = ("--for", "2h", "--reason", "why")
        yield f"To hold it:  {command('hold', *ids, *arguments, *terms)}"


def _chosen(cause: Cause, outcome: Outcome) -> list[str]:
    """Flags that choose just this cause: a pattern if one fits it exactly, or else each object."""
    writer = ["--manager", cause.manager] if cause.manager else []
    pattern = Selection(only=(f"*:{cause.path}",), managers=tuple(writer[1:]))
    if cause.path and cause.ids == {
        drift.finding.id
        for result, _ in outcome.objects
        for drift in result.drifts
        if pattern.keeps(drift, pattern.paths(result.ref, result.resource).values())
    }:
        return [*writer, "--only", *pattern.only]
    return [word for member in cause.members for word in ("--only", _selector(member))]


def _selector(member: Member) -> str:
    ref = member.result.ref
    whole = "/".join(filter(None, [ref.kind, ref.namespace, ref.name]))
    return member.item.id if member.drift else whole
