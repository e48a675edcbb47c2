"""A folder of YAML, JSON and Jsonnet files."""

import re
from collections.abc import Iterator
from pathlib import Path

from undrift.model import globs
from undrift.model.errors import InputError, RenderError
from undrift.model.yaml.reader import Document, check_size, read_documents
from undrift.render import jsonnet
from undrift.render.output import read_objects
from undrift.render.result import Rendered, joined
from undrift.sources.argocd.repo_server.job import Job

_EXTENSIONS = (".yaml", ".yml", ".json", ".jsonnet")
_SKIP = b"+argocd:skip-file-rendering"
_NEAR_SIGNS = (re.compile(rb"(?im)^apiVersion\b"), re.compile(rb"(?im)^kind\b"))
_SIGNS_OF_A_MANIFEST = (b"apiVersion:", b"kind:", b"metadata:")
_LFS_POINTER = b"version https://git-lfs.github.com/spec/"


def render(job: Job) -> Rendered:
    parts = []
    for name, path in _files(job):
        if not name.endswith(".jsonnet"):
            parts.append(_read(name, path))
        elif "jsonnet" not in job.settings.disabled:
            parts.append(_evaluate(job, name))
    return joined(parts)


def _evaluate(job: Job, name: str) -> Rendered:
    options = job.source.directory.jsonnet
    variables: dict[str, dict[str, str]] = {}
    for prefix, given in (("ext", options.ext_vars), ("tla", options.tlas)):
        for variable in given:
            argument = f"{prefix}_{'codes' if variable.code else 'vars'}"
            variables.setdefault(argument, {})[variable.name] = job.expand(variable.value)
    libraries = [job.checkout.name(job.checkout.locate(lib.lstrip("/"))) for lib in options.libs]
    # The last library wins, and all of them win over the app's folder.
    folders = [*reversed(libraries), job.folder_name]
    return jsonnet.evaluate(job.checkout, name, folders, variables, job.fetcher)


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


def _read(name: str, path: Path) -> Rendered:
    """Reads one file. It skips YAML that is no manifest, such as a values file."""
    check_size(path.stat().st_size, name)
    data = path.read_bytes()
    if _SKIP in data:
        return Rendered()
    if data.startswith(_LFS_POINTER):
        raise RenderError(f"{name} is kept in Git LFS: pass --checkout or --argocd-server")
    strict = name.endswith(".json") or all(sign in data for sign in _SIGNS_OF_A_MANIFEST)
    try:
        documents = read_documents(data, name)
    except InputError:
        if strict:
            raise
        return _skipped(name, data)
    if not strict and documents and not _has_kind(documents[0]):
        return _skipped(name, data)
    return read_objects(documents, name)


def _skipped(name: str, data: bytes) -> Rendered:
    return Rendered(skipped=(name,) if all(sign.search(data) for sign in _NEAR_SIGNS) else ())


def _has_kind(document: Document) -> bool:
    return isinstance(document.value, dict) and bool(document.value.get("kind"))
