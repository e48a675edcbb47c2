"""Reads from a template which values it uses, and beside which of its own words.

It follows `with`, `range`, variables and helpers, and runs nothing. A mistake here only puts the
right key later in the queue, as every key is tried by rendering.
"""

import re
from collections.abc import Iterator
from typing import Any

from msgspec import Struct, field

from undrift.adopt.helm.chart import Chart, Template

# A path in the values. `*` stands for any key or index, as under `range`.
Mention = tuple[str, ...]

_TOKEN = re.compile(r"\{\{-?\s*(/\*.*?\*/|.*?)\s*-?\}\}|((?:(?!\{\{).)+)", re.DOTALL)
_STRING = r'"(?:[^"\\]|\\.)*"'
_CHAIN = r"(?:\$\w*(?:\.\w+)*|(?:\.\w+)+|\.)"
_USE = re.compile(
    rf'(?:index|get|hasKey)\s+({_CHAIN})((?:\s+(?:"[^"]*"|\$[\w.]+))+)|{_STRING}|(?<![\w)])({_CHAIN})'
)
_ARGUMENT = re.compile(rf'"(\w+)"\s+({_CHAIN})')
_CALL = re.compile(r'\b(?:include|template)\s+"([^"]+)"')
_ASSIGNMENT = re.compile(r"(?:\$\w+\s*,\s*)?(\$\w+)\s*:?=")
_CONTROL = re.compile(r"(else\s+)?(if|with|range|define|block|else|end)\b")
_INDENT = re.compile(r"\bn?indent\s+(\d+)")
# The most that a template indents a field's own entries or items by.
_ONE_LEVEL = 4
# These bound the work on a chart whose helpers call one another many times.
_MOST_MEANINGS, _DEEPEST, _MOST_ACTIONS = 6, 5, 20_000


class Line(Struct):
    """A line of output: its own text, and the values that fill it or decide whether it is there."""

    indent: int = 0
    text: str = ""
    keys: set[Mention] = field(default_factory=set)


class _Frame(Struct):
    """An open block of a template.

    `dot` is what `.` may mean there: mentions, or the entries of a `dict`.
    `guards` are the values in its condition, until a line of output has taken them.
    """

    dot: Any
    guards: set[Mention] = field(default_factory=set)


