"""The kustomization that Flux builds: the folder's own or a generated one, with the overrides."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from undrift.model.errors import RenderError
from undrift.render.kustomize import kustomization_in
from undrift.sources.flux.objects import Overrides


def generated(folder: Path) -> dict[str, Any]:
    """Makes the kustomization for a folder that has none. kustomize refuses an empty one."""
    resources = [f"./{path.relative_to(folder).as_posix()}" for path in _manifests(folder)]
    return {"resources": resources} if resources else {"namespace": "_placeholder"}


def _manifests(folder: Path) -> Iterator[Path]:
    """Each YAML file below `folder`. A folder that has a kustomization is a single entry."""
    for entry in sorted(folder.iterdir(), key=bytes):
        if entry.is_dir():
            yield from [entry] if kustomization_in(entry) else _manifests(entry)
        elif entry.name.endswith((".yaml", ".yml")):
            yield entry


def with_overrides(own: dict[str, Any], folder: Path, given: Overrides) -> dict[str, Any]:
    """Adds the overrides to `own`, the kustomization in `folder`, which may be empty."""
    # kustomize ignores the case of keys, so an override must too.
    edited = {key.lower(): value for key, value in own.items()}
    if kustomization_in(folder) is None:
        edited = generated(folder)
    elif not edited.get("resources"):
        edited["buildmetadata"] = ["originAnnotations"]
    changes = {
        "namespace": given.target_namespace,
        "nameprefix": given.name_prefix,
        "namesuffix": given.name_suffix,
        "buildmetadata": list(given.build_metadata),
        "patches": [*_entries(edited, "patches"), *given.patches],
        "components": [*_entries(edited, "components"), *_components(folder, given)],
        "images": _images(_entries(edited, "images"), given),
    }
    return edited | {key: value for key, value in changes.items() if value}


def _entries(kustomization: dict[str, Any], key: str) -> list[Any]:
    entries = kustomization.get(key) or []
    if not isinstance(entries, list):
        raise RenderError(f"{key} must be a list")
    return entries


def _components(folder: Path, given: Overrides) -> list[str]:
    if given.ignore_missing_components:
        return [name for name in given.components if (folder / name).exists()]
    return list(given.components)


def _images(own: list[Any], given: Overrides) -> list[Any]:
    """Merges each image override into the entry of its name.

    A tag and a digest replace each other.
    """
    images = list(own)
    for image in given.images:
        names = [entry.get("name") if isinstance(entry, dict) else None for entry in images]
        if image.get("name") not in names:
            images.append(image)
            continue
        at, change = names.index(image.get("name")), {k: v for k, v in image.items() if v}
        replaced = ("newTag", "digest") if change.keys() & {"newTag", "digest"} else ()
        images[at] = {k: v for k, v in images[at].items() if k not in replaced} | change
    return images
