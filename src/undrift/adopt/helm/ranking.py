"""How likely a values key is to be the one behind a field."""

import functools
import re
from collections.abc import Iterator
from typing import Any

from undrift.adopt.helm.usage import Mention, Usage
from undrift.adopt.operations import Place, nodes
from undrift.model.objects import Object
from undrift.model.paths import ABSENT, value_at

# The names of the fields and items that lead to a place in an object.
Trail = tuple[str, ...]

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+")
# Keys that take anything, or reach many objects. A key that is made for the field comes first.
_CATCH_ALLS = frozenset({"extra", "additional", "common", "global", "custom", "override"})
_SYNONYMS = {
    "command": "arg",
    "flag": "arg",
    "environment": "env",
    "template": "pod",
    "data": "config",
    "sidecar": "container",
}
_FILLER = frozenset({"spec", "metadata", "var", "count"})
_SWITCHES = ("enabled", "enable", "create")


@functools.lru_cache(maxsize=20_000)
def _words(name: str) -> frozenset[str]:
    singular = (word.lower().removesuffix("s") for word in _WORD.findall(name))
    return frozenset(_SYNONYMS.get(word, word) for word in singular) - _FILLER


class Ranking:
    """For one object. `keys` are those that have a value, and those that its template asks for."""

    def __init__(self, values: Object, usage: Usage, manifest: Object) -> None:
        self._values, self._usage = values, usage
        self._used = {key for mention in usage.keys for key in _expanded(values, mention)}
        self.keys: dict[Place, Any] = {key: value for key, value in nodes(values) if key}
        self.keys |= {key: ABSENT for key in sorted(self._used, key=str) if key not in self.keys}
        self._own = _words(manifest["kind"]) | _words(manifest["metadata"]["name"])
        self._near: dict[str, dict[Place, float]] = {}

    def relevance(self, key: Place, trail: Trail) -> float:
        """Zero if neither its name nor the template ties the key to the end of `trail`."""
        names = [step for step in key if isinstance(step, str)]
        last = (
            _words(names[-2] if names[-1] in _SWITCHES and names[1:] else names[-1]) - _CATCH_ALLS
        )
        field = _words(trail[-1])
        named = len(last & field) / len(last | field) if last & field else 0
        near = max(self._nearness(key, word) * 0.5**up for up, word in enumerate(trail[:-3:-1]))
        return 2 * named + 2 * near

    def is_for(self, key: Place, setting: str) -> bool:
        """Whether it stands beside that flag or variable, or is used and spells a part of it."""
        own = _words(str(key[-1]))
        is_named = key in self._used and len(own) > 1 and own <= _words(setting)
        return is_named or self._nearness(key, setting) > 0.8

    def standing(self, key: Place, trail: Trail) -> float:
        """What speaks for the key whatever is put in it."""
        words = frozenset().union(*(_words(step) for step in key if isinstance(step, str)))
        around = self._own.union(*map(_words, trail))
        fit = len(words & around) * 0.3 - len(words - around) * 0.15
        is_used = any(key[:n] in self._used for n in range(1, len(key) + 1))
        return fit + 2 * is_used - 0.8 * bool(words & _CATCH_ALLS) - 0.5 * bool(self.switches(key))

    def switches(self, key: Place) -> list[Place]:
        """Those that are off, beside the key or above it."""
        places = ((*key[:n], name) for n in range(1, len(key) + 1) for name in _SWITCHES)
        return [place for place in places if place != key and self.keys.get(place) is False]

    def _nearness(self, key: Place, word: str) -> float:
        if word not in self._near:
            found = self._usage.near(word).items()
            self._near[word] = {k: score for m, score in found for k in _expanded(self._values, m)}
        near = self._near[word]
        # A part of a map that is used whole is used too.
        return max(
            near.get(key[:n], 0) * (1 if n == len(key) else 0.4) for n in range(1, len(key) + 1)
        )


def _expanded(node: Any, mention: Mention, place: Place = ()) -> Iterator[Place]:
    """The keys that a mention may mean. None lies below a value that can hold no keys."""
    if not mention:
        yield from [place] if place else []
    elif mention[0] == "*":
        steps = (
            node if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ()
        )
        for step in steps:
            yield from _expanded(node[step], mention[1:], (*place, step))
    elif isinstance(node, dict) or node is ABSENT or node is None:
        yield from _expanded(value_at(node, mention[:1]), mention[1:], (*place, mention[0]))
