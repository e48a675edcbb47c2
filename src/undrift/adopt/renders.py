"""Makes two renders of one source comparable, by taking out what no edit is to blame for."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from msgspec.structs import replace

from undrift.adopt.operations import operations, place_of
from undrift.compare.difference import Difference
from undrift.model.objects import Desired, Object, Ref
from undrift.model.paths import ABSENT, Key, Path, Step, value_at, with_value
from undrift.scan.placement import ResolvedObject, planned_kinds, resolve
from undrift.sources.marking import with_labels_overwritten
from undrift.sources.target import Target

Objects = dict[Ref, ResolvedObject]

HASH_SUFFIX = re.compile(r"-[2456789bcdfghkmt]{10}$")


class Renders:
    """Compares the later renders of a source with its first.

    `stable` is the first render, with the paths marked that differ from one render to the next.
    `sample` is a single render, which still has the objects whose names are random.
    """

    def __init__(
        self, target: Target, stable: Sequence[Desired], sample: Sequence[Desired]
    ) -> None:
        self._target, self._planned = target, planned_kinds([target])
        self.first = self._placed(stable)
        self._unnamed = Counter(ref.kind for ref in self._placed(sample) if ref not in self.first)

    def comparable(self, objects: Sequence[Desired]) -> tuple[Objects, dict[Ref, str]]:
        """Gives each generated object the name that it had in the first render.

        Returns all the objects, and the new name of each whose hash has changed.
        """
        placed = self._placed(objects)
        gone = {_stem(ref): ref for ref in self.first if ref not in placed}
        new = [ref for ref in placed if ref not in self.first]
        renamed = {gone[_stem(ref)]: ref.name for ref in new if _stem(ref) in gone}
        if names := {name: ref.name for ref, name in renamed.items()}:
            placed = self._placed(replace(d, manifest=_renamed(d.manifest, names)) for d in objects)
        extra = Counter(ref.kind for ref in placed if ref not in self.first)
        kept = {
            ref: _with_first_volatile(item, self.first[ref].source) if ref in self.first else item
            for ref, item in placed.items()
            if ref in self.first or extra[ref.kind] != self._unnamed[ref.kind]
        }
        return kept, renamed

    def _placed(self, objects: Iterable[Desired]) -> Objects:
        target = replace(self._target, objects=tuple(objects))
        found = resolve(target, target.cluster.discovery(), self._planned)
        if tracking := target.tracking:
            marked = ((e, tracking.marks(e.ref).labels) for e in found)
            found = [replace(e, source=with_labels_overwritten(e.source, m)) for e, m in marked]
        return {item.ref: item for item in found}


def names_older_hash(target: Target, difference: Difference) -> bool:
    """Whether all that differs is the hash in a generated name. Git must never pin that."""
    names = {Ref.of(item.manifest).name for item in target.objects}
    return difference.form == "value" and all(
        isinstance(step.new, str)
        and isinstance(step.old, str)
        and step.old in names
        and HASH_SUFFIX.sub("-", step.old) == HASH_SUFFIX.sub("-", step.new)
        for step in operations(difference.desired, difference.live)
    )


def _stem(ref: Ref) -> Ref:
    return replace(ref, name=HASH_SUFFIX.sub("-", ref.name))


def _renamed(value: Any, names: dict[str, str]) -> Any:
    if isinstance(value, dict):
        return {key: _renamed(child, names) for key, child in value.items()}
    if isinstance(value, list):
        return [_renamed(item, names) for item in value]
    return names.get(value, value) if isinstance(value, str) else value


def _with_first_volatile(item: ResolvedObject, first: Desired) -> ResolvedObject:
    """Puts in the first render's value wherever any two renders differ."""
    manifest, places = item.source.manifest, []
    for place in first.volatile:
        path = _by_name(first.manifest, place)
        if value_at(manifest, path) is not ABSENT:
            places.append(place_of(manifest, path))
            manifest = with_value(manifest, path, value_at(first.manifest, place))
    return replace(item, source=replace(item.source, manifest=manifest, volatile=tuple(places)))


def _by_name(manifest: Object, place: Path) -> Path:
    """Names each list item on a path by its `name`, since an edit may move it."""
    path: list[Step] = []
    for depth, step in enumerate(place, 1):
        node = value_at(manifest, place[:depth])
        is_named = isinstance(step, int) and isinstance(node, dict) and "name" in node
        path.append(Key.of(node, ("name",)) if is_named else step)
    return tuple(path)
