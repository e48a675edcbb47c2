"""Which objects of one cluster are checked, and so which informers must run."""

from undrift.cluster.base import Name
from undrift.cluster.informer import Filter
from undrift.cluster.resources import CRDS, Resource
from undrift.model.objects import Ref
from undrift.scan.placement import Placement, ResolvedObject
from undrift.sources.target import Target

# A change to an object of these kinds changes what the cluster serves.
API_KINDS = ((CRDS.group, CRDS.kind), ("apiregistration.k8s.io", "APIService"))


class WatchSet:
    """Indexes a placement by the keys of the work queue. It is immutable."""

    def __init__(self, placement: Placement) -> None:
        self.placement = placement
        # More than one app may declare an object.
        self.declared: dict[Ref, list[ResolvedObject]] = {}
        for item in placement.selected:
            self.declared.setdefault(item.ref, []).append(item)
        # Where orphans are looked for, by group and kind.
        self.searched = {(r.group, r.kind): r for r in placement.searched}

    def is_searched(self, resource: Resource) -> bool:
        return self.searched.get((resource.group, resource.kind)) == resource

    def changed_since(self, old: "WatchSet | None") -> list[Ref]:
        """The objects that are newly declared, declared differently, or no longer declared."""
        before = old.declared if old else {}
        changed = [ref for ref, now in self.declared.items() if not _same(now, before.get(ref, []))]
        return [*changed, *(before.keys() - self.declared.keys())]

    def filters(self) -> dict[Resource, Filter]:
        """What the informer of each watched kind must cache."""
        placement = self.placement
        api_kinds = [r for kind in API_KINDS for r in placement.discovery.versions(*kind)[:1]]
        names: dict[Resource, set[Name]] = {r: set() for r in (*placement.searched, *api_kinds)}
        for item in placement.selected:
            if item.resource:
                names.setdefault(item.resource, set()).add(item.name)
        marks = frozenset(key for target in placement.claims.targets for key in _mark_keys(target))

        def filter_for(resource: Resource, wanted: set[Name]) -> Filter:
            searched = self.is_searched(resource)
            namespaces = placement.namespaces if searched else {name[0] for name in wanted}
            return Filter(
                names=frozenset(wanted),
                marks=marks if searched else frozenset(),
                namespaces=frozenset(namespaces if resource.namespaced else ()),
            )

        return {resource: filter_for(resource, wanted) for resource, wanted in names.items()}


def key_of(resource: Resource, name: Name) -> Ref:
    """The work queue's key for an object, which is the same at every version of its kind."""
    return Ref(resource.group, resource.kind, *name)


def _same(ours: list[ResolvedObject], theirs: list[ResolvedObject]) -> bool:
    return len(ours) == len(theirs) and all(a is b for a, b in zip(ours, theirs, strict=True))


def _mark_keys(target: Target) -> list[str]:
    """The keys by which the deployer marks objects: its annotations, or else its labels."""
    assert target.tracking
    marks = target.tracking.marks(Ref("", "ConfigMap", "any", "any"))
    return list(marks.annotations or marks.labels)
