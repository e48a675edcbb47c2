"""Gathers what a comparison must know besides the two objects."""

from typing import Any

from undrift.compare.handovers import Handover, Holders
from undrift.compare.sides import Context
from undrift.model.objects import Object, Ref
from undrift.model.paths import Path
from undrift.model.policy import Policy
from undrift.scan.handovers import find_holders
from undrift.scan.lister import Lister, RecordingLister
from undrift.scan.placement import ResolvedObject


class Lookups:
    """Serves what a comparison may ask for while it runs: related objects, and jq.

    If `were_used`, the outcome depends on more than the arguments, and must not be remembered.
    """

    def __init__(self, lister: Lister) -> None:
        self.lister, self.were_used = RecordingLister(lister), False

    def find_holders(self, row: Handover, ref: Ref) -> Holders:
        self.were_used = True
        return find_holders(self.lister, row, ref)

    def select(self, expression: str, obj: Object) -> list[Any]:
        from undrift.scan.jq_paths import select_paths

        self.were_used = True
        return select_paths(expression, obj)


def context_of(
    resolved: ResolvedObject, lookups: Lookups, policy: Policy, *, explain: bool
) -> Context:
    target, ref = resolved.target, resolved.ref
    marks: dict[Path, str] = {}
    if target.tracking:
        own = target.tracking.marks(ref)
        labels = own.former_labels | own.labels
        for field, values in (("labels", labels), ("annotations", own.annotations)):
            marks.update({("metadata", field, key): value for key, value in values.items()})
    return Context(
        cluster=target.cluster.name,
        select=lookups.select,
        policy=policy,
        ignore=target.ignore,
        known_types=target.known_types,
        deployed_by=target.deployer.manager if target.deployer else None,
        marks=marks,
        find_holders=lookups.find_holders,
        explain=explain,
    )
