"""What a manifest should say once some of its findings are adopted."""

from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import islice
from typing import Any

from undrift.adopt.operations import Operation, Place, nodes, operations, place_of
from undrift.compare.canonical import canonical
from undrift.compare.difference import Difference, differences, present
from undrift.compare.findings import Drift
from undrift.compare.schema import Shape
from undrift.model.objects import Object, identical
from undrift.model.paths import ABSENT, Key, index_in, value_at, with_value

# The findings that a manifest would have.
Judge = Callable[[Object], Sequence[Drift]]

_ALIASES = {"serviceAccountName": "serviceAccount"}
# The server would put it back, but a volume without it looks like a mistake.
_SPELT_OUT = ("emptyDir",)
_MOST_ROUNDS, _MOST_TRIES = 4, 400


def goal_of(
    manifest: Object, live: Object, shape: Shape, ids: Collection[str], judge: Judge
) -> Object:
    """`manifest` with the live values of the findings `ids`, and no more than they need.

    An edit can move a default, as a `latest` tag does the pull policy: that field is then pinned.
    """
    live = canonical(live, shape)
    others = {drift.finding.id for drift in judge(manifest)} - set(ids)
    goal = manifest
    for _ in range(_MOST_ROUNDS):
        drifts = [drift for drift in judge(goal) if drift.finding.id not in others]
        for drift in sorted(drifts, key=lambda drift: drift.difference.form == "order"):
            goal = _adopted(goal, drift.difference, live, shape)
        if not drifts:
            break
    left = {drift.finding.id for drift in judge(goal)}
    goal = _minimised(manifest, goal, lambda trial: {d.finding.id for d in judge(trial)} == left)
    return _pinned(manifest, goal, live, shape)


def _pinned(manifest: Object, goal: Object, live: Object, shape: Shape) -> Object:
    """Writes out the defaults that the edit would otherwise move.

    A default that no manager owns is no finding when it moves, and must stay all the same.
    """
    filled = canonical(goal, shape)
    for moved in differences(canonical(manifest, shape), filled, shape):
        stays = identical(moved.desired, value_at(live, moved.path))
        if moved.form == "value" and not moved.one_sided and stays:
            place = place_of(filled, moved.path)
            if value_at(goal, place) is ABSENT:
                goal = with_value(goal, place, moved.desired)
    return goal


def _adopted(manifest: Object, difference: Difference, live: Object, shape: Shape) -> Object:
    """Puts the live side of one difference into the manifest."""
    # A key may rest on a default, so items are looked up where defaults are filled in.
    path, filled = difference.path, canonical(manifest, shape)
    if difference.form != "value" or isinstance(path[-1], Key):
        path = path if difference.form == "order" else path[:-1]
        place = place_of(filled, path)
        sides = (present(value_at(side, place), None) or [] for side in (manifest, filled))
        pairs = list(zip(*sides, strict=False))
        value = _items(pairs, difference, present(value_at(live, path), [])) or ABSENT
    else:
        place, value = place_of(filled, path), difference.live
    result: Object = manifest
    for spelling in _spellings(manifest, place):
        result = with_value(result, spelling, value)
    while value is ABSENT and len(place) > 1:
        place, path = place[:-1], path[:-1]
        if value_at(result, place) != {} or value_at(live, path) is not ABSENT:
            break
        result = with_value(result, place, ABSENT)
    return result


def _spellings(manifest: Object, place: Place) -> list[Place]:
    """Where the manifest has the field, by its name or by an older alias."""
    alias = (*place[:-1], _ALIASES.get(str(place[-1]), place[-1]))
    return [p for p in dict.fromkeys((place, alias)) if value_at(manifest, p) is not ABSENT] or [
        place
    ]


def _items(pairs: list[tuple[Any, ...]], difference: Difference, live: list[Any]) -> list[Any]:
    """Adds, removes or reorders a list's items as the difference says.

    `pairs` has each old item as Git spells it, and with its defaults filled in.
    """
    step = difference.path[-1]
    fields = (
        tuple(name for name, _ in step.pairs) if isinstance(step, Key) else difference.shape.keys
    )

    def rank(item: Any) -> int | None:
        if difference.form == "member":
            return next((n for n, other in enumerate(live) if identical(item, other)), None)
        found = index_in(live, Key.of(item, fields))
        return found if isinstance(found, int) else None

    if difference.form == "order":
        ranks = [rank(filled) for _, filled in pairs]
        ranked = sorted((r, n) for n, r in enumerate(ranks) if r is not None)
        ordered = (pairs[n][0] for _, n in ranked)
        return [
            pair[0] if r is None else next(ordered) for pair, r in zip(pairs, ranks, strict=True)
        ]

    def is_it(item: Any) -> bool:
        if isinstance(step, Key):
            return step.matches(item)
        return identical(item, present(difference.live, difference.desired))

    kept = [(rank(filled), written) for written, filled in pairs if not is_it(filled)]
    for n, item in enumerate(live):
        if is_it(item):
            earlier = (at + 1 for at, (r, _) in enumerate(kept) if r is not None and r < n)
            kept.insert(max(earlier, default=0), (n, item))
    return [written for _, written in kept]


def _minimised(manifest: Object, goal: Object, holds: Callable[[Object], bool]) -> Object:
    """Takes back each part of the edit that the verdict does not need.

    That one rule leaves out defaults, tracking metadata, and what a controller or an ignore rule
    accounts for, and keeps Git's own spelling of an equal value.
    """
    steps = list(operations(manifest, goal))
    for step in steps[:_MOST_TRIES]:
        fewer = [other for other in steps if other is not step]
        if holds(_applied(manifest, fewer)):
            steps = fewer
    for at, step in enumerate(steps):
        for inner in islice(_removable(step.new), _MOST_TRIES):
            new = with_value(steps[at].new, inner, ABSENT)
            trial = [*steps[:at], Operation(step.place, step.old, new), *steps[at + 1 :]]
            if holds(_applied(manifest, trial)):
                steps = trial
    return _applied(manifest, steps)


def _removable(value: Any) -> Iterator[Place]:
    """The places in a value, from the last, so that a removal moves no index still to come."""
    places = [place for place, _ in nodes(value) if place and place[-1] not in _SPELT_OUT]
    return reversed(places)


def _applied(manifest: Object, steps: list[Operation]) -> Object:
    for step in steps:
        manifest = step.applied(manifest)
    return manifest
