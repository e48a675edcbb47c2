"""Finds where the files of a clone declare an object, such as an app's own manifest."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from msgspec import Struct

from undrift.fetch.checkout import Checkout
from undrift.model.errors import UndriftError
from undrift.model.objects import Object, Ref
from undrift.model.paths import value_at
from undrift.model.yaml.reader import read_documents

# Field names and list indexes.
Place = tuple[str | int, ...]


class Declaration(Struct, frozen=True):
    """A place in one document of a file. `file` counts from the root of the clone."""

    file: str
    document: int
    place: Place

    def read(self, root: Path) -> Any:
        """What stands there now. Raises InputError."""
        documents = read_documents((root / self.file).read_bytes(), self.file)
        return value_at(documents[self.document].value, self.place)


def find_declarations(checkout: Checkout, ref: Ref) -> Iterator[tuple[Declaration, Object]]:
    """Each object of that kind and name, if it has the same namespace or none."""
    for path in checkout.files(checkout.root):
        if path.suffix not in (".yaml", ".yml", ".json") or path.is_symlink():
            continue
        data, name = path.read_bytes(), checkout.name(path)
        if ref.group.encode() not in data or ref.name.encode() not in data:
            continue
        documents = []
        with contextlib.suppress(UndriftError):
            documents = read_documents(data, name)
        for index, document in enumerate(documents):
            for place, written in declared_in(document.value, ref.kind):
                own = written["metadata"]
                if own.get("name") == ref.name and own.get("namespace") in (None, ref.namespace):
                    yield Declaration(name, index, place), written


def declared_in(
    value: Any, kind: str, place: Place = (), implied: str = ""
) -> Iterator[tuple[Place, Object]]:
    """The objects of that kind in a document, which may be a List."""
    if not isinstance(value, dict):
        return
    own = str(value.get("kind") or implied)
    if own == kind and isinstance(value.get("metadata"), dict):
        yield place, value
    elif own.endswith("List") and isinstance(items := value_at(value, ("items",)), list):
        for index, item in enumerate(items):
            yield from declared_in(item, kind, (*place, "items", index), own.removesuffix("List"))
