"""Works out what a hold by path covers, from the live object alone."""

from undrift.compare.keys import keyed
from undrift.compare.links import may_be_linked
from undrift.compare.schema import Shape
from undrift.model.objects import Object
from undrift.model.paths import Path, parse_path, value_at
from undrift.model.reveals import reveals_of


def without_indexes(path: Path, live: Object, shape: Shape) -> Path:
    """Replaces each index by its item's key, so that the hold stays with an item that moves.

    An index in a set gives the path of the whole set. A member's only key is its value, which a
    path would show unmasked, and with no Secret read it cannot be told from a secret.
    """
    by_key = keyed(live, path, shape)
    return by_key[:-1] if is_index_in_set(by_key, shape) else by_key


def is_index_in_set(path: Path, shape: Shape) -> bool:
    for step in path[:-1]:
        shape = shape.field(step) if isinstance(step, str) else shape.item
    return shape.is_set and isinstance(path[-1], int)


def maybe_linked_reveals(path: Path, live: Object) -> list[Path]:
    """The paths of the reveals that may be linked to a finding at or below `path`.

    Only Git could show which of them are. To hide one too many is safe, since that removes nothing.
    """
    if isinstance(value_at(live, path), (str, int, float)) and not may_be_linked(path):
        return []
    return list(filter(may_be_linked, (parse_path(each.path) for each in reveals_of(live))))
