"""Reads and writes reveals, which make a deployer treat an added field as one that it applied.

A reveal lists the field in the deployer's own record: the last-applied annotation, or its entry in
`managedFields`. The data needed to undo it is kept in that same record, under a field name that no
object has. The deployer replaces its record at each apply, so a sync leaves nothing behind. Later
releases read this format, so a field may be added but not changed.
"""

import json
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from undrift.model.errors import InputError
from undrift.model.field_sets import Member, granted, identity_of, less, members_of, owning
from undrift.model.objects import LAST_APPLIED, Object, annotations_of, maps_in
from undrift.model.paths import (
    ABSENT,
    Key,
    Path,
    Step,
    index_in,
    is_within,
    parse_path,
    value_at,
    with_value,
)

REVEALS_FIELD = "undrift/revealed"
REVEALS_FORMAT = 1
# The manager of the requests that reveal and hide. It keeps no field.
REVEAL_MANAGER = "undrift-reveal"

_OWNED = f"f:{REVEALS_FIELD}"
_APPLIED, _ENTRIES = ("metadata", "annotations", LAST_APPLIED), ("metadata", "managedFields")


class Reveal(Struct, frozen=True, kw_only=True, omit_defaults=True, rename="camel"):
    """One revealed field. It records names only, never a value."""

    path: str
    # The deployer removes all that lies below the first `scope` steps of the path.
    scope: int
    # Whether the field is listed in last-applied.
    last_applied: bool = False
    # The manager to whose Apply entry the field is moved, if any.
    heir: str = ""
    # The first `planted` steps of the path lead to what was added to last-applied. 0 if nothing
    # was.
    planted: int = 0
    # The field in `managedFields`, and the entries that owned it, each cut down to it.
    member: Member = ()
    owners: tuple[Object, ...] = ()

    def overlaps(self, path: Path) -> bool:
        """Whether the deployer's removal of this field would touch `path`."""
        scope = parse_path(self.path)[: self.scope]
        return is_within(path, scope) or is_within(scope, path)


class _Record(Struct, omit_defaults=True):
    version: int
    reveals: tuple[Reveal, ...] = ()
    # The object had no last-applied annotation before.
    invented: bool = False


def reveals_of(obj: Object) -> list[Reveal]:
    """Lists the recorded reveals, oldest first. `obj` must have its `managedFields` as stored."""
    owned = (entry["fieldsV1"][_OWNED] for entry in _entries(obj) if _has_record(entry))
    texts = [name.removeprefix("f:") for node in owned for name in node]
    texts.append(_applied(obj, marked=True).get(REVEALS_FIELD))
    return [reveal for text in texts for reveal in _decoded(text).reveals]


def standing_reveals(obj: Object) -> list[Reveal]:
    """Lists the reveals that still work. A later write takes a field back from the deployer."""

    def stands(reveal: Reveal) -> bool:
        owners = {identity_of(e) for e in _entries(obj) if _members_at(e, reveal.member)}
        return owners == {identity_of(_heir(reveal, obj))}

    return [reveal for reveal in reveals_of(obj) if not reveal.heir or stands(reveal)]


def unrevealed(obj: Object) -> Object:
    """The object as it would be if nothing had been revealed."""
    reveals = reveals_of(obj)
    if not reveals:
        return obj
    entries = [kept for entry in _entries(obj) for kept in less(entry, _record_members(entry))]
    for reveal in reversed(reveals):
        entries = _moved_back(entries, reveal, obj) if reveal.heir else entries
    plain = _with_entries(obj, entries)
    if applied := _applied(obj, marked=True):
        invented = _decoded(applied[REVEALS_FIELD]).invented
        plain = with_value(plain, _APPLIED, ABSENT if invented else _text(as_applied(applied)))
    return plain


