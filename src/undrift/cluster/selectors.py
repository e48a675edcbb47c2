"""Evaluates label and field selectors, for lists that no server has filtered."""

from collections.abc import Callable

from undrift.model.errors import ClusterError
from undrift.model.objects import Object, labels_of
from undrift.model.paths import ABSENT, key_text, value_at
from undrift.model.regex import regex

_Test = Callable[[Object], bool]

_TERMS = regex(r"(?:[^,(]|\([^)]*\)?)+")
_COMPARISON = regex(r"([\w./-]+)\s*(!=|==?)\s*(\S*)")
_MEMBERSHIP = regex(r"([\w./-]+)\s+(in|notin)\s*\(([^()]*)\)")
_PRESENCE = regex(r"(!?)\s*([\w./-]+)")


def selector(labels: str, fields: str) -> _Test:
    """Compiles a label and a field selector into one test. Raises ClusterError for a bad one."""
    tests = [_label_test(term.strip()) for term in _TERMS.findall(labels)]
    tests += [_field_test(term.strip()) for term in _TERMS.findall(fields)]
    return lambda obj: all(test(obj) for test in tests)


def _label_test(term: str) -> _Test:
    if presence := _PRESENCE.fullmatch(term):
        return lambda obj: (presence[2] in labels_of(obj)) != bool(presence[1])
    match = _COMPARISON.fullmatch(term) or _MEMBERSHIP.fullmatch(term)
    if match is None:
        raise ClusterError(f'"{term}" is not a label selector: write it like app=web')
    key, operator, listed = match.groups()
    values = [value.strip() for value in listed.split(",")]
    return lambda obj: (labels_of(obj).get(key) in values) != (operator in ("!=", "notin"))


def _field_test(term: str) -> _Test:
    match = _COMPARISON.fullmatch(term)
    if match is None:
        raise ClusterError(f'"{term}" is not a field selector: write it like metadata.name=web')
    path, operator, wanted = match.groups()

    def test(obj: Object) -> bool:
        value = value_at(obj, tuple(path.split(".")))
        return (wanted == ("" if value is ABSENT else key_text(value))) != (operator == "!=")

    return test
