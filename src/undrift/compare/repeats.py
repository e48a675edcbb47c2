"""Finds repeated keys in a container's `env` and `ports`, where the server accepts them."""

from collections.abc import Iterator

from undrift.model.objects import Object, maps_in
from undrift.model.paths import Key, Path

_KEYS = {"env": ("name",), "ports": ("containerPort", "protocol")}


def repeated_keys(obj: Object) -> Iterator[Path]:
    """Finds repeated keys in a canonical object. For speed, it looks only in containers."""
    path, spec = _pod_spec(obj)
    for group in ("initContainers", "containers"):
        for container in maps_in(spec.get(group)):
            for name, fields in _KEYS.items():
                items = maps_in(container.get(name))
                if len(items) > 1 and len({str(x.get(fields[0])) for x in items}) < len(items):
                    keys = [Key.of(item, fields) for item in items]
                    at = (*path, group, Key.of(container, ("name",)), name)
                    yield from ((*at, key) for key in _seen_twice(keys))


def _pod_spec(obj: Object) -> tuple[Path, Object]:
    path: Path = ()
    while isinstance(spec := obj.get("spec"), dict):
        below = "jobTemplate" if "jobTemplate" in spec else "template"
        if not isinstance(spec.get(below), dict):
            return (*path, "spec"), spec
        path, obj = (*path, "spec", below), spec[below]
    return path, {}


def _seen_twice(keys: list[Key]) -> Iterator[Key]:
    seen: set[Key] = set()
    for key in keys:
        if key in seen:
            yield key
        seen.add(key)
