"""The changes of values that might bring an object closer to its goal, the likeliest first."""

import json
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import Any

from msgspec import Struct

from undrift.adopt.helm.ranking import Ranking
from undrift.adopt.helm.regions import Region, forms, regions, structure_in
from undrift.adopt.helm.weights import (
    HAS_ROOM,
    HOLDS_IMAGE,
    HOLDS_OTHER,
    HOLDS_PART,
    HOLDS_VALUE,
    MADE_FOR_SETTING,
    NEXT_VARIANT,
    UNUSUAL,
    WRONG_TYPE,
)
from undrift.adopt.operations import Place, carried, likeness, nodes
from undrift.model.images import Image
from undrift.model.objects import Object, identical
from undrift.model.paths import ABSENT, key_text, with_value
from undrift.model.yaml.writer import dump

Changes = list[tuple[Place, Any]]
# A new value for a key, after the weight of what the key holds now.
Offer = tuple[float, Any]

_IMAGE_PARTS = {
    "tag": ("tag", "version", "imageTag"),
    "digest": ("digest", "sha", "sha256"),
    "name": ("repository", "repo", "image", "name"),
}
# Helm prints a larger number from a values file as 1e+06.
_LARGEST_PLAIN_NUMBER = 999_999
# How alike a rendered entry of a map, or item of a list, is to the one that it was made from. Two
# unrelated items often share a field, so a list needs more.
_ALIKE_IN_MAP, _ALIKE_IN_LIST = 0.4, 0.6
# Two texts with less than this share of their lines or words in common are unrelated.
_ALIKE_IN_TEXT = 0.1
# A value this short, such as `1`, may be within another by chance.
_LONGEST_BY_CHANCE = 2
_MOST_OCCURRENCES = 4


class Move(Struct, frozen=True):
    """New values by key. ABSENT takes a key away."""

    score: float
    changes: tuple[tuple[Place, Any], ...]

    def applied(self, values: Object) -> Object:
        for key, value in self.changes:
            values = with_value(values, key, value)
        return values


def moves(ranking: Ranking, manifest: Object, goal: Object) -> list[Move]:
    found: list[Move] = []
    for region in regions(manifest, goal):
        shapes = list(forms(region))
        for key, held in ranking.keys.items():
            relevance = ranking.relevance(key, region.trail)
            if region.is_setting and ranking.is_for(key, region.trail[-1]):
                relevance += MADE_FOR_SETTING
            for evidence, value in _offers(region, shapes, held, is_relevant=relevance > 0):
                if not identical(value, held):
                    score = relevance + evidence + ranking.standing(key, region.trail)
                    found += _with_switches(Move(score, ((key, value),)), ranking)
        if (
            region.trail[-1] == "image"
            and isinstance(region.old, str)
            and isinstance(region.new, str)
        ):
            found += _image_moves(ranking, region)
    unique: dict[str, Move] = {}
    for move in sorted(found, key=lambda move: -move.score):
        unique.setdefault(repr(move.changes), move)
    return list(unique.values())


def _with_switches(move: Move, ranking: Ranking) -> Iterator[Move]:
    yield move
    key = move.changes[0][0]
    if nearest := [place for place in ranking.switches(key) if len(place) >= len(key)]:
        yield Move(move.score + NEXT_VARIANT, (*move.changes, (nearest[-1], True)))


def _is_empty(value: Any) -> bool:
    return value is ABSENT or value is None or value in ("", {}, [])


def _offers(
    region: Region, shapes: list[tuple[Any, Any]], held: Any, *, is_relevant: bool
) -> Iterator[Offer]:
    """New values for a key that has `held`, each with how much that old value speaks for it."""
    if not is_relevant and (_is_empty(held) or isinstance(held, bool)):
        return
    is_scalar = not (region.holds(dict) or region.holds(list))
    if isinstance(held, bool):
        says_so = key_text(region.new if region.new is not ABSENT else "").lower() == key_text(
            not held
        )
        comes_or_goes = (region.old if not held else region.new) is ABSENT
        yield (HOLDS_PART if says_so else HAS_ROOM if comes_or_goes else WRONG_TYPE), not held
        return
    if is_relevant and is_scalar and isinstance(held, list):
        sides = ([side] if side is not ABSENT else [] for side in (region.old, region.new))
        yield (
            (HOLDS_PART if region.old in held else HAS_ROOM),
            carried(next(sides), next(sides), held),
        )
    for rank, (old, new) in enumerate(shapes):
        for evidence, value in _mirrored(old, new, held):
            if is_relevant or evidence >= HOLDS_PART:
                yield evidence + NEXT_VARIANT * rank + UNUSUAL * is_scalar, value
    if is_scalar and not (isinstance(held, (dict, list)) and held):
        yield from (o for o in _scalars(region, held) if is_relevant or o[0] >= HOLDS_PART)
    elif is_relevant and region.new is ABSENT and not _is_empty(held):
        yield HOLDS_OTHER, "" if isinstance(held, str) else ABSENT


