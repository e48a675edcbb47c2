"""Gives a rendered object the namespace that it will have in its cluster."""

from msgspec.structs import replace

from undrift.cluster.resources import Discovery
from undrift.model.objects import Ref


def placed(ref: Ref, discovery: Discovery, namespace: str = "") -> Ref:
    """Fills in `namespace` where a ref has none, and drops that of a cluster-scoped kind.

    kustomize gives a namespace even to a custom kind that has none.
    """
    served = discovery.versions(ref.group, ref.kind)
    if served and not served[0].namespaced:
        return replace(ref, namespace="")
    return ref if ref.namespace else replace(ref, namespace=namespace)
