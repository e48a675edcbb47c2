"""Finds the objects that hand a field over, such as a workload's autoscaler."""

from undrift.compare.handovers import Handover, Holder, Holders, handovers, target_keys
from undrift.compare.patterns import values_at
from undrift.model.objects import Object, Ref, group_of
from undrift.scan.lister import Lister, Unreadable


def find_holders(lister: Lister, row: Handover, ref: Ref) -> Holders:
    """Finds the objects of the row's kind that name `ref`. Git's are used if none can be read."""
    live = lister.live(*row.holder_kind, ref.namespace)
    in_git = lister.declared(*row.holder_kind, ref.namespace)
    related = in_git if isinstance(live, Unreadable) else live
    found = (obj for key in target_keys(ref) for obj in related.by_index(row.targets, key))
    return Holders(
        tuple(_holder(lister, obj) for obj in found),
        live.reason if isinstance(live, Unreadable) else None,
    )


def _holder(lister: Lister, obj: Object) -> Holder:
    origin = _made_from(lister, obj) or obj
    ref = Ref.of(origin)
    declared = lister.declared(ref.group, ref.kind, ref.namespace).by_index(_name, ref.name)
    return Holder(obj, origin, declared=bool(declared))


def _made_from(lister: Lister, obj: Object) -> Object | None:
    """The object's owner, if that hands fields over too, as a ScaledObject owns its HPA."""
    for owner in values_at(obj, ["metadata.ownerReferences[*]"]):
        kind = group_of(owner.get("apiVersion", "")), owner.get("kind")
        if any(row.holder_kind == kind for row in handovers() if row.by):
            owners = lister.live(*kind, Ref.of(obj).namespace)
            if not isinstance(owners, Unreadable):
                return next(iter(owners.by_index(_name, owner.get("name"))), None)
    return None


def _name(obj: Object) -> list[str]:
    return [obj["metadata"]["name"]]
