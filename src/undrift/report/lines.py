"""An object as lines of YAML, each with its path and, for a live object, its managers."""

from collections.abc import Callable, Iterator
from typing import Any

from msgspec import Struct
from msgspec.structs import asdict, replace

from undrift.cluster.live import Live
from undrift.compare.attribution import Attribution
from undrift.compare.ownership import Entry, FieldSet, Ownership, member_step, step_of
from undrift.compare.schema import ANY, Shape
from undrift.model.objects import Object
from undrift.model.paths import Key, Path
from undrift.model.policy import Policy
from undrift.model.report import Actor
from undrift.model.yaml.writer import display
from undrift.scan.attribution.change import Author
from undrift.scan.views import live_view


class Line(Struct, frozen=True):
    """One line of YAML, with the path of the innermost field or item on it."""

    text: str
    path: Path


class Owner(Struct, frozen=True, rename="camel"):
    """A line's manager. `time` is its last write to the object, so the latest possible."""

    manager: str
    actor: Actor
    time: str | None
    user: str | None = None
    impersonated: str | None = None
    changed_at: str | None = None


class BlamedLine(Struct, frozen=True):
    """A line and its owners, with deployers last. A line that nobody owns has none."""

    text: str
    path: Path
    owners: tuple[Owner, ...] = ()


def yaml_lines(obj: Object, shape: Shape) -> list[Line]:
    """`obj` as lines of YAML, each with its path."""
    return [Line(text, path) for text, path, _ in _block(obj, shape, (), ())]


def blame_lines(
    live: Live,
    shape: Shape,
    policy: Policy,
    obj: Object | None = None,
    author: Callable[[Entry, Path], Author] | None = None,
) -> list[BlamedLine]:
    """The lines of `obj`, a masked view of `live`, each with its owners."""
    obj = live_view(live) if obj is None else obj
    attribution = Attribution(Ownership(live.managed_fields()), live.body(), policy)
    ownership = attribution.ownership
    named = {e: Owner(e.manager, attribution.actor(e), e.time) for e in ownership.entries}
    entries = sorted(named, key=lambda entry: named[entry].actor == "deployer")

    def owner(entry: Entry, path: Path) -> Owner:
        return replace(named[entry], **asdict(author(entry, path))) if author else named[entry]

    return [
        BlamedLine(
            text,
            path,
            tuple(owner(e, path) for e in _owners(ownership, entries, obj, shape, indexes)),
        )
        for text, path, indexes in _block(obj, shape, (), ())
    ]


# The path by map keys and list indexes alone, which tells apart items that share a key.
_Indexes = tuple[str | int, ...]
_Row = tuple[str, Path, _Indexes]


def _block(node: Any, shape: Shape, path: Path, indexes: _Indexes) -> Iterator[_Row]:
    if isinstance(node, dict):
        for name, value in node.items():
            yield from _field(name, value, shape.field(name), (*path, name), (*indexes, name))
        return
    for index, item in enumerate(node):
        key = Key.of(item, shape.keys) if shape.keys and isinstance(item, dict) else None
        place = (*path, key if key and key.pairs else index), (*indexes, index)
        if not _is_block(item):
            yield from ((text, *place) for text in _split(display([item])))
            continue
        lead = "- "
        for text, inner_path, inner_indexes in _block(item, shape.item, *place):
            yield text and lead + text, inner_path, inner_indexes
            lead = "  "


def _field(name: str, value: Any, shape: Shape, path: Path, indexes: _Indexes) -> Iterator[_Row]:
    if not _is_block(value):
        yield from ((text, path, indexes) for text in _split(display({name: value})))
        return
    heading = display({name: None}).removesuffix(" null\n")
    yield from ((text, path, indexes) for text in heading.split("\n"))
    indent = "  " if isinstance(value, dict) else ""
    for text, inner_path, inner_indexes in _block(value, shape, path, indexes):
        yield text and indent + text, inner_path, inner_indexes


def _is_block(value: Any) -> bool:
    return isinstance(value, (dict, list)) and bool(value)


def _split(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n")


def _owners(
    ownership: Ownership, entries: list[Entry], obj: Object, shape: Shape, indexes: _Indexes
) -> list[Entry]:
    """Follows each entry's record down the object, as far as the line or an atomic value."""
    records = {entry: entry.fields for entry in entries}
    node: Any = obj
    for depth, index in enumerate(indexes):
        unstructured = isinstance(node, list) or shape.atomic or shape is ANY
        if depth and unstructured and not any(records.values()):
            break
        found = {
            entry: _child(ownership, record, index, node[index], shape, top=not depth)
            for entry, record in records.items()
        }
        records = {entry: record for entry, record in found.items() if record is not None}
        node, shape = node[index], shape.field(index) if isinstance(index, str) else shape.item
    return [entry for entry, record in records.items() if not record or "." in record]


def _child(
    ownership: Ownership, record: FieldSet, index: str | int, value: Any, shape: Shape, *, top: bool
) -> FieldSet | None:
    if isinstance(index, str):
        found = ownership.child(record, index)
        # Server-side apply records a Secret's keys where the manifest had them.
        written = ownership.child(record, "stringData") if top and index == "data" else None
        return found if written is None else {**written, **(found or {})}
    if shape.keys and isinstance(value, dict):
        return ownership.child(record, Key.of(value, shape.keys))
    # With no schema, the record itself says how the list is keyed.
    keys = (step for step in map(step_of, record) if shape is ANY and isinstance(step, Key))
    return ownership.child(record, next((k for k in keys if k.matches(value)), member_step(value)))
