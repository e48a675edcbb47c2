"""The replica counts that HPAs and KEDA ScaledObjects may give a workload."""

from collections.abc import Iterable
from typing import Any

from undrift.cluster.base import Cluster
from undrift.compare.handovers import Handover, Holder, Holders
from undrift.compare.sides import ReplicaRange
from undrift.model.objects import Object, Ref, annotations_of, group_of
from undrift.model.paths import value_at
from undrift.scan.handovers import find_holders
from undrift.scan.lister import ClusterLister, Lister, Unreadable

# By group and kind. A later kind's range overrides an earlier one's: KEDA makes an HPA of its own.
AUTOSCALER_KINDS = (("autoscaling", "HorizontalPodAutoscaler"), ("keda.sh", "ScaledObject"))
_PAUSED_AT = "autoscaling.keda.sh/paused-replicas"


class Autoscalers:
    """The former way to `range_for`."""

    def __init__(self, cluster: Cluster) -> None:
        self._lister = ClusterLister(cluster)

    def range_for(self, workload: Ref) -> ReplicaRange | None:
        return range_for(self._lister, workload)

    def holders(self, row: Handover, ref: Ref) -> Holders:
        if row.holder_kind not in AUTOSCALER_KINDS and hasattr(self, "_lister"):
            return find_holders(self._lister, row, ref)
        allowed = self.range_for(ref) if row.holder_kind == AUTOSCALER_KINDS[0] else None
        ranges = [(allowed.least, allowed.most), *((n, n) for n in allowed.also)] if allowed else []
        head = {
            "apiVersion": "autoscaling/v2",
            "kind": row.holder_kind[1],
            "metadata": {"name": ref.name},
        }
        made = ({**head, "spec": {"minReplicas": a, "maxReplicas": b}} for a, b in ranges)
        return Holders(tuple(Holder(obj, obj, declared=True) for obj in made))


def range_for(lister: Lister, workload: Ref) -> ReplicaRange | None:
    """Finds the workload's autoscaler. Where a kind cannot be read, it goes by Git's."""
    for group, kind in reversed(AUTOSCALER_KINDS):
        scalers = lister.live(group, kind, workload.namespace)
        if isinstance(scalers, Unreadable):
            scalers = lister.declared(group, kind, workload.namespace)
        if found := scalers.by_index(_workloads, workload):
            return ranges_of(found)[workload]
    return None


def _workloads(scaler: Object) -> Iterable[Ref]:
    return ranges_of([scaler])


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