class Usage:
    """What one template reads. `keys` are all the values that it or its helpers mention."""

    def __init__(self, chart: Chart, template: Template | None) -> None:
        self._scope = template.scope if template else ()
        self._helpers = _helpers(chart)
        self._actions = 0
        self.keys: set[Mention] = set()
        self._lines = self._walk(_TOKEN.findall(template.text), [], 0) if template else []

    def at(self, name: str) -> Iterator[Mention]:
        """The values used on a line with this field's or item's name, or just below that line."""
        pattern = re.compile(rf"(?<![\w./-]){re.escape(name)}(?![\w./-])")
        for number, head in enumerate(self._lines):
            if pattern.search(head.text):
                yield from head.keys
                for line in self._lines[number + 1 :]:
                    is_item = line.text.startswith("-") and not head.text.startswith("-")
                    if line.text and line.indent + is_item <= head.indent:
                        break
                    yield from line.keys if line.indent <= head.indent + _ONE_LEVEL else ()

    def _walk(self, tokens: list[tuple[str, str]], dot: Any, depth: int) -> list[Line]:
        lines, frames, variables = [Line()], [_Frame(dot)], {"$": dot}
        for action, text in tokens:
            self._actions += 1
            for number, piece in enumerate(text.split("\n") if text else ()):
                if number:
                    lines.append(Line(len(piece) - len(piece.lstrip())))
                lines[-1].text = (lines[-1].text + piece).lstrip()
                if piece.strip():
                    _guard(lines[-1], frames)
            if action and not action.startswith("/*"):
                self._act(action, lines, frames, variables, depth)
        return [line for line in lines if line.text or line.keys]

    def _act(
        self,
        action: str,
        lines: list[Line],
        frames: list[_Frame],
        variables: dict[str, Any],
        depth: int,
    ) -> None:
        control = _CONTROL.match(action)
        if control and (control[1] or control[2] in ("else", "end")) and len(frames) > 1:
            frames.pop()
        if control and control[2] == "end":
            return
        dot, rest = frames[-1].dot, action[control.end() :].lstrip() if control else action
        assigned = _ASSIGNMENT.match(rest)
        rest = rest[assigned.end() :] if assigned else rest
        used = self._used(rest, dot, variables)
        called = self._called(rest, dot, variables, depth)
        keys = {*used, *(key for line in called for key in line.keys)}
        self.keys |= keys
        meaning = [*used, *sorted(keys - set(used))][:_MOST_MEANINGS]
        if control and control[2] == "range":
            meaning = [(*key, "*") for key in meaning]
        if assigned:
            variables[assigned[1]] = meaning
        if control:
            frames.append(_Frame(meaning if control[2] in ("with", "range") else dot, keys))
        elif not assigned:
            line, indent = lines[-1], _INDENT.search(action)
            _guard(line, frames)
            line.keys |= keys if line.text and not indent else set(used)
            base = int(indent[1]) if indent else line.indent
            if indent or not line.text:
                lines += [Line(base + each.indent, each.text, each.keys) for each in called]

    def _called(self, action: str, dot: Any, variables: dict[str, Any], depth: int) -> list[Line]:
        lines = []
        for call in (
            _CALL.finditer(action) if depth < _DEEPEST and self._actions < _MOST_ACTIONS else ()
        ):
            rest = action[call.end() :]
            argument: Any = {
                name: self._meaning(c, dot, variables) for name, c in _ARGUMENT.findall(rest)
            }
            if not re.match(r"\s*\(\s*dict\b", rest):
                first = re.search(_CHAIN, rest)
                argument = self._meaning(first[0], dot, variables) if first else []
            lines += self._walk(self._helpers.get(call[1], []), argument, depth + 1)
        return lines

    def _used(self, action: str, dot: Any, variables: dict[str, Any]) -> list[Mention]:
        used: list[Mention] = []
        for holder, names, chain in _USE.findall(action):
            meaning = self._meaning(holder or chain, dot, variables) if holder or chain else []
            steps = tuple(name or "*" for name in re.findall(r'"([^"]*)"|\$[\w.]+', names))
            used += [(*key, *steps) for key in meaning] if isinstance(meaning, list) else []
        return [key for key in dict.fromkeys(used) if key != self._scope]

    def _meaning(self, chain: str, dot: Any, variables: dict[str, Any]) -> Any:
        start, *steps = chain.rstrip(".").split(".")
        if "Values" in steps:
            steps = steps[steps.index("Values") + 1 :]
            return [(*(() if steps[:1] == ["global"] else self._scope), *steps)]
        meaning = variables.get(start, []) if start else dot
        while steps and isinstance(meaning, dict):
            meaning = meaning.get(steps.pop(0), [])
        return [(*key, *steps) for key in meaning] if isinstance(meaning, list) else meaning


def _guard(line: Line, frames: list[_Frame]) -> None:
    """Counts the values in a condition as used on the first line that it lets through."""
    for frame in frames:
        line.keys |= frame.guards
        frame.guards = set()


def _helpers(chart: Chart) -> dict[str, list[tuple[str, str]]]:
    """The tokens of each `define` in the chart, by name."""
    helpers: dict[str, list[tuple[str, str]]] = {}
    for template in chart.templates.values():
        body: list[tuple[str, str]] = []
        depth = 0
        for token in _TOKEN.findall(template.text) if "define" in template.text else ():
            control = _CONTROL.match(token[0])
            word = control[2] if control and not control[1] else "else"
            depth += {"else": 0, "end": -1}.get(word, 1)
            if word == "define":
                body, depth = [], 1
                helpers.setdefault(token[0][len(word) :].strip(' "'), body)
            elif depth > 0:
                body.append(token)
            else:
                body = []
    return helpers
