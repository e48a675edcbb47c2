"""Puts chosen differences right in a live object, and leaves all else as the server stores it.

Differences are in canonical terms, so each is translated to the raw object here.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import count
from typing import Any

from msgspec.structs import replace

from undrift.compare.canonical import canonical, without_defaults
from undrift.compare.difference import Difference, present
from undrift.compare.findings import Drift
from undrift.compare.schema import Shape
from undrift.model.objects import Object, Ref, identical
from undrift.model.paths import ABSENT, Key, Path, index_in, key_text, value_at, with_value


def healed(live: Object, manifest: Object, shape: Shape, drifts: Sequence[Drift]) -> Object:
    """Gives the live object with these drifts reverted."""
    # A default that depends on a healed field is removed, so that the server sets it afresh.
    for default in (default for drift in drifts for default in drift.follows):
        live = with_value(live, default.path, ABSENT)
    changes = [replace(drift.difference, desired=drift.wanted) for drift in drifts]
    return restored(live, manifest, shape, changes)


def restored(live: Object, model: Object, shape: Shape, changes: Sequence[Difference]) -> Object:
    """Gives `live` with each change's desired value, spelt and ordered as in `model`."""
    desired = canonical(model, shape)

    def as_spelt_in_model(change: Difference) -> Any:
        path = by_index(desired, change.path)
        if change.form != "value" or path is None:
            return change.desired
        return _spelt(change.desired, value_at(desired, path), value_at(model, path))

    plain = _changed(live, desired, shape, changes)
    if Ref.of(live).is_secret:
        return plain
    spelt = _changed(
        live, desired, shape, [replace(c, desired=as_spelt_in_model(c)) for c in changes]
    )
    return spelt if identical(canonical(spelt, shape), canonical(plain, shape)) else plain


def by_index(node: Any, path: Path) -> Path | None:
    """Spells a path with indexes in place of keys. Gives None if `node` lacks the path.

    A manifest may omit part of a key, so only an index finds the same item in it.
    """
    steps: list[str | int] = []
    for step in path:
        index = index_in(node, step)
        if index is None:
            return None
        steps.append(index)
        node = node[index]
    return tuple(steps)


def touches(one: Difference, other: Difference) -> bool:
    """Whether two differences overlap. A list's order does not overlap its items."""
    for order, rest in ((one, other), (other, one)):
        if order.form == "order" and len(rest.path) > len(order.path):
            return False
    return one.overlaps(other)


def _spelt(wanted: Any, desired: Any, written: Any) -> Any:
    """Gives `wanted` in the spelling that Git has for it.

    A custom resource keeps `0.5` as it is sent, and Argo CD would not take `500m` for it.
    """
    if wanted is ABSENT or written is ABSENT or written is None:
        return wanted
    if identical(wanted, desired):
        return written
    if all(isinstance(node, dict) for node in (wanted, desired, written)):
        return {
            name: _spelt(value, desired.get(name, ABSENT), written.get(name, ABSENT))
            for name, value in wanted.items()
        }
    if all(isinstance(node, list) for node in (wanted, desired, written)):
        spellings = {key_text([a]): b for a, b in zip(desired, written, strict=False)}
        return [spellings.get(key_text([item]), item) for item in wanted]
    return wanted


def _changed(obj: Object, desired: Object, shape: Shape, changes: Sequence[Difference]) -> Object:
    # Order comes first, because a restored item finds its place by its neighbours.
    for change in sorted(changes, key=lambda change: change.form != "order"):
        obj = _with_change(obj, desired, change)
    removals = [change.path for change in changes if change.desired is ABSENT]
    return _without_empty_parents(obj, desired, shape, removals)


def _with_change(obj: Object, desired: Object, change: Difference) -> Any:
    path, wanted = change.path, change.desired
    if change.form == "order":
        return with_value(obj, path, _reordered(value_at(obj, path), wanted))
    last = path[-1]
    if isinstance(last, str):
        return with_value(_with_alias(obj, change), path, wanted)
    items, model = (present(value_at(side, path[:-1]), None) or [] for side in (obj, desired))
    if isinstance(last, Key):
        fields = tuple(name for name, _ in last.pairs)
        news = [] if wanted is ABSENT else wanted if change.form == "repeats" else [wanted]
        items = _with_items(items, model, lambda item: Key.of(item, fields), last, news)
    else:
        news = [] if wanted is ABSENT else [wanted]
        member = _member(present(wanted, change.live))
        items = _with_items(items, model, _member, member, news)
    return with_value(obj, path[:-1], items)


def _member(item: Any) -> str:
    return key_text([item])


def _with_alias(obj: Object, change: Difference) -> Any:
    """Also sets the older `serviceAccount`, from which the server refills the newer field."""
    if change.path[-1] != "serviceAccountName" or change.shape.custom:
        return obj
    alias = (*change.path[:-1], "serviceAccount")
    is_alias = change.live is not ABSENT and value_at(obj, alias) == change.live
    return with_value(obj, alias, change.desired) if is_alias else obj


def _reordered(items: list[Object], keys: list[Key]) -> list[Object]:
    """Puts the items in the order of `keys`. Any other item keeps its place."""
    ranks = {key: rank for rank, key in enumerate(keys)}
    fields = tuple(name for name, _ in keys[0].pairs)
    ranked = [(ranks.get(Key.of(item, fields)), item) for item in items]
    moved = iter(sorted(((r, item) for r, item in ranked if r is not None), key=lambda p: p[0]))
    return [item if rank is None else next(moved)[1] for rank, item in ranked]


def _with_items(
    items: list[Any],
    model: list[Any],
    key_of: Callable[[Any], object],
    key: object,
    news: list[Any],
) -> list[Any]:
    """Replaces the items that have `key` by `news`. An extra one goes where `model` has it."""
    order = _numbered(map(key_of, model))
    pairs = zip(_numbered(map(key_of, items)), items, strict=True)
    kept = {place: item for place, item in pairs if place[0] != key or place[1] < len(news)}
    places = list(kept)
    for number, item in enumerate(news):
        place = (key, number)
        if place not in kept:
            at = order.index(place) if place in order else len(order)
            behind = (places.index(p) + 1 for p in reversed(order[:at]) if p in kept)
            ahead = (places.index(p) for p in order[at + 1 :] if p in kept)
            places.insert(next(behind, next(ahead, len(places))), place)
        kept[place] = item
    return [kept[place] for place in places]


def _numbered(keys: Iterable[object]) -> list[tuple[object, int]]:
    """Tells apart the items that share a key."""
    counters: defaultdict[object, Iterator[int]] = defaultdict(count)
    return [(key, next(counters[key])) for key in keys]


def _without_empty_parents(
    obj: Object, desired: Object, shape: Shape, removals: Iterable[Path]
) -> Object:
    """Drops each parent that Git lacks, once nothing but defaults is left in it."""
    parents = {
        path[:depth]
        for path in removals
        for depth in range(1, len(path))
        if path[0] != "metadata" and value_at(desired, path[:depth]) is ABSENT
    }
    bare = without_defaults(canonical(obj, shape), shape) if parents else {}
    for parent in sorted(parents, key=len, reverse=True):
        if value_at(bare, parent) in (ABSENT, {}, []):
            obj, bare = with_value(obj, parent, ABSENT), with_value(bare, parent, ABSENT)
    return obj
