"""Proposes edits of an overlay, from a change of an existing entry to a new patch."""

from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Protocol

from msgspec.structs import replace

from undrift.adopt.editor import Proposal, Task
from undrift.adopt.files import Draft, Files
from undrift.adopt.kustomize import documents, fields
from undrift.adopt.kustomize.overlay import Overlay
from undrift.adopt.operations import Operation, operations
from undrift.model.objects import Desired


class Builder(Protocol):
    """Builds the overlay from a scratch copy, with what its deployer adds to it."""

    @property
    def affixes(self) -> tuple[str, str]:
        """A name prefix and suffix that override the overlay's."""

    def render(self, draft: Draft, *, once: bool = True) -> Sequence[Desired]: ...

    def overrides(self, draft: Draft, step: Operation) -> Iterator[Draft]:
        """Edits of the settings that override the overlay."""


class KustomizeEditor:
    """Edits the overlay `folder`, in the checkout `root`.

    `resources` are what the deployer builds in a folder that has no kustomization.
    """

    def __init__(
        self,
        files: Files,
        root: Path,
        folder: Path,
        builder: Builder,
        resources: Sequence[str] | None = None,
    ) -> None:
        self._files, self._root, self._folder, self._builder = files, root, folder, builder
        self._resources = resources

    def baseline(self, draft: Draft) -> Sequence[Desired]:
        return self._builder.render(draft, once=False)

    def render(self, draft: Draft) -> Sequence[Desired]:
        return self._builder.render(draft)

    def proposals(self, draft: Draft, task: Task) -> Iterator[Proposal]:
        drafts = self._drafts if self._resources is None else self._drafts_of_resources
        return map(Proposal, drafts(draft, task))

    def _drafts_of_resources(self, draft: Draft, task: Task) -> Iterator[Draft]:
        """Edits of a listed file, or else of a listed folder's own kustomization."""
        builder, resources = self._builder, self._resources or ()
        overlay = Overlay(self._files, self._root, self._folder, draft, builder.affixes, resources)
        steps = list(operations(task.source.manifest, task.goal))
        if len(steps) == 1:
            yield from builder.overrides(draft, steps[0])
        yield from documents.in_resources(overlay, task)
        folders = (self._folder / name for name in resources if (self._folder / name).is_dir())
        name = overlay.inner_name(task.source.manifest)
        for folder in sorted(folders, key=lambda folder: folder.name not in name):
            inner = KustomizeEditor(self._files, self._root, folder.resolve(), builder)
            yield from inner._drafts(draft, task)

    def _drafts(self, draft: Draft, task: Task) -> Iterator[Draft]:
        overlay = Overlay(self._files, self._root, self._folder, draft, self._builder.affixes)
        manifest = task.source.manifest
        steps = list(operations(manifest, task.goal))
        # These fields say one thing each, so they cannot make an edit of several steps.
        lone = steps if len(steps) == 1 else []
        for step in lone:
            yield from self._builder.overrides(draft, step)
            yield from fields.set_entries(overlay, manifest, step)
        patches = documents.patches_of(overlay, manifest)
        yield from documents.in_set_fields(patches, task)
        yield from documents.in_resources(overlay, task)
        for step in lone:
            yield from fields.new_entries(overlay, manifest, step)
        yield from self._image_and_patch(overlay, task, steps)
        yield from documents.in_merge_patches(overlay, patches, task)

    def _image_and_patch(
        self, overlay: Overlay, task: Task, steps: list[Operation]
    ) -> Iterator[Draft]:
        """Proposes an `images` entry together with a patch.

        An `images` entry overrides any patch, and the pull policy may have to be pinned too.
        """
        manifest = task.source.manifest
        if len(steps) > 1:
            for step in filter(fields.is_image, steps):
                for draft in chain(
                    self._builder.overrides(overlay.draft, step),
                    fields.set_entries(overlay, manifest, step),
                    fields.new_entries(overlay, manifest, step),
                ):
                    edited = Overlay(
                        self._files, self._root, self._folder, draft, self._builder.affixes
                    )
                    source = Desired(step.applied(manifest), task.source.origin)
                    rest = replace(task, source=source)
                    yield from documents.in_merge_patches(
                        edited, documents.patches_of(edited, manifest), rest
                    )
