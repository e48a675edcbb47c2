"""The causes of drift for the overview, grouped as `diff --summary` groups them."""

from collections import Counter
from collections.abc import Sequence

from msgspec import Struct

from undrift.model.objects import Ref
from undrift.model.report import SEVERITIES, Report, Severity
from undrift.model.scrub.output import scrubbed
from undrift.report.causes import causes
from undrift.report.outcome import Outcome
from undrift.scan.results import CheckResult


class ShownCause(Struct, frozen=True):
    """A cause as the page shows it, without values. Its `name` is also its filter in a URL."""

    name: str
    # How many of its findings have each severity, the worst first. Held findings have None.
    severities: Sequence[tuple[Severity | None, int]]
    # By cluster, app and object.
    objects: frozenset[tuple[str, str | None, Ref]]


class _Found(Struct, frozen=True):
    report: Report
    checked: Sequence[CheckResult]


def shown_causes(results: Sequence[CheckResult]) -> list[ShownCause]:
    report = Report(resources=tuple(result.report for result in results))
    shown = []
    for cause in causes(Outcome.of(_Found(report, results))):
        name = " ".join(filter(None, [cause.manager, cause.types, cause.path or "objects"]))
        resources = (member.item.resource for member in cause.members)
        objects = frozenset((r.cluster, r.app, r.ref) for r in resources)
        found = Counter(member.item.severity for member in cause.members)
        counts = [(level, found[level]) for level in (*reversed(SEVERITIES), None) if found[level]]
        shown.append(ShownCause(scrubbed(name), counts, objects))
    return shown
