"""`ignoreDifferences`, with Argo CD's meaning: which paths of an object the rules take out."""

import re
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from functools import lru_cache
from itertools import islice
from typing import Any

from undrift.compare.schema import Shape
from undrift.model.objects import Object, Ref
from undrift.model.paths import Key, Path, Step
from undrift.model.policy import IgnoreRule

# jq runs in this process and cannot be interrupted, and an Application's rules are untrusted.
# So whatever can loop without end, or stop the process, is refused.
_UNBOUNDED = re.compile(
    r"(?<![\w.$])(def|repeat|while|until|range|combinations|reduce|foreach|recurse\s*\(|walk"
    r"|halt|halt_error|inputs?|debug|stderr|import|include|setpath|implode)(?:(?<=\()|(?!\w))"
    r"|[*#]|\|=|[^=!<>]=(?!=)"
)
_PLAIN_STRING = re.compile(r'"(?:[^"\\]|\\[^(])*"')
_LONGEST_EXPRESSION = 2000
_MOST_PATHS = 100_000


def rules_for(ref: Ref, rules: Iterable[IgnoreRule]) -> list[IgnoreRule]:
    return [
        rule
        for rule in rules
        if fnmatchcase(ref.group, rule.group)
        and fnmatchcase(ref.kind, rule.kind)
        and rule.name in ("", ref.name)
        and rule.namespace in ("", ref.namespace)
    ]


def ignored_paths(obj: Object, shape: Shape, rules: Iterable[IgnoreRule]) -> dict[Path, str]:
    """Each path that the rules take out of `obj`, with the pointer or expression that does it."""
    found: dict[Path, str] = {}
    taken: set[Path] = set()
    for rule in rules:
        for pointer in rule.json_pointers:
            if path := _resolve(obj, pointer, taken):
                taken.add(path)
                found[keyed(obj, path, shape)] = pointer
        for expression in rule.jq_path_expressions:
            found.update({keyed(obj, p, shape): expression for p in _select(obj, expression)})
    return found


def keyed(obj: Any, path: Path, shape: Shape) -> Path:
    """`path`, with each index into a keyed list turned into that item's key."""
    steps: list[Step] = []
    for step in path:
        if isinstance(step, int) and isinstance(obj, list) and step < len(obj):
            obj = obj[step]
            steps.append(Key.of(obj, shape.keys) if shape.keys and isinstance(obj, dict) else step)
            shape = shape.item
        else:
            obj = obj.get(step) if isinstance(obj, dict) else None
            steps.append(step)
            shape = shape.field(str(step))
    return tuple(steps)


def refusal(expression: str) -> str | None:
    """Why a jq expression is not run, or None if it is."""
    if len(expression) > _LONGEST_EXPRESSION:
        return f"it is longer than {_LONGEST_EXPRESSION} characters"
    code = expression if "\\(" in expression else _PLAIN_STRING.sub('""', expression)
    if match := _UNBOUNDED.search(code):
        return f'"{match[0].strip(" (")}" is not allowed in a path expression'
    return None if _compile(expression) else "it is not valid jq"


def _resolve(node: Any, pointer: str, taken: set[Path]) -> Path | None:
    """Pointers remove one after another, so an index counts only the items still there."""
    path: Path = ()
    for token in pointer.split("/")[1:]:
        step: str | int = token.replace("~1", "/").replace("~0", "~")
        if isinstance(node, list) and re.fullmatch(r"-?[0-9]{1,9}", token):
            left = [i for i in range(len(node)) if (*path, i) not in taken]
            if not -len(left) <= int(token) < len(left):
                return None
            step = left[int(token)]
        elif not isinstance(node, dict) or step not in node:
            return None
        node, path = node[step], (*path, step)
    return path


@lru_cache(maxsize=1024)
def _compile(expression: str) -> Any:
    import jq

    try:
        return jq.compile(f"def env: {{}}; {{}} as $ENV | path({expression}\n)")
    except ValueError:
        return None


def _select(obj: Object, expression: str) -> list[Path]:
    """As in Argo CD, an expression that fails on an object takes nothing out of it."""
    if refusal(expression):
        return []
    try:
        selected = list(islice(_compile(expression).input_value(obj), _MOST_PATHS))
    except ValueError:
        return []
    return [path for steps in selected if isinstance(steps, list) for path in _expand(obj, steps)]


def _expand(node: Any, steps: list[Any]) -> Iterator[Path]:
    """The existing paths that one of jq's stands for: it may hold slices and negative indexes."""
    if not steps:
        yield ()
        return
    step = steps[0]
    picked: Iterable[Any] = ()
    if isinstance(node, dict):
        picked = [step] if isinstance(step, str) and step in node else []
    elif isinstance(node, list) and isinstance(step, int):
        picked = [step % len(node)] if -len(node) <= step < len(node) else []
    elif isinstance(node, list) and isinstance(step, dict):
        bounds = [b if isinstance(b, int) else None for b in (step.get("start"), step.get("end"))]
        window = range(len(node))[bounds[0] : bounds[1]]
        if len(steps) > 1:
            inner = _expand(node[window.start : window.stop], steps[1:])
            yield from ((window[p[0]], *p[1:]) for p in inner if isinstance(p[0], int))
            return
        picked = window
    for index in picked:
        yield from ((index, *rest) for rest in _expand(node[index], steps[1:]))
