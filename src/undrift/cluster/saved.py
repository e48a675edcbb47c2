"""Reads what `kubectl get -o yaml` or `-o json` saved. No message quotes a value."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Raw, Struct

from undrift.cluster.live import Live
from undrift.model.errors import InputError
from undrift.model.manifest_files import EXTENSIONS, read_bytes
from undrift.model.reading import check_size
from undrift.model.yaml.reader import gc_paused, read_documents

HOW_TO_SAVE = "kubectl get KINDS -o yaml --show-managed-fields"


class _Metadata(Struct, rename="camel"):
    """The fields that a saved object must have, since later code relies on them."""

    name: str
    namespace: str = ""
    labels: dict[str, str] | None = None
    annotations: dict[str, str] | None = None
    managed_fields: list[dict[str, Raw]] | None = None


class _Item(Struct, rename="camel"):
    metadata: _Metadata
    api_version: str = ""
    kind: str = ""


class _ListMetadata(Struct):
    # A name tells an object from a list: a custom kind may be called AllowList, and have `items`.
    name: str = ""
    token: str | None = msgspec.field(name="continue", default=None)


class _List(Struct, rename="camel"):
    # Required: kubectl prints `kind` after the items, so a file that was cut short has none.
    kind: str
    items: list[Raw] | None
    api_version: str = ""
    metadata: _ListMetadata | None = None


_decode_item = msgspec.json.Decoder(_Item).decode
_decode_list = msgspec.json.Decoder(_List).decode


def read_saved(location: str) -> list[Live]:
    """Reads saved objects from a file, a whole folder or `-`. Raises InputError."""
    try:
        with gc_paused():
            return [live for name, data in _files(location) for live in _objects(data, name)]
    except OSError as error:
        name = error.filename or location
        raise InputError(f"cannot read the snapshot {name}: {error.strerror}") from None


def _files(location: str) -> Iterator[tuple[str, bytes]]:
    if location == "-":
        yield "standard input", read_bytes("-")
        return
    root = Path(location)
    for path in _walk(root) if root.is_dir() else [root]:
        check_size(path.stat().st_size, str(path))
        yield str(path), path.read_bytes()


def _walk(folder: Path) -> Iterator[Path]:
    """Walks a folder. It fails on one that cannot be read, or objects would seem missing."""
    for path in sorted(folder.iterdir()):
        if path.name.startswith("."):
            continue
        if path.is_dir():
            yield from _walk(path)
        elif path.suffix.lower() in EXTENSIONS:
            yield path


def _objects(data: bytes, name: str) -> Iterator[Live]:
    if listed := _as_json_list(data):
        yield from _items(listed, name)
        return
    for document in read_documents(data, name):
        where = f"{name}:{document.line}"
        for value in document.value if isinstance(document.value, list) else [document.value]:
            yield from _document(value, where)


def _as_json_list(data: bytes) -> _List | None:
    """Splits a JSON list into items without decoding them, which is quick."""
    try:
        listed = _decode_list(data)
        if not data.isascii():
            data.decode()
    except (msgspec.DecodeError, ValueError, RecursionError):
        return None
    named = listed.metadata is not None and listed.metadata.name
    return listed if listed.kind.endswith("List") and not named else None


def _document(value: Any, where: str) -> Iterator[Live]:
    encoded = msgspec.json.encode(value)
    if isinstance(value, dict) and "items" in value and not _is_named(value):
        listed = _as_json_list(encoded)
        if listed is None:
            problem = "a List with no kind, or items that are no list: the file may be cut short"
            raise InputError(f"{where}: {problem}; save it again with `{HOW_TO_SAVE}`")
        yield from _items(listed, where)
    else:
        yield _live(encoded, where)


def _is_named(value: dict[str, Any]) -> bool:
    return isinstance(value.get("metadata"), dict) and bool(value["metadata"].get("name"))


def _items(listed: _List, where: str) -> Iterator[Live]:
    if listed.metadata and listed.metadata.token:
        raise InputError(f"{where}: only one page of a list: save it with `{HOW_TO_SAVE}`")
    # The items of a raw list, such as a PodList, do not repeat its type.
    kind = listed.kind.removesuffix("List")
    for number, raw in enumerate(listed.items or (), 1):
        compact = msgspec.json.format(raw, indent=-1)
        yield _live(compact, f"{where}: item {number}", listed.api_version if kind else "", kind)


def _live(encoded: bytes, where: str, api_version: str = "", kind: str = "") -> Live:
    try:
        item = _decode_item(encoded)
        live = Live(item.api_version or api_version, item.kind or kind, encoded)
        problem = "" if live.api_version and live.kind else "it has no apiVersion or no kind"
    except msgspec.ValidationError as error:
        problem = str(error)
    if problem:
        hint = f"save a snapshot with `{HOW_TO_SAVE}`"
        raise InputError(f"{where}: not a live object ({problem}): {hint}")
    return live
