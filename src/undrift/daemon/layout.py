"""What one cluster's targets expect of it, and so which of its objects must be watched."""

from collections.abc import Iterator, Sequence

from undrift.cluster.base import Name
from undrift.cluster.resources import CRDS, Discovery, Resource
from undrift.daemon.board import Key
from undrift.daemon.mirror import Interest
from undrift.model.errors import InputError
from undrift.model.objects import Ref
from undrift.model.report import Failure
from undrift.scan.autoscalers import AUTOSCALER_KINDS
from undrift.scan.expected import Expected, expected_of, planned_kinds
from undrift.scan.orphans import Claims
from undrift.scan.selection import Selection
from undrift.sources.target import Target

# A live object's place. The resource is None for a kind that is not served.
Slot = tuple[Resource | None, Name]

# A change to one of these changes what the cluster serves.
KIND_MAKERS = ((CRDS.group, CRDS.kind), ("apiregistration.k8s.io", "APIService"))


class Layout:
    """Immutable. It shares with `previous` each Expected that is still the same."""

    def __init__(
        self,
        targets: Sequence[Target],
        discovery: Discovery,
        selection: Selection,
        previous: "Layout | None",
    ) -> None:
        self.targets, self.discovery = targets, discovery
        self.errors: list[Failure] = []
        self._planned = planned_kinds(targets)
        self._placed: dict[int, list[Expected]] = {
            id(target): self._place(target, previous) for target in targets
        }
        everything = [item for placed in self._placed.values() for item in placed]
        self.claims = Claims(targets, everything)
        self.scalers_in_git = [
            e.source.manifest for e in everything if (e.ref.group, e.ref.kind) in AUTOSCALER_KINDS
        ]
        self.expected = {
            Key.of(e.target, e.ref): e for e in everything if selection.wants(e.ref, e.resource)
        }
        self.slots: dict[Slot, list[Expected]] = {}
        for item in self.expected.values():
            self.slots.setdefault((item.resource, item.name), []).append(item)
        self.searched = {r for r in self.claims.resources(discovery) if selection.wants_kind(r)}
        self.scalers = list(self._served(AUTOSCALER_KINDS))
        self.interests = self._interests()

    def slots_of(self, workload: Ref) -> list[Slot]:
        name = (workload.namespace, workload.name)
        return [(r, name) for r in self.discovery.versions(workload.group, workload.kind)]

    def _place(self, target: Target, previous: "Layout | None") -> list[Expected]:
        old = previous._placed.get(id(target), []) if previous else []
        same_ground = previous and previous.discovery is self.discovery
        if old and previous and same_ground and previous._planned == self._planned:
            return old
        try:
            new = expected_of(target, self.discovery, self._planned)
        except InputError as error:
            self.errors.append(Failure(message=str(error), cluster=target.cluster.name))
            return []
        known = {item.ref: item for item in old}
        return [known[item.ref] if known.get(item.ref) == item else item for item in new]

    def _served(self, kinds: Sequence[tuple[str, str]]) -> Iterator[Resource]:
        for group, kind in kinds:
            yield from self.discovery.versions(group, kind)[:1]

    def _interests(self) -> dict[Resource, Interest]:
        names: dict[Resource, set[Name]] = {
            resource: set()
            for resource in (*self.searched, *self.scalers, *self._served(KIND_MAKERS))
        }
        for resource, name in self.slots:
            if resource:
                names.setdefault(resource, set()).add(name)
        used = {name[0] for _, name in self.slots} | {t.namespace for t in self.claims.targets}
        marks = frozenset(key for target in self.claims.targets for key in _mark_keys(target))

        def interest(resource: Resource, wanted: set[Name]) -> Interest:
            searched, scaler = resource in self.searched, resource in self.scalers
            namespaces = used if searched or scaler else {name[0] for name in wanted}
            return Interest(
                names=frozenset(wanted),
                marks=marks if searched else frozenset(),
                everything=scaler,
                namespaces=frozenset(namespaces - {""} if resource.namespaced else ()),
            )

        return {resource: interest(resource, wanted) for resource, wanted in names.items()}


def _mark_keys(target: Target) -> list[str]:
    """Where a deployer sets both, its annotations are what counts."""
    assert target.tracking
    marks = target.tracking.marks(Ref("", "ConfigMap", "any", "any"))
    return list(marks.annotations or marks.labels)
