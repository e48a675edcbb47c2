"""Masks credentials in output. All that leaves the process passes one of these functions.

A finding is masked when it is made, and again here, since a Secret may be read later.
"""

import functools
from collections.abc import Callable
from operator import attrgetter
from typing import Any, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from undrift.model.report import MASK
from undrift.model.scrub.patterns import credentials_in, with_masks
from undrift.model.scrub.seen import SEEN
from undrift.model.scrub.values import scrub_value, told_apart

T = TypeVar("T")

# Fields that identify something, or hold one of undrift's fixed words. Commands and programs depend
# on them, so they are never masked. A field in neither this set nor the next is masked as a
# message.
_IDENTITIES = frozenset(
    {"cluster", "app", "project", "group", "api_version", "apiVersion", "kind", "namespace", "name"}
    | {"id", "path", "file", "origin", "revision", "manager", "managers", "user", "new", "known"}
    | {"time", "held_until", "type", "status", "argocd_status", "severity", "actor", "rule"}
    | {"action", "state", "level", "ruleId", "uri", "baselineState", "replacement", "linked"}
)
# Fields that hold a part of an object.
_VALUES = frozenset({"desired", "live", "value"})


def scrubbed(data: T) -> T:
    """Returns a masked copy of a report, a result or other data. Unchanged parts are shared.

    Call it before encoding, escaping or shortening, so that JSON stays valid and no value is cut.
    """
    result: T = _scrubbed(data)
    return result


def scrub_message(text: str) -> str:
    """Masks Secret values and quoted credentials in a sentence, such as an error."""
    return with_masks(text, [*credentials_in(text, prose=True), *SEEN.find(text, "message")])


def scrub_document(text: str) -> str:
    """Masks Secret values in a finished page or line. It is the last guard, after `scrubbed`."""
    return with_masks(text, SEEN.find(text, "document"))


def scrub_pair(values: tuple[Any, Any], shown: tuple[Any, Any]) -> tuple[Any, Any]:
    """Marks the masks that hide a difference, unless both values are masked whole."""
    return shown if shown == (MASK, MASK) else told_apart(values, shown)


def _scrubbed(data: Any) -> Any:
    if isinstance(data, Struct):
        identities, others = _fields(type(data))
        if identities and SEEN:
            SEEN.add_names([identities(data)])
        for name in others:
            if getattr(data, name):
                changed = _changes({name: getattr(data, name) for name in others})
                return replace(data, **changed) if changed else data
        return data
    if isinstance(data, str):
        return scrub_message(data)
    if isinstance(data, dict):
        named = {k for k in _IDENTITIES & data.keys() if isinstance(data[k], str)}
        SEEN.add_names([data[key] for key in named])
        changed = _changes({key: value for key, value in data.items() if key not in named})
        return {**data, **changed} if changed else data
    if isinstance(data, (list, tuple)):
        items = [_scrubbed(item) for item in data]
        return data if items == list(data) else items if isinstance(data, list) else tuple(items)
    return data


def _changes(fields: dict[Any, Any]) -> dict[Any, Any]:
    shown = {k: scrub_value(v) if k in _VALUES else _scrubbed(v) for k, v in fields.items()}
    if "desired" in fields and "live" in fields:
        pairs = ((side["desired"], side["live"]) for side in (fields, shown))
        shown["desired"], shown["live"] = scrub_pair(*pairs)
    return {k: value for k, value in shown.items() if value is not fields[k] and value != fields[k]}


@functools.cache
def _fields(struct: type[Struct]) -> tuple[Callable[[Any], object] | None, list[str]]:
    identities = [name for name in struct.__struct_fields__ if name in _IDENTITIES]
    others = [name for name in struct.__struct_fields__ if name not in _IDENTITIES]
    return attrgetter(*identities) if identities else None, others
