"""Argo CD's globs: `*`, `?`, `[a-z]` and `{a,b}`."""

import fnmatch
import re
from functools import lru_cache

from undrift.model.errors import RenderError
from undrift.model.regex import regex

_ALTERNATIVES = regex(r"(?<!\\)\{([^{}]*)\}")
_MOST_ALTERNATIVES = 1024
# An escaped character, a class of one range, a class that lists its characters, or a stray `[`.
_CLASS = regex(r"\\.|\[!?+(?P<low>.)-(?P<high>.)\]|\[(?P<not>!?+)(?!.-)(?P<list>[^\]]+)\]|\[")


def matches(pattern: str, text: str) -> bool:
    """Matches as Argo CD does: `*` crosses `/`, and a malformed glob matches nothing."""
    checked = _with_classes_checked(pattern)
    return checked is not None and any(fnmatch.fnmatchcase(text, p) for p in _expand(checked))


def matches_path(pattern: str, path: str) -> bool:
    """`*` stays within one folder, and `**` stands for any number of folders."""
    return any(_parts_match(plain.split("/"), path.split("/")) for plain in _expand(pattern))


def matches_separated(pattern: str, text: str) -> bool:
    """Matches as Argo CD matches a repository: only `**` crosses `/`, even inside a name."""
    checked = _with_classes_checked(pattern)
    return checked is not None and any(_tokens_match(plain, text) for plain in _expand(checked))


def _tokens_match(pattern: str, text: str) -> bool:
    reached, slashed = {0}, f"{text}/"
    for token in re.findall(r"\*+|\[!?[^\]]+\]|.", pattern):
        if token.startswith("**"):
            reached = set(range(min(reached, default=len(slashed)), len(slashed)))
        elif token == "*":
            reached = {end for i in reached for end in range(i, slashed.index("/", i) + 1)}
        else:
            glob = "[!/]" if token == "?" else token
            reached = {i + 1 for i in reached if fnmatch.fnmatchcase(text[i : i + 1], glob)}
    return len(text) in reached


def _parts_match(pattern: list[str], parts: list[str]) -> bool:
    reached = {0}
    for step in pattern:
        if step == "**" and reached:
            reached = set(range(min(reached), len(parts) + 1))
        else:
            left = (i for i in reached if i < len(parts))
            reached = {i + 1 for i in left if fnmatch.fnmatchcase(parts[i], step)}
    return len(parts) in reached


@lru_cache(maxsize=1024)
def _with_classes_checked(pattern: str) -> str | None:
    """The glob with its classes as fnmatch writes them, or None if one is malformed.

    Argo CD's library takes one range or one list in a class, so `[a-z0-9]` is malformed, and in
    `[_a-z]` the `-` is a character.
    """
    if any(c[0] == "[" or (c["low"] and c["low"] > c["high"]) for c in _CLASS.finditer(pattern)):
        return None

    def plain(found: re.Match[str]) -> str:
        listed = found["list"] or ""
        return f"[{found['not']}-{listed.replace('-', '')}]" if "-" in listed else found[0]

    return _CLASS.sub(plain, pattern)


@lru_cache(maxsize=1024)
def _expand(pattern: str) -> tuple[str, ...]:
    waiting, plain = [pattern], list[str]()
    while waiting:
        text = waiting.pop()
        if found := _ALTERNATIVES.search(text):
            before, after = text[: found.start()], text[found.end() :]
            waiting += [before + choice + after for choice in found[1].split(",")]
        else:
            plain.append(re.sub(r"\\(.)", lambda m: f"[{m[1]}]" if m[1] in "*?[" else m[1], text))
        if len(waiting) + len(plain) > _MOST_ALTERNATIVES:
            raise RenderError(f'the glob "{pattern[:80]}" has too many alternatives')
    return tuple(plain)
