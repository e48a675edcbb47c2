"""Warns of the policy's ignore rules that do nothing, since their author believes that they do."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain

from undrift.compare.ignore import ignored_paths, rules_for
from undrift.model.policy import IgnoreRule
from undrift.scan.checker import Checker
from undrift.scan.results import CheckResult, Compared
from undrift.scan.selection import Selection

_RULES_NAMED = 5


def rule_warnings(results: Sequence[CheckResult], checker: Checker, *, whole: bool) -> list[str]:
    """The warnings. Only a run that saw the `whole` of its sources knows what matches nothing."""
    rules, moment = checker.policy.ignore_differences, checker.clock.now()
    sees_all = whole and rules and checker.selection == Selection()
    places = defaultdict[tuple[str, str | None], list[CheckResult]](list)
    for result in results if sees_all else []:
        places[result.report.cluster, result.report.app].append(result)
    warnings, elsewhere = [], []
    for number, rule in enumerate(rules, 1):
        title = f"ignore rule {number} ({_described(rule)})"
        if rule.has_expired(moment):
            why = f'; its reason was "{rule.reason}"' if rule.reason else ""
            warnings.append(f"{title} expired on {rule.expires}: renew it or remove it{why}")
        elif places and _names_a_field(rule):
            scope = [found for place, found in places.items() if rule.is_in_force(*place, moment)]
            if not scope:
                elsewhere.append(str(number))
            elif problem := _problem(rule, chain.from_iterable(scope)):
                warnings.append(f"{title} matches nothing: {problem}")
    # One policy serves a whole fleet, so a run on one app gets one line for all the others.
    if elsewhere:
        more = len(elsewhere) - _RULES_NAMED
        numbers = ", ".join(elsewhere[:_RULES_NAMED]) + (f" and {more} more" if more > 0 else "")
        warnings.append(
            f"an ignore rule for other apps or clusters matches nothing in this run: {numbers}"
        )
    return warnings


def _names_a_field(rule: IgnoreRule) -> bool:
    """A rule that names none is for `undrift unmanaged`."""
    return bool(rule.json_pointers or rule.jq_path_expressions or rule.managed_fields_managers)


def _problem(rule: IgnoreRule, results: Iterable[CheckResult]) -> str | None:
    is_matched = False
    for result in results:
        if rule.name in ("", result.ref.name) and rules_for(result.ref, [rule]):
            is_matched = True
            if rule.jq_path_expressions or not isinstance(result, Compared) or _bears(rule, result):
                return None
    if is_matched:
        return "none of its objects has such a field or manager now"
    if "*" in rule.name + rule.namespace:
        return "name and namespace are exact, and take no *"
    return "this run compared no such object"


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
