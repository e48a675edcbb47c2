"""Whether a workload has rolled out its present spec, read from its status as kubectl does."""

from collections.abc import Callable
from typing import Any

from msgspec import Struct

from undrift.model.objects import Object
from undrift.model.paths import ABSENT, value_at


class NotReady(Struct, frozen=True):
    """Why a workload is not ready. It is `final` if its controller has given up."""

    reason: str
    final: bool = False


def readiness(workload: Object) -> NotReady | None:
    """Says why a live workload is not ready, or gives None if it is."""
    status = workload.get("status") or {}
    # An Argo Rollout writes this number as text, and an older server gives a Pod none.
    observed, generation = status.get("observedGeneration"), workload["metadata"].get("generation")
    if str(observed) != str(generation) and (observed or workload["kind"] != "Pod"):
        return NotReady("its controller has not seen the change")
    return _BY_KIND.get(workload["kind"], _by_condition)(workload.get("spec") or {}, status)


def _deployment(spec: Object, status: Object) -> NotReady | None:
    if _condition(status, "Progressing").get("reason") == "ProgressDeadlineExceeded":
        return NotReady("it has passed its progress deadline", final=True)
    wanted, updated = spec.get("replicas", 1), status.get("updatedReplicas", 0)
    return (
        _short(updated, wanted, "updated")
        or _short(status.get("availableReplicas", 0), wanted, "available")
        or _short(updated, status.get("replicas", 0), "updated")
    )


def _stateful_set(spec: Object, status: Object) -> NotReady | None:
    wanted = spec.get("replicas", 1)
    partition = value_at(spec, ("updateStrategy", "rollingUpdate", "partition"))
    rolled = wanted if partition is ABSENT else wanted - partition
    return _short(status.get("updatedReplicas", 0), rolled, "updated") or _short(
        status.get("availableReplicas", 0), wanted, "available"
    )


def _daemon_set(_: Object, status: Object) -> NotReady | None:
    wanted = status.get("desiredNumberScheduled", 0)
    return _short(status.get("updatedNumberScheduled", 0), wanted, "updated") or _short(
        status.get("numberAvailable", 0), wanted, "available"
    )


def _rollout(_: Object, status: Object) -> NotReady | None:
    phase = status.get("phase", "not reported")
    return None if phase == "Healthy" else NotReady(f"its phase is {phase}", phase == "Degraded")


def _by_condition(_: Object, status: Object) -> NotReady | None:
    is_ready = _condition(status, "Ready").get("status") == "True"
    return None if is_ready else NotReady("its Ready condition is not True")


def _condition(status: Object, name: str) -> Object:
    return next((c for c in status.get("conditions") or () if c.get("type") == name), {})


def _short(has: Any, wanted: Any, state: str) -> NotReady | None:
    return NotReady(f"{has} of {wanted} pods are {state}") if has < wanted else None


_BY_KIND: dict[str, Callable[[Object, Object], NotReady | None]] = {
    "Deployment": _deployment,
    "DeploymentConfig": _deployment,
    "StatefulSet": _stateful_set,
    "DaemonSet": _daemon_set,
    "Rollout": _rollout,
}
