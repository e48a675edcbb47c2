"""One kustomization as a draft has it, and the files that are its own."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from undrift.adopt.files import Draft, File, Files, text_of
from undrift.adopt.refusal import Refusal
from undrift.adopt.renders import HASH_SUFFIX
from undrift.adopt.text.splice import rewrite
from undrift.model.objects import Object
from undrift.model.yaml.reader import read_one
from undrift.render.kustomize import kustomization_in


class Overlay:
    """One kustomization, as a draft has it.

    `folder` is a real path. `affixes` are a name prefix and suffix that override its own.
    `resources` stand in for the kustomization of a folder that has none. Only they can be edited.
    """

    def __init__(
        self,
        files: Files,
        root: Path,
        folder: Path,
        draft: Draft,
        affixes: tuple[str, str],
        resources: Sequence[str] | None = None,
    ) -> None:
        self._files, self._root, self._folder, self.draft = files, root, folder, draft
        self.value: Object = {"resources": list(resources or ())}
        if resources is None:
            self.value = read_one(self.text(self._file), self._file.name) or {}
        self._prefix = affixes[0] or str(self.value.get("namePrefix") or "")
        self._suffix = affixes[1] or str(self.value.get("nameSuffix") or "")

    @cached_property
    def _file(self) -> File:
        path = kustomization_in(self._folder)
        if path is None:
            raise Refusal(f"there is no kustomization.yaml in {self._folder}")
        return self._files.open(path, self._root)

    def listed(self, field: str, kind: type) -> Iterator[tuple[int, Any]]:
        """The entries of that type in one of its lists, with their indexes."""
        entries = self.value.get(field)
        if isinstance(entries, list):
            for index, entry in enumerate(entries):
                if isinstance(entry, kind):
                    yield index, entry

    def own_file(self, name: object) -> File | None:
        """Opens a file that the kustomization names.

        None for a folder, an address, or a file outside the overlay, which others may share.
        """
        if not isinstance(name, str) or "\n" in name or "\0" in name:
            return None
        try:
            path = (self._folder / name).resolve()
            is_own = path.is_file() and path.is_relative_to(self._folder)
        except OSError:
            return None
        return self._files.open(path, self._root) if is_own else None

    def inner_name(self, manifest: Object) -> str:
        """The object's name before this overlay changes it."""
        name = str(manifest["metadata"]["name"])
        if manifest["kind"] in ("ConfigMap", "Secret"):
            name = HASH_SUFFIX.sub("", name)
        return name.removeprefix(self._prefix).removesuffix(self._suffix)

    def text(self, file: File) -> str:
        return text_of(file, self.draft)

    def with_text(self, file: File, text: str) -> Draft:
        return {**self.draft, file.path: text}

    def with_value(self, value: Object) -> Draft:
        return self.with_text(self._file, rewrite(self.text(self._file), value))

    def with_entry(self, field: str, index: int | None, entry: Any) -> Draft:
        """Sets an entry in one of the kustomization's lists.

        With no index, the entry is a new last one.
        """
        entries = list(self.value.get(field) or [])
        entries[slice(len(entries), None) if index is None else slice(index, index + 1)] = [entry]
        return self.with_value(self.value | {field: entries})
