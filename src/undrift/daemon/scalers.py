"""Autoscalers' ranges, taken from the watches rather than from a list."""

from collections.abc import Mapping

from undrift.cluster.base import Name
from undrift.cluster.reflector import is_refusal
from undrift.cluster.resources import Resource
from undrift.compare.sides import ReplicaRange
from undrift.daemon.layout import Layout
from undrift.daemon.mirror import Mirror
from undrift.model.errors import ClusterError
from undrift.model.objects import Ref
from undrift.scan.autoscalers import Autoscalers, ranges_of


class NotKnownYet(Exception):
    """The verdict needs a list that is still under way."""


class WatchedAutoscalers(Autoscalers):
    """`range_for` raises rather than guess, lest a heal fight an autoscaler out of sight."""

    def __init__(self) -> None:
        self._mirrors: list[tuple[Resource, Mirror]] = []
        self._declared: dict[str, dict[Ref, ReplicaRange]] = {}
        self._workloads: dict[tuple[str, Name], Ref] = {}
        self._by_workload: dict[tuple[str, Ref], dict[Name, ReplicaRange]] = {}
        # The workloads whose verdict depended on an answer.
        self.asked: set[Ref] = set()

    def follow(self, layout: Layout, mirrors: Mapping[Resource, Mirror]) -> list[Ref]:
        """Returns the workloads to check again."""
        old, self._mirrors = self._mirrors, [(r, mirrors[r]) for r in reversed(layout.scalers)]
        declared = self._declared
        self._declared = {
            r.kind: ranges_of(s for s in layout.scalers_in_git if s["kind"] == r.kind)
            for r in layout.scalers
        }
        self.asked &= {key.ref for key in layout.expected} if self.asked else set()
        kept = {resource.kind for resource, mirror in old if mirrors.get(resource) is mirror}
        self._workloads = {k: v for k, v in self._workloads.items() if k[0] in kept}
        self._by_workload = {k: v for k, v in self._by_workload.items() if k[0] in kept}
        return list(self.asked) if (old, declared) != (self._mirrors, self._declared) else []

    def update(self, resource: Resource, mirror: Mirror, name: Name) -> list[Ref]:
        """After one autoscaler changed. Returns the workloads to check again."""
        kind, affected = resource.kind, []
        if old := self._workloads.pop((kind, name), None):
            affected.append(old)
            del self._by_workload[kind, old][name]
            if not self._by_workload[kind, old]:
                del self._by_workload[kind, old]
        seen = mirror.held(name)
        for workload, allowed in ranges_of([seen.live.body()] if seen else []).items():
            affected.append(workload)
            self._workloads[kind, name] = workload
            self._by_workload.setdefault((kind, workload), {})[name] = allowed
        return affected

    def range_for(self, workload: Ref) -> ReplicaRange | None:
        self.asked.add(workload)
        for resource, mirror in self._mirrors:
            health = mirror.streams.health(workload.namespace)
            if health is False:
                raise NotKnownYet
            if not isinstance(health, ClusterError):
                known = dict(self._by_workload.get((resource.kind, workload), {}))
                found = known[max(known)] if known else None
            elif is_refusal(health, 403, 404):
                found = self._declared.get(resource.kind, {}).get(workload)
            else:
                raise ClusterError(str(health))
            if found:
                return found
        return None
