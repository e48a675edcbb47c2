"""Marks the values that differ from one render to the next, or that a chart looks up."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from msgspec.structs import replace

from undrift.model.errors import UndriftError
from undrift.model.hooks import is_hook
from undrift.model.objects import Desired, Object, Ref, identical
from undrift.model.paths import ABSENT, Path, value_at
from undrift.render.result import Rendered

_SECRET_FIELDS = ("data", "stringData")


def with_random_marked(first: Rendered, others: Sequence[Rendered]) -> Rendered:
    """Marks what differs in other renders of the same input, and sets random names apart."""
    by_ref = [_by_ref(other) for other in others]
    last = {Ref.of(desired.manifest): desired for desired in first.objects}
    objects, unnamed = [], list(first.unnamed)
    for desired in first.objects:
        ref = Ref.of(desired.manifest)
        if any(ref not in other for other in by_ref):
            if not is_hook(desired.manifest):
                unnamed.append(ref)
        elif last[ref] is desired:
            twins = (other[ref] for other in by_ref)
            paths = (
                p for twin in twins for p in _differences(desired.manifest, twin, by_key=False)
            )
            objects.append(with_volatile(desired, paths))
        else:
            objects.append(desired)
    return replace(first, objects=tuple(objects), unnamed=tuple(unnamed))


def with_lookups_marked(first: Rendered, render_with_lookups: Callable[[], Rendered]) -> Rendered:
    """Marks what differs in a render in which each `lookup` finds an object.

    A path may be one that only that render has. If the chart fails on what it finds, any value
    of a Secret may have been looked up.
    """
    try:
        twins = _by_ref(render_with_lookups())
    except UndriftError:
        objects = [with_volatile(d, secret_paths(d.manifest)) for d in first.objects]
    else:
        pairs = ((d, twins.get(Ref.of(d.manifest), d.manifest)) for d in first.objects)
        objects = [with_volatile(d, _differences(d.manifest, t, by_key=True)) for d, t in pairs]
    return replace(first, objects=tuple(objects))


def with_volatile(desired: Desired, paths: Iterable[Path]) -> Desired:
    return replace(desired, volatile=tuple(dict.fromkeys((*desired.volatile, *paths))))


def declared_paths(manifest: Object, paths: Iterable[Path]) -> list[Path]:
    """Those of `paths` at which the manifest has a value, in either form of a Secret's data."""
    found = list(paths)
    if Ref.of(manifest).is_secret:
        found += [
            (form, *p[1:]) for p in found if p[0] in _SECRET_FIELDS for form in _SECRET_FIELDS
        ]
    return [path for path in found if value_at(manifest, path) is not ABSENT]


def secret_paths(manifest: Object) -> list[Path]:
    """The path of each value, if it is a Secret."""
    if not Ref.of(manifest).is_secret:
        return []
    maps = ((field, manifest.get(field)) for field in _SECRET_FIELDS)
    return [(field, key) for field, values in maps if isinstance(values, dict) for key in values]


def _by_ref(rendered: Rendered) -> dict[Ref, Object]:
    return {Ref.of(desired.manifest): desired.manifest for desired in rendered.objects}


def _differences(one: Any, other: Any, path: Path = (), *, by_key: bool) -> Iterator[Path]:
    """Yields the paths at which two renders differ.

    Unless `by_key`, a map whose keys differ is one difference, since the next render would have yet
    other keys.
    """
    if identical(one, other):
        return
    are_maps = isinstance(one, dict) and isinstance(other, dict)
    if are_maps and (by_key or not path or one.keys() == other.keys()):
        for key in {**one, **other} if by_key else one:
            pair = one.get(key, ABSENT), other.get(key, ABSENT)
            yield from _differences(*pair, (*path, key), by_key=by_key)
    elif isinstance(one, list) and isinstance(other, list) and len(one) == len(other):
        for index, (item, twin) in enumerate(zip(one, other, strict=True)):
            yield from _differences(item, twin, (*path, index), by_key=by_key)
    else:
        yield path
