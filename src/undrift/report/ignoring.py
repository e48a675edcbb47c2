"""The `ignoreDifferences` rules that take a finding, or a whole cause, out."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from undrift.compare.difference import Difference
from undrift.compare.findings import Drift
from undrift.model.objects import Object, Ref
from undrift.model.paths import Key, scalars
from undrift.model.report import Finding
from undrift.model.yaml.writer import dump
from undrift.report.causes import Cause, Member
from undrift.report.outcome import Outcome
from undrift.report.terminal import printable

_IDENTIFIER = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
# Up to this many objects of a kind get a rule each. More share one.
_MOST_NAMED = 3


def ignore_rule(ref: Ref, drift: Drift) -> list[str]:
    """The lines of `.undrift.yaml` that ignore one finding, and those linked to it."""
    place = {"group": ref.group, "kind": ref.kind, "namespace": ref.namespace, "name": ref.name}
    return policy_lines([_rule(place, [drift])])


def narrowest_rules(cause: Cause, outcome: Outcome) -> list[Object]:
    """Rules for just the cause's fields, each limited to all that its objects have in common.

    A cluster's name differs from one kubeconfig to the next, so it is used only among several.
    """
    several_clusters = len({resource.cluster for resource in outcome.report.resources}) > 1
    kinds = defaultdict[tuple[str, str], dict[tuple[str, Ref], list[Member]]](
        lambda: defaultdict(list)
    )
    for member in cause.members:
        ref = member.result.ref
        kinds[ref.group, ref.kind][member.item.resource.cluster, ref].append(member)
    groups: list[list[Member]] = []
    for objects in kinds.values():
        together = [member for members in objects.values() for member in members]
        groups += objects.values() if len(objects) <= _MOST_NAMED else [together]
    return [
        _rule(_shared(members, several_clusters), (m.drift for m in members if m.drift))
        for members in groups
    ]


def policy_lines(rules: Sequence[Object]) -> list[str]:
    """Lines of `.undrift.yaml` that need no escaping to be shown."""
    lines = ["ignoreDifferences:"]
    for rule in rules:
        if all(printable(text) == text for _, text in scalars(rule)):
            lines += dump([rule]).removesuffix("\n").split("\n")
        else:
            # Between double quotes, YAML reads these escapes back.
            lines.append(f"- {printable(json.dumps(rule, ensure_ascii=False))}")
    return lines


def _shared(members: Sequence[Member], several_clusters: bool) -> dict[str, str]:
    reports = [member.item.resource for member in members]
    keys = ["kind", "namespace", "name", "app", *["cluster"] * several_clusters]
    values = {key: {getattr(report, key) for report in reports} for key in keys}
    shared = {key: found.pop() for key, found in values.items() if len(found) == 1}
    return {"group": reports[0].ref.group, **shared}


def _rule(place: dict[str, str], drifts: Iterable[Drift]) -> Object:
    pointers, expressions = dict[str, None](), dict[str, None]()
    for drift, difference in ((d, each) for d in drifts for each in (d.difference, *d.linked)):
        path = difference.path
        names = [step for step in path if isinstance(step, str) and printable(step) == step]
        if len(names) == len(path):
            tokens = (name.replace("~", "~0").replace("/", "~1") for name in names)
            pointers["".join(f"/{token}" for token in tokens)] = None
        else:
            expressions[_expression(difference, drift.finding)] = None
    rule = {**place, "jsonPointers": list(pointers), "jqPathExpressions": list(expressions)}
    return {key: value for key, value in rule.items() if value}


def _expression(difference: Difference, finding: Finding) -> str:
    """Writes a path for jq. It picks list items by key or value, because an index can move."""
    text = ""
    for at, step in enumerate(difference.path):
        if isinstance(step, str):
            text += _field(step, first=not text or text.endswith(" "))
        elif isinstance(step, Key):
            item: Any = difference.trail[at]
            tests = (f"{_field(k, first=True)} == {json.dumps(item[k])}" for k, _ in step.pairs)
            text += f"[] | select({' and '.join(tests)})"
        elif difference.form == "member" and at == len(difference.path) - 1:
            member = finding.desired if finding.type == "removed" else finding.live
            text += f"[] | select(. == {json.dumps(member)})"
        else:
            text += f"[{step}]"
        text += " | " * (text.endswith(")") and at < len(difference.path) - 1)
    return text


def _field(name: str, *, first: bool) -> str:
    if _IDENTIFIER.fullmatch(name):
        return f".{name}"
    return f"{'.' * first}[{json.dumps(name)}]"
