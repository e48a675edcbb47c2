"""Reads what a tool printed, and finds what differs from one render to the next."""

import bisect
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from msgspec.structs import replace

from undrift.model.hooks import is_hook
from undrift.model.manifests import manifests_from
from undrift.model.objects import Desired, Origin, Ref, identical
from undrift.model.paths import ABSENT, Path
from undrift.model.yaml.reader import Document, decode_text, read_documents

_TEMPLATE = re.compile(r"# Source: (\S.*?)\s*")


def objects_in(documents: Iterable[Document], name: str) -> list[Desired]:
    """A hook with only a `generateName` is usual, so it is skipped and is no error."""
    return manifests_from((d for d in documents if not _is_nameless_hook(d.value)), name)


def _is_nameless_hook(value: Any) -> bool:
    metadata = value.get("metadata") if isinstance(value, dict) else None
    return isinstance(metadata, dict) and not metadata.get("name") and is_hook(value)


def helm_objects(output: bytes | str, name: str) -> list[Desired]:
    """Each with the template that made it as its origin, such as `shop/templates/web.yaml`."""
    text = output if isinstance(output, str) else decode_text(output, name)
    starts, templates, previous = [0], [name], "---"
    for number, line in enumerate(text.split("\n"), 1):
        if previous == "---" and (found := _TEMPLATE.fullmatch(line)):
            starts.append(number)
            templates.append(found[1])
        previous = line
    objects = []
    for document in read_documents(text, name):
        at = bisect.bisect_right(starts, document.line) - 1
        inside = replace(document, line=document.line - starts[at], item_lines=())
        origin = Origin(templates[at])
        objects += [replace(d, origin=origin) for d in objects_in([inside], templates[at])]
    return objects


def compare_renders(
    first: Sequence[Desired], others: Sequence[Sequence[Desired]]
) -> tuple[tuple[Desired, ...], tuple[Ref, ...]]:
    """The objects of `first` with their volatile paths, and apart those whose name is volatile."""
    by_ref = [{Ref.of(d.manifest): d.manifest for d in other} for other in others]
    last = {Ref.of(d.manifest): d for d in first}
    objects, unnamed = [], []
    for desired in first:
        ref = Ref.of(desired.manifest)
        if any(ref not in other for other in by_ref):
            if not is_hook(desired.manifest):
                unnamed.append(ref)
        elif last[ref] is desired:
            paths = (p for other in by_ref for p in _differences(desired.manifest, other[ref], ()))
            objects.append(replace(desired, volatile=tuple(dict.fromkeys(paths))))
        else:
            objects.append(desired)
    return tuple(objects), tuple(unnamed)


def _differences(one: Any, other: Any, path: Path) -> Iterator[Path]:
    if identical(one, other):
        return
    if (
        isinstance(one, dict)
        and isinstance(other, dict)
        and (one.keys() == other.keys() or not path)
    ):
        for key in one:
            yield from _differences(one[key], other.get(key, ABSENT), (*path, key))
    elif isinstance(one, list) and isinstance(other, list) and len(one) == len(other):
        for index, (item, twin) in enumerate(zip(one, other, strict=True)):
            yield from _differences(item, twin, (*path, index))
    else:  # Where the keys differ, a third render would have yet others: the whole map is volatile.
        yield path
