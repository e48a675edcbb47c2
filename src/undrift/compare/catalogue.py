"""The catalogue of known controllers: what each may write without it being drift."""

from functools import cache, lru_cache
from typing import Literal

from undrift.compare.patterns import any_glob, kind_matches
from undrift.compare.tables import load_table
from undrift.model.objects import Object, Ref, annotations_of
from undrift.model.policy import ControllerEntry, Policy


class CatalogueEntry(ControllerEntry, frozen=True, kw_only=True):
    """One row of `data/controllers.yaml`, which describes `evidence`."""

    evidence: Literal["seen", "read", "reported", "recalled"]


@cache
def catalogue() -> tuple[CatalogueEntry, ...]:
    return load_table("controllers.yaml", tuple[CatalogueEntry, ...])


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


def is_unverified(entry: ControllerEntry) -> bool:
    return entry.evidence == "recalled" if isinstance(entry, CatalogueEntry) else not entry.verified
