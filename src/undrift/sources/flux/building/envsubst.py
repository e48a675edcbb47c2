"""Flux's variable substitution. It looks like a shell's, but `$a` stays and `$$` gives `$`."""

import re
from collections.abc import Callable, Mapping

from undrift.model.errors import RenderError
from undrift.sources.flux.building import go_globs

_SPECIAL = re.compile(r"\$[${]")
_HEAD = re.compile(r"(#?)(\w+)(:[-=?+]|=|:|[,^]{1,2}|/[/#%]?|##?|%%?|)")
_DEFAULTS = ("=", ":=", ":-", ":?", ":+")
_ESCAPE = re.compile(r"\$(\$)|\\([/\\])")
_TEXT = re.compile(r"(?:(?!\$\{)[^}])+")
_OFFSET = re.compile(r"(?:(?!\$\{)[^:}])+")
_PATTERN = re.compile(r"(?:\$\$|\\[/\\]|(?!\$\{)[^/])+")
_REPLACEMENT = re.compile(r"(?:\$\$|(?!\$\{)[^}])+")
_COLONS, _SLASHES = re.compile(":+"), re.compile("/+")
_INTEGER = re.compile(r"[+-]?[0-9]{1,18}")
_DEEPEST = 50


def substitute(text: str, variables: Mapping[str, str]) -> tuple[str, set[str]]:
    """Fills in the variables. Raises RenderError for bad syntax.

    Returns the new text, and the variables that had no value and no default, and were taken as
    empty.
    """
    expansion = _Expansion(text, variables)
    return expansion.whole(), expansion.unset


def variables_in(text: str) -> set[str]:
    """The names of the variables that `text` reads."""
    return {name for name in re.findall(r"\$\$|\$\{#?(\w+)", text) if name}


class _Expansion:
    """One pass over a text."""

    def __init__(self, text: str, variables: Mapping[str, str]) -> None:
        self._text, self._variables, self._at = text, variables, 0
        self.unset: set[str] = set()

    def whole(self) -> str:
        pieces = []
        while special := _SPECIAL.search(self._text, self._at):
            pieces.append(self._text[self._at : special.start()])
            self._at = special.end()
            pieces.append("$" if special[0] == "$$" else self._reference(0))
        return "".join([*pieces, self._text[self._at :]])

    def _reference(self, depth: int) -> str:
        """The value of the reference whose `${` has just been read."""
        counts, name, operator = self._expect(_HEAD).groups()
        if depth > _DEEPEST or (counts and operator):
            raise self._malformed()
        arguments = self._arguments(operator, depth + 1)
        if not self._is_closing():
            raise self._malformed()
        self._at += 1
        if name not in self._variables and operator not in _DEFAULTS:
            self.unset.add(name)
        value = self._variables.get(name, "")
        if counts:
            return str(len(value.encode()))
        return _OPERATORS.get(operator, _or_default)(value, *arguments)

    def _arguments(self, operator: str, depth: int) -> list[str]:
        arguments = []
        if operator in _DEFAULTS:
            while not self._is_closing():
                arguments.append(self._argument(_TEXT, depth))
        elif operator == ":":
            arguments.append(self._argument(_OFFSET, depth))
            if not self._is_closing():
                self._expect(_COLONS)
                arguments.append(self._argument(_TEXT, depth))
        elif operator.startswith("/"):
            arguments.append(self._argument(_PATTERN, depth))
            self._expect(_SLASHES)
            if not self._is_closing():
                arguments.append(self._argument(_REPLACEMENT, depth))
        elif operator.startswith(("#", "%")):
            arguments.append(self._argument(_TEXT, depth))
        return arguments

    def _argument(self, syntax: re.Pattern[str], depth: int) -> str:
        if self._text.startswith("${", self._at):
            self._at += 2
            return self._reference(depth)
        text = self._expect(syntax)[0]
        return _ESCAPE.sub(r"\1\2", text) if syntax in (_PATTERN, _REPLACEMENT) else text

    def _is_closing(self) -> bool:
        return self._text.startswith("}", self._at)

    def _expect(self, syntax: re.Pattern[str]) -> re.Match[str]:
        found = syntax.match(self._text, self._at)
        if found is None:
            raise self._malformed()
        self._at = found.end()
        return found

    def _malformed(self) -> RenderError:
        """Makes the error for bad syntax. It does not quote the text, which may be a Secret's."""
        return RenderError("a ${...} is malformed: correct it, or write $${ to keep it as text")


def _or_default(value: str, *default: str) -> str:
    """Gives the value, or else the default. Flux treats `:+` and `:?` as defaults too."""
    return value or "".join(default)


def _slice(value: str, *bounds: str) -> str:
    if not all(map(_INTEGER.fullmatch, bounds)):
        return value
    data, offset, *length = value.encode(), *map(int, bounds)
    rest = data[offset:]
    return (rest[: length[0]] if length else rest).decode(errors="replace")


def _trim(value: str, pattern: str, *, longest: bool) -> str:
    sizes = range(len(value), 0, -1) if longest else range(1, len(value) + 1)
    return value[next((n for n in sizes if go_globs.matches(pattern, value[:n])), 0) :]


def _replace_prefix(value: str, old: str, new: str | None = None) -> str:
    return new + value.removeprefix(old) if new is not None and value.startswith(old) else value


def _replace_suffix(value: str, old: str, new: str | None = None) -> str:
    return value.removesuffix(old) + new if new is not None and value.endswith(old) else value


_OPERATORS: dict[str, Callable[..., str]] = {
    ",": lambda value: value[:1].lower() + value[1:],
    ",,": str.lower,
    "^": lambda value: value[:1].upper() + value[1:],
    "^^": str.upper,
    ":": _slice,
    "#": lambda value, pattern: _trim(value, pattern, longest=False),
    "##": lambda value, pattern: _trim(value, pattern, longest=True),
    "%": lambda value, pattern: _trim(value[::-1], pattern[::-1], longest=False)[::-1],
    "%%": lambda value, pattern: _trim(value[::-1], pattern[::-1], longest=True)[::-1],
    "/": lambda value, old, new="": value.replace(old, new, 1),
    "//": lambda value, old, new="": value.replace(old, new),
    "/#": _replace_prefix,
    "/%": _replace_suffix,
}
