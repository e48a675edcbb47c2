"""The annotation by which a client-side apply learns what to remove."""

import json
from collections.abc import Sequence
from typing import Any

from undrift.compare.canonical import canonical
from undrift.compare.difference import Difference, differences
from undrift.compare.schema import Shape
from undrift.heal.revert_fields import by_index, touches
from undrift.model.objects import LAST_APPLIED, Object, Ref, annotations_of, identical
from undrift.model.paths import ABSENT, Key, value_at, with_value

LAST_APPLIED_PATH = ("metadata", "annotations", LAST_APPLIED)

# The server's limit for all of an object's annotations together.
_MOST_BYTES = 256 * 1024


def recorded(obj: Object, manifest: Object, previous: Object | None = None) -> Object | None:
    """Records `manifest` in the annotation. Gives None if that would be too long."""
    manifest = with_value(manifest, LAST_APPLIED_PATH, ABSENT)
    if Ref.of(obj).is_secret:
        manifest = without_new_values(manifest, previous or {})
    text = json.dumps(manifest, sort_keys=True, separators=(",", ":"), ensure_ascii=False) + "\n"
    result: Object = with_value(obj, LAST_APPLIED_PATH, text)
    return result if fits(result) else None


def fits(obj: Object) -> bool:
    """Whether the server would accept the object's annotations."""
    parts = (f"{key}{value}" for key, value in annotations_of(obj).items())
    return sum(len(part.encode(errors="replace")) for part in parts) <= _MOST_BYTES


def repaired(
    obj: Object, manifest: Object, shape: Shape, changes: Sequence[Difference]
) -> Object | None:
    """Makes the annotation agree with Git about what was healed. Gives None if it is too long.

    A field that Git has dropped and that is still live stays in it, for the next sync to remove.
    """
    previous = _read(obj)
    if previous is None:
        return recorded(obj, manifest)
    written, live = canonical(manifest, shape, defaults=False), canonical(obj, shape)
    found = differences(written, canonical(previous, shape, defaults=False), shape)
    others = [d for d in found if not any(touches(d, change) for change in changes)]
    if len(others) == len(found):
        return obj
    for dropped in others:
        if dropped.desired is ABSENT and value_at(live, dropped.path) is not ABSENT:
            manifest = _with_dropped(manifest, written, dropped)
    return recorded(obj, manifest, previous)


def _with_dropped(manifest: Object, written: Object, dropped: Difference) -> Any:
    if dropped.form != "value":
        return manifest
    path = dropped.path
    depth = max((i + 1 for i, step in enumerate(path[:-1]) if isinstance(step, Key)), default=0)
    return with_value(
        manifest, (*(by_index(written, path[:depth]) or ()), *path[depth:]), dropped.live
    )


def _read(obj: Object) -> Object | None:
    try:
        previous = json.loads(annotations_of(obj).get(LAST_APPLIED, ""))
    except (ValueError, RecursionError):
        return None
    return previous if isinstance(previous, dict) else None


def without_new_values(secret: Object, previous: Object) -> Object:
    """Blanks each value of a Secret that `previous` lacks, since an apply needs only the keys."""
    for field in ("data", "stringData"):
        if isinstance(values := secret.get(field), dict):
            blanked = {
                key: value if identical(value_at(previous, (field, key)), value) else ""
                for key, value in values.items()
            }
            secret = {**secret, field: blanked}
    return secret
