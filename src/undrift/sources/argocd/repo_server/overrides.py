"""An Application's Kustomize overrides, applied as `kustomize edit` applies them."""

import re
from typing import Any

from undrift.model.errors import RenderError
from undrift.sources.argocd.repo_server.job import Job

Kustomization = dict[str, Any]

_TAGGED = re.compile(r"(.*):([A-Za-z0-9._-]*|\*)")
_KEEP = "*"


def with_overrides(job: Job, original: Kustomization) -> Kustomization:
    given, edited = job.source.kustomize, dict(original)
    names = {"namePrefix": given.name_prefix, "nameSuffix": given.name_suffix}
    edited |= {k: v for k, v in (names | {"namespace": given.namespace}).items() if v}
    if given.images:
        images = [_image(job.expand(text)) for text in given.images]
        edited["images"] = _merge_images(_named(edited, "images", "imageTags"), images)
        edited.pop("imageTags", None)
    if given.replicas:
        counts = {r.name: {"name": r.name, "count": _count(r.count)} for r in given.replicas}
        edited["replicas"] = _by_name(counts | _without(_named(edited, "replicas"), counts))
    if given.common_labels:
        _add_labels(job, edited)
    if given.common_annotations:
        expand = job.expand if given.common_annotations_envsubst else str
        pairs = {key: expand(value) for key, value in given.common_annotations.items()}
        force = given.force_common_annotations
        edited["commonAnnotations"] = _add(
            edited.get("commonAnnotations"), pairs, force, "annotation"
        )
    if given.patches:
        edited["patches"] = [*_list(edited, "patches"), *given.patches]
    if components := _components(job):
        present = _list(edited, "components")
        edited["components"] = present + [c for c in components if c not in present]
    return edited


def _list(kustomization: Kustomization, field: str) -> list[Any]:
    items = kustomization.get(field) or []
    if not isinstance(items, list):
        raise RenderError(f"{field} in the kustomization must be a list")
    return items


def _named(kustomization: Kustomization, *fields: str) -> list[dict[str, Any]]:
    items = [item for field in fields for item in _list(kustomization, field)]
    if not all(isinstance(item, dict) and isinstance(item.get("name"), str) for item in items):
        raise RenderError(f"each of the {fields[0]} in the kustomization must have a name")
    return items


def _without(items: list[dict[str, Any]], taken: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """The items by name, but for the names in `taken`. Of two with one name, the first stays."""
    return {item["name"]: item for item in reversed(items) if item["name"] not in taken}


def _by_name(items: dict[str, dict[str, Any]]) -> list[dict[str, Any]]:
    return [items[name] for name in sorted(items)]


def _count(count: int | str) -> int:
    if not re.fullmatch(r"[0-9]{1,10}", str(count)):
        raise RenderError(f"{count!r} is not a count of replicas")
    return int(count)


def _image(text: str) -> dict[str, str]:
    """Reads `NAME[=NEW-NAME][:TAG][@DIGEST]`."""
    old, renames, new = text.rpartition("=")
    new, _, digest = new.partition("@")
    tagged = _TAGGED.fullmatch(new)
    name, tag = tagged.groups() if tagged else (new, "")
    if text.startswith("-") or "=" in old or not (renames or tagged or digest):
        raise RenderError(
            f"{text!r} is not an image override: write it like nginx=mirror/nginx:1.2"
        )
    names = {"name": old, "newName": name} if renames else {"name": name, "newName": ""}
    return names | {"newTag": tag, "digest": digest}


def _merge_images(present: list[dict[str, Any]], given: list[dict[str, str]]) -> list[Any]:
    """Lays image overrides over a kustomization's own.

    An override replaces the whole entry of its name, except for a part written as `*`.
    """
    before, merged = _without(present, {}), {}
    for image in given:
        old = before.get(image["name"], {})
        parts = {key: old.get(key) if value == _KEEP else value for key, value in image.items()}
        merged[image["name"]] = {key: value for key, value in parts.items() if value}
    return _by_name(before | merged)


def _add_labels(job: Job, edited: Kustomization) -> None:
    given = job.source.kustomize
    pairs = {key: job.expand(value) for key, value in given.common_labels.items()}
    force, templates = given.force_common_labels, given.label_include_templates
    if not given.label_without_selector:
        if templates:
            raise RenderError("labelIncludeTemplates needs labelWithoutSelector")
        edited["commonLabels"] = _add(edited.get("commonLabels"), pairs, force, "label")
        return
    entries = list(_list(edited, "labels"))
    for index, entry in enumerate(entries):
        if not isinstance(entry, dict) or entry.get("includeSelectors"):
            continue
        if bool(entry.get("includeTemplates")) == templates:
            entries[index] = entry | {"pairs": _add(entry.get("pairs"), pairs, force, "label")}
            break
    else:
        entries.append({"pairs": _add(None, pairs, force, "label"), "includeTemplates": templates})
    edited["labels"] = entries


def _add(present: object, pairs: dict[str, str], force: bool, what: str) -> dict[str, Any]:
    kept = present if isinstance(present, dict) else {}
    if not force and (clash := next((key for key in pairs if key in kept), None)):
        raise RenderError(
            f"the {what} {clash} is in the kustomization already: set forceCommon{what.title()}s"
        )
    return kept | {key: _unquoted(value) for key, value in pairs.items()}


def _unquoted(value: str) -> str:
    return value[1:-1] if len(value) > 1 and value[0] == value[-1] == '"' else value


def _components(job: Job) -> list[str]:
    given = job.source.kustomize
    return [
        component
        for component in given.components
        if not given.ignore_missing_components
        or job.checkout.locate(component, job.folder_name).exists()
    ]
