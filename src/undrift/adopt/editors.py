"""Finds the editor of each object, from where its desired state came."""

import contextlib
import tempfile
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from undrift.adopt.editor import Editor
from undrift.adopt.files import Files, checkout_of
from undrift.adopt.helm.editor import HelmEditor
from undrift.adopt.kustomize.editor import KustomizeEditor
from undrift.adopt.parts import DraftPart, parts_of
from undrift.adopt.plain import PlainEditor
from undrift.adopt.refusal import Refusal
from undrift.adopt.scratch import LocalBuilder
from undrift.adopt.workspaces import OpenWorkspaces
from undrift.model.manifest_files import STDIN
from undrift.model.objects import Desired, Object, Origin, Ref
from undrift.scan.results import Compared
from undrift.sources.app import AppRef
from undrift.sources.target import Target


class Editors:
    """Makes and keeps the editors of one run. Their scratch copies last until `stack` is closed."""

    def __init__(
        self,
        workspaces: OpenWorkspaces,
        checkout: str | None,
        values_file: str | None,
        stack: contextlib.ExitStack,
    ) -> None:
        self._workspaces, self._checkout, self._stack = workspaces, checkout, stack
        self._values_file = values_file
        self.files = Files()
        self._made: dict[object, Editor] = {}
        self._parts: dict[AppRef, list[DraftPart]] = {}

    def candidates(self, item: Compared) -> Iterator[Editor]:
        """The editors that may make the object, the last source first. Raises UndriftError."""
        origin, app = item.resolved.source.origin, item.target.app
        if workspace := self._workspaces.of(app):
            if app.ref not in self._parts:
                self._parts[app.ref] = parts_of(workspace, self.files)
            yield from self._of_parts(self._parts[app.ref], origin)
        elif origin.file == STDIN:
            raise Refusal("it came from standard input, so there is no file to edit")
        elif duplicate := _duplicate_of(item.target, item.resolved.source):
            raise Refusal(f"it is also declared at {duplicate}: keep one of them")
        else:
            if origin.file not in self._made:
                self._made[origin.file] = self._local(origin)
            yield self._made[origin.file]

    def shared_with(self, item: Compared) -> list[str]:
        """The other apps that render the same folder of plain files, or the same overlay."""
        return [
            name
            for part in self._parts.get(item.target.app.ref, [])
            if part.layout.local and part.layout.tool != "helm"
            for name in part.workspace.sharing("", part.layout.folder)
        ]

    def _local(self, origin: Origin) -> Editor:
        """The editor for `-f`, whose objects have a line, or else for `-k`."""
        path, named = Path(origin.file), self._checkout
        root = Path(named).resolve() if named else checkout_of(path)
        if origin.line is not None:
            return PlainEditor(self.files.open(path, root))
        temporary = Path(self._stack.enter_context(tempfile.TemporaryDirectory(prefix="undrift-")))
        folder = path.resolve()
        return KustomizeEditor(
            self.files, root, folder, LocalBuilder(self.files, folder, temporary)
        )

    def _of_parts(self, parts: list[DraftPart], origin: Origin) -> Iterator[Editor]:
        for part in reversed(parts):
            if not (part.layout.local or part.layout.tool == "helm"):
                continue
            is_plain = part.layout.tool == "directory"
            if is_plain and origin.file.endswith(".jsonnet"):
                raise Refusal(f"{origin.file} is Jsonnet, a program that adopt cannot edit")
            file = part.workspace.root / origin.file
            if is_plain and not (origin.line and file.is_relative_to(part.folder)):
                continue
            key = (part, origin.file if is_plain else "")
            if key not in self._made:
                self._made[key] = self._of_part(part, origin)
            yield self._made[key]

    def _of_part(self, part: DraftPart, origin: Origin) -> Editor:
        if part.layout.tool == "helm":
            return HelmEditor(part, self._values_file)
        if part.layout.tool == "kustomize":
            return KustomizeEditor(
                self.files, part.workspace.root, part.folder, part, part.layout.resources
            )
        return PlainEditor(part.open(origin.file))


def _duplicate_of(target: Target, source: Desired) -> Origin | None:
    """Finds a copy of the object in another file, which an edit would leave at odds with it."""

    def identity(manifest: Object) -> Ref:
        ref = Ref.of(manifest)
        return replace(ref, namespace=ref.namespace or target.namespace)

    own = identity(source.manifest)
    elsewhere = (other for other in target.objects if other.origin.file != source.origin.file)
    return next((other.origin for other in elsewhere if identity(other.manifest) == own), None)
