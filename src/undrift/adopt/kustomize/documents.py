"""Edits of an overlay's own resources and patches, and new patches."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from msgspec import Struct

from undrift.adopt.editor import Task
from undrift.adopt.files import Draft
from undrift.adopt.kustomize.overlay import Overlay
from undrift.adopt.merge_patch import extended, patch_for
from undrift.adopt.operations import Operation, Place, carried, operations
from undrift.adopt.text.splice import rewrite
from undrift.model.objects import Object
from undrift.model.paths import ABSENT, is_within, value_at, with_value
from undrift.model.yaml.reader import read_documents
from undrift.model.yaml.writer import dump
from undrift.sources.declarations import declared_in


class Patch(Struct, frozen=True):
    """One of the overlay's patches. `saved` takes a new value for it, and gives the new draft."""

    value: Any
    saved: Callable[[Any], Draft]


def in_resources(overlay: Overlay, task: Task) -> Iterator[Draft]:
    """Proposes edits of the files in which the overlay declares the object itself."""
    manifest = task.source.manifest
    for _, name in overlay.listed("resources", str):
        file = overlay.own_file(name)
        if file is None:
            continue
        text = overlay.text(file)
        for index, document in enumerate(read_documents(text, file.name)):
            for place, written in declared_in(document.value, manifest["kind"]):
                if written["metadata"].get("name") == overlay.inner_name(manifest):
                    value = with_value(document.value, place, carried(manifest, task.goal, written))
                    yield overlay.with_text(file, rewrite(text, value, index))


def patches_of(overlay: Overlay, manifest: Object) -> list[Patch]:
    """Lists the overlay's patches of an object. The last comes first, as it overrides the rest."""
    found: list[Patch] = []
    for field in ("patchesStrategicMerge", "patches", "patchesJson6902"):
        for index, entry in overlay.listed(field, object):
            spelt = entry if isinstance(entry, dict) else {"path": entry, "patch": entry}
            save: Callable[[str], Draft]
            if file := overlay.own_file(spelt.get("path")):
                text, save = overlay.text(file), partial(overlay.with_text, file)
            else:
                text, save = (
                    str(spelt.get("patch") or ""),
                    partial(_inline, overlay, field, index, entry),
                )
            for number, document in enumerate(read_documents(text, "a patch")):
                if _is_for(spelt.get("target"), document.value, manifest):
                    found.append(Patch(document.value, partial(_saved, save, text, number)))
    return found[::-1]


def _inline(overlay: Overlay, field: str, index: int, entry: Any, text: str) -> Draft:
    return overlay.with_entry(
        field, index, entry | {"patch": text} if isinstance(entry, dict) else text
    )


def _saved(save: Callable[[str], Draft], text: str, number: int, value: Any) -> Draft:
    return save(rewrite(text, value, number))


def _is_for(target: Any, patch: Any, manifest: Object) -> bool:
    """Whether a patch may apply to the object.

    It errs towards yes: the proof turns down an edit that reaches another object.
    """
    if isinstance(target, dict):
        kind, name = target.get("kind"), target.get("name")
    elif isinstance(patch, dict):
        kind, name = patch.get("kind"), value_at(patch, ("metadata", "name"))
    else:
        return False
    is_pattern = not isinstance(name, str) or re.search(r"[*+|\[(\\^$]", name)
    named = is_pattern or name in manifest["metadata"]["name"]
    return kind in (None, manifest["kind"]) and bool(named) and isinstance(patch, (dict, list))


def in_set_fields(patches: list[Patch], task: Task) -> Iterator[Draft]:
    """Proposes to change or drop the value in a patch that sets the field already."""
    old, steps = task.source.manifest, list(operations(task.source.manifest, task.goal))
    for patch in patches:
        if isinstance(patch.value, list):
            value = _with_values(patch.value, old, task.goal, steps)
        else:
            value = carried(old, task.goal, patch.value)
            if any(step.old is ABSENT for step in operations(patch.value, value)):
                continue
        if value != patch.value:
            yield patch.saved(value)


def _with_values(patch: list[Any], old: Object, new: Object, steps: list[Operation]) -> list[Any]:
    """A JSON patch, with the changes made to the values that it sets."""
    result = []
    for entry in patch:
        place = _place(old, entry) if isinstance(entry, dict) and "value" in entry else None
        inside = [step for step in steps if place and is_within(step.place, place)]
        inside = [step for step in inside if step.place != place or step.old is not ABSENT]
        if not inside or not place or entry.get("op") == "test":
            result.append(entry)
        elif inside[0].place != place or inside[0].new is not ABSENT:
            value = carried(value_at(old, place), value_at(new, place), entry["value"])
            result.append(entry | {"value": value})
    return result


def _place(node: Any, entry: Object) -> Place | None:
    """What an operation's pointer leads to. For `-`, the item that it appended."""
    place: list[str | int] = []
    for word in str(entry.get("path")).split("/")[1:]:
        step: str | int = word.replace("~1", "/").replace("~0", "~")
        if isinstance(node, list):
            if not word.isdecimal() and entry["value"] not in node:
                return None
            step = int(word) if word.isdecimal() else node.index(entry["value"])
        place.append(step)
        node = value_at(node, (step,))
    return tuple(place)


def in_merge_patches(overlay: Overlay, patches: list[Patch], task: Task) -> Iterator[Draft]:
    """Proposes to extend each patch of the object, and then to add a new one."""
    old = task.source.manifest
    for patch in patches:
        if isinstance(patch.value, dict):
            yield patch.saved(extended(patch.value, old, task.goal, task.shape))
    for patch in patches:
        if isinstance(patch.value, list):
            yield patch.saved([*patch.value, *_json_patch(task)])
    name = overlay.inner_name(old)
    merge = with_value(patch_for(old, task.goal, task.shape), ("metadata", "name"), name)
    for body in (merge, _json_patch(task)):
        for scope in ({}, {"namespace": old["metadata"].get("namespace", "")}):
            target = {"kind": old["kind"], "name": name, **scope}
            yield overlay.with_entry("patches", None, {"target": target, "patch": dump(body)})


def _json_patch(task: Task) -> list[Object]:
    """Proposes a JSON patch, for what a merge cannot say, such as two items with one key."""
    entries: list[Object] = []
    for step in operations(task.source.manifest, task.goal):
        words = [str(word).replace("~", "~0").replace("/", "~1") for word in step.place]
        siblings = value_at(task.source.manifest, step.place[:-1])
        pointer = "/" + "/".join(words)
        is_end = isinstance(siblings, list) and step.place[-1] == len(siblings)
        if is_end and not any(e["path"] == f"/{'/'.join(words[:-1])}/-" for e in entries):
            pointer = f"/{'/'.join(words[:-1])}/-"
        verb = "add" if step.old is ABSENT else "remove" if step.new is ABSENT else "replace"
        entries.append(
            {"op": verb, "path": pointer} | ({} if verb == "remove" else {"value": step.new})
        )
    return entries
