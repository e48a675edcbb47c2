"""Reads the objects in what a tool printed."""

import bisect
from collections.abc import Callable, Iterable

from msgspec.structs import replace

from undrift.model.hooks import is_hook
from undrift.model.manifests import manifests_from
from undrift.model.objects import Origin, Ref
from undrift.model.regex import regex
from undrift.model.yaml.reader import Document, decode_text, read_documents
from undrift.render.result import Rendered, joined

_TEMPLATE = regex(r"# Source: (\S.*?)\s*")


def read_objects(documents: Iterable[Document], name: str) -> Rendered:
    """Reads the objects of one file.

    An object with only a `generateName` is listed as unnamed, since no live object can be matched
    with it.
    """
    named, unnamed = [], []
    for document in documents:
        value = document.value
        metadata = value.get("metadata") if isinstance(value, dict) else None
        if not isinstance(metadata, dict) or metadata.get("name"):
            named.append(document)
        elif is_hook(value):
            continue
        elif prefix := metadata.get("generateName"):
            stand_in = replace(document, value=value | {"metadata": metadata | {"name": prefix}})
            unnamed += [Ref.of(desired.manifest) for desired in manifests_from([stand_in], name)]
        else:
            named.append(document)
    return Rendered(tuple(manifests_from(named, name)), tuple(unnamed))


def with_origins(rendered: Rendered, origin: Callable[[Origin], Origin]) -> Rendered:
    objects = (replace(desired, origin=origin(desired.origin)) for desired in rendered.objects)
    return replace(rendered, objects=tuple(objects))


def from_file(rendered: Rendered, name: str) -> Rendered:
    """Sets the origin of generated objects, whose lines are not those of the file `name`."""
    return with_origins(rendered, lambda _: Origin(name))


def read_helm_output(output: bytes | str, name: str) -> Rendered:
    """Reads helm's output.

    Each object's origin is its template, such as `shop/templates/web.yaml`.
    """
    text = output if isinstance(output, str) else decode_text(output, name)
    starts, templates, previous = [0], [name], "---"
    for number, line in enumerate(text.split("\n"), 1):
        if previous == "---" and (found := _TEMPLATE.fullmatch(line)):
            starts.append(number)
            templates.append(found[1])
        previous = line
    parts = []
    for document in read_documents(text, name):
        at = bisect.bisect_right(starts, document.line) - 1
        inside = replace(document, line=document.line - starts[at], item_lines=())
        parts.append(from_file(read_objects([inside], templates[at]), templates[at]))
    return joined(parts)
