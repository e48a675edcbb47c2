"""Edits through a kustomization's own fields: images, replicas, labels and generators."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any

from undrift.adopt.files import Draft
from undrift.adopt.kustomize.overlay import Overlay
from undrift.adopt.operations import Operation
from undrift.model.images import Image
from undrift.model.objects import Object
from undrift.model.paths import ABSENT, Path, value_at, with_value

_SHARED_MAPS = {"labels": "commonLabels", "annotations": "commonAnnotations"}


def set_entries(overlay: Overlay, manifest: Object, step: Operation) -> Iterator[Draft]:
    """Edits of what the kustomization says already."""
    name = overlay.inner_name(manifest)
    if is_image(step):
        old, new = Image.of(step.old), Image.of(step.new)
        for index, entry in overlay.listed("images", dict):
            if old.name == (entry.get("newName") or entry.get("name")):
                yield overlay.with_entry("images", index, _image_entry(entry, old, new))
    elif is_replicas(step):
        for index, entry in overlay.listed("replicas", dict):
            if str(entry.get("name")) in manifest["metadata"]["name"]:
                yield overlay.with_entry("replicas", index, entry | {"count": step.new})
    elif _is_data(manifest, step):
        for index, entry in overlay.listed("configMapGenerator", dict):
            if entry.get("name") == name:
                for key, value in _data_changes(step):
                    yield from _generated(overlay, index, entry, key, value)
    elif len(step.place) > 2 and step.place[-2] in _SHARED_MAPS:
        holders: list[Path] = [(_SHARED_MAPS[str(step.place[-2])],)]
        holders += [("labels", index, "pairs") for index, _ in overlay.listed("labels", dict)]
        for path in ((*holder, step.place[-1]) for holder in holders):
            if step.old is not ABSENT and value_at(overlay.value, path) == step.old:
                yield overlay.with_value(with_value(overlay.value, path, step.new))


def new_entries(overlay: Overlay, manifest: Object, step: Operation) -> Iterator[Draft]:
    name = overlay.inner_name(manifest)
    if is_image(step):
        old, new = Image.of(step.old), Image.of(step.new)
        yield overlay.with_entry("images", None, _image_entry({"name": old.name}, old, new))
    elif is_replicas(step):
        yield overlay.with_entry("replicas", None, {"name": name, "count": step.new})
    elif _is_data(manifest, step) and step.new is not ABSENT:
        generators = (entry for _, entry in overlay.listed("configMapGenerator", dict))
        is_generated = not str(manifest["metadata"]["name"]).endswith(name)
        if is_generated and all(entry.get("name") != name for entry in generators):
            literals = [_literal(key, value) for key, value in _data_changes(step)]
            entry = {"name": name, "behavior": "merge", "literals": literals}
            yield overlay.with_entry("configMapGenerator", None, entry)


def is_image(step: Operation) -> bool:
    return step.place[-1] == "image" and isinstance(step.old, str) and isinstance(step.new, str)


def is_replicas(step: Operation) -> bool:
    return step.place == ("spec", "replicas") and isinstance(step.new, int)


def _is_data(manifest: Object, step: Operation) -> bool:
    return manifest["kind"] == "ConfigMap" and step.place[0] == "data"


def _data_changes(step: Operation) -> list[tuple[str, Any]]:
    """Lists the data keys that a step changes, with their new values.

    A step that adds the first key, or removes the last, is at `data` itself.
    """
    if len(step.place) > 1:
        return [(str(step.place[1]), step.new)]
    return list(step.new.items()) if step.new is not ABSENT else [(k, ABSENT) for k in step.old]


def _image_entry(entry: Object, old: Image, new: Image) -> Object:
    """Writes an image as an entry of `images`.

    A tag alone drops the digest, and a digest alone the tag.
    """
    result = dict(entry)
    parts = {"newName": new.name} if new.name != old.name else {}
    if (new.tag, new.digest) != (old.tag, old.digest):
        parts |= {"newTag": new.tag, "digest": new.digest}
    for field, part in parts.items():
        is_needed = part and (field, part) != ("newName", entry.get("name"))
        result = with_value(result, (field,), part if is_needed else ABSENT)
    return result


def _literal(key: str, value: str) -> str:
    """Writes a generator's literal. Kustomize takes one pair of quotes off a literal."""
    return f'{key}="{value}"' if _quote_of(value) else f"{key}={value}"


def _quote_of(text: str) -> str:
    """The quote that is at both ends of the text, if any."""
    return text[0] if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"" else ""


def _generated(
    overlay: Overlay, index: int, entry: Object, key: str, value: Any
) -> Iterator[Draft]:
    """Edits the literal or the file from which one key of a generated ConfigMap comes."""

    def with_item(field: str, at: int, item: Any) -> Draft:
        edited = with_value(entry, (field, at), item)
        edited = edited if edited[field] else with_value(edited, (field,), ABSENT)
        return overlay.with_entry("configMapGenerator", index, edited)

    literals = entry.get("literals") or []
    for at, literal in enumerate(literals):
        name, _, old = literal.partition("=")
        if name == key:
            quote = _quote_of(old)
            if value is not ABSENT:
                value = f"{key}={quote}{value}{quote}" if quote else _literal(key, value)
            yield with_item("literals", at, value)
            return
    for at, source in enumerate(entry.get("files") or []):
        name, _, path = source.rpartition("=")
        if (name or PurePosixPath(path).name) == key:
            if value is ABSENT:
                yield with_item("files", at, ABSENT)
            elif file := overlay.own_file(path):
                yield overlay.with_text(file, value)
            return
    yield from _in_env_files(overlay, entry, key, value, may_add=not literals)
    if value is not ABSENT:
        yield with_item("literals", len(literals), _literal(key, value))


def _in_env_files(
    overlay: Overlay, entry: Object, key: str, value: Any, *, may_add: bool
) -> Iterator[Draft]:
    names = [*(entry.get("envs") or []), entry.get("env")]
    files = [file for name in reversed(names) if (file := overlay.own_file(name))]
    for file in files:
        text = overlay.text(file)
        if line := re.search(rf"^[ \t]*{re.escape(key)}=([^\r\n]*)\r?\n?", text, re.MULTILINE):
            start, end = line.span() if value is ABSENT else line.span(1)
            yield overlay.with_text(
                file, text[:start] + ("" if value is ABSENT else value) + text[end:]
            )
            return
    if files and may_add and value is not ABSENT:
        text = overlay.text(files[0])
        newline = "\r\n" if "\r\n" in text else "\n"
        is_ended = text.endswith("\n") or not text
        added = f"{key}={value}{newline}" if is_ended else f"{newline}{key}={value}"
        yield overlay.with_text(files[0], text + added)