def _mirrored(old: Any, new: Any, held: Any) -> Iterator[Offer]:
    """For a key that a template copies into a map or list, whole or beside items of its own."""
    if _is_empty(held):
        fits = held is ABSENT or held is None or isinstance(held, type(new))
        for form, value in ((0, carried(old, new, type(new)())), (UNUSUAL * bool(old), new)):
            if value:
                yield form + (HAS_ROOM if fits else WRONG_TYPE), value
                if held == "":
                    yield form + HAS_ROOM + UNUSUAL, dump(value)
    elif isinstance(held, type(new)):
        evidence = HOLDS_PART if _shares(old, held) else HOLDS_OTHER
        yield evidence, carried(old, new, held)
        if isinstance(held, list) and not identical(old, held):
            is_reshaped = held[-1] not in old and _leaves(held[-1]) <= _leaves(old)
            yield (HOLDS_VALUE if is_reshaped else evidence + UNUSUAL), _renamed(old, new, held)
    elif (
        isinstance(held, str)
        and "\n" in held
        and isinstance(inner := structure_in(held), type(new))
    ):
        yield (HOLDS_PART if _shares(old, inner) else HOLDS_OTHER), dump(carried(old, new, inner))


def _shares(rendered: Any, held: Any) -> bool:
    if isinstance(held, dict):
        same = (key for key in held if key in rendered)
        return any(
            _text(rendered[k]) == _text(held[k]) or likeness(rendered[k], held[k]) > _ALIKE_IN_MAP
            for k in same
        )
    return any(
        identical(one, other) or likeness(one, other) > _ALIKE_IN_LIST
        for one in rendered
        for other in held
    )


def _renamed(old: list[Any], new: list[Any], held: list[Any]) -> list[Any]:
    """For items whose fields the template names otherwise: a new one is modelled on the last."""
    added = [item for item in new if item not in old]
    if not old or not added or len(new) <= len(old):
        texts = [{_text(leaf) for _, leaf in nodes(item)} for item in old if item not in new]
        return [item for item in held if not any(_leaves(item) <= text for text in texts)]
    swaps = {
        _text(r.old): r.new
        for r in regions(old[-1], added[0], ("",))
        if ABSENT not in (r.old, r.new)
    }
    item = held[-1]
    for place, leaf in nodes(held[-1]):
        if not isinstance(leaf, (dict, list)) and _text(leaf) in swaps:
            item = with_value(item, place, swaps[_text(leaf)])
    return [*held, item]


def _leaves(value: Any) -> set[str]:
    return {_text(leaf) for _, leaf in nodes(value) if not isinstance(leaf, (dict, list))}


def _text(value: Any) -> str:
    return "" if value is ABSENT or value is None else key_text(value)


def _scalars(region: Region, held: Any) -> Iterator[Offer]:
    old, new, own = _text(region.old), _text(region.new), "" if _is_empty(held) else _text(held)
    if region.new is ABSENT:
        if own and own in old:
            cleared: tuple[Any, ...] = ("", ABSENT) if isinstance(held, str) else (ABSENT,)
            yield from ((HOLDS_PART if own == old else HAS_ROOM, value) for value in cleared)
        return
    if own and own == old:
        yield HOLDS_VALUE, _like(held, region.new)
    elif not own:
        yield (
            (WRONG_TYPE if isinstance(held, (dict, list)) else HAS_ROOM),
            region.new if new else True,
        )
        yield from ((HAS_ROOM + UNUSUAL, piece) for piece in _middle(old, new))
    else:
        yield HOLDS_OTHER, _like(held, region.new)
        for evidence, piece in _substitutes(old, new, own):
            yield evidence, _like(held, piece)


