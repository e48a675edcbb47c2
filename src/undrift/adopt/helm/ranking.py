"""Scores how likely a values key is to be the one behind a field."""

import functools
import re
from collections.abc import Iterable

from undrift.adopt.helm import weights
from undrift.adopt.helm.keys import mentioned
from undrift.adopt.helm.regions import Region
from undrift.adopt.helm.usage import Usage
from undrift.adopt.operations import Place, nodes
from undrift.model.objects import Object
from undrift.model.paths import ABSENT

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+")
_CATCH_ALLS = frozenset({"extra", "additional", "common", "global", "custom", "override"})
_SYNONYMS = {"argument": "arg", "command": "arg", "flag": "arg", "environment": "env"}
_FILLER = frozenset({"var", "count", "enable", "enabled"})


@functools.lru_cache(maxsize=20_000)
def _words(*names: str | int) -> frozenset[str]:
    """The words of some names, in the singular and with one spelling for synonyms."""
    found = _WORD.findall(" ".join(name for name in names if isinstance(name, str)))
    singular = (word.lower().removesuffix("s") for word in found)
    return frozenset(_SYNONYMS.get(word, word) for word in singular) - _FILLER


class Ranking:
    """Scores the keys of a chart for one object.

    `keys` has each candidate with its value. One that is unset is ABSENT.
    """

    def __init__(
        self, values: Object, unset: Iterable[Place], usage: Usage, manifest: Object
    ) -> None:
        self._values, self._usage = values, usage
        self._used = {key for mention in usage.keys for key in mentioned(values, mention)}
        self.keys = {key: value for key, value in nodes(values) if key}
        for key in sorted(self._used.union(unset), key=str):
            self.keys.setdefault(key, ABSENT)
        self._object = manifest["kind"], manifest["metadata"]["name"]
        self._at: dict[str, set[Place]] = {}

    def tie(self, key: Place, region: Region) -> float:
        """What the key's name and the template say for it. It is zero if they say nothing."""
        # A key such as `startupProbe.enabled` goes by the name of its parent.
        name = (_words(key[-1]) or _words(*key[-2:])) - _CATCH_ALLS
        field = region.trail[-1]
        shared = len(name & _words(field)) / (len(name | _words(field)) or 1)
        if field not in self._at:
            self._at[field] = {k for m in self._usage.at(field) for k in mentioned(self._values, m)}
        at_field = weights.MADE_FOR_SETTING if region.is_setting else weights.AT_FIELD
        return weights.SAME_NAME * shared + at_field * (key in self._at[field])

    def standing(self, key: Place, region: Region) -> float:
        """What speaks for the key whatever is put in it."""
        words, context = _words(*key), _words(*self._object, *region.trail)
        return (
            weights.USED * any(key[:n] in self._used for n in range(1, len(key) + 1))
            + weights.SAME_CONTEXT * len(words & context) / (len(words) or 1)
            + weights.CATCH_ALL * bool(words & _CATCH_ALLS)
        )
