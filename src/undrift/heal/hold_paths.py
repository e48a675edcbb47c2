"""Spells the path of a hold so that it stays with its list item when the items move."""

from undrift.cluster.live import Live
from undrift.compare.attribution import actor_named
from undrift.compare.keys import keyed
from undrift.compare.masking import Mask
from undrift.compare.ownership import Ownership, member_step
from undrift.compare.schema import Shape
from undrift.model.objects import Ref
from undrift.model.paths import ABSENT, Path, value_at
from undrift.model.policy import Policy


def without_indexes(path: Path, live: Live, shape: Shape, policy: Policy) -> Path:
    """Replaces each index by its item's key or, in a set, by its member's value.

    A removed member is reported under its index in Git. So an index at which the live set has a
    deployed member probably means another, and is left as it is. A path is shown unmasked, so a
    member whose value is a credential gives the path of its whole set.
    """
    body = live.body()
    by_key, member = keyed(body, path, shape), value_at(body, path)
    if member is ABSENT or not is_index_in_set(by_key, shape):
        return by_key
    by_value = (*by_key[:-1], member_step(member))
    if _was_deployed(by_value, live, policy):
        return by_key
    return by_value if Mask(Ref.of(body), body).value(by_key, member) == member else by_key[:-1]


def is_index_in_set(path: Path, shape: Shape) -> bool:
    for step in path[:-1]:
        shape = shape.field(step) if isinstance(step, str) else shape.item
    return shape.is_set and isinstance(path[-1], int)


def _was_deployed(path: Path, live: Live, policy: Policy) -> bool:
    ownership = Ownership(live.managed_fields())
    return any(
        entry.operation == "Apply"
        or ownership.owns_last_applied(entry)
        or actor_named(entry.manager, policy) == "deployer"
        for entry in ownership.owners(path)
    )
