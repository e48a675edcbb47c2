"""Each default that depends on another field, held against the server."""

from pathlib import Path

import pytest
import yaml

from tests.canonical.oracle import disagreements, unallocated
from undrift.compare.canonical import canonical, without_defaults
from undrift.compare.schema import builtin_shape
from undrift.model.paths import ABSENT, parse_path, value_at, with_value

VALID = yaml.safe_load(Path(__file__).with_name("valid.yaml").read_text())["objects"]
POD, SERVICE, JOB = "v1/Pod", "v1/Service", "batch/v1/Job"
CRD = "apiextensions.k8s.io/v1/CustomResourceDefinition"
APP, TEMPLATE = "spec.containers[0]", "spec.template.spec"
DIGEST = "@sha256:" + "a" * 64
SOURCE = {"apiGroup": "snapshot.storage.k8s.io", "kind": "VolumeSnapshot", "name": "a"}
FAILURE = {"rules": [{"action": "Ignore", "onExitCodes": {"operator": "In", "values": [1]}}]}
PULLS = {
    "web": "Always",
    "web:latest": "Always",
    "example.com:5000/web": "Always",
    f"web:latest{DIGEST}": "Always",
    "web:latest-1": "IfNotPresent",
    "example.com:5000/web:1": "IfNotPresent",
    f"web{DIGEST}": "IfNotPresent",
    "IMAGE": "IfNotPresent",
    "${IMAGE}:latest": "IfNotPresent",
}
# The kind, edits to its valid object, a path, and what the server puts there.
CASES = [
    *[(POD, {f"{APP}.image": i}, f"{APP}.imagePullPolicy", p) for i, p in PULLS.items()],
    (POD, {}, "spec.volumes[0].emptyDir", {}),
    (POD, {}, "spec.volumes[1].emptyDir", ABSENT),
    (POD, {}, "spec.enableServiceLinks", True),
    (POD, {}, f"{APP}.resources.requests", {"cpu": "1"}),
    (POD, {"spec.hostNetwork": True}, f"{APP}.ports[0].hostPort", 80),
    (POD, {}, f"{APP}.ports[0].hostPort", ABSENT),
    (JOB, {f"{TEMPLATE}.hostNetwork": True}, f"{TEMPLATE}.containers[0].ports[0].hostPort", ABSENT),
    (JOB, {}, f"{TEMPLATE}.enableServiceLinks", ABSENT),
    (JOB, {}, "spec.completions", 1),
    (JOB, {"spec.parallelism": 1}, "spec.completions", ABSENT),
    (JOB, {}, "spec.backoffLimit", 6),
    (
        JOB,
        {"spec.completionMode": "Indexed", "spec.backoffLimitPerIndex": 1, "spec.completions": 2},
        "spec.backoffLimit",
        2**31 - 1,
    ),
    (JOB, {}, "spec.podReplacementPolicy", "TerminatingOrFailed"),
    (JOB, {"spec.podFailurePolicy": FAILURE}, "spec.podReplacementPolicy", "Failed"),
    (JOB, {}, "metadata.labels.app", "a"),
    (JOB, {"metadata.labels.team": "b"}, "metadata.labels.app", ABSENT),
    ("batch/v1/CronJob", {}, "spec.jobTemplate.spec.backoffLimit", ABSENT),
    ("v1/ReplicationController", {}, "spec.selector", {"app": "a"}),
    ("v1/ReplicationController", {}, "metadata.labels", {"app": "a"}),
    (SERVICE, {}, "spec.ports[0].targetPort", 80),
    (SERVICE, {"spec.ports[0].targetPort": 0}, "spec.ports[0].targetPort", 80),
    (SERVICE, {"spec.ports[0].targetPort": ""}, "spec.ports[0].targetPort", 80),
    (SERVICE, {}, "spec.externalTrafficPolicy", ABSENT),
    (SERVICE, {"spec.externalIPs": ["192.0.2.1"]}, "spec.externalTrafficPolicy", "Cluster"),
    (SERVICE, {"spec.type": "NodePort"}, "spec.externalTrafficPolicy", "Cluster"),
    (SERVICE, {"spec.type": "LoadBalancer"}, "spec.allocateLoadBalancerNodePorts", True),
    (SERVICE, {}, "spec.internalTrafficPolicy", "Cluster"),
    (
        SERVICE,
        {"spec.type": "ExternalName", "spec.externalName": "example.com"},
        "spec.internalTrafficPolicy",
        ABSENT,
    ),
    (
        SERVICE,
        {"spec.sessionAffinity": "ClientIP"},
        "spec.sessionAffinityConfig.clientIP.timeoutSeconds",
        10800,
    ),
    ("apps/v1/Deployment", {}, "spec.strategy.rollingUpdate.maxSurge", "25%"),
    (
        "apps/v1/Deployment",
        {"spec.strategy.type": "Recreate"},
        "spec.strategy.rollingUpdate",
        ABSENT,
    ),
    ("apps/v1/DaemonSet", {}, "spec.updateStrategy.rollingUpdate.maxUnavailable", 1),
    (
        "apps/v1/DaemonSet",
        {"spec.updateStrategy": {"type": "OnDelete", "rollingUpdate": {}}},
        "spec.updateStrategy.rollingUpdate.maxUnavailable",
        0,
    ),
    ("apps/v1/StatefulSet", {}, "spec.updateStrategy.rollingUpdate.partition", 0),
    ("autoscaling/v1/HorizontalPodAutoscaler", {}, "spec.targetCPUUtilizationPercentage", 80),
    ("autoscaling/v2/HorizontalPodAutoscaler", {}, "spec.behavior.scaleDown.selectPolicy", "Max"),
    ("v1/LimitRange", {"spec.limits[0].min.cpu": 1}, "spec.limits[0].defaultRequest.cpu", "2"),
    ("v1/LimitRange", {"spec.limits[0].type": "Pod"}, "spec.limits[0].default", ABSENT),
    ("v1/Namespace", {}, 'metadata.labels["kubernetes.io/metadata.name"]', "a"),
    ("v1/Namespace", {}, "spec.finalizers", ["kubernetes"]),
    ("v1/PersistentVolume", {}, "spec.persistentVolumeReclaimPolicy", "Retain"),
    ("v1/PersistentVolumeClaim", {"spec.dataSource": SOURCE}, "spec.dataSourceRef", SOURCE),
    ("v1/PersistentVolumeClaim", {"spec.dataSourceRef": SOURCE}, "spec.dataSource", SOURCE),
    ("networking.k8s.io/v1/NetworkPolicy", {"spec.egress": []}, "spec.policyTypes", ["Ingress"]),
    (
        "networking.k8s.io/v1/NetworkPolicy",
        {"spec.egress": [{}]},
        "spec.policyTypes",
        ["Ingress", "Egress"],
    ),
    (
        "rbac.authorization.k8s.io/v1/RoleBinding",
        {},
        "subjects[0].apiGroup",
        "rbac.authorization.k8s.io",
    ),
    (CRD, {}, "spec.names.singular", "thing"),
    (CRD, {}, "spec.names.listKind", "ThingList"),
]


