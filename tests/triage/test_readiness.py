import pytest

from undrift.heal.write.readiness import readiness

ROLLED = {"replicas": 2, "updatedReplicas": 2, "availableReplicas": 2}
GAVE_UP = [{"type": "Progressing", "reason": "ProgressDeadlineExceeded"}]
PARTITION = {"updateStrategy": {"rollingUpdate": {"partition": 1}}}
NODES = {"desiredNumberScheduled": 3, "updatedNumberScheduled": 3}


@pytest.mark.parametrize(
    ("kind", "spec", "status", "verdict"),
    [
        ("Deployment", {}, ROLLED, "ready"),
        ("Deployment", {}, ROLLED | {"observedGeneration": 4}, "waits"),
        ("Deployment", {}, ROLLED | {"replicas": 3}, "waits"),
        ("Deployment", {}, ROLLED | {"availableReplicas": 1}, "waits"),
        ("Deployment", {}, {"conditions": GAVE_UP}, "failed"),
        ("StatefulSet", {}, ROLLED | {"updatedReplicas": 1}, "waits"),
        ("StatefulSet", PARTITION, ROLLED | {"updatedReplicas": 1}, "ready"),
        ("DaemonSet", {}, NODES | {"numberAvailable": 2}, "waits"),
        ("DaemonSet", {}, NODES | {"numberAvailable": 3}, "ready"),
        ("Rollout", {}, {"observedGeneration": "5", "phase": "Healthy"}, "ready"),
        ("Rollout", {}, {"observedGeneration": "5", "phase": "Degraded"}, "failed"),
        ("Service", {}, {"conditions": [{"type": "Ready", "status": "Unknown"}]}, "waits"),
    ],
)
def test_a_workload_is_ready_once_its_present_spec_is_rolled_out(kind, spec, status, verdict):
    workload = {"kind": kind, "metadata": {"generation": 5}, "spec": {"replicas": 2, **spec}}
    problem = readiness(workload | {"status": {"observedGeneration": 5, **status}})
    assert verdict == ("ready" if problem is None else "failed" if problem.final else "waits")