def as_applied(applied: Object) -> Object:
    """A decoded last-applied annotation as its deployer wrote it."""
    for reveal in reversed(_decoded(applied.get(REVEALS_FIELD)).reveals):
        path = _as_spelt(applied, parse_path(reveal.path)[: reveal.planted])
        if path and len(path) == reveal.planted:
            applied = with_value(applied, path, ABSENT)
    return {name: value for name, value in applied.items() if name != REVEALS_FIELD}


def deployers_last_applied(obj: Object) -> Object:
    """The last-applied annotation without any reveal. Empty if there is none."""
    return as_applied(_applied(obj))


def with_reveals(obj: Object, reveals: Sequence[Reveal], manifest: Object | None = None) -> Object:
    """Returns the object with exactly these reveals, except those whose field is gone.

    `manifest` is used in place of the last-applied annotation, if the object has none.
    """
    plain = unrevealed(obj)
    applied = _applied(plain) or deployers_last_applied(obj) or manifest or {}
    entries, made = _entries(plain), []
    for reveal in reveals:
        path, planted = parse_path(reveal.path), 0
        if value_at(obj, path) is ABSENT:
            continue
        if reveal.last_applied:
            applied, planted = _planted(applied, obj, path)
        noted = replace(reveal, planted=planted)
        if reveal.heir:
            entries, noted = _moved(entries, noted, obj)
        made.append(noted)
    if listed := tuple(reveal for reveal in made if reveal.last_applied):
        record = _encoded(_Record(REVEALS_FORMAT, listed, invented=not _applied(plain)))
        plain = with_value(plain, _APPLIED, _text({**applied, REVEALS_FIELD: record}))
    if moved := tuple(reveal for reveal in made if not reveal.last_applied):
        member = _OWNED, f"f:{_encoded(_Record(REVEALS_FORMAT, moved))}"
        entries = granted(entries, _heir(moved[0], obj), {member})
    return _with_entries(plain, entries)


def _encoded(record: _Record) -> str:
    return msgspec.json.encode(record, order="deterministic").decode()


def _decoded(text: Any) -> _Record:
    """Decodes a record. Anyone can write one, so one that cannot be read counts as empty."""
    try:
        record = msgspec.json.decode(text, type=_Record)
        for reveal in record.reveals:
            parse_path(reveal.path)
    except (msgspec.DecodeError, InputError, TypeError, RecursionError):
        return _Record(REVEALS_FORMAT)
    return record if record.version == REVEALS_FORMAT else _Record(REVEALS_FORMAT)


def _applied(obj: Object, *, marked: bool = False) -> Object:
    """The decoded annotation. With `marked`, it counts only if it holds a record of reveals."""
    text = str(annotations_of(obj).get(LAST_APPLIED, ""))
    if marked and REVEALS_FIELD not in text:
        return {}
    try:
        applied: Object = msgspec.json.decode(text, type=dict)
    except (msgspec.DecodeError, RecursionError):
        return {}
    return {} if marked and REVEALS_FIELD not in applied else applied


