"""Warns of the policy's ignore rules that do nothing, since their author believes that they do."""

from collections.abc import Iterator, Sequence

from undrift.compare.ignore import ignored_paths, rules_for
from undrift.model.policy import IgnoreRule
from undrift.scan.checker import Checker
from undrift.scan.results import CheckResult, Compared
from undrift.scan.selection import Selection


def rule_warnings(results: Sequence[CheckResult], checker: Checker, *, whole: bool) -> list[str]:
    """The warnings. Only a run that saw the `whole` of its sources knows what matches nothing."""
    moment, warnings = checker.clock.now(), []
    sees_all = whole and checker.selection == Selection()
    for number, rule in enumerate(checker.policy.ignore_differences, 1):
        title = f"ignore rule {number} ({_described(rule)})"
        if rule.has_expired(moment):
            why = f'; its reason was "{rule.reason}"' if rule.reason else ""
            warnings.append(f"{title} expired on {rule.expires}: renew it or remove it{why}")
        elif sees_all and (problem := _problem(rule, results, checker)):
            warnings.append(f"{title} matches nothing: {problem}")
    return warnings


def _problem(rule: IgnoreRule, results: Sequence[CheckResult], checker: Checker) -> str | None:
    # A rule that names no field is for `undrift unmanaged`.
    if not (rule.json_pointers or rule.jq_path_expressions or rule.managed_fields_managers):
        return None
    is_matched = False
    for result in _matched(rule, results, checker):
        is_matched = True
        if rule.jq_path_expressions or not isinstance(result, Compared) or _bears(rule, result):
            return None
    if is_matched:
        return "none of its objects has such a field or manager now"
    if "*" in rule.name + rule.namespace:
        return "name and namespace are exact, and take no *"
    return "this run compared no such object"


def _matched(
    rule: IgnoreRule, results: Sequence[CheckResult], checker: Checker
) -> Iterator[CheckResult]:
    moment = checker.clock.now()
    for result in results:
        report = result.report
        if rules_for(result.ref, [rule]) and rule.is_in_force(report.cluster, report.app, moment):
            yield result


def _bears(rule: IgnoreRule, result: Compared) -> bool:
    sides = result.resolved.source.manifest, result.live.body()
    if any(ignored_paths(side, result.shape, [rule], lambda *_: []) for side in sides):
        return True
    managers = (entry.get("manager") for entry in result.live.managed_fields())
    return any(manager in rule.managed_fields_managers for manager in managers)


def _described(rule: IgnoreRule) -> str:
    keys = ("group", "kind", "namespace", "name", "app", "cluster")
    place = [f"{key}: {getattr(rule, key)}" for key in keys if getattr(rule, key)]
    fields = (*rule.json_pointers, *rule.jq_path_expressions, *rule.managed_fields_managers)
    return ", ".join([*place, *fields[:1]])
