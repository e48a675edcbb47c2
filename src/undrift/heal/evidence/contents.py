"""Whether deleting an object that a heal created would destroy other things too."""

from collections.abc import Collection

from undrift.cluster.base import Cluster
from undrift.cluster.live import Live
from undrift.heal.brakes.lease import LEASE_NAME
from undrift.heal.evidence.neighbours import list_all, undiscovered
from undrift.heal.kinds import CLAIM, CRD, NAMESPACE, VOLUME, kind_of, takes_contents_along
from undrift.model.objects import Object, Ref
from undrift.model.paths import ABSENT, value_at

# What the control plane or undrift puts in a namespace, and what derives from the rest.
_IMPLICIT = (
    ("ServiceAccount", "default"),
    ("ConfigMap", "kube-root-ca.crt"),
    ("Lease", LEASE_NAME),
)
_DISPOSABLE = ("Event", "Endpoints")


def held_by(cluster: Cluster, ref: Ref, live: Object, going: Collection[str]) -> str | None:
    """Names something inside it whose uid is not in `going`. Raises ClusterError if in doubt."""
    if not takes_contents_along(ref, live):
        return None
    if kind_of(ref) in (CLAIM, VOLUME):
        link = "volumeName" if kind_of(ref) == CLAIM else "claimRef"
        return None if value_at(live, ("spec", link)) is ABSENT else "data, as it is bound"
    discovery = cluster.discovery(refresh=True)
    if kind_of(ref) == NAMESPACE:
        if down := undiscovered(discovery):
            return f"whatever there is of {', '.join(down)}, which cannot be listed"
        kinds = [r for r in discovery.preferred() if r.namespaced and {"list", "delete"} <= r.verbs]
    elif kind_of(ref) == CRD:
        kinds = discovery.versions(live["spec"]["group"], live["spec"]["names"]["kind"])[:1]
        if not kinds:
            return "whatever there is of its kind, which is not served"
    else:
        return "the objects that are deleted with it"
    namespace = ref.name if kind_of(ref) == NAMESPACE else None
    for resource in (r for r in kinds if namespace is None or r.kind not in _DISPOSABLE):
        for item in list_all(cluster, resource, namespace, metadata_only=True):
            inside = Ref(resource.group, resource.kind, item.namespace, item.name)
            if item.uid not in going and (namespace is None or _stands_alone(inside, item)):
                return str(inside)
    return None


def _stands_alone(ref: Ref, live: Live) -> bool:
    """Whether the object counts as content: it has no owner or is a claim, and is not implicit."""
    owned = bool(live.body()["metadata"].get("ownerReferences")) and kind_of(ref) != CLAIM
    return not owned and (ref.kind, ref.name) not in _IMPLICIT
