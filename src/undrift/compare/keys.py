"""Rewrites a path to the form that findings use."""

from typing import Any

from undrift.compare.schema import Shape
from undrift.model.paths import Key, Path, Step, index_in


def keyed(obj: Any, path: Path, shape: Shape) -> Path:
    """`path`, with each item of a keyed list named by its key, as a finding names it.

    A member of a set that is named by its value stays so.
    """
    steps: list[Step] = []
    for step in path:
        is_member = isinstance(step, Key) and step.is_member
        if not is_member and isinstance(index := index_in(obj, step), int):
            obj = obj[index]
            steps.append(Key.of(obj, shape.keys) if shape.keys and isinstance(obj, dict) else index)
            shape = shape.item
        else:
            obj = obj.get(step) if isinstance(obj, dict) else None
            steps.append(step)
            shape = shape.field(str(step))
    return tuple(steps)
