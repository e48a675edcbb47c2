"""Reads desired objects from files, folders and standard input."""

import contextlib
import functools
import os
import re
import stat
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path as FilePath
from typing import Any

import msgspec

from undrift.model.errors import InputError
from undrift.model.manifests import manifests_from
from undrift.model.objects import Desired, Origin, group_of
from undrift.model.paths import Path
from undrift.model.reading import read_file, read_stream, unreadable
from undrift.model.regex import regex
from undrift.model.yaml.reader import Document, decode_text, gc_paused, read_documents

STDIN = "<stdin>"
EXTENSIONS = (".yaml", ".yml", ".json")
# Groups whose objects configure a tool, and are never sent to a cluster.
_TOOL_GROUPS = frozenset(
    {"kustomize.config.k8s.io", "skaffold", "kind.x-k8s.io", "k3d.io", "kpt.dev", "backstage.io"}
)
_KUSTOMIZATIONS = ("kustomization.yaml", "kustomization.yml")
# Shows that a text is meant as a manifest, even though it does not parse.
_TYPE_KEY = regex(r"""apiVersion|^[^\S\n]*["']?kind["']?[^\S\n]*:""", re.MULTILINE)
_LFS_POINTER = b"version https://git-lfs."
_EMPTY = "it holds no object"
_BODY_KEYS = frozenset({"spec", "data", "stringdata", "rules", "subjects", "items"})
_API_VERSION = regex(r"(?:[\w.-]+/)?v[0-9]\w*")

_Identity = tuple[int, int]
# Gives the documents in a file's content. The second argument is the file's name, for messages.
Parse = Callable[[bytes, str], list[Document]]
# Takes the regular files that will be read, in order, and provides a `Parse` for them.
Parsing = Callable[[list[str]], contextlib.AbstractContextManager[Parse]]


def read_files(
    paths: Sequence[str], parsing: Parsing = lambda _: contextlib.nullcontext(read_documents)
) -> tuple[list[Desired], list[str]]:
    """The objects in `paths`, and a note for each thing that was skipped. Raises InputError."""
    objects: list[Desired] = []
    notes: list[str] = []
    files = _files(paths, notes)
    regular = [name for name, named in files if not (named and _is_stream(name))]
    with gc_paused(), parsing(regular) as parse:
        for name, named in files:
            data = read_bytes(name)
            label = STDIN if name == "-" else name
            if data.startswith(_LFS_POINTER):
                raise InputError(f"{label}:1: this is a Git LFS pointer: run `git lfs pull`")
            objects += (_named_file if named else _found_file)(parse, data, label, notes)
    if not objects:
        places = ", ".join("standard input" if path == "-" else path for path in paths)
        skipped = f" ({notes[0]}{', and more' if notes[1:] else ''})" if notes else ""
        raise InputError(f"nothing to compare: no Kubernetes object in {places}{skipped}")
    return objects, notes


def read_bytes(path: str) -> bytes:
    """All of a file or pipe, or of standard input for `-`, within the size limit."""
    if path != "-":
        return read_file(path)
    if sys.stdin is None:
        raise InputError("cannot read standard input: it is closed")
    return read_stream(sys.stdin.buffer, STDIN)


def locate(origin: Origin, path: Path) -> Origin:
    """`origin`, moved to the line of `path`. Unchanged if the file cannot be read again."""
    if origin.line is None or origin.revision is not None or origin.file == STDIN:
        return origin
    try:
        status = FilePath(origin.file).stat()
        if not stat.S_ISREG(status.st_mode):
            return origin
        text = _text(origin.file, (status.st_ino, status.st_mtime_ns, status.st_size))
    except (OSError, ValueError, InputError):
        return origin
    from undrift.model.yaml.locate import line_of

    return msgspec.structs.replace(origin, line=line_of(text, origin.line, path))


@functools.lru_cache(maxsize=8)
def _text(file: str, version: tuple[int, ...]) -> str:
    """Reads a file's text. `version` is in the cache's key, so an edited file is read again."""
    return decode_text(read_bytes(file), file)


def _is_stream(name: str) -> bool:
    """Whether `name` is a pipe or device, which may be readable only once or by this process."""
    return name == "-" or name.startswith(("/dev/", "/proc/")) or not FilePath(name).is_file()


def _status(name: str) -> os.stat_result:
    try:
        return os.stat(name)  # noqa: PTH116 (pathlib takes "" for the current folder)
    except OSError as error:
        if name.startswith(("http://", "https://")):
            raise InputError("-f does not fetch URLs: pipe `curl -fsSL URL` into -f -") from None
        raise unreadable(name, error) from None


def _files(paths: Sequence[str], notes: list[str]) -> list[tuple[str, bool]]:
    """Lists each file once, however many names it has, and says whether the user named it."""
    files: dict[_Identity | None, tuple[str, bool]] = {}
    folders: set[_Identity] = set()
    for path in paths:
        if path == "-":
            files[None] = (path, True)
        elif stat.S_ISDIR((status := _status(path)).st_mode):
            for name, identity in _walk(path, folders, notes):
                files.setdefault(identity, (name, False))
        else:
            files[status.st_dev, status.st_ino] = (path, True)
    return list(files.values())


