"""Whether deleting an object that a heal created would destroy other things too."""

from undrift.cluster.api import ApiCluster
from undrift.cluster.errors import ApiError
from undrift.cluster.live import Live
from undrift.cluster.resources import Resource
from undrift.heal.kinds import CLAIM, CRD, NAMESPACE, VOLUME, kind_of, takes_contents_along
from undrift.model.objects import Object, Ref
from undrift.model.paths import ABSENT, value_at

# What the control plane puts in a namespace by itself, or derives from what else is there.
_FURNITURE = (("ServiceAccount", "default"), ("ConfigMap", "kube-root-ca.crt"))
_DERIVED = ("Event", "Endpoints")


def held_by(cluster: ApiCluster, ref: Ref, live: Object, going: set[Ref]) -> str | None:
    """Names something that it holds, other than `going`. Raises ClusterError if in doubt."""
    if not takes_contents_along(ref, live):
        return None
    if kind_of(ref) in (CLAIM, VOLUME):
        link = "volumeName" if kind_of(ref) == CLAIM else "claimRef"
        return None if value_at(live, ("spec", link)) is ABSENT else "data, as it is bound"
    discovery = cluster.discovery(refresh=True)
    if kind_of(ref) == NAMESPACE:
        if discovery.failures:
            return f"whatever there is of {', '.join(discovery.failures)}, which cannot be listed"
        kinds = [r for r in discovery.preferred() if r.namespaced and {"list", "delete"} <= r.verbs]
    elif kind_of(ref) == CRD:
        kinds = discovery.versions(live["spec"]["group"], live["spec"]["names"]["kind"])[:1]
        if not kinds:
            return "whatever there is of its kind, which is not served"
    else:
        return "the objects that are deleted with it"
    namespace = ref.name if kind_of(ref) == NAMESPACE else None
    for resource in (r for r in kinds if namespace is None or r.kind not in _DERIVED):
        for item in _all_of(cluster, resource, namespace):
            inside = Ref(resource.group, resource.kind, item.namespace, item.name)
            if inside not in going and (namespace is None or _stands_alone(inside, item)):
                return str(inside)
    return None


def _all_of(cluster: ApiCluster, resource: Resource, namespace: str | None) -> tuple[Live, ...]:
    """Discovery still shows a kind for a moment after its CRD is gone."""
    try:
        return cluster.list(resource, namespace, metadata_only=True).items
    except ApiError as error:
        if error.status != 404:
            raise
        return ()


def _stands_alone(ref: Ref, live: Live) -> bool:
    """What has an owner goes when that does, unless it is a claim: its data counts for itself."""
    owned = bool(live.body()["metadata"].get("ownerReferences")) and kind_of(ref) != CLAIM
    return not owned and (ref.kind, ref.name) not in _FURNITURE
