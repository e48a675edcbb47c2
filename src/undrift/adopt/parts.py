"""Renders one source of an app with a draft, and edits the settings that declare it."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from functools import cached_property
from pathlib import Path
from typing import Any

from msgspec import Struct

from undrift.adopt.files import Draft, File, Files, text_of
from undrift.adopt.kustomize.fields import is_image, is_replicas
from undrift.adopt.operations import Operation
from undrift.adopt.scratch import Scratch
from undrift.adopt.text.splice import rewrite
from undrift.model.objects import Desired, Object
from undrift.model.paths import value_at, with_value
from undrift.model.yaml.reader import read_documents
from undrift.sources.declarations import Declaration
from undrift.sources.workspace import HelmInputs, Part, Workspace


class Manifest(Struct, frozen=True):
    """The file in the checkout that declares a part's settings."""

    file: File
    at: Declaration

    def settings(self, draft: Draft) -> Object:
        found: Object = value_at(self._value(draft), self.at.place)
        return found

    def with_settings(self, draft: Draft, settings: Object) -> Draft:
        value = with_value(self._value(draft), self.at.place, settings)
        text = rewrite(text_of(self.file, draft), value, self.at.document)
        return {**draft, self.file.path: text}

    def _value(self, draft: Draft) -> Any:
        return read_documents(text_of(self.file, draft), self.file.name)[self.at.document].value


class DraftPart:
    """Renders one part of a workspace. `scratch` first writes the draft to the workspace's copy."""

    def __init__(self, part: Part, workspace: Workspace, files: Files, scratch: Scratch) -> None:
        self.part, self.workspace, self._files, self._scratch = part, workspace, files, scratch
        self.layout, self.affixes = part.layout, part.layout.affixes

    @property
    def folder(self) -> Path:
        return self.workspace.root / self.layout.folder

    @cached_property
    def manifest(self) -> Manifest | None:
        at = self.part.declaration
        return Manifest(self.open(at.file), at) if at else None

    def open(self, name: str) -> File:
        return self._files.open(self.workspace.root / name, self.workspace.root)

    def render(self, draft: Draft, *, once: bool = True) -> Sequence[Desired]:
        self._scratch.show(draft)
        return self.part.render(once=once)

    def helm(self, draft: Draft) -> AbstractContextManager[HelmInputs]:
        """The chart and values of a draft. They hold until another draft is rendered."""
        self._scratch.show(draft)
        return self.part.helm()

    def overrides(self, draft: Draft, step: Operation) -> Iterator[Draft]:
        if self.manifest is None:
            return
        settings = self.manifest.settings(draft)
        if is_image(step):
            edits = self.part.with_image(settings, step.old, step.new)
        elif is_replicas(step):
            edits = self.part.with_replicas(settings, step.new)
        else:
            return
        yield from (self.manifest.with_settings(draft, edited) for edited in edits)


def parts_of(workspace: Workspace, files: Files) -> list[DraftPart]:
    scratch = Scratch(files, workspace.root, workspace.copy)
    return [DraftPart(part, workspace, files, scratch) for part in workspace.parts]
