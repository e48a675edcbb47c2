"""What a heal knows about kinds: which come first, which restart pods, which hold other things."""

from collections.abc import Iterable

from undrift.model.objects import Object, Ref
from undrift.model.paths import Path, is_within, value_at

NAMESPACE = ("", "Namespace")
CRD = ("apiextensions.k8s.io", "CustomResourceDefinition")
JOB, PROJECT = ("batch", "Job"), ("argoproj.io", "AppProject")
VOLUME, CLAIM = ("", "PersistentVolume"), ("", "PersistentVolumeClaim")

# The order of creation: what others need comes first, and the star stands for all other kinds.
# Webhooks and policies come last, so that the Service behind them exists by then.
_ORDER = (
    "NetworkPolicy", "ResourceQuota", "LimitRange", "PriorityClass", "RuntimeClass",
    "PodDisruptionBudget", "ServiceAccount", "Secret", "ConfigMap", "StorageClass",
    "PersistentVolume", "PersistentVolumeClaim", "ClusterRole", "ClusterRoleBinding", "Role",
    "RoleBinding", "Service", "DaemonSet", "Pod", "ReplicationController", "ReplicaSet",
    "Deployment", "HorizontalPodAutoscaler", "StatefulSet", "Job", "CronJob", "IngressClass",
    "Ingress", "AppProject", "*", "APIService", "ValidatingAdmissionPolicy",
    "ValidatingAdmissionPolicyBinding", "MutatingWebhookConfiguration",
    "ValidatingWebhookConfiguration",
)  # fmt: skip
_BUILT_IN = (
    "admissionregistration", "apiextensions", "apiregistration", "authentication", "authorization",
    "certificates", "coordination", "discovery", "events", "flowcontrol.apiserver",
    "internal.apiserver", "networking", "node", "rbac.authorization", "resource", "scheduling",
    "storage", "storagemigration",
)  # fmt: skip
# What a built-in controller makes again from its owner, so that nothing is lost with it.
DERIVED = frozenset(
    (
        "ControllerRevision",
        "Endpoints",
        "EndpointSlice",
        "Event",
        "Job",
        "Lease",
        "Pod",
        "ReplicaSet",
    )
)
# The built-in kinds whose loss is a loss of data.
STATEFUL = frozenset(("ConfigMap", "PersistentVolumeClaim", "Secret", "StatefulSet"))
# The built-in kinds on which a finalizer gives up a load balancer, and with that its address.
LOAD_BALANCED = frozenset((("", "Service"), ("networking.k8s.io", "Ingress")))
# Fields in which a server records the credentials that it has issued, as path patterns.
ISSUED_TOKENS = {PROJECT: ("spec.roles[*].jwtTokens",)}
# Where the value `Delete` lets Kubernetes delete a claim or a volume's data.
WHEN_SCALED = ("spec", "persistentVolumeClaimRetentionPolicy", "whenScaled")
WHEN_DELETED = ("spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted")
RETENTION = (WHEN_SCALED, WHEN_DELETED, ("spec", "persistentVolumeReclaimPolicy"))
_ROLLING = {
    ("apps", "DaemonSet"),
    ("apps", "Deployment"),
    ("apps", "StatefulSet"),
    ("apps.openshift.io", "DeploymentConfig"),
    ("argoproj.io", "Rollout"),
    ("serving.knative.dev", "Service"),
}


def kind_of(ref: Ref) -> tuple[str, str]:
    return ref.group, ref.kind


def is_custom(group: str) -> bool:
    """Whether a CRD or an extension serves the API group, rather than Kubernetes itself."""
    return "." in group and group.removesuffix(".k8s.io") not in _BUILT_IN


def rank(ref: Ref, wave: int) -> tuple[int, int, int]:
    """Sorts objects for creation. Namespaces and CRDs precede every wave."""
    stage = {NAMESPACE: 0, CRD: 1}.get(kind_of(ref), 2)
    return stage, wave, _ORDER.index(ref.kind if ref.kind in _ORDER else "*")


def restarts_pods(ref: Ref, live: Object, paths: Iterable[Path]) -> bool:
    if kind_of(ref) == ("", "Pod"):
        return any(path[0] == "spec" and path[-1] == "image" for path in paths)
    waits = value_at(live, ("spec", "updateStrategy", "type")) == "OnDelete"
    rolls = kind_of(ref) in _ROLLING and not waits
    return rolls and any(is_within(path, ("spec", "template")) for path in paths)


def takes_contents_along(ref: Ref, live: Object) -> bool:
    """Whether deleting it destroys more than an undo can bring back."""
    if kind_of(ref) == ("argoproj.io", "Application"):
        finalizers = live["metadata"].get("finalizers") or ()
        return any(name.startswith("resources-finalizer.argocd") for name in finalizers)
    if kind_of(ref) == ("argoproj.io", "ApplicationSet"):
        return True
    return (
        kind_of(ref) in (NAMESPACE, CRD, VOLUME, CLAIM) or value_at(live, WHEN_DELETED) == "Delete"
    )
