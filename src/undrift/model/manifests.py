"""Turns documents into desired objects, and explains why a document is not a valid one."""

from collections.abc import Iterable, Iterator
from typing import Any

from undrift.model.errors import InputError
from undrift.model.objects import Desired, Notice, Object, Origin
from undrift.model.paths import format_path
from undrift.model.sops import is_encrypted
from undrift.model.yaml.reader import Document, read_documents

_ENCRYPTED = "this is encrypted with SOPS: decrypt it first, as in -f <(sops -d FILE)"
_TYPE_NAMES = {
    type(None): "null",
    bool: "a boolean",
    int: "a number",
    float: "a number",
    str: "a string",
    list: "a list",
    dict: "a map",
}


def read_manifests(data: bytes | str, name: str) -> list[Desired]:
    """The objects of a YAML or JSON file, with Lists flattened. Raises InputError."""
    return manifests_from(read_documents(data, name), name)


def manifests_from(documents: Iterable[Document], name: str) -> list[Desired]:
    return [desired for document in documents for desired in _flatten(document, name)]


def type_name(value: Any) -> str:
    """Names the type of a JSON value, for a message that must not show the value itself."""
    return _TYPE_NAMES.get(type(value), "something else")


def _flatten(document: Document, name: str) -> Iterator[Desired]:
    value, origin = document.value, Origin(name, document.line)
    if isinstance(value, dict) and _is_list(value):
        for item in _items(document, origin):
            yield from _flatten(item, name)
        return
    if problem := _problem(value):
        raise InputError(f"{origin}: {problem}")
    # kubectl would deploy only the last, and a warning would let the other pass as "in sync".
    if {("kind",), ("metadata",)} <= set(document.duplicates):
        raise InputError(f"{origin}: two objects run together: put --- between them")
    warnings = tuple(
        Notice(
            "duplicate-key", f"{origin}: {format_path(path)} is written twice; the last one wins"
        )
        for path in document.duplicates
    )
    yield Desired(value, origin, warnings)


def _is_list(value: Object) -> bool:
    """Tells a List from a custom object whose kind ends in "List", which has a name."""
    kind, metadata = value.get("kind"), value.get("metadata")
    if not isinstance(kind, str) or not kind.endswith("List"):
        return False
    named = isinstance(metadata, dict) and metadata.get("name")
    if "items" not in value:
        return kind == "List" and not named
    items = value["items"]
    whole = isinstance(items, list) and any(isinstance(i, dict) and "metadata" in i for i in items)
    return kind == "List" or not named or whole


def _items(document: Document, origin: Origin) -> Iterator[Document]:
    holder = document.value
    if is_encrypted(holder):
        raise InputError(f"{origin}: {_ENCRYPTED}")
    if "items" not in holder:
        raise InputError(f"{origin}: items is missing from this List")
    if ("items",) in document.duplicates:
        raise InputError(f"{origin}: items is written twice: put --- between the Lists")
    items = [] if holder["items"] is None else holder["items"]
    if not isinstance(items, list):
        raise InputError(f"{origin}: items must be a list, not {type_name(items)}")
    lines = document.item_lines
    if len(lines) != len(items):
        lines = (document.line,) * len(items)
    duplicates: dict[Any, list[Any]] = {}
    for path in document.duplicates:
        if path[0] == "items":
            duplicates.setdefault(path[1], []).append(path[2:])
    # The server leaves the type out of the items of a typed list, such as a ConfigMapList.
    implied = {"apiVersion": holder.get("apiVersion"), "kind": holder["kind"].removesuffix("List")}
    for index, (item, line) in enumerate(zip(items, lines, strict=True)):
        if isinstance(item, dict) and implied["kind"]:
            item = item | {key: value for key, value in implied.items() if not item.get(key)}
        yield Document(item, line, tuple(duplicates.get(index, ())))


def _problem(value: Any) -> str | None:
    if not isinstance(value, dict):
        hint = ": wrap several in `kind: List`, or put --- between them"
        found = type_name(value) + (hint if isinstance(value, list) else "")
        return f"expected a Kubernetes object, but found {found}"
    if is_encrypted(value):
        return _ENCRYPTED
    if problem := _text_problem(value, "apiVersion") or _text_problem(value, "kind"):
        return problem
    parts = value["apiVersion"].split("/")
    if len(parts) > 2 or not parts[-1]:
        return "apiVersion must look like v1 or apps/v1"
    return _metadata_problem(value.get("metadata"))


def _metadata_problem(metadata: Any) -> str | None:
    if metadata is None:
        return "metadata.name is missing"
    if not isinstance(metadata, dict):
        return f"metadata must be a map, not {type_name(metadata)}"
    if metadata.get("generateName") and metadata.get("name") in (None, ""):
        return (
            "metadata.name is missing: an object with only generateName gets a new name each time, "
            "so there is nothing to compare it with"
        )
    problem = _text_problem(metadata, "name", "metadata.")
    if problem or metadata.get("namespace") in (None, ""):
        return problem
    return _text_problem(metadata, "namespace", "metadata.")


def _text_problem(holder: Object, key: str, prefix: str = "") -> str | None:
    value = holder.get(key)
    if value is None or value == "":
        return f"{prefix}{key} is missing"
    if not isinstance(value, str):
        hint = "" if isinstance(value, (dict, list)) else ": put it in quotes"
        return f"{prefix}{key} must be a string, not {type_name(value)}{hint}"
    if "{{" in value:
        return f"{prefix}{key} is a template that is not rendered: pipe `helm template` into -f -"
    return None
