"""Looks up many paths in one object."""

from typing import Any

from undrift.model.paths import ABSENT, Key, Path, value_at


class Lookup:
    """Does what `value_at` does for one object, and indexes keyed lists to avoid rescans."""

    def __init__(self, obj: Any) -> None:
        self._obj = obj
        self._indexes: dict[tuple[Path, tuple[str, ...]], dict[Key, Any]] = {}

    def __call__(self, path: Path) -> Any:
        node: Any = self._obj
        for depth, step in enumerate(path):
            if isinstance(step, Key) and isinstance(node, list):
                fields = tuple(name for name, _ in step.pairs)
                if (index := self._indexes.get((path[:depth], fields))) is None:
                    index = {Key.of(x, fields): x for x in node if isinstance(x, dict)}
                    self._indexes[path[:depth], fields] = index
                node = index.get(step, ABSENT)
            else:
                node = value_at(node, (step,))
        return node
