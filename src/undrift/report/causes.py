"""Groups findings by writer and kind of path, because one bulk change makes hundreds of them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from msgspec import Struct

from undrift.compare.findings import Drift
from undrift.model.paths import Key, Path, Step, format_path
from undrift.model.report import SEVERITIES, Severity
from undrift.report.outcome import Item, Outcome
from undrift.report.terminal import Paint, count, table
from undrift.scan.results import ShownResult

# With this many findings, one label, key or variable is a cause apart from its neighbours.
_FINDINGS_FOR_OWN_CAUSE = 3
_MAPS = ("labels", "annotations", "data", "binaryData", "nodeSelector")
_CONTAINERS = ("containers", "initContainers")
_ANY_ITEM = Key((("*", "*"),))
_STYLES = {"high": "red", "medium": "yellow", "low": "", None: "dim"}


class Member(Struct, frozen=True):
    """One finding of a cause. `drift` is None for a whole object. Only `item` may be shown."""

    item: Item
    result: ShownResult
    drift: Drift | None

    @property
    def path(self) -> Path:
        return self.drift.difference.path if self.drift else ()


class Cause(Struct, frozen=True):
    """The findings that one writer made at one kind of path. All are held, or none is."""

    members: tuple[Member, ...]

    @property
    def ids(self) -> set[str]:
        return {member.item.id for member in self.members}

    @property
    def manager(self) -> str | None:
        finding = self.members[0].item.finding
        return finding.manager if finding else None

    @property
    def path(self) -> str:
        """A pattern for `--only`, with `*` where the findings differ. Empty for whole objects."""
        steps = zip(*(member.path for member in self.members), strict=True)
        common = tuple(each[0] if len(set(each)) == 1 else _wildcard(each[0]) for each in steps)
        return format_path(common).replace("[*=*]", "[*]").replace('["*"]', ".*")

    @property
    def types(self) -> str:
        return ", ".join(sorted({member.item.type for member in self.members}))

    @property
    def severity(self) -> Severity | None:
        """The worst one, or None if the findings are held."""
        found = {member.item.severity for member in self.members}
        return next((level for level in reversed(SEVERITIES) if level in found), None)

    def __str__(self) -> str:
        if not self.path:
            return f"{count(len(self.members), 'object')} {self.types} ({self.severity or 'held'})"
        what = f"{self.manager or 'an unknown writer'} {self.types} {self.path}"
        return f"{what} ({count(len(self.members), 'finding')}, {self.severity or 'held'})"


def causes(outcome: Outcome) -> list[Cause]:
    """The causes, the worst first and then the largest. Held ones come last."""
    exact: dict[object, list[Member]] = defaultdict(list)
    merged: dict[object, list[Member]] = defaultdict(list)
    for result, items in outcome.objects:
        drifts = {drift.finding.id: drift for drift in result.drifts}
        for item in items:
            member = Member(item, result, drifts.get(item.id))
            exact[_key(member, by_name=True)].append(member)
    groups = [members for members in exact.values() if len(members) >= _FINDINGS_FOR_OWN_CAUSE]
    for members in exact.values():
        if len(members) < _FINDINGS_FOR_OWN_CAUSE:
            merged[_key(members[0], by_name=False)] += members
    return sorted((Cause(tuple(members)) for members in (*groups, *merged.values())), key=_rank)


def summary_lines(found: Sequence[Cause], paint: Paint) -> Iterator[str]:
    """A table with one line for each cause."""
    if not found:
        return
    rows = [("COUNT", "SEVERITY", "WRITER", "TYPE", "PATH")]
    rows += [
        (str(len(c.members)), c.severity or "held", c.manager or "-", c.types, c.path or "-")
        for c in found
    ]
    yield from table(rows, paint, [_STYLES[cause.severity] for cause in found])
    yield ""


def _key(member: Member, *, by_name: bool) -> tuple[object, ...]:
    """What the members of a cause share. A container's name is never a part of it."""
    item, path = member.item, member.path

    def is_name(parent: Step, step: Step) -> bool:
        if isinstance(step, int) or parent in _CONTAINERS:
            return True
        return not by_name and (isinstance(step, Key) or parent in _MAPS)

    steps = zip(("", *path), path, strict=False)
    kind = tuple(_wildcard(step) if is_name(parent, step) else step for parent, step in steps)
    return item.finding.manager if item.finding else item.type, kind, item.severity is None


def _wildcard(step: Step) -> Step:
    return "*" if isinstance(step, str) else _ANY_ITEM


def _rank(cause: Cause) -> tuple[int, int, str]:
    worst = SEVERITIES.index(cause.severity) if cause.severity else -1
    return -worst, -len(cause.members), str(cause)
