"""The catalogue of known controllers: what each may write without it being drift."""

from functools import cache, lru_cache

from undrift.compare.difference import Difference
from undrift.compare.patterns import any_glob, covers, kind_matches
from undrift.compare.tables import load_table
from undrift.model.objects import Object, Ref, annotations_of
from undrift.model.paths import ABSENT, key_text
from undrift.model.policy import ControllerEntry, Policy


@cache
def catalogue() -> tuple[ControllerEntry, ...]:
    return load_table("controllers.yaml", tuple[ControllerEntry, ...])


@lru_cache(maxsize=1024)
def _for_kind(group: str, kind: str) -> tuple[ControllerEntry, ...]:
    return tuple(entry for entry in catalogue() if kind_matches(entry.kinds, group, kind))


def entries_for(ref: Ref, desired: Object, policy: Policy) -> list[ControllerEntry]:
    """The user's and the built-in entries whose kind, name and precondition fit the object."""
    own = [entry for entry in policy.controllers if kind_matches(entry.kinds, ref.group, ref.kind)]
    annotations = annotations_of(desired)
    return [
        entry
        for entry in (*own, *_for_kind(ref.group, ref.kind))
        if (not entry.names or any_glob(entry.names, ref.name))
        and (not entry.if_annotated or any(any_glob(entry.if_annotated, a) for a in annotations))
    ]


def allows(entry: ControllerEntry, difference: Difference, *, declared: bool) -> bool:
    """Whether the entry's controller may have made `difference`. The manager is not looked at."""
    if declared and entry.writes == "add":
        return False
    if entry.values and (
        difference.live is ABSENT or not any_glob(entry.values, key_text(difference.live))
    ):
        return False
    return covers(entry.paths, difference.trail)
