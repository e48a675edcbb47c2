"""Defaults that depend on other fields, or on the kind in which a type is used.

A rule gets a canonical node and yields `(holder, field, value)`: the server sets `holder[field]` to
`value` if it is absent. Each is set before the rule resumes. A value of None sets nothing, and only
tells `without_defaults` that the field may be a default. A rule may raise on an ill-typed node.
"""

import functools
import re
from collections.abc import Callable, Iterator
from typing import Any

from undrift.compare.quantities import format_nanos, parse_nanos
from undrift.model.objects import Object

Defaults = Iterator[tuple[Object, str, Any]]
Rule = Callable[[Object], Defaults]

_HOST = r"[a-zA-Z0-9](?:[a-zA-Z0-9-]*[a-zA-Z0-9])?"
_COMPONENT = r"[a-z0-9]+(?:(?:[._]|__|-+)[a-z0-9]+)*"
_IMAGE = (
    rf"(?![a-f0-9]{{64}}$)(?:(?:{_HOST}(?:\.{_HOST})*|\[[a-fA-F0-9:]+\])(?::[0-9]+)?/)?"
    rf"{_COMPONENT}(?:/{_COMPONENT})*"
    r"(?::latest(?:@sha(?:256:[a-f0-9]{64}|384:[a-f0-9]{96}|512:[a-f0-9]{128}))?)?"
)


@functools.lru_cache(maxsize=4096)
def _pull_policy(image: str) -> str:
    """The default pull policy: Always if a valid reference is `latest`, or has no tag or digest."""
    if ":" in image.rpartition("/")[2] and ":latest" not in image:
        return "IfNotPresent"
    return "Always" if re.fullmatch(_IMAGE, image) else "IfNotPresent"


def _container(container: Object) -> Defaults:
    yield container, "imagePullPolicy", _pull_policy(container.get("image", ""))


def _image_volume(source: Object) -> Defaults:
    yield source, "pullPolicy", _pull_policy(source.get("reference", ""))


def _volume(volume: Object) -> Defaults:
    if volume.keys() <= {"name", "emptyDir"}:
        yield volume, "emptyDir", {}


def _each(holder: Object, field: str, values: Object) -> Defaults:
    """Defaults the map or struct `holder[field]` key by key."""
    if values:
        yield holder, field, {}
        for key, value in list(values.items()):
            yield holder[field], key, value


def _pod(pod: Object) -> Defaults:
    spec = pod["spec"]
    yield spec, "enableServiceLinks", True
    for container in (*spec.get("containers", ()), *spec.get("initContainers", ())):
        resources = container.get("resources", {})
        yield from _each(resources, "requests", resources.get("limits"))
        for port in container.get("ports", ()) if spec.get("hostNetwork") else ():
            yield port, "hostPort", port.get("containerPort") or None
    if limits := spec.get("resources", {}).get("limits"):
        needs = {name: need for name in ("cpu", "memory") if (need := _peak_request(spec, name))}
        shared = {k: v for k, v in limits.items() if k.startswith(("cpu", "memory", "hugepages-"))}
        yield from _each(spec["resources"], "requests", shared | needs)


def _peak_request(spec: Object, resource: str) -> str | None:
    """The most that a Pod's containers request at one time, if any of them requests it."""
    running, peaks = 0, []
    starting = [(c, c.get("restartPolicy") == "Always") for c in spec.get("initContainers", ())]
    for container, stays in (*starting, *((c, True) for c in spec.get("containers", ()))):
        request = container.get("resources", {}).get("requests", {}).get(resource)
        if request is not None:
            peaks.append(running + parse_nanos(request))
            running = peaks[-1] if stays else running
    return format_nanos(max(peaks)) if peaks else None


def _service_port(port: Object) -> Defaults:
    yield port, "targetPort", port.get("port") or None


def _service(spec: Object) -> Defaults:
    kind = spec["type"]
    if kind != "ExternalName":
        yield spec, "internalTrafficPolicy", "Cluster"
    if kind in ("NodePort", "LoadBalancer") or (kind == "ClusterIP" and "externalIPs" in spec):
        yield spec, "externalTrafficPolicy", "Cluster"
    if kind == "LoadBalancer":
        yield spec, "allocateLoadBalancerNodePorts", True
    if spec.get("clusterIP") == "None" and "selector" not in spec:
        yield spec, "ipFamilyPolicy", "RequireDualStack"
    if spec["sessionAffinity"] == "ClientIP":
        yield spec, "sessionAffinityConfig", {}
        yield from _each(spec["sessionAffinityConfig"], "clientIP", {"timeoutSeconds": 10800})


def _rolling_update(**values: object) -> Rule:
    def rule(strategy: Object) -> Defaults:
        if strategy["type"] == "RollingUpdate":
            yield from _each(strategy, "rollingUpdate", values)

    return rule


def _daemon_set_strategy(strategy: Object) -> Defaults:
    """Fills in zeros for a block that the type ignores, since the server stores it so."""
    rolling = strategy["type"] == "RollingUpdate"
    if rolling or "rollingUpdate" in strategy:
        values = {"maxUnavailable": 1 if rolling else 0, "maxSurge": 0}
        yield from _each(strategy, "rollingUpdate", values)


def _template_labels(obj: Object) -> Object | None:
    return dict(obj["spec"].get("template", {}).get("metadata", {}).get("labels", ())) or None


def _job(job: Object) -> Defaults:
    spec = job["spec"]
    yield spec, "completions", None if "parallelism" in spec else 1
    yield spec, "parallelism", 1
    yield spec, "backoffLimit", 2**31 - 1 if "backoffLimitPerIndex" in spec else 6
    yield spec, "completionMode", "NonIndexed"
    yield spec, "suspend", False
    yield spec, "manualSelector", False
    replace = "Failed" if "podFailurePolicy" in spec else "TerminatingOrFailed"
    yield spec, "podReplacementPolicy", replace
    yield job.get("metadata", {}), "labels", _template_labels(job)


