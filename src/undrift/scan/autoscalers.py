"""The replica counts that HPAs and KEDA ScaledObjects may give a workload."""

import threading
from collections.abc import Iterable
from typing import Any

from undrift.cluster.base import Cluster
from undrift.cluster.resources import Resource
from undrift.compare.sides import ReplicaRange
from undrift.model.errors import ClusterError
from undrift.model.objects import Object, Ref, annotations_of, group_of
from undrift.model.paths import value_at

# By group and kind. A later kind's range overrides an earlier one's: KEDA makes an HPA of its own.
AUTOSCALER_KINDS = (("autoscaling", "HorizontalPodAutoscaler"), ("keda.sh", "ScaledObject"))
_PAUSED_AT = "autoscaling.keda.sh/paused-replicas"


class Autoscalers:
    """Lists each kind when first asked, and only once. Where it may not, it trusts `in_git`."""

    def __init__(self, cluster: Cluster, in_git: Iterable[Object] = ()) -> None:
        self._cluster, self._in_git = cluster, list(in_git)
        self._lists: dict[tuple[Resource, str | None], dict[Ref, ReplicaRange] | None] = {}
        self._lock = threading.Lock()

    def range_for(self, workload: Ref) -> ReplicaRange | None:
        with self._lock:
            for group, kind in reversed(AUTOSCALER_KINDS):
                if found := self._ranges(group, kind, workload.namespace).get(workload):
                    return found
        return None

    def _ranges(self, group: str, kind: str, namespace: str) -> dict[Ref, ReplicaRange]:
        versions = self._cluster.discovery().versions(group, kind)
        if not versions:
            return {}
        for scope in (None, namespace):
            if (versions[0], scope) not in self._lists:
                self._lists[versions[0], scope] = self._list(versions[0], scope)
            if (found := self._lists[versions[0], scope]) is not None:
                return found
        return ranges_of(scaler for scaler in self._in_git if scaler["kind"] == kind)

    def _list(self, resource: Resource, namespace: str | None) -> dict[Ref, ReplicaRange] | None:
        try:
            return ranges_of(live.body() for live in self._cluster.list(resource, namespace).items)
        except ClusterError:
            return None


def ranges_of(scalers: Iterable[Object]) -> dict[Ref, ReplicaRange]:
    """By the workload that each targets."""
    ranges = {}
    for scaler in scalers:
        ref, spec = Ref.of(scaler), scaler.get("spec")
        target = value_at(spec, ("scaleTargetRef",))
        if isinstance(spec, dict) and isinstance(target, dict):
            group = group_of(str(target.get("apiVersion") or "apps/v1"))
            kind = str(target.get("kind") or "Deployment")
            workload = Ref(group, kind, ref.namespace, str(target.get("name")))
            ranges[workload] = _range(ref, spec, annotations_of(scaler))
    return ranges


def _range(ref: Ref, spec: dict[str, Any], annotations: dict[str, str]) -> ReplicaRange:
    def count(name: str, default: int) -> int:
        value = spec.get(name)
        return value if isinstance(value, int) else default

    if ref.kind != "ScaledObject":
        return ReplicaRange(str(ref), count("minReplicas", 1), count("maxReplicas", 0))
    least, paused = count("minReplicaCount", 0), str(annotations.get(_PAUSED_AT))
    also = [count("idleReplicaCount", least), *([int(paused[:9])] if paused.isdecimal() else [])]
    return ReplicaRange(str(ref), least, count("maxReplicaCount", 100), tuple(also))
