"""Compares one desired object with its live one, and confirms the result against a dry run."""

from collections.abc import Callable, Iterable
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from undrift.compare.canonical import canonical
from undrift.compare.difference import differences
from undrift.compare.findings import Drift, Findings
from undrift.compare.judge import DEFAULT, Explained, Judge, Standing
from undrift.compare.repeats import repeated_keys
from undrift.compare.schema import Shape
from undrift.compare.sides import Context, Sides
from undrift.compare.suggestions import suggestions
from undrift.compare.validation import Problem, problems
from undrift.model.objects import Desired, Notice, Object
from undrift.model.paths import ABSENT, Path, format_path, with_value
from undrift.model.report import Explanation


class Comparison(Struct, frozen=True, kw_only=True):
    """The outcome for one object. With a `wrong-type` problem there is no verdict."""

    drifts: tuple[Drift, ...] = ()
    explained: tuple[Explanation, ...] = ()
    warnings: tuple[Notice, ...] = ()
    problems: tuple[Problem, ...] = ()


def compare(
    source: Desired,
    live: Object,
    managed_fields: Callable[[], list[Any]],
    shape: Shape,
    context: Context,
) -> Comparison:
    """Finds and judges the differences. `managed_fields` is called only if one needs its owner."""
    sides = Sides(source, live, managed_fields, shape, context)
    found = sides.differences
    # Whatever the server also holds is valid, so only a manifest that says more needs checking.
    flaws = tuple(problems_of(source, shape)) if any(d.desired is not ABSENT for d in found) else ()
    if any(flaw.type == "wrong-type" for flaw in flaws):
        return Comparison(problems=flaws)
    if flaws:
        pruned = replace(source, manifest=without_unknown(source.manifest, flaws))
        sides = Sides(pruned, live, managed_fields, shape, context)
        found = sides.differences
    repeated = list(repeated_keys(sides.desired))
    if not found:
        return Comparison(warnings=_duplicates(repeated) if repeated else (), problems=flaws)

    judge, findings = Judge(sides), Findings(sides)
    verdicts = [verdict for difference in found for verdict in judge.verdicts(difference)]
    explained = [verdict for verdict in verdicts if isinstance(verdict, Explained)]
    standing = [verdict for verdict in verdicts if isinstance(verdict, Standing)]
    defaults = [verdict.difference for verdict in explained if verdict.why is DEFAULT]
    repeated += [difference.path for difference in found if difference.form == "repeats"]
    drifts = tuple(findings.drift(verdict, defaults) for verdict in standing)
    advice = (*judge.rules.warnings.values(), *suggestions(sides, drifts)) if drifts else ()
    return Comparison(
        drifts=drifts,
        explained=tuple(map(findings.explanation, explained)) if context.explain else (),
        warnings=(*_duplicates(repeated), *advice),
        problems=flaws,
    )


def problems_of(source: Desired, shape: Shape) -> list[Problem]:
    """Lists what the server would reject or prune. Masked data is spared, as it is no base64."""
    found = problems(source.manifest, shape)
    return [p for p in found if not (source.masked and p.path[:1] == ("data",))]


def without_unknown(manifest: Object, flaws: tuple[Problem, ...]) -> Object:
    """The manifest as the server would prune it."""
    for flaw in flaws:
        if flaw.type == "unknown-field":
            manifest = with_value(manifest, flaw.path, ABSENT)
    return manifest


def confirm(
    comparison: Comparison, replaced: Object, live: Object, shape: Shape, context: Context
) -> Comparison:
    """Drops each doubtful finding whose live value also appears in `replaced`.

    `replaced` is the server's dry run of Git's manifest, so such a value is the server's own doing.
    """
    remaining = differences(canonical(replaced, shape), canonical(live, shape), shape)
    standing, explained = [], list(comparison.explained)
    for drift in comparison.drifts:
        if not drift.doubtful or any(drift.difference.overlaps(other) for other in remaining):
            standing.append(drift)
        elif context.explain:
            finding = drift.finding
            explained.append(
                Explanation(
                    path=finding.path,
                    rule="dry-run",
                    reason="the server makes this of Git's manifest",
                    desired=finding.desired,
                    live=finding.live,
                    manager=finding.manager,
                )
            )
    return replace(comparison, drifts=tuple(standing), explained=tuple(explained))


def _duplicates(paths: Iterable[Path]) -> tuple[Notice, ...]:
    places = dict.fromkeys(map(format_path, paths))
    return tuple(Notice("duplicate-key", f"{place} is listed more than once") for place in places)
