"""Scratch copies, in which a draft is rendered while the checkout stays as it is."""

import contextlib
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

from undrift.adopt.files import Draft, Files
from undrift.adopt.operations import Operation
from undrift.model.objects import Desired
from undrift.render.kustomize import build


class Scratch:
    """Keeps `copy`, a copy of the folder `original`, in step with a draft."""

    def __init__(self, files: Files, original: Path, copy: Path) -> None:
        self._files, self._original, self._copy = files, original, copy
        self._written: dict[Path, bytes] = {}

    def show(self, draft: Draft) -> None:
        edits = [e for e in self._files.edits(draft) if e.file.path.is_relative_to(self._original)]
        wanted = {edit.file.path: edit.file.encoded(edit.text) for edit in edits}
        restored = {path: self._files.data(path) for path in self._written}
        for path, data in (restored | wanted).items():
            if self._written.get(path) != data:
                copied = self._copy / path.relative_to(self._original)
                copied.parent.mkdir(parents=True, exist_ok=True)
                copied.unlink(missing_ok=True)
                copied.write_bytes(data)
                self._written[path] = data


class LocalBuilder:
    """Builds a draft for `-k`. It copies the overlay alone, and links to all that is around it."""

    affixes = ("", "")

    def __init__(self, files: Files, folder: Path, temporary: Path) -> None:
        self._copy = temporary / folder.relative_to(folder.anchor)
        shutil.copytree(
            folder, self._copy, symlinks=True, ignore=_unused, copy_function=shutil.copyfile
        )
        for inner in (folder, *folder.parents[:-1]):
            with contextlib.suppress(PermissionError):
                for entry in inner.parent.iterdir():
                    if entry != inner:
                        (temporary / entry.relative_to(folder.anchor)).symlink_to(entry)
        self._scratch = Scratch(files, folder, self._copy)
        self._last: tuple[Draft, Sequence[Desired]] | None = None

    def render(self, draft: Draft, *, once: bool = True) -> Sequence[Desired]:
        if self._last is None or self._last[0] != draft:
            self._scratch.show(draft)
            self._last = draft, build(self._copy)
        return self._last[1]

    def overrides(self, draft: Draft, step: Operation) -> Iterator[Draft]:
        return iter(())


def _unused(folder: str, names: list[str]) -> list[str]:
    """Git's own files, and sockets and pipes, which cannot be copied."""
    paths = (Path(folder, name) for name in names)
    return [
        p.name
        for p in paths
        if p.name == ".git" or not (p.is_symlink() or p.is_file() or p.is_dir())
    ]
