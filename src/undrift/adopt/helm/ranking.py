"""How likely a values key is to be the one behind a field."""

import functools
import re
from collections.abc import Iterable

from undrift.adopt.helm import weights
from undrift.adopt.helm.keys import candidates, mentioned
from undrift.adopt.helm.usage import Usage
from undrift.adopt.operations import Place
from undrift.model.objects import Object

# The names of the fields and items that lead to a place in an object.
Trail = tuple[str, ...]

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+")
# Keys that take anything, or reach many objects. A key that is made for the field comes first.
_CATCH_ALLS = frozenset({"extra", "additional", "common", "global", "custom", "override"})
_SYNONYMS = {
    "argument": "arg",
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
    """For one object. `keys` are those with a value, those that its template uses, and `unset`."""

    def __init__(
        self, values: Object, unset: Iterable[Place], usage: Usage, manifest: Object
    ) -> None:
        self._values, self._usage = values, usage
        self._used = {key for mention in usage.keys for key in mentioned(values, mention)}
        self.keys = candidates(values, self._used.union(unset))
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
        shares = zip(reversed(trail), (1, weights.SHARE_AT_PARENT), strict=False)
        near = max(self._nearness(key, word) * share for word, share in shares)
        return weights.SAME_NAME * named + weights.SAME_LINE * near

    def is_for(self, key: Place, setting: str) -> bool:
        """Whether it stands beside that flag or variable, or is used and spells a part of it."""
        own = _words(str(key[-1]))
        is_named = key in self._used and len(own) > 1 and own <= _words(setting)
        _, in_short_block = weights.SHARE_IN_BLOCK[0]
        return is_named or self._nearness(key, setting) >= in_short_block

    def standing(self, key: Place, trail: Trail) -> float:
        """What speaks for the key whatever is put in it."""
        words = frozenset().union(*(_words(step) for step in key if isinstance(step, str)))
        around = self._own.union(*map(_words, trail))
        is_used = any(key[:n] in self._used for n in range(1, len(key) + 1))
        return (
            weights.USED * is_used
            + weights.SHARED_WORD * len(words & around)
            + weights.OTHER_WORD * len(words - around)
            + weights.CATCH_ALL * bool(words & _CATCH_ALLS)
            + weights.SWITCHED_OFF * bool(self.switches(key))
        )

    def switches(self, key: Place) -> list[Place]:
        """Those that are off, beside the key or above it."""
        places = ((*key[:n], name) for n in range(1, len(key) + 1) for name in _SWITCHES)
        return [place for place in places if place != key and self.keys.get(place) is False]

    def _nearness(self, key: Place, word: str) -> float:
        if word not in self._near:
            found = self._usage.near(word).items()
            self._near[word] = {k: score for m, score in found for k in mentioned(self._values, m)}
        near = self._near[word]
        above = max(near.get(key[:n], 0) for n in range(len(key)))
        return max(near.get(key, 0), above * weights.SHARE_OF_PART)