def _replication_controller(controller: Object) -> Defaults:
    yield controller["spec"], "selector", _template_labels(controller)
    yield controller.get("metadata", {}), "labels", _template_labels(controller)


def _namespace(namespace: Object) -> Defaults:
    yield namespace, "spec", {}
    yield namespace["spec"], "finalizers", ["kubernetes"]
    metadata = namespace["metadata"]
    yield from _each(metadata, "labels", {"kubernetes.io/metadata.name": metadata["name"]})


def _persistent_volume(volume: Object) -> Defaults:
    defaults = {"persistentVolumeReclaimPolicy": "Retain", "volumeMode": "Filesystem"}
    yield from _each(volume, "spec", defaults)


def _claim(claim: Object) -> Defaults:
    """Copies each of a claim's two source fields to the other, within one namespace."""
    spec = claim["spec"]
    if "dataSource" in spec:
        yield spec, "dataSourceRef", dict(spec["dataSource"])
    elif "dataSourceRef" in spec and not spec["dataSourceRef"].get("namespace"):
        yield spec, "dataSource", dict(spec["dataSourceRef"])


def _limit_range(limit: Object) -> Defaults:
    if limit.get("type") == "Container":
        yield from _each(limit, "default", limit.get("max", {}))
        yield from _each(limit, "defaultRequest", limit.get("min", {}) | limit.get("default", {}))


def _network_policy(spec: Object) -> Defaults:
    yield spec, "policyTypes", ["Ingress", "Egress"] if "egress" in spec else ["Ingress"]


def _subject(subject: Object) -> Defaults:
    if subject.get("kind") in ("User", "Group"):
        yield subject, "apiGroup", "rbac.authorization.k8s.io"


def _scaling_behavior(behavior: Object) -> Defaults:
    pods = {"type": "Pods", "value": 4, "periodSeconds": 15}
    percent = {"type": "Percent", "value": 100, "periodSeconds": 15}
    up = {"stabilizationWindowSeconds": 0, "selectPolicy": "Max", "policies": [pods, percent]}
    yield from _each(behavior, "scaleUp", up)
    yield from _each(behavior, "scaleDown", {"selectPolicy": "Max", "policies": [dict(percent)]})


def _autoscaler_v1(autoscaler: Object) -> Defaults:
    """Defaults an autoscaling/v1 HPA's CPU target, unless its annotation holds other metrics."""
    annotations = autoscaler.get("metadata", {}).get("annotations", ())
    if "autoscaling.alpha.kubernetes.io/metrics" not in annotations:
        yield autoscaler["spec"], "targetCPUUtilizationPercentage", 80


def _device_request(request: Object) -> Defaults:
    if request["allocationMode"] == "ExactCount":
        yield request, "count", 1


def _crd_names(names: Object) -> Defaults:
    yield names, "singular", names["kind"].lower() or None
    yield names, "listKind", names["kind"] + "List" if names["kind"] else None


RULES: dict[str, Rule] = {
    "io.k8s.api.apps.v1.DaemonSetUpdateStrategy": _daemon_set_strategy,
    "io.k8s.api.apps.v1.DeploymentStrategy": _rolling_update(maxUnavailable="25%", maxSurge="25%"),
    # The server leaves these out when the type is explicit or a feature gate is off. They then
    # mean the same, and whether they are stored depends on the object's history.
    "io.k8s.api.apps.v1.StatefulSetUpdateStrategy": _rolling_update(partition=0, maxUnavailable=1),
    "io.k8s.api.autoscaling.v1.HorizontalPodAutoscaler": _autoscaler_v1,
    "io.k8s.api.autoscaling.v2.HorizontalPodAutoscalerBehavior": _scaling_behavior,
    "io.k8s.api.batch.v1.Job": _job,
    "io.k8s.api.core.v1.Container": _container,
    "io.k8s.api.core.v1.EphemeralContainer": _container,
    "io.k8s.api.core.v1.ImageVolumeSource": _image_volume,
    "io.k8s.api.core.v1.LimitRangeItem": _limit_range,
    "io.k8s.api.core.v1.Namespace": _namespace,
    "io.k8s.api.core.v1.PersistentVolume": _persistent_volume,
    "io.k8s.api.core.v1.PersistentVolumeClaim": _claim,
    "io.k8s.api.core.v1.Pod": _pod,
    "io.k8s.api.core.v1.ReplicationController": _replication_controller,
    "io.k8s.api.core.v1.ServicePort": _service_port,
    "io.k8s.api.core.v1.ServiceSpec": _service,
    "io.k8s.api.core.v1.Volume": _volume,
    "io.k8s.api.networking.v1.NetworkPolicySpec": _network_policy,
    "io.k8s.api.rbac.v1.Subject": _subject,
    "io.k8s.api.resource.v1.DeviceSubRequest": _device_request,
    "io.k8s.api.resource.v1.ExactDeviceRequest": _device_request,
    "io.k8s.apiextensions-apiserver.pkg.apis.apiextensions.v1.CustomResourceDefinitionNames": (
        _crd_names
    ),
}

ILL_TYPED = (AttributeError, KeyError, TypeError, ValueError)


def fill(rule: Rule, node: Object) -> list[tuple[Object, str]]:
    """Applies a rule in place, as far as the node's types allow, and tells which fields it set."""
    filled = []
    try:
        for holder, field, value in rule(node):
            if field not in holder and value is not None:
                holder[field] = value
                filled.append((holder, field))
    except ILL_TYPED:
        return filled
    return filled