@pytest.mark.parametrize(("name", "edits", "where", "expected"), CASES)
def test_a_conditional_default(server, kinds, name, edits, where, expected):
    kind, path = kinds[name], parse_path(where)
    sent = {"apiVersion": kind.api_version, "kind": kind.kind, "metadata": {"name": "a"}}
    sent |= VALID[name]
    for at, value in edits.items():
        sent = with_value(sent, parse_path(at), value)
    stored = server.api.dry_run(kind, sent).json()
    shape = builtin_shape(kind.api_version, kind.kind)
    assert stored["kind"] == kind.kind, stored
    assert value_at(stored, path) == expected
    assert value_at(canonical(sent, shape), path) == expected
    assert disagreements(unallocated(sent), unallocated(stored), shape) == []
    if "dataSource" not in where:
        assert value_at(without_defaults(canonical(sent, shape), shape), path) is ABSENT


def test_a_pod_requests_the_peak_of_its_containers_or_else_its_limit(server, kinds):
    def container(name, cpu, **more):
        return {"name": name, "image": "a", "resources": {"requests": {"cpu": cpu}}, **more}

    spec = {
        "resources": {"limits": {"cpu": 9, "memory": "1Gi"}},
        "initContainers": [container("a", 1, restartPolicy="Always"), container("b", 2.5)],
        "containers": [container("c", 1), container("d", 1)],
    }
    sent = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "a"}, "spec": spec}
    expected = {"cpu": "3500m", "memory": "1Gi"}
    assert canonical(sent, builtin_shape("v1", "Pod"))["spec"]["resources"]["requests"] == expected
    stored = server.api.dry_run(kinds[POD], sent).json()["spec"]
    # An older server has no resources at the level of the Pod.
    assert "resources" not in stored or stored["resources"]["requests"] == expected
