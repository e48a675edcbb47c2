"""What a heal knows about kinds: which come first, which restart pods, which hold other things."""

from collections.abc import Iterable

from undrift.model.objects import Object, Ref, annotations_of
from undrift.model.paths import Path, is_within, value_at

NAMESPACE = ("", "Namespace")
CRD = ("apiextensions.k8s.io", "CustomResourceDefinition")
VOLUME, CLAIM = ("", "PersistentVolume"), ("", "PersistentVolumeClaim")

# What others need comes first. Kinds that are not listed go at the star, and what intercepts
# requests goes last, when that which serves it exists.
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


def rank(ref: Ref, obj: Object) -> tuple[int, int, int]:
    """Sorts objects for creation. Namespaces and CRDs precede every sync wave."""
    try:
        wave = int(annotations_of(obj).get("argocd.argoproj.io/sync-wave", 0))
    except (TypeError, ValueError):
        wave = 0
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
    retention = ("spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted")
    return kind_of(ref) in (NAMESPACE, CRD, VOLUME, CLAIM) or value_at(live, retention) == "Delete"