def _walk(root: str, seen: set[_Identity], notes: list[str]) -> Iterator[tuple[str, _Identity]]:
    pending = [str(FilePath(root))]
    while pending:
        name = pending.pop()
        status = _status(name)
        identity = (status.st_dev, status.st_ino)
        if stat.S_ISREG(status.st_mode):
            yield ("./-" if name == "-" else name), identity
        elif not stat.S_ISDIR(status.st_mode):
            raise InputError(f"cannot read {name}: it is not a regular file; name it with -f")
        elif identity not in seen:
            seen.add(identity)
            pending += sorted(_entries(name, notes), reverse=True)


def _entries(folder: str, notes: list[str]) -> Iterator[str]:
    try:
        for entry in FilePath(folder).iterdir():
            if entry.is_dir():
                if not entry.name.startswith("."):
                    yield str(entry)
            # Emacs locks and macOS resource forks take the name of the file that they go with.
            elif entry.name.startswith((".#", "._")):
                continue
            elif entry.name.lower().endswith(EXTENSIONS):
                yield str(entry)
            elif entry.is_symlink() and not entry.exists():
                notes.append(f"skipped {entry}: the link leads nowhere")
    except OSError as error:
        raise unreadable(folder, error) from None


def _named_file(parse: Parse, data: bytes, name: str, notes: list[str]) -> list[Desired]:
    documents = parse(data, name)
    if any(_is_kustomization(document.value, name) for document in documents):
        raise InputError(f"{name}: this is a kustomization: pass its folder with -k")
    if not documents:
        notes.append(f"skipped {name}: {_EMPTY}")
    return manifests_from(documents, name)


def _found_file(parse: Parse, data: bytes, name: str, notes: list[str]) -> list[Desired]:
    """Reads a file that was found in a folder, and skips it if it is clearly no manifest.

    In doubt it counts as a manifest, since skipping a broken one would give a false "in sync".
    """
    try:
        documents = parse(data, name)
    except InputError:
        if _may_be_manifest(data, name):
            raise
        notes.append(f"skipped {name}: not a Kubernetes manifest, and not valid YAML or JSON")
        return []
    kept = [document for document in documents if not configures_a_tool(document.value, name)]
    if any(_resembles_object(document.value) for document in kept):
        if len(kept) < len(documents):
            notes.append(f"skipped part of {name}: it configures a tool")
        return manifests_from(kept, name)
    if any(_is_kustomization(document.value, name) for document in documents):
        notes.append(f"skipped {name}: a kustomization; pass its folder with -k to render it")
    else:
        notes.append(f"skipped {name}: {'not a Kubernetes manifest' if documents else _EMPTY}")
    return []


def _may_be_manifest(data: bytes, name: str) -> bool:
    # Without its zero bytes and byte order mark, the ASCII in UTF-16 or UTF-32 reads as usual.
    text = data.translate(None, b"\0\xff\xfe").decode("utf-8-sig", "replace").replace("\r", "\n")
    if FilePath(name).name.startswith(("values", "Chart.")):
        return bool(re.search("^kind:", text, re.MULTILINE))
    return bool(_TYPE_KEY.search(text))


def _is_kustomization(value: Any, name: str) -> bool:
    if not isinstance(value, dict):
        return False
    if "apiVersion" in value:
        return _group(value) == "kustomize.config.k8s.io"
    return FilePath(name).name in _KUSTOMIZATIONS


def configures_a_tool(value: Any, name: str) -> bool:
    if not isinstance(value, dict):
        return False
    is_chart = "kind" not in value and FilePath(name).name == "Chart.yaml"
    return is_chart or _group(value) in _TOOL_GROUPS or _is_kustomization(value, name)


def _group(value: dict[str, Any]) -> str:
    api_version = value.get("apiVersion")
    return group_of(api_version) if isinstance(api_version, str) else ""


def _resembles_object(value: Any) -> bool:
    """Whether a value has two signs of an object. Helm values and CI files often have one."""
    if isinstance(value, list):
        return any(isinstance(item, dict) and _resembles_object(item) for item in value)
    if not isinstance(value, dict):
        # `apiVersion:v1`, with no space after the colon, makes a whole file one string.
        return isinstance(value, str) and "apiVersion" in value
    keys = {key.strip().lower() for key in value}
    metadata = value.get("metadata")
    api_version = value.get("apiVersion")
    marks = (
        "apiversion" in keys,
        isinstance(api_version, str) and bool(_API_VERSION.fullmatch(api_version)),
        "kind" in keys,
        isinstance(metadata, dict) and "name" in metadata,
        not keys.isdisjoint(_BODY_KEYS),
    )
    return sum(marks) >= 2
