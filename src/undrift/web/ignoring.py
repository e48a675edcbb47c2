"""The `ignoreDifferences` rule that takes one finding out."""

import json
import re
from typing import Any

from undrift.compare.findings import Drift
from undrift.model.objects import Ref
from undrift.model.paths import Key
from undrift.model.yaml.writer import dump
from undrift.report.terminal import printable

_IDENTIFIER = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")


def ignore_rule(ref: Ref, drift: Drift) -> list[str]:
    """Lines of `.undrift.yaml` that need no escaping to be shown."""
    place = {"group": ref.group, "kind": ref.kind, "namespace": ref.namespace, "name": ref.name}
    rule: dict[str, Any] = {key: value for key, value in place.items() if value}
    path = drift.difference.path
    names = [step for step in path if isinstance(step, str) and printable(step) == step]
    if len(names) == len(path):
        tokens = (name.replace("~", "~0").replace("/", "~1") for name in names)
        rule["jsonPointers"] = ["".join(f"/{token}" for token in tokens)]
    else:
        rule["jqPathExpressions"] = [_expression(drift)]
    lines = dump({"ignoreDifferences": [rule]}).removesuffix("\n").split("\n")
    if all(printable(text) == text for text in place.values()):
        return lines
    # Between double quotes, YAML reads these escapes back.
    return [lines[0], f"- {printable(json.dumps(rule, ensure_ascii=False))}"]


def _expression(drift: Drift) -> str:
    """Writes a path for jq. It picks list items by key or value, because an index can move."""
    difference, finding, text = drift.difference, drift.finding, ""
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
