"""Finds the objects that an object refers to, by the fields in which Kubernetes names them."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from msgspec import Struct

from undrift.compare.patterns import any_glob
from undrift.model.objects import Object, annotations_of
from undrift.model.paths import value_at

# A group and a kind.
Kind = tuple[str, str]
# The kind, namespace and name that a field refers to.
Reference = tuple[str, str, str]


class Referable(Struct, frozen=True):
    """How a built-in kind is referred to, besides by a map with a `kind` and a `name`."""

    # Globs over `parent.field`, in lower case. A list does not count as a parent.
    fields: tuple[str, ...]
    # The built-in kinds that may need it. Any custom kind may too.
    by: tuple[Kind, ...]


_WORKLOADS = (
    *(("apps", kind) for kind in ("Deployment", "StatefulSet", "DaemonSet", "ReplicaSet")),
    *(("batch", kind) for kind in ("CronJob", "Job")),
    *(("", kind) for kind in ("ReplicationController", "Pod")),
)
_INGRESS, _CLAIM = ("networking.k8s.io", "Ingress"), ("", "PersistentVolumeClaim")
_RBAC, _ADMISSION = "rbac.authorization.k8s.io", "admissionregistration.k8s.io"

REFERABLE = {
    "ConfigMap": Referable(
        ("*configmap.name", "*configmap*ref.name", "*configmapname", "*.configmaps"), _WORKLOADS
    ),
    "Secret": Referable(
        (
            *("*secret.name", "*secrets.name", "*secret*ref.name", "*secretname", "*.secrets"),
            *("*.credentialname", "certificaterefs.name"),
        ),
        (*_WORKLOADS, _INGRESS, ("", "ServiceAccount"), ("", "PersistentVolume")),
    ),
    "PersistentVolumeClaim": Referable(("*.claimname",), _WORKLOADS),
    # An account that is made again has another uid, so its tokens stay void.
    "ServiceAccount": Referable(
        ("*.serviceaccountname", "*.serviceaccount", "serviceaccountref.name"),
        (*_WORKLOADS, (_RBAC, "RoleBinding"), (_RBAC, "ClusterRoleBinding")),
    ),
    # A Rollout may take its template from one.
    "Deployment": Referable((), ()),
    "Service": Referable(
        ("service.name", "services.name", "*.servicename", "backendref*.name"),
        (
            _INGRESS,
            ("apps", "StatefulSet"),
            ("apiregistration.k8s.io", "APIService"),
            (_ADMISSION, "MutatingWebhookConfiguration"),
            (_ADMISSION, "ValidatingWebhookConfiguration"),
        ),
    ),
    "Role": Referable((), ((_RBAC, "RoleBinding"),)),
    "ClusterRole": Referable((), ((_RBAC, "RoleBinding"), (_RBAC, "ClusterRoleBinding"))),
    "PersistentVolume": Referable(("spec.volumename",), (_CLAIM,)),
    "StorageClass": Referable(("*.storageclassname",), (_CLAIM, ("apps", "StatefulSet"))),
    "PriorityClass": Referable(("*.priorityclassname",), _WORKLOADS),
    "RuntimeClass": Referable(("*.runtimeclassname",), _WORKLOADS),
    "IngressClass": Referable(("*.ingressclassname",), (_INGRESS,)),
    "ResourceClaimTemplate": Referable(("*.resourceclaimtemplatename",), _WORKLOADS),
    "Gateway": Referable(("parentrefs.name",), ()),
    "Issuer": Referable(("issuerref.name",), ()),
    "AppProject": Referable(("spec.project",), ()),
}
# Globs over the annotations whose value is a NAME or a NAMESPACE/NAME, by the kind that it names.
_ANNOTATIONS = {
    "Secret": ("*/auth-secret", "*/auth-tls-secret", "*/proxy-ssl-secret"),
    "Service": ("*/default-backend",),
    "Issuer": ("cert-manager.io/issuer",),
    "ClusterIssuer": ("cert-manager.io/cluster-issuer",),
}
# Globs over the API groups whose objects often refer to those of another namespace.
ACROSS_NAMESPACES = (_RBAC, "gateway.networking.k8s.io", "*.toolkit.fluxcd.io", "traefik.io")

# A name below one of these fields only describes its object, which is not needed for it.
_NO_NEED = frozenset(
    {"metadata", "status", "claimRef", "scaleTargetRef", "targetRef", "targetRefs"}
    | {"ignore", "ignoreDifferences", "patches"}
)


def references(obj: Object, namespace: str) -> set[Reference]:
    """Finds what an object refers to. A reference with no namespace is to `namespace`."""
    return {*_references({**obj, "kind": None}, "", namespace), *_annotated(obj, namespace)}


def is_idle(obj: Object) -> bool:
    """Whether it has finished, or is a former revision of a workload with no pod."""
    metadata, conditions = obj["metadata"], value_at(obj, ("status", "conditions"))
    if obj["kind"] == "Pod":
        return value_at(obj, ("status", "phase")) in ("Succeeded", "Failed")
    if obj["kind"] == "Job" and isinstance(conditions, list):
        ends = (c for c in conditions if c.get("type") in ("Complete", "Failed"))
        return any(end.get("status") == "True" for end in ends)
    if obj["kind"] in ("ReplicaSet", "ReplicationController") and metadata.get("ownerReferences"):
        return not value_at(obj, ("spec", "replicas"))
    return False


def _annotated(obj: Object, namespace: str) -> Iterator[Reference]:
    for key, value in annotations_of(obj).items():
        for kind in (kind for kind, keys in _ANNOTATIONS.items() if any_glob(keys, key)):
            where, _, name = str(value).rpartition("/")
            yield kind, where or namespace, name


def _references(node: Any, parent: str, namespace: str) -> Iterator[Reference]:
    if isinstance(node, list):
        for item in node:
            yield from _references(item, parent, namespace)
    if not isinstance(node, dict):
        return
    given, kind, name = node.get("namespace"), node.get("kind"), node.get("name")
    where = given if given and isinstance(given, str) else namespace
    typed = isinstance(kind, str) and isinstance(name, str)
    if typed:
        yield str(kind), where, str(name)
    for field, value in node.items():
        if field in _NO_NEED or (typed and field == "name"):
            continue
        for named in _kinds_named_at(parent, field):
            names = value if isinstance(value, list) else [value]
            yield from ((named, where, each) for each in names if isinstance(each, str))
        yield from _references(value, field, namespace)


@lru_cache(maxsize=8192)
def _kinds_named_at(parent: str, field: str) -> tuple[str, ...]:
    place = f"{parent}.{field}".lower()
    return tuple(kind for kind, entry in REFERABLE.items() if any_glob(entry.fields, place))
