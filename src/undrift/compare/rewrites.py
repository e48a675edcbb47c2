"""What the server folds, moves or discards in built-in types. Each rewrite works in place."""

from collections.abc import Callable

from undrift.compare.scalars import to_base64
from undrift.model.objects import Object, maps_in


def _secret(secret: Object) -> None:
    text, data = secret.get("stringData"), secret.get("data", {})
    if not isinstance(text, dict) or not isinstance(data, dict):
        return
    for key in [key for key, value in text.items() if isinstance(value, str)]:
        data[key] = to_base64(text.pop(key).encode(errors="replace"))
        secret["data"] = data
    if not text:
        del secret["stringData"]


def _pod_spec(spec: Object) -> None:
    if "serviceAccount" in spec:
        spec.setdefault("serviceAccountName", spec.pop("serviceAccount"))


def _service_port(port: Object) -> None:
    if port.get("targetPort") in ("", 0) and port["targetPort"] is not False:
        del port["targetPort"]


def _node_spec(spec: Object) -> None:
    """Makes `podCIDR` the first of `podCIDRs`. It wins if the two disagree."""
    ranges = spec.get("podCIDRs")
    first = ranges[0] if isinstance(ranges, list) else None
    if spec.get("podCIDR", first) != first:
        spec["podCIDRs"] = [spec["podCIDR"]]
    elif first:
        spec["podCIDR"] = first


def _service_spec(spec: Object) -> None:
    if spec.get("sessionAffinity", "None") == "None":
        spec.pop("sessionAffinityConfig", None)
    if spec.get("type") == "ExternalName":
        spec.pop("internalTrafficPolicy", None)


def _service_account(account: Object) -> None:
    for reference in maps_in(account.get("secrets")):
        for field in reference.keys() - {"name"}:
            del reference[field]


def _namespace_spec(spec: Object) -> None:
    finalizers = spec.get("finalizers")
    if isinstance(finalizers, list) and "kubernetes" not in finalizers:
        finalizers.append("kubernetes")


def _stateful_set_spec(spec: Object) -> None:
    for template in maps_in(spec.get("volumeClaimTemplates")):
        for field in ("apiVersion", "kind", "status"):
            template.pop(field, None)


REWRITES: dict[str, Callable[[Object], None]] = {
    "io.k8s.api.apps.v1.StatefulSetSpec": _stateful_set_spec,
    "io.k8s.api.core.v1.NamespaceSpec": _namespace_spec,
    "io.k8s.api.core.v1.NodeSpec": _node_spec,
    "io.k8s.api.core.v1.PodSpec": _pod_spec,
    "io.k8s.api.core.v1.Secret": _secret,
    "io.k8s.api.core.v1.ServiceAccount": _service_account,
    "io.k8s.api.core.v1.ServicePort": _service_port,
    "io.k8s.api.core.v1.ServiceSpec": _service_spec,
}
