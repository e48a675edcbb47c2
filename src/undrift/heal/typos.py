"""A misspelt or misplaced key in Git reads as a field that Git no longer wants."""

from undrift.compare.engine import problems_of
from undrift.compare.findings import Drift
from undrift.compare.ignore import keyed
from undrift.model.paths import ABSENT, is_within, value_at
from undrift.scan.checker import Checked


def possible_typo(checked: Checked, drift: Drift) -> str | None:
    """Describes an unknown field of the manifest that may have been meant to declare `drift`."""
    assert checked.expected
    if drift.declared or all(w.type != "unknown-field" for w in checked.report.warnings):
        return None
    source, path = checked.expected.source, drift.difference.path
    for problem in problems_of(source, checked.shape):
        parent = keyed(source.manifest, problem.path[:-1], checked.shape)
        beside = is_within(path, parent) and len(path) > len(parent)
        undeclared = beside and value_at(source.manifest, path[: len(parent) + 1]) is ABSENT
        # A key at the wrong depth leaves what the deployer once wrote anywhere in the object.
        if undeclared or drift.finding.actor == "deployer":
            return problem.message
    return None
