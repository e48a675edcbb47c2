"""The table of hand-overs: marks and objects that give a field away to a controller."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache, lru_cache
from typing import Any, Literal

from msgspec import Struct

from undrift.compare.patterns import any_glob, kind_matches, values_at
from undrift.compare.tables import load_table
from undrift.model.objects import Object, Ref, annotations_of, group_of, labels_of
from undrift.model.paths import key_text
from undrift.model.regex import regex

# A name that is put into a path must not be read as a glob or as more steps.
_PLAIN_NAME = regex(r"[\w./-]+")


class _Row(Struct, frozen=True, rename="camel", forbid_unknown_fields=True, eq=False):
    pass


class ReplicaRange(Struct, frozen=True):
    """The counts that an autoscaler may set. `also` are single counts outside its range."""

    scaler: str
    least: int
    most: int
    also: tuple[int, ...] = ()

    def __contains__(self, replicas: object) -> bool:
        return type(replicas) is int and (
            self.least <= replicas <= self.most or replicas in self.also
        )


class Counts(_Row, frozen=True, eq=False):
    """Where an autoscaler states its range.

    Of the paths and numbers, the first that exists is used.
    """

    least: tuple[str | int, ...]
    most: tuple[str | int, ...]
    also: tuple[str, ...] = ()

    def of(self, scaler: Object) -> ReplicaRange:
        least, most = (next(_counts(scaler, places), 0) for places in (self.least, self.most))
        return ReplicaRange(str(Ref.of(scaler)), least, most, tuple(_counts(scaler, self.also)))


class Weight(Struct, frozen=True):
    """The share of traffic that a controller says it has given to a destination."""

    value: int
    # The names under which a route may refer to that destination.
    names: frozenset[str]

    def is_for(self, destination: Any) -> bool:
        """Whether an item of a route has one of the names, alone or as the start of a host."""
        if isinstance(destination, dict):
            return any(map(self.is_for, destination.values()))
        return isinstance(destination, str) and destination.partition(".")[0] in self.names


class RecordedWeight(_Row, frozen=True, eq=False):
    """Where an object's status records one `Weight`."""

    value: str
    names: tuple[str, ...]

    def of(self, holder: Object) -> Iterator[Weight]:
        names = frozenset(map(key_text, values_at(holder, self.names)))
        return (Weight(value, names) for value in _counts(holder, [self.value]))


class Handover(_Row, frozen=True, eq=False, kw_only=True):
    """One row of `data/handovers.yaml`, which describes the fields."""

    to: str
    evidence: Literal["seen", "read", "reported", "recalled"]
    kinds: tuple[str, ...] = ("*",)
    marks: tuple[str, ...] = ()
    marked_by: tuple[str, ...] = ()
    by: str = ""
    refs: tuple[str, ...] = ()
    names: tuple[str, ...] = ()
    paths: tuple[str, ...] = ()
    each: str = ""
    counts: Counts | None = None
    weights: tuple[RecordedWeight, ...] = ()
    writes: Literal["add", "any"] = "any"
    managers: tuple[str, ...] = ("*",)
    anyone: bool = False

    @property
    def holder_kind(self) -> tuple[str, str]:
        """The group and kind of the objects that hand the field over."""
        group, _, kind = self.by.partition("/")
        return group, kind

    def targets(self, holder: Object) -> Iterator[tuple[str, str, str]]:
        """Yields the group, kind and name of each object that `holder` names. `*` means any."""
        for ref in values_at(holder, self.refs):
            if isinstance(ref, dict):
                version, kind = ref.get("apiVersion"), str(ref.get("kind") or "Deployment")
                yield group_of(str(version)) if version else "*", kind, str(ref.get("name"))
        for name in values_at(holder, self.names):
            yield "*", "*", str(name)

    def mark_on(self, obj: Object) -> tuple[str, str] | None:
        """The metadata field and the key of the first of `marks` that `obj` carries."""
        for field, marks in (("annotations", annotations_of(obj)), ("labels", labels_of(obj))):
            for key, value in marks.items():
                if any_glob(self.marks, key) or any_glob(self.marks, f"{key}={key_text(value)}"):
                    return field, key
        return None

    def paths_for(self, holder: Object | None) -> tuple[str, ...]:
        """Returns the row's paths, with `$` replaced by the names in `holder`, or else by `*`."""
        names: Iterable[str] = ["*"]
        if holder is not None:
            found = map(key_text, values_at(holder, [self.each] if self.each else []))
            names = [name for name in found if _PLAIN_NAME.fullmatch(name)]
        fixed = [path for path in self.paths if "$" not in path]
        return (*fixed, *(p.replace("$", name) for p in self.paths if "$" in p for name in names))


class Holder(Struct, frozen=True):
    """An object that names the one being compared. A live one has its `managedFields`."""

    body: Object
    # The object that a person or tool created: `body` itself, or the owner that it was made from.
    origin: Object
    # Whether a source declares `origin`.
    declared: bool


class Holders(Struct, frozen=True):
    """The holders of one object.

    If the live ones could not be listed, `unread` says why and `found` has only Git's.
    """

    found: tuple[Holder, ...] = ()
    unread: str | None = None


# Finds the objects of a row's `by` kind that name this object. It may read the cluster.
FindHolders = Callable[[Handover, Ref], Holders]


def target_keys(ref: Ref) -> tuple[tuple[str, str, str], ...]:
    """Lists the values of `Handover.targets` that refer to this object."""
    return (ref.group, ref.kind, ref.name), ("*", ref.kind, ref.name), ("*", "*", ref.name)


@cache
def handovers() -> tuple[Handover, ...]:
    return load_table("handovers.yaml", tuple[Handover, ...])


@lru_cache(maxsize=1024)
def handovers_for(group: str, kind: str) -> tuple[Handover, ...]:
    return tuple(row for row in handovers() if kind_matches(row.kinds, group, kind))


@cache
def kinds_with_weights() -> frozenset[str]:
    """The only kinds whose status bears on the verdict on another object."""
    return frozenset(row.holder_kind[1] for row in handovers() if row.weights)


def _counts(scaler: Object, places: Iterable[str | int]) -> Iterator[int]:
    for place in places:
        values: Iterable[Any] = [place] if isinstance(place, int) else values_at(scaler, [place])
        yield from (int(text) for text in map(key_text, values) if re.fullmatch("[0-9]{1,9}", text))
