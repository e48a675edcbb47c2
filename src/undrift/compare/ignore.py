"""Applies `ignoreDifferences` as Argo CD does, to find the ignored paths of an object."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from msgspec.structs import replace

from undrift.compare.keys import keyed
from undrift.compare.schema import Shape
from undrift.model import globs
from undrift.model.errors import RenderError
from undrift.model.objects import Object, Ref
from undrift.model.paths import Path
from undrift.model.policy import IgnoreRule

# Gives the paths that a jq expression selects in an object, as jq's `path()` spells them.
Select = Callable[[str, Object], list[Any]]


def rules_for(ref: Ref, rules: Iterable[IgnoreRule]) -> list[IgnoreRule]:
    return [
        rule
        for rule in rules
        if _fits(rule.group, ref.group)
        and _fits(rule.kind, ref.kind)
        and rule.name in ("", ref.name)
        and rule.namespace in ("", ref.namespace)
    ]


def _fits(glob: str, text: str) -> bool:
    """Matches a glob. One that is too large matches nothing, so that it fails no other app."""
    try:
        return globs.matches(glob, text)
    except RenderError:
        return False


def near_misses(ref: Ref, rules: Iterable[IgnoreRule]) -> Iterator[str]:
    """Yields a warning for each rule that seems meant for `ref`, but does not match it."""
    spellings = {_letters(ref.kind) + ending for ending in ("", "s", "es")}
    for rule in rules:
        # A custom group, which has a dot, may well have a kind of the same name.
        same_group = "." not in rule.group or _fits(rule.group.partition("/")[0], ref.group)
        if not same_group or _letters(rule.kind) not in spellings or rules_for(ref, [rule]):
            continue
        if rules_for(ref, [replace(rule, group="*", kind="*")]):
            group = f"group: {ref.group}, " if ref.group else ""
            yield (
                f'the ignore rule for "{rule.kind}" does not match this object: '
                f"if it should, write {group}kind: {ref.kind}"
            )


def _letters(word: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", word))).casefold()


def ignored_paths(
    obj: Object, shape: Shape, rules: Iterable[IgnoreRule], select: Select
) -> dict[Path, str]:
    """Maps each ignored path in `obj` to the pointer or expression that ignores it."""
    found: dict[Path, str] = {}
    taken: set[Path] = set()
    for rule in rules:
        for pointer in rule.json_pointers:
            if path := _resolve(obj, pointer, taken):
                taken.add(path)
                found[keyed(obj, path, shape)] = pointer
        for expression in rule.jq_path_expressions:
            selected = (steps for steps in select(expression, obj) if isinstance(steps, list))
            paths = (path for steps in selected for path in _expand(obj, steps))
            found.update({keyed(obj, path, shape): expression for path in paths})
    return found


def _resolve(node: Any, pointer: str, taken: set[Path]) -> Path | None:
    """Resolves a JSON pointer. As in Argo CD, an index skips items that earlier ones removed."""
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


def _expand(node: Any, steps: list[Any]) -> Iterator[Path]:
    """Expands one of jq's paths, which may hold slices and negative indexes, to existing paths."""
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