def _text(applied: Object) -> str:
    """Encodes the annotation as kubectl does, so that hiding a field restores it exactly."""
    text = json.dumps(applied, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return text.translate({ord(c): f"\\u{ord(c):04x}" for c in "<>&\u2028\u2029"}) + "\n"


def _as_spelt(node: Any, path: Path) -> Path:
    """Follows `path` as far as it exists in a manifest, and returns that part with indexes.

    A manifest may omit part of a list item's key, such as a port's protocol.
    """
    steps: list[Step] = []
    for step in path:
        index = index_in(node, step)
        if index is None and isinstance(step, Key) and isinstance(node, list):
            index = next((i for i, item in enumerate(node) if _abridges(item, step)), None)
        if index is None:
            break
        steps.append(index)
        node = node[index]
    return tuple(steps)


def _abridges(item: Any, key: Key) -> bool:
    given = tuple(pair for pair in key.pairs if isinstance(item, dict) and pair[0] in item)
    return bool(given) and Key(given).matches(item)


def _planted(applied: Object, live: Object, path: Path) -> tuple[Object, int]:
    """Adds the field to last-applied. Also returns the depth at which it was added, or 0."""
    known = _as_spelt(applied, path)
    if len(known) == len(path):
        return applied, 0
    depth = len(known) + 1
    return with_value(applied, (*known, path[depth - 1]), _blank(live, path, depth)), depth


def _blank(live: Object, path: Path, depth: int) -> Any:
    """Builds an empty stand-in for a field.

    An apply needs only names and list keys to remove a field, so no value is ever copied.
    """
    node, step = value_at(live, path[:depth]), path[depth - 1]
    empty = "" if node is None else type(node)()
    blank = _key_fields(node, step) if isinstance(step, Key) else empty
    if depth == len(path):
        return blank
    return with_value(blank, (path[depth],), _blank(live, path, depth + 1))


def _key_fields(item: Object, key: Key) -> Object:
    return {name: item[name] for name, _ in key.pairs}


def _entries(obj: Object) -> list[Object]:
    return maps_in(value_at(obj, _ENTRIES))


def _with_entries(obj: Object, entries: list[Object]) -> Object:
    """Sets `managedFields` in the server's order, which decides who is named as first owner."""
    order = ("operation", "time", "manager", "apiVersion", "subresource")
    entries = sorted(entries, key=lambda entry: [str(entry.get(name) or "") for name in order])
    changed: Object = with_value(obj, _ENTRIES, entries) if entries or _entries(obj) else obj
    return changed


def _has_record(entry: Object) -> bool:
    return isinstance(value_at(entry, ("fieldsV1", _OWNED)), dict)


def _record_members(entry: Object) -> set[Member]:
    return _members_at(entry, (_OWNED,)) if _has_record(entry) else set()


def _heir(reveal: Reveal, obj: Object) -> Object:
    version = {"apiVersion": obj["apiVersion"], "fieldsType": "FieldsV1"}
    return {"manager": reveal.heir, "operation": "Apply", **version}


def _moved(entries: list[Object], reveal: Reveal, obj: Object) -> tuple[list[Object], Reveal]:
    """Moves all ownership of a field to the deployer, as an apply spares what others own."""
    path = parse_path(reveal.path)
    member = tuple(
        f"k:{json.dumps(_key_fields(value_at(obj, path[:depth]), step), sort_keys=True)}"
        if isinstance(step, Key)
        else f"f:{step}"
        for depth, step in enumerate(path, 1)
    )
    member = tuple(map(_normal, member))
    shares = [(entry, _members_at(entry, member)) for entry in entries]
    owners = tuple(owning(entry, share) for entry, share in shares if share)
    taken = {each for _, share in shares for each in share}
    rest = [kept for entry, share in shares for kept in less(entry, share)]
    own = {each[: len(member)] for each in taken} or {member}
    noted = replace(reveal, member=member, owners=owners)
    return granted(rest, _heir(reveal, obj), taken | own), noted


def _moved_back(entries: list[Object], reveal: Reveal, obj: Object) -> list[Object]:
    """Gives the field back to its owners, except the parts that the deployer no longer owns."""
    heir = identity_of(_heir(reveal, obj))
    shares = [
        (entry, _members_at(entry, reveal.member) if identity_of(entry) == heir else set())
        for entry in entries
    ]
    held = {each for _, share in shares for each in share}
    entries = [kept for entry, share in shares for kept in less(entry, share)]
    for owner in reveal.owners:
        entries = granted(entries, owner, members_of(owner) & held)
    return entries


def _members_at(entry: Object, member: Member) -> set[Member]:
    """The entry's members at and below `member`."""
    return {m for m in members_of(entry) if tuple(map(_normal, m[: len(member)])) == member}


@lru_cache(maxsize=4096)
def _normal(name: str) -> str:
    """Normalizes a list item's key, which is JSON that the server escapes in its own way."""
    try:
        key = json.loads(name[2:]) if name.startswith("k:") else None
    except (ValueError, RecursionError):
        return name
    return f"k:{json.dumps(key, sort_keys=True, separators=(',', ':'))}" if key else name
