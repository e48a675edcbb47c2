"""The JSON patch that turns one object into another, and fails if anyone wrote in between."""

from typing import Any

from undrift.cluster.live import Live
from undrift.model.objects import Object, identical

# The server takes 10,000 operations at most.
_MOST_OPERATIONS = 1000


def guarded(live: Live, operations: list[Object]) -> list[Object]:
    """Makes a patch fail if the object has changed since it was read.

    The resourceVersion is written and not tested, so that the server answers 409.
    """
    return [
        {"op": "test", "path": "/metadata/uid", "value": live.uid},
        {"op": "replace", "path": "/metadata/resourceVersion", "value": live.resource_version},
        *operations,
    ]


def operations(before: Any, after: Any, pointer: str = "") -> list[Object]:
    if identical(before, after):
        return []
    found = None
    if isinstance(before, dict) and isinstance(after, dict):
        found = _of_maps(before, after, pointer)
    elif isinstance(before, list) and isinstance(after, list):
        found = _of_lists(before, after, pointer)
    if found is None or (pointer and len(found) > _MOST_OPERATIONS):
        return [{"op": "replace", "path": pointer, "value": after}]
    return found


def _of_maps(before: Object, after: Object, pointer: str) -> list[Object]:
    found: list[Object] = []
    for name in {**before, **after}:
        path = f"{pointer}/{name.replace('~', '~0').replace('/', '~1')}"
        if name not in after:
            found.append({"op": "remove", "path": path})
        elif name not in before:
            found.append({"op": "add", "path": path, "value": after[name]})
        else:
            found += operations(before[name], after[name], path)
    return found


def _of_lists(before: list[Any], after: list[Any], pointer: str) -> list[Object]:
    """Patches a list by changing items in place, and then removing or adding the rest.

    Items that are equal at the end of both lists are left alone.
    """
    old, new = len(before), len(after)
    while old and new and identical(before[old - 1], after[new - 1]):
        old, new = old - 1, new - 1
    shared = min(old, new)
    return [
        *(op for i in range(shared) for op in operations(before[i], after[i], f"{pointer}/{i}")),
        *({"op": "remove", "path": f"{pointer}/{i}"} for i in reversed(range(shared, old))),
        *({"op": "add", "path": f"{pointer}/{i}", "value": after[i]} for i in range(shared, new)),
    ]
