"""Links the findings that are one change, because the server rejects a part of it alone.

A port that went from 80 to 81 is one item removed and another added. To put back only the first
gives two ports with one name, and to remove only the second leaves a Service with no port.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from typing import Any

from msgspec.structs import replace

from undrift.compare.difference import Difference, present
from undrift.compare.findings import Drift
from undrift.model.objects import Object
from undrift.model.paths import ABSENT, Key, Path, key_text, scalars, value_at

# Besides its key, no two items of a list may share one of these.
_UNIQUE = ("name", "nodePort", "hostPort")
# A map may have only one field of each set.
_ALTERNATIVES = (
    ("value", "valueFrom"),
    ("configMapKeyRef", "secretKeyRef", "fieldRef", "resourceFieldRef"),
    ("exec", "httpGet", "tcpSocket", "grpc", "sleep"),
    ("minAvailable", "maxUnavailable"),
)
# Lists whose items come and go independently, however alike they are.
_INDEPENDENT = ("env", "imagePullSecrets")
_CONTAINERS = ("containers", "initContainers")
_MOUNTS = ("volumeMounts", "volumeDevices")
_SERVICE_PORTS = ("spec", "ports")

# Something that a difference uses, and its role in that. Two roles in one thing make a link.
_Use = tuple[Hashable, str]


def with_links(drifts: tuple[Drift, ...], live: Object) -> tuple[Drift, ...]:
    """Tells each of an object's drifts which others belong to the same change."""
    if len(drifts) < 2:
        return drifts
    links = links_among([drift.difference for drift in drifts], live)
    return tuple(
        _linked(drift, [drifts[other] for other in others])
        for drift, others in zip(drifts, links, strict=True)
    )


def links_among(differences: Sequence[Difference], live: Object) -> list[list[int]]:
    """Gives, for each difference, the indexes of the others that belong to the same change."""
    groups = {index: {index} for index in range(len(differences))}
    for related in _related(differences, live):
        merged = set[int]().union(*(groups[index] for index in related))
        groups.update(dict.fromkeys(merged, merged))
    return [sorted(group - {index}) for index, group in groups.items()]


def may_be_linked(path: Path) -> bool:
    """Whether a finding at this path can be linked to another, whatever Git declares."""
    in_item = any(isinstance(step, Key) for step in path)
    return in_item or any(path[-1] in names for names in _ALTERNATIVES)


def _linked(drift: Drift, others: Sequence[Drift]) -> Drift:
    if not others:
        return drift
    finding = replace(drift.finding, linked=tuple(other.finding.id for other in others))
    return replace(drift, finding=finding, linked=tuple(other.difference for other in others))


def _related(differences: Sequence[Difference], live: Object) -> Iterator[list[int]]:
    """Gives lists of the indexes of differences that belong together. The lists may overlap."""
    users = defaultdict[Hashable, dict[int, set[str]]](lambda: defaultdict(set))
    lists = defaultdict[Path, dict[int, Difference]](dict)
    for index, each in enumerate(differences):
        if each.form != "value":
            continue
        for thing, role in (*_unique_values(each), *_choices(each), *_volumes(each)):
            users[thing][index].add(role)
        if found := _item_of(each):
            lists[found[0]][index] = each
    for roles in users.values():
        if len(set[str]().union(*roles.values())) > 1:
            yield list(roles)
    for path, items in lists.items():
        if _changes_as_a_whole(path, list(items.values()), live):
            yield list(items)
        elif path[-1] not in _INDEPENDENT:
            yield from _edited_keys(items)


def _item_of(difference: Difference) -> tuple[Path, Key] | None:
    """The list and the key, if the difference is a whole item or one of its unique fields."""
    path = difference.path[:-1] if difference.path[-1] in _UNIQUE else difference.path
    return (path[:-1], path[-1]) if path and isinstance(path[-1], Key) else None


def _sides(difference: Difference) -> Iterator[tuple[str, Any]]:
    sides = ("desired", difference.desired), ("live", difference.live)
    return ((side, value) for side, value in sides if value is not ABSENT)


def _unique_values(difference: Difference) -> Iterator[_Use]:
    """A port's name, say, which one item has given up and another has taken."""
    if found := _item_of(difference):
        last = difference.path[-1]
        for side, value in _sides(difference):
            fields = value if isinstance(last, Key) else {last: value}
            for field in filter(fields.get, _UNIQUE):
                yield (found[0], field, key_text(fields[field])), side


def _choices(difference: Difference) -> Iterator[_Use]:
    """A field that has taken the place of its alternative, as `valueFrom` that of `value`."""
    path = difference.path
    if difference.one_sided:
        side = "live" if difference.desired is ABSENT else "desired"
        yield from (((path[:-1], names), side) for names in _ALTERNATIVES if path[-1] in names)
        if path[-3:-2] == ("volumes",):
            yield (path[:-1], "source"), side


def _volumes(difference: Difference) -> Iterator[_Use]:
    """A volume that only one side has, and whatever mounts it on that side."""
    if not (found := _item_of(difference)):
        return
    path, is_item = found[0], isinstance(difference.path[-1], Key)
    for side, value in _sides(difference):
        if path[-1] == "volumes" and is_item:
            yield (path[:-1], side, key_text(value.get("name"))), "volume"
        elif path[-1] in _MOUNTS:
            yield (path[:-3], side, key_text(value.get("name") if is_item else value)), "mount"
        elif path[-1] in _CONTAINERS and is_item:
            for inner, name in scalars(value):
                if inner[0] in _MOUNTS and inner[2:] == ("name",):
                    yield (path[:-1], side, key_text(name)), "mount"


def _changes_as_a_whole(path: Path, differences: Sequence[Difference], live: Object) -> bool:
    """Whether a list that must not be empty has kept no item, or a Service had a port with no name.

    Only a Service's sole port may have no name.
    """
    is_service = path == _SERVICE_PORTS and live.get("kind") == "Service"
    if not is_service and path[-1] != "containers":
        return False
    items = [each for each in differences if isinstance(each.path[-1], Key)]
    if sum(each.desired is ABSENT for each in items) == len(present(value_at(live, path), ())) > 0:
        return True
    unnamed = any("name" not in present(each.desired, each.live) for each in items)
    return unnamed or any(each.path[-1] == "name" and each.one_sided for each in differences)


def _edited_keys(differences: dict[int, Difference]) -> Iterator[list[int]]:
    """Pairs a removed item with the one added item that is the same but for its key."""
    alike = defaultdict[str, dict[str, list[int]]](lambda: {"desired": [], "live": []})
    for index, each in differences.items():
        if isinstance(key := each.path[-1], Key):
            for side, item in _sides(each):
                rest = {name: value for name, value in item.items() if name not in dict(key.pairs)}
                alike[key_text(rest)][side].append(index)
    for sides in alike.values():
        if len(sides["desired"]) == len(sides["live"]) == 1:
            yield [*sides["desired"], *sides["live"]]
