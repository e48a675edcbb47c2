"""A misspelt or misplaced key in Git reads as a field that Git no longer wants."""

from undrift.compare.engine import problems_of
from undrift.compare.findings import Drift
from undrift.compare.keys import keyed
from undrift.compare.validation import Problem
from undrift.model.paths import ABSENT, is_within, value_at
from undrift.scan.checker import Checked


def possible_typo(checked: Checked, drift: Drift | None) -> str | None:
    """Describes an unknown field that may falsify the heal of `drift`, or for None a creation."""
    assert checked.expected
    if all(warning.type != "unknown-field" for warning in checked.report.warnings):
        return None
    problems = problems_of(checked.expected.source, checked.shape)
    return next((p.message for p in problems if not drift or _bears_on(p, checked, drift)), None)


def _bears_on(problem: Problem, checked: Checked, drift: Drift) -> bool:
    assert checked.expected
    manifest, path = checked.expected.source.manifest, drift.difference.path
    parent = keyed(manifest, problem.path[:-1], checked.shape)
    if drift.declared:
        # The value is written without the key: a Role's rule, say, without its resourceNames.
        return is_within(parent, path)
    beside = is_within(path, parent) and len(path) > len(parent)
    undeclared = beside and value_at(manifest, path[: len(parent) + 1]) is ABSENT
    # A key at the wrong depth leaves what the deployer once wrote anywhere in the object.
    return undeclared or drift.finding.actor == "deployer"
