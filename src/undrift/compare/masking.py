"""Keeps Secret values, and logins in Argo CD's URLs, out of all that leaves the engine."""

import base64
import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from undrift.compare.canonical import SERVER_METADATA
from undrift.model.objects import Object, Ref
from undrift.model.paths import ABSENT, Path
from undrift.model.report import MASK

# The user and password in a URL.
USERINFO = re.compile(r"(?i)\b(https?://|oci://|ssh://(?=[^/@\s]*:))[^/\s]*@")
# A mistake in indentation can put a value anywhere, so only these very places are shown.
# Annotations are not: people and tools copy values there, past ones too, which nothing can tell.
_PUBLIC = frozenset(
    {(name,) for name in ("apiVersion", "kind", "type", "immutable")}
    | {("metadata", name) for name in ("name", "generateName", "namespace", *SERVER_METADATA)}
)
_PUBLIC_LISTS = ("finalizers", "ownerReferences", "managedFields")
# Shorter values, such as "1", occur in other text by chance.
_SHORTEST_VALUE = 4


class Mask:
    """Masks values of one object. `versions` are its desired and live forms."""

    def __init__(self, ref: Ref, *versions: Object) -> None:
        self._secret, self._versions = ref.is_secret, versions
        self._names_repositories = ref.group == "argoproj.io"

    def value(self, path: Path, value: Any) -> Any:
        """`value`, which stands at `path`, as it may be shown. Keys stay visible."""
        if self._names_repositories:
            return _without_logins(value)
        if not self._secret or value is ABSENT:
            return value
        if isinstance(value, dict) and (len(path) < 2 or path[0] == "metadata"):
            return {name: self.value((*path, name), child) for name, child in value.items()}
        if path[:2] == ("metadata", "labels") and len(path) == 3:
            return MASK if any(known in str(value) for known in self._values) else value
        in_list = path[0] == "metadata" and len(path) > 1 and path[1] in _PUBLIC_LISTS
        return value if in_list or path in _PUBLIC else MASK

    @cached_property
    def _values(self) -> set[str]:
        spellings = (s for version in self._versions for s in _spellings(version))
        return {s for text in spellings if len(s := text.strip()) >= _SHORTEST_VALUE}


def masked(obj: Object, *other_versions: Object) -> Object:
    """A whole object as it may be shown."""
    shown: Object = Mask(Ref.of(obj), obj, *other_versions).value((), obj)
    return shown


def _without_logins(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _without_logins(child) for name, child in value.items()}
    if isinstance(value, list):
        return [_without_logins(item) for item in value]
    return USERINFO.sub(rf"\1{MASK}@", value) if isinstance(value, str) else value


def _spellings(secret: Object) -> Iterator[str]:
    for field in ("data", "stringData"):
        values = secret.get(field)
        for value in map(str, values.values()) if isinstance(values, dict) else ():
            yield value.rstrip("=")
            yield base64.b64encode(value.encode(errors="replace")).decode().rstrip("=")
            try:
                yield base64.b64decode(value).decode()
            except ValueError:
                continue
