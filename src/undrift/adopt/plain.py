"""Edits a file of plain manifests."""

import contextlib
from collections.abc import Iterator, Sequence

from undrift.adopt.editor import Proposal, Task
from undrift.adopt.files import Draft, File, text_of
from undrift.adopt.operations import carried
from undrift.adopt.text.splice import rewrite
from undrift.model.errors import InputError
from undrift.model.manifests import manifests_from
from undrift.model.objects import Desired
from undrift.model.paths import with_value
from undrift.model.yaml.reader import read_documents
from undrift.sources.declarations import declared_in


class PlainEditor:
    """Edits one file of YAML or JSON in place."""

    def __init__(self, file: File) -> None:
        self._file = file

    def baseline(self, draft: Draft) -> Sequence[Desired]:
        return self.render(draft)

    def render(self, draft: Draft) -> Sequence[Desired]:
        objects: list[Desired] = []
        for document in read_documents(text_of(self._file, draft), self._file.name):
            # The scan let it pass, so it is a tool's settings or a hook with no name.
            with contextlib.suppress(InputError):
                objects += manifests_from([document], self._file.name)
        return objects

    def proposals(self, draft: Draft, task: Task) -> Iterator[Proposal]:
        """Proposes to edit the object where the file declares it.

        An object that is declared twice is edited in both places.
        """
        text, metadata = text_of(self._file, draft), task.goal["metadata"]
        for index, document in enumerate(read_documents(text, self._file.name)):
            value = document.value
            for place, written in declared_in(value, task.goal["kind"]):
                own = written["metadata"]
                namespace = own.get("namespace") or metadata.get("namespace")
                if own.get("name") == metadata["name"] and metadata.get("namespace") in (
                    namespace,
                    None,
                ):
                    value = with_value(
                        value, place, carried(task.source.manifest, task.goal, written)
                    )
            if value is not document.value:
                text = rewrite(text, value, index)
                yield Proposal({**draft, self._file.path: text})