def _like(held: Any, value: Any) -> Any:
    """`value`, in the type that the key has now, which a schema may insist on."""
    text = _text(value)
    if isinstance(held, str) or (
        text.isdecimal() and int(text) > _LARGEST_PLAIN_NUMBER and isinstance(value, str)
    ):
        return text
    try:
        number = json.loads(text)
    except ValueError:
        return value
    return number if type(number) in (int, float) and key_text(number) == text else value


def _middle(old: str, new: str) -> Iterator[str]:
    """What is new after a separator, for a value that a template falls back from."""
    for separator in ":=/@":
        before, after = old.rpartition(separator), new.rpartition(separator)
        if after[1] and after[0] in (before[0], old):
            yield after[2]


def _substitutes(old: str, new: str, own: str) -> Iterator[tuple[float, str]]:
    """What `own` must become, where it is a part of `old`, or a template of it."""
    at = old.find(own)
    for _ in range(_MOST_OCCURRENCES):
        if at < 0:
            break
        before, after = old[:at], old[at + len(own) :]
        if new.startswith(before) and new.endswith(after) and len(new) >= len(before) + len(after):
            evidence = HOLDS_PART if len(own) > _LONGEST_BY_CHANCE else HAS_ROOM
            yield evidence, new[len(before) : len(new) - len(after)]
        at = old.find(own, at + 1)
    if "\n" in own or "{{" in own:
        yield from ((HOLDS_PART, text) for text in _edited(old, new, own))


def _edited(old: str, new: str, own: str) -> Iterator[str]:
    """`own`, with the lines or words that changed, and the template actions that it has."""
    separator = "\n" if "\n" in own else " "
    before, after, parts = (text.split(separator) for text in (old, new, own))
    if SequenceMatcher(None, before, parts).quick_ratio() > _ALIKE_IN_TEXT:
        yield separator.join(carried(before, after, parts))


def _image_moves(ranking: Ranking, region: Region) -> Iterator[Move]:
    """Sets the parts of an image together, as a new tag does nothing beside an old digest."""
    old, new = Image.of(region.old), Image.of(region.new)
    for holder in dict.fromkeys(key[:-1] for key in ranking.keys if key[-1] in _IMAGE_PARTS["tag"]):
        keys = {
            part: [k for name in names if (k := (*holder, name)) in ranking.keys]
            for part, names in _IMAGE_PARTS.items()
        }
        named = [
            k
            for k in keys["name"]
            if isinstance(held := ranking.keys[k], str) and held and old.name.endswith(held)
        ]
        renames: list[Changes] = [[]]
        if new.name != old.name and named:
            # Some charts take a whole name in a key that is otherwise unset.
            whole = [[(k, new.name)] for k in keys["name"] if _is_empty(ranking.keys[k])]
            renames = [_name_changes(ranking, named[0], old.name, new.name), *whole]
        variants = [[*name, *rest] for rest in _version_changes(keys, old, new) for name in renames]
        tag = keys["tag"][0]
        score = (
            ranking.relevance(tag, region.trail)
            + ranking.standing(tag, region.trail)
            + HOLDS_VALUE
            + HOLDS_IMAGE * bool(named)
        )
        for rank, changes in enumerate(filter(None, variants)):
            yield Move(score + NEXT_VARIANT * rank, tuple(changes))


def _version_changes(keys: dict[str, list[Place]], old: Image, new: Image) -> list[Changes]:
    tag = keys["tag"][0]
    retag: Changes = [(tag, new.tag)] if new.tag not in (old.tag, "") else []
    if new.digest == old.digest:
        return [retag]
    bare = new.digest.partition(":")[2]
    apart = ([*retag, (key, new.digest if key[-1] == "digest" else bare)] for key in keys["digest"])
    return [*apart, [(tag, f"{new.tag}@{new.digest}".rstrip("@"))]]


def _name_changes(ranking: Ranking, key: Place, old: str, new: str) -> Changes:
    prefix = old.removesuffix(ranking.keys[key])
    if new.startswith(prefix):
        return [(key, new.removeprefix(prefix))]
    registry, rest = new.split("/", 1) if "/" in new else ("", new)
    if new.endswith(f"/{ranking.keys[key]}"):
        registry, rest = new.removesuffix(f"/{ranking.keys[key]}"), ranking.keys[key]
    return [((*key[:-1], "registry"), registry), (key, rest)]
