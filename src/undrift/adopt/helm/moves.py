"""The changes of values that might bring an object closer to its goal."""

from collections.abc import Iterator
from typing import Any

from undrift.adopt.helm.offers import offers
from undrift.adopt.helm.ranking import Ranking
from undrift.adopt.helm.regions import Region, forms, regions
from undrift.adopt.helm.weights import HOLDS_OLD, SAME_NAME
from undrift.adopt.operations import Place
from undrift.model.images import Image
from undrift.model.objects import Object, identical
from undrift.model.paths import ABSENT, with_value

# New values by key. ABSENT takes a key away.
Move = dict[Place, Any]

# What charts call the parts of an image.
_TAGS = ("tag", "version", "imageTag")
_DIGESTS = ("digest", "sha", "sha256")
_NAMES = ("repository", "repo", "image", "name")


def moves(values: Object, ranking: Ranking, manifest: Object, goal: Object) -> Iterator[Object]:
    """Yields `values` with one move made, the likeliest first. Equals stay in the order given."""
    scored = (pair for region in regions(manifest, goal) for pair in _scored(ranking, region))
    for _, move in sorted(scored, key=lambda pair: -pair[0]):
        trial = values
        for key, value in move.items():
            trial = with_value(trial, key, value)
        yield trial


def _scored(ranking: Ranking, region: Region) -> Iterator[tuple[float, Move]]:
    sides = forms(region)
    is_image = region.trail[-1] == "image" and {type(region.old), type(region.new)} == {str}
    for key, held in ranking.keys.items():
        tie = ranking.tie(key, region)
        if is_image and key[-1] in _TAGS:
            # A tag is a part of the image, so it counts as having the field's name.
            score = tie + SAME_NAME + ranking.standing(key, region)
            yield from ((score + fit, move) for fit, move in _image_moves(ranking, key, region))
        for fit, value in offers(region, sides, held):
            if (tie or fit == HOLDS_OLD) and not identical(value, held):
                yield tie + fit + ranking.standing(key, region), {key: value}


def _image_moves(ranking: Ranking, tag: Place, region: Region) -> Iterator[tuple[float, Move]]:
    """Sets the keys beside `tag` together, as a new tag does nothing beside an old digest."""
    old, new, held = Image.of(region.old), Image.of(region.new), ranking.keys
    digests, names = (
        [key for name in spellings if (key := (*tag[:-1], name)) in held]
        for spellings in (_DIGESTS, _NAMES)
    )
    named = [key for key in names if held[key] and old.name.endswith(str(held[key]))]
    versions: list[Move] = [{tag: new.tag} if new.tag not in (old.tag, "") else {}]
    if new.digest != old.digest:
        bare = new.digest.partition(":")[2]
        versions = [versions[0] | {k: new.digest if k[-1] == "digest" else bare} for k in digests]
        versions.append({tag: f"{new.tag}@{new.digest}".rstrip("@")})
    renames: list[Move] = [{}]
    if new.name != old.name and named:
        # Some charts take a whole name in a key that is otherwise unset.
        whole = ({key: new.name} for key in names if held[key] in (ABSENT, None, ""))
        renames = [_renamed(named[0], str(held[named[0]]), old.name, new.name), *whole]
    yield from ((HOLDS_OLD * bool(named), name | rest) for rest in versions for name in renames)


def _renamed(key: Place, held: str, old: str, new: str) -> Move:
    """Gives an image a new name. `key` holds the end of the old one, without any registry."""
    prefix = old.removesuffix(held)
    if new.startswith(prefix):
        return {key: new.removeprefix(prefix)}
    if new.endswith(f"/{held}"):
        return {(*key[:-1], "registry"): new.removesuffix(f"/{held}")}
    registry, rest = new.split("/", 1) if "/" in new else ("", new)
    return {(*key[:-1], "registry"): registry, key: rest}
