"""Finds the drift that a write would make, by checking the object as it was and as it will be."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from undrift.cluster.live import Live
from undrift.compare.findings import Drift
from undrift.model.paths import ABSENT, with_value
from undrift.model.report import Finding
from undrift.scan.checker import Checker, Unconfirmed
from undrift.scan.holds import Holds, holds_of, with_hold
from undrift.scan.lister import Lister
from undrift.scan.results import CheckResult, Compared, Missing, Unknown

# One scalar by which an object differs: whether it is live or lacking, its fields, and its value.
_Fact = tuple[bool, tuple[str, ...], str]


class CannotJudge(Exception):
    """The check gave no verdict, so the write must pass."""


class Harm(Struct, frozen=True):
    """What a write would do to one app's object: make these findings, or with none, delete it."""

    last: Compared | Missing
    findings: tuple[Finding, ...] = ()


def harm_of(
    last: Compared | Missing, old: Live | None, new: Live | None, checker: Checker, lister: Lister
) -> Harm | None:
    """Returns the harm, or None if the write makes no drift, only removes some, or is held.

    `last` is the daemon's latest verdict on the object, which has the manifest and the schema. It
    sends no request. Raises CannotJudge, and NotSynced if a cache cannot answer.
    """

    def compare(live: Live | None) -> CheckResult | Unconfirmed:
        found = checker.compare(last.resolved, live, last.shape, lister)
        if isinstance(found, Unknown):
            raise CannotJudge
        return found

    after = _without_dry_run(compare(new), checker)
    if after.report.status == "Synced":
        return None
    # A hold is read from the review, since the cache may not have it yet.
    was = old.body() if old else {"metadata": {}}
    holds = holds_of(was, checker.policy, checker.clock.now())
    if not isinstance(holds, Holds) or "deletionTimestamp" in was["metadata"]:
        return None
    if new is None:
        return None if any(hold.path is None for hold in holds.active) else Harm(last)
    # A difference that a dry run would explain is there before the write too, so it cancels.
    before = compare(old)
    made = _made(
        (before.comparison if isinstance(before, Unconfirmed) else before).drifts, after.drifts
    )
    # What a kind that could not be read might explain is not known to be drift.
    findings = [with_hold(drift, holds.active).finding for drift in made if not drift.unread]
    # A new value that a deployer or a controller still owns was put there by a mutating webhook.
    own = [f for f in findings if not f.held_until and f.actor in ("person", "unknown")]
    return Harm(last, tuple(own)) if own else None


def scaled(live: Live, counts: tuple[int, int], manager: str) -> Live:
    """The object as a write to its scale subresource leaves it. Raises CannotJudge."""
    obj, (was, will_be) = live.whole(), counts
    spec = obj.get("spec")
    # The cache is behind, or a custom kind keeps its count elsewhere.
    if not isinstance(spec, dict) or spec.get("replicas") != was:
        raise CannotJudge
    entries = live.managed_fields()
    for entry in entries:
        entry.get("fieldsV1", {}).get("f:spec", {}).pop("f:replicas", None)
    scaler = {
        "manager": manager,
        "operation": "Update",
        "subresource": "scale",
        "apiVersion": live.api_version,
        "fieldsV1": {"f:spec": {"f:replicas": {}}},
    }
    others = [entry for entry in entries if entry.get("subresource") != "scale"]
    obj = with_value(obj, ("metadata", "managedFields"), [*others, scaler])
    return Live.of(with_value(obj, ("spec", "replicas"), will_be))


def _without_dry_run(found: CheckResult | Unconfirmed, checker: Checker) -> CheckResult:
    """Leaves out the deployer's own values. Unconfirmed, they would read as a render mismatch."""
    if not isinstance(found, Unconfirmed):
        return found
    drifts = tuple(d for d in found.comparison.drifts if not (d.doubtful and d.finding.managers))
    result = checker.confirm(
        replace(found, comparison=replace(found.comparison, drifts=drifts)), None
    )
    if isinstance(result, Unknown):
        raise CannotJudge
    return result


def _made(before: Iterable[Drift], after: Iterable[Drift]) -> list[Drift]:
    """The drifts that the write makes. One that has only shrunk or moved is not among them."""
    was = [Counter(_facts(drift)) for drift in before]
    now = [(drift, Counter(_facts(drift))) for drift in after]
    new = Counter[_Fact]()
    for _, facts in now:
        new.update(facts)
    for facts in was:
        new.subtract(facts)
    return [drift for drift, facts in now if any(new[f] > 0 for f in facts) and facts not in was]


def _facts(drift: Drift) -> Iterator[_Fact]:
    """The drift's scalars, without list positions and keys, which shift as other items change."""
    for part in drift.parts or (drift.difference,):
        is_live = part.live is not ABSENT
        fields = tuple(step for step in part.path if isinstance(step, str))
        for place, value in _leaves(part.live if is_live else part.desired, fields):
            yield is_live, place, value


def _leaves(node: Any, fields: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], str]]:
    if isinstance(node, dict) and node:
        for name, child in node.items():
            yield from _leaves(child, (*fields, name))
    elif isinstance(node, list) and node:
        for item in node:
            yield from _leaves(item, fields)
    else:
        yield fields, repr(node)
