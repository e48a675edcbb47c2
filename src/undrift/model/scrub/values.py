"""Masks the credentials in a part of an object, by the keys that lead to them."""

import enum
from collections.abc import Iterable, Iterator
from typing import Any

from undrift.model.lookup import Lookup
from undrift.model.paths import ABSENT, Key, Path, Step
from undrift.model.report import MASK
from undrift.model.scrub.names import names_credential
from undrift.model.scrub.patterns import credentials_in, is_placeholder, with_masks
from undrift.model.scrub.seen import SEEN

# Maps whose every entry is a credential, whatever its key.
_COLLECTIONS = frozenset({"passwords", "tokens", "apiKeys"})


class _Place(enum.IntEnum):
    ORDINARY = 0
    # Under a key that names a credential. A map there may be a reference, so only scalars count.
    NAMED = 1
    # In the data of a Secret that is nested in another object.
    SECRET_DATA = 2


def scrub_value(value: Any, path: Path = (), versions: Iterable[Lookup] = ()) -> Any:
    """Masks the credentials in `value`, which is at `path` in one of the object's `versions`."""
    return _masked(value, _place_in(path, versions))


def credentials_of(value: Any, path: Path, versions: Iterable[Lookup]) -> set[str]:
    """Returns the texts that `scrub_value` masks for their key or form, not as a known Secret."""
    return set(_credentials(value, _place_in(path, versions)))


def told_apart(values: tuple[Any, Any], shown: tuple[Any, Any]) -> tuple[Any, Any]:
    """Adds "(Git)" and "(live)" to each mask in `shown` that hides a difference in `values`."""
    desired, live = shown
    if values[0] == values[1] or values == shown:
        return shown
    if all(isinstance(side, str) for side in (*values, *shown)) and "\n" in desired + live:
        lines = [[side.split("\n") for side in pair] for pair in (values, shown)]
        desired, live = _items_told_apart(*lines)
        return "\n".join(desired), "\n".join(live)
    if all(isinstance(side, list) for side in (*values, *shown)):
        return _items_told_apart(list(values), list(shown))
    if all(isinstance(side, dict) for side in (*values, *shown)):
        desired, live = dict(desired), dict(live)
        for key in desired.keys() & live.keys() & values[0].keys() & values[1].keys():
            inner = values[0][key], values[1][key]
            desired[key], live[key] = told_apart(inner, (desired[key], live[key]))
        return desired, live
    return (_marked(desired, "Git"), _marked(live, "live")) if desired == live else shown


def _items_told_apart(values: list[list[Any]], shown: list[list[Any]]) -> tuple[Any, Any]:
    """Marks each item that the other side lacks, but seems to have once both are masked."""
    if list(map(len, values)) != list(map(len, shown)):
        return shown[0], shown[1]

    def side(own: int, label: str) -> list[Any]:
        has, seems = set(map(repr, values[1 - own])), set(map(repr, shown[1 - own]))
        return [
            _marked(masked, label) if repr(masked) in seems and repr(item) not in has else masked
            for item, masked in zip(values[own], shown[own], strict=True)
        ]

    return side(0, "Git"), side(1, "live")


def _marked(shown: Any, label: str) -> Any:
    if isinstance(shown, dict):
        return {key: _marked(child, label) for key, child in shown.items()}
    if isinstance(shown, list):
        return [_marked(item, label) for item in shown]
    return shown.replace(MASK, f"{MASK} ({label})") if isinstance(shown, str) else shown


def _place_in(path: Path, versions: Iterable[Lookup]) -> _Place:
    return max(_place_of(path, obj) for obj in (Lookup(ABSENT), *versions))


def _place_of(path: Path, at: Lookup) -> _Place:
    place, node = _Place.ORDINARY, at(())
    for depth, step in enumerate(path, 1):
        place, node = _place_below(node, step, place), at(path[:depth])
        if node is ABSENT and isinstance(step, Key):
            node = dict(step.pairs)
    return place


def _place_below(node: Any, step: Step, place: _Place) -> _Place:
    if place is _Place.SECRET_DATA:
        return place
    if not isinstance(step, str):
        has_previous = isinstance(step, int) and isinstance(node, list) and 0 < step < len(node)
        return _Place.NAMED if has_previous and _is_flag_with_value(node, step) else place
    fields = node if isinstance(node, dict) else {}
    if step in ("stringData", *_COLLECTIONS) or (step == "data" and fields.get("kind") == "Secret"):
        return _Place.SECRET_DATA
    if step == "value":
        is_named = any(names_credential(fields.get(key)) for key in ("name", "key"))
        return _Place.NAMED if is_named else place
    # An ExternalSecret's `secretKey` is the name of a key.
    is_named = names_credential(step) and "remoteRef" not in fields
    return _Place.NAMED if is_named else _Place.ORDINARY


def _is_flag_with_value(arguments: Any, at: Any) -> bool:
    flag, value = str(arguments[at - 1]), str(arguments[at])
    is_flag = flag.startswith("-") and "=" not in flag and not value.startswith("--")
    return is_flag and names_credential(flag)


def _masked(value: Any, place: _Place) -> Any:
    if isinstance(value, dict):
        return {k: _masked(child, _place_below(value, k, place)) for k, child in value.items()}
    if isinstance(value, list):
        return [_masked(item, _place_below(value, at, place)) for at, item in enumerate(value)]
    if value is None or value is ABSENT or isinstance(value, bool):
        return value
    text = str(value)
    if place is not _Place.ORDINARY and not is_placeholder(text):
        return MASK
    spans = [*credentials_in(text), *SEEN.find(text, "value")]
    return with_masks(text, spans) if spans else value


def _credentials(value: Any, place: _Place) -> Iterator[str]:
    if isinstance(value, (dict, list)):
        for step, child in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _credentials(child, _place_below(value, step, place))
    elif not (value is None or value is ABSENT or isinstance(value, bool)):
        text = str(value)
        if place is not _Place.ORDINARY and not is_placeholder(text):
            yield text
        else:
            yield from (text[start:end] for start, end in credentials_in(text))
