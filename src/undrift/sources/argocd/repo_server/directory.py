"""A folder of YAML, JSON and Jsonnet files."""

import re
from collections.abc import Iterator
from pathlib import Path

from undrift.model import globs
from undrift.model.errors import InputError, RenderError
from undrift.model.objects import Desired
from undrift.model.yaml.reader import Document, check_size, read_documents
from undrift.render.output import objects_in
from undrift.sources.argocd.repo_server import jsonnet
from undrift.sources.argocd.repo_server.job import Job, Rendered

_EXTENSIONS = (".yaml", ".yml", ".json", ".jsonnet")
_SKIP = b"+argocd:skip-file-rendering"
_NEAR_SIGNS = (re.compile(rb"(?im)^apiVersion\b"), re.compile(rb"(?im)^kind\b"))
_SIGNS_OF_A_MANIFEST = (b"apiVersion:", b"kind:", b"metadata:")
_LFS_POINTER = b"version https://git-lfs.github.com/spec/"


def render(job: Job) -> Rendered:
    objects: list[Desired] = []
    skipped = []
    for name, path in _files(job):
        if not name.endswith(".jsonnet"):
            objects += (found := _read(name, path)) or []
            if found is None and all(mark.search(path.read_bytes()) for mark in _NEAR_SIGNS):
                skipped.append(name)
        elif "jsonnet" not in job.settings.disabled:
            objects += jsonnet.evaluate(job, name)
    return Rendered(tuple(objects), skipped=tuple(skipped))


def _files(job: Job) -> Iterator[tuple[str, Path]]:
    options, folder = job.source.directory, job.folder
    for path in job.checkout.files(folder) if options.recurse else sorted(folder.iterdir()):
        inner = path.relative_to(folder).as_posix()
        if not (options.disable_extension_filter or inner.endswith(_EXTENSIONS)):
            continue
        if options.exclude and globs.matches(options.exclude, inner):
            continue
        if options.include and not globs.matches(options.include, inner):
            continue
        name = job.checkout.name(path)
        if (real := job.checkout.locate(name)).is_file():
            yield name, real


def _read(name: str, path: Path) -> list[Desired] | None:
    """None for YAML that is no manifest, as a values file beside the manifests would be."""
    check_size(path.stat().st_size, name)
    data = path.read_bytes()
    if _SKIP in data:
        return []
    if data.startswith(_LFS_POINTER):
        raise RenderError(f"{name} is kept in Git LFS: pass --checkout or --argocd-server")
    strict = name.endswith(".json") or all(sign in data for sign in _SIGNS_OF_A_MANIFEST)
    try:
        documents = read_documents(data, name)
    except InputError:
        if strict:
            raise
        return None
    if not strict and documents and not _has_kind(documents[0]):
        return None
    return objects_in(documents, name)


def _has_kind(document: Document) -> bool:
    return isinstance(document.value, dict) and bool(document.value.get("kind"))
