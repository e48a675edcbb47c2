"""Finds the render that Argo CD holds for an app with `manifest-generate-paths`.

If a commit changes nothing below those paths, Argo CD files its old render under the new commit,
and syncs that too. It renders anew when its cache expires. Its status shows neither, so the live
objects have to tell which render it has.
"""

import posixpath
from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import Any

from msgspec.structs import replace

from undrift.fetch.fetcher import Fetcher
from undrift.model.errors import UndriftError
from undrift.model.objects import Object, Ref, annotations_of
from undrift.sources.argocd.application import Declared
from undrift.sources.argocd.choice import ReadLive, same_manifest
from undrift.sources.argocd.live import last_applied
from undrift.sources.argocd.manifests import Manifests
from undrift.sources.argocd.status import Release

GENERATE_PATHS = "argocd.argoproj.io/manifest-generate-paths"


def candidates(
    raw: Object, declared: Declared, release: Release, fetcher: Fetcher
) -> list[Release]:
    """The newest and the oldest earlier sync whose render Argo CD may have kept for `release`."""
    items = [item.strip() for item in str(annotations_of(raw).get(GENERATE_PATHS, "")).split(";")]
    if not any(items):
        return []
    usual, found = declared.spec.current_sources, []
    synced = [entry.release(usual) for entry in declared.status.history]
    for older in reversed(synced or [declared.deployed.last_synced]):
        if older == release:
            continue
        if older is None or _paths_changed(list(filter(None, items)), older, release, fetcher):
            break
        found.append(older)
    return found[:1] + found[1:][-1:]


def _paths_changed(items: list[str], older: Release, newer: Release, fetcher: Fetcher) -> bool:
    if older.sources != newer.sources:
        return True
    paths = [
        posixpath.normpath(posixpath.join("/", source.path, item))
        for source in newer.sources
        for item in items
        if not source.only_lends_files
    ]
    for source, old, new in zip(newer.sources, older.revisions, newer.revisions, strict=True):
        if old == new:
            continue
        if not source.is_git:
            return True
        try:
            files = fetcher.changed_files(*(fetcher.resolve(source.remote(r)) for r in (old, new)))
        except UndriftError:  # Argo CD could not compare the two commits either.
            return True
        if any(_covers(path, f"/{file}") for path in paths for file in files):
            return True
    return False


def _covers(path: str, file: str) -> bool:
    """Whether `path` is the file, a folder above it, or a glob whose `*` stays within one name."""
    matches = path.count("/") == file.count("/") and fnmatchcase(file, path)
    return matches or file.startswith(f"{path.rstrip('/')}/")


def likeliest(renders: Sequence[Manifests], read_live: ReadLive) -> Manifests:
    """Picks the render that is nearest to what was applied.

    The first of `renders` is the release's own, and the rest are those of its `candidates`.
    """
    own = renders[0]
    differing = _differing(renders)
    if not differing:
        return own
    applied = {ref: last_applied(live) or live for ref, live in read_live(differing).items()}
    distances = [
        sum(
            _distance(render.objects[ref].manifest, applied.get(ref))
            if ref in render.objects
            else ref in applied
            for ref in differing
        )
        for render in renders
    ]
    nearest = [
        r for r, distance in zip(renders, distances, strict=True) if distance == min(distances)
    ]
    best = nearest[-1]
    return replace(
        best,
        release=own.release,
        reused_from=None if best is own else best.release,
        ambiguous=frozenset(_differing(nearest)),
    )


def _differing(renders: Sequence[Manifests]) -> set[Ref]:
    first, *others = (render.objects for render in renders)
    return {
        ref
        for other in others
        for ref in first.keys() | other.keys()
        if not same_manifest(first.get(ref), other.get(ref))
    }


def _distance(desired: Any, applied: Any) -> int:
    """The number of values in `desired` that `applied` does not have."""
    if isinstance(desired, dict):
        theirs = applied if isinstance(applied, dict) else {}
        return sum(_distance(value, theirs.get(key)) for key, value in desired.items())
    if isinstance(desired, list):
        items = dict(enumerate(applied)) if isinstance(applied, list) else {}
        return sum(_distance(value, items.get(index)) for index, value in enumerate(desired))
    return int(desired != applied)
