"""Makes the files of an artifact again, as source-controller's own copy is out of reach."""

import posixpath
from collections.abc import Iterator
from pathlib import Path

from undrift.fetch.cache import key_of
from undrift.fetch.checkout import Checkout, link_or_copy
from undrift.fetch.clone import Clone
from undrift.fetch.fetcher import Fetcher
from undrift.model.errors import RenderError
from undrift.sources.flux.building.ignore import IGNORE_FILE, IgnoreRules, Parts
from undrift.sources.flux.repositories import Artifact

# Each file or folder by its place in the artifact. A folder has None.
_Tree = dict[Parts, Path | None]


def checkout_of(artifact: Artifact, fetcher: Fetcher, clone: Clone | None = None) -> Checkout:
    """Checks out the artifact's files, which the apps of one source share.

    Its commit is taken from `clone`, if given.
    """
    key = key_of("flux", artifact)
    return fetcher.lease(key, lambda into: _write(_fetched(artifact, fetcher, clone), into))


def checkout_from(files: Checkout, artifact: Artifact, fetcher: Fetcher) -> Checkout:
    """The artifact that Flux would make if its repository held `files`."""
    into = fetcher.folder()
    _write(_tree(files.root, artifact, fetcher), into)
    return Checkout(into)


def inside(path: str) -> str:
    """A path as Flux reads it: `/` is the artifact's root, and `..` stops there."""
    return posixpath.normpath(f"/{path}").lstrip("/") or "."


def _fetched(artifact: Artifact, fetcher: Fetcher, clone: Clone | None = None) -> _Tree:
    pin = fetcher.resolve(artifact.remote)
    files = fetcher.checkout(pin, submodules=artifact.submodules, clone=clone)
    return _tree(files.root, artifact, fetcher)


def _tree(root: Path, artifact: Artifact, fetcher: Fetcher) -> _Tree:
    folders = tuple(name.removeprefix("./") for name in artifact.sparse) or ("",)
    tree = {place: file for place, file in _walk(root) if "/".join(place).startswith(folders)}
    for included in artifact.includes:
        start, goal = Path(inside(included.from_path)).parts, Path(inside(included.to_path)).parts
        inner = _fetched(included.artifact, fetcher)
        below = {place: file for place, file in inner.items() if place[: len(start)] == start}
        if not below:
            raise RenderError(f'the included repository has no "{included.from_path}"')
        tree |= {(*goal, *place[len(start) :]): file for place, file in below.items()}
    lists = {
        place[:-1]: file.read_text(errors="replace")
        for place, file in tree.items()
        if file and place[-1:] == (IGNORE_FILE,)
    }
    rules = IgnoreRules(lists, artifact.ignore)
    return {p: file for p, file in tree.items() if not rules.ignores(p, is_folder=file is None)}


def _walk(folder: Path, place: Parts = ()) -> Iterator[tuple[Parts, Path | None]]:
    """Yields each file and folder below `folder`. Like Flux, it leaves symlinks out."""
    for entry in folder.iterdir():
        if entry.is_symlink():
            continue
        if entry.is_dir():
            yield (*place, entry.name), None
            yield from _walk(entry, (*place, entry.name))
        else:
            yield (*place, entry.name), entry


def _write(tree: _Tree, into: Path) -> None:
    for place, file in tree.items():
        copy = into.joinpath(*place)
        (copy.parent if file else copy).mkdir(parents=True, exist_ok=True)
        if file:
            link_or_copy(file, copy)
