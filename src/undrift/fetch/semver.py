"""Semantic versions and constraints, as Helm and Argo CD read them."""

import operator
import re
from collections.abc import Iterable

from msgspec import Struct

from undrift.model.regex import regex

_NUMBER = r"[0-9]{1,18}"
_LABELS = r"[0-9A-Za-z-]{1,200}(?:\.[0-9A-Za-z-]{1,200})*"
_TAIL = rf"(?:-({_LABELS}))?(?:\+{_LABELS})?"
_VERSION = regex(rf"v?({_NUMBER})(?:\.({_NUMBER}))?(?:\.({_NUMBER}))?{_TAIL}")
_PART = rf"({_NUMBER}|[xX*])"
_TERM = regex(
    rf"(!=|>=|=>|<=|=<|~>|[=><~^])?\s*v?{_PART}(?:\.{_PART})?(?:\.{_PART})?{_TAIL}(?:[\s,]+|$)"
)
_RANGE = regex(r"(\S+)\s+-\s+(\S+)")
_LONGEST = 512
_ORDER = {
    ">": operator.gt,
    "<": operator.lt,
    ">=": operator.ge,
    "=>": operator.ge,
    "<=": operator.le,
    "=<": operator.le,
    "!=": operator.ne,
    "=": operator.eq,
}


class _Version(Struct, frozen=True, order=True):
    numbers: tuple[int, ...]
    # A release comes after its prereleases, and a numeric label before any other.
    released: bool
    labels: tuple[tuple[bool, int, str], ...]


class _Term(Struct, frozen=True):
    sign: str
    version: _Version
    # How many of the three numbers were written. The rest are wildcards.
    written: int

    def allows(self, version: _Version) -> bool:
        own, written = self.version.numbers, self.written
        if self.sign in _ORDER:
            if written == 3 or version.numbers == own:
                return bool(_ORDER[self.sign](version, self.version))
            return bool(_ORDER[self.sign](version.numbers[:written], own[:written]))
        if self.sign == "^":
            fixed = next((i + 1 for i in range(written) if own[i]), written)
        else:
            fixed = min(written, 2)
        return version >= self.version and version.numbers[:fixed] == own[:fixed]


def is_version(text: str) -> bool:
    """True for `1.2.3`, `v1.2.3-rc.1` and `1.2`, which name one version and are no constraints."""
    return _parse(text) is not None


def is_constraint(text: str) -> bool:
    return not is_version(text) and _alternatives(text) is not None


def highest(constraint: str, candidates: Iterable[str]) -> str | None:
    """Picks the highest candidate that the constraint allows.

    A prerelease counts only if the constraint names one.
    """
    alternatives = _alternatives(constraint) or []
    allowed = [
        (version, text)
        for text in candidates
        if (version := _parse(text)) and any(_allows(terms, version) for terms in alternatives)
    ]
    return max(allowed)[1] if allowed else None


def _allows(terms: list[_Term], version: _Version) -> bool:
    if not version.released and all(term.version.released for term in terms):
        return False
    return all(term.allows(version) for term in terms)


def _parse(text: str) -> _Version | None:
    found = _VERSION.fullmatch(text)
    return _version([int(n or 0) for n in found.groups()[:3]], found[4]) if found else None


def _version(numbers: list[int], prerelease: str | None) -> _Version:
    labels = prerelease.split(".") if prerelease else []
    keys = tuple((False, int(text), "") if text.isdigit() else (True, 0, text) for text in labels)
    return _Version((*numbers, 0, 0, 0)[:3], not labels, keys)


def _alternatives(constraint: str) -> list[list[_Term]] | None:
    if len(constraint) > _LONGEST:
        return None
    alternatives = []
    for text in _RANGE.sub(r">=\1 <=\2", constraint).split("||"):
        if not text.strip() or _TERM.sub("", text.strip()):
            return None
        alternatives.append([_term(found) for found in _TERM.finditer(text.strip())])
    return alternatives


def _term(found: re.Match[str]) -> _Term:
    numbers = []
    for part in found.groups()[1:4]:
        if not (part and part.isdigit()):
            break
        numbers.append(int(part))
    sign = found[1] or "="
    if sign == "=" and len(numbers) < 3:
        sign = "~"
    return _Term(sign, _version(numbers, found[5]), len(numbers))
