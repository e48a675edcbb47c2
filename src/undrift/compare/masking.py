"""Masks the values of one object: nearly all of a Secret, and the credentials in other kinds."""

import base64
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

from undrift.compare.canonical import SERVER_METADATA, canonical
from undrift.compare.keys import keyed
from undrift.compare.schema import Shape
from undrift.model.lookup import Lookup
from undrift.model.objects import Desired, Object, Ref
from undrift.model.paths import ABSENT, Path, scalars, value_at, with_value
from undrift.model.report import MASK
from undrift.model.scrub.output import scrub_pair
from undrift.model.scrub.seen import SEEN
from undrift.model.scrub.values import scrub_value

# The only places in a Secret that are shown, since a mistake in indentation can put a value
# anywhere. Annotations are hidden because tools copy values there, even old ones that cannot be
# recognized.
_PUBLIC = frozenset(
    {(name,) for name in ("apiVersion", "kind", "type", "immutable")}
    | {("metadata", name) for name in ("name", "generateName", "namespace", *SERVER_METADATA)}
)
_PUBLIC_LISTS = ("finalizers", "ownerReferences", "managedFields")
# Shorter values, such as "1", occur in other text by chance.
_SHORTEST_VALUE = 4


class Mask:
    """Masks values of one object. `versions` are its desired and live forms.

    Whatever stands at one of the `hidden` paths is masked too, in any version.
    """

    def __init__(self, ref: Ref, *versions: Object, hidden: Sequence[Path] = ()) -> None:
        self._secret, self._versions, self._hidden = ref.is_secret, versions, hidden
        self._lookups = [Lookup(version) for version in versions]
        if self._secret:
            # A version may come from a journal, which is neither desired nor live.
            for version in versions:
                SEEN.add(version)

    def value(self, path: Path, value: Any) -> Any:
        """Masks `value`, which stands at `path`. Keys stay visible."""
        if value is ABSENT or (path in _PUBLIC and not isinstance(value, dict)):
            return value
        value = without_hidden(path, value, self._hidden)
        if not self._secret and path not in ((), ("metadata",)):
            return scrub_value(value, path, self._lookups)
        if isinstance(value, dict) and (len(path) < 2 or path[0] == "metadata"):
            return {name: self.value((*path, name), child) for name, child in value.items()}
        if path[:2] == ("metadata", "labels") and len(path) == 3:
            is_copy = any(known in str(value) for known in self._values)
            return MASK if is_copy else scrub_value(value, path)
        in_list = path[0] == "metadata" and len(path) > 1 and path[1] in _PUBLIC_LISTS
        return value if in_list or path in _PUBLIC else MASK

    def pair(self, path: Path, desired: Any, live: Any) -> tuple[Any, Any]:
        """Masks both sides of a difference, so that they still look different."""
        shown = self.value(path, desired), self.value(path, live)
        return shown if self._secret else scrub_pair((desired, live), shown)

    @cached_property
    def _values(self) -> set[str]:
        spellings = (s for version in self._versions for s in _spellings(version))
        return {s for text in spellings if len(s := text.strip()) >= _SHORTEST_VALUE}


def hidden_paths(source: Desired, shape: Shape) -> tuple[Path, ...]:
    """The sensitive places of a desired object, with each item of a keyed list named by its key."""
    if not source.sensitive:
        return ()
    # A key may have a part that only a default fills in.
    versions = (source.manifest, canonical(source.manifest, shape))
    paths = (keyed(version, path, shape) for path in source.sensitive for version in versions)
    return tuple(dict.fromkeys(path for path in paths if path not in _PUBLIC))


def without_hidden(path: Path, value: Any, hidden: Sequence[Path]) -> Any:
    """Masks each scalar of `value`, which stands at `path`, that is at or below a hidden path.

    An index stands for every item of its list, because an edit can move the secret one.
    """
    for place in hidden:
        steps = zip(path, place, strict=False)
        if all(own == step or type(own) is type(step) is int for own, step in steps):
            value = _hide(value, place[len(path) :])
    return value


def _hide(node: Any, place: Path) -> Any:
    if not place:
        for leaf, _ in scalars(node):
            node = with_value(node, leaf, MASK)
        return node
    if isinstance(place[0], int) and isinstance(node, list):
        return [_hide(item, place[1:]) for item in node]
    child = value_at(node, place[:1])
    return node if child is ABSENT else with_value(node, place[:1], _hide(child, place[1:]))


def masked(obj: Object, *other_versions: Object) -> Object:
    """Masks a whole object."""
    shown: Object = Mask(Ref.of(obj), obj, *other_versions).value((), obj)
    return shown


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
