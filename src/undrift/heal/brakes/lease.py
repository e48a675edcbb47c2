"""Brakes on creating or deleting an object, which may not be there to carry them.

They are kept on one Lease in the object's namespace, a kind that no pod mounts and no app tracks.
"""

from collections.abc import Callable, Iterable
from datetime import datetime

from msgspec.structs import replace

from undrift.cluster.api import ApiCluster
from undrift.cluster.errors import ApiError
from undrift.cluster.resources import LEASES
from undrift.heal.annotate import MANAGER, annotate
from undrift.heal.brakes.record import Brake, read_brakes, with_brakes
from undrift.model.objects import Object, Ref

LEASE_NAME = "undrift-brakes"


def leased_brakes(cluster: ApiCluster, ref: Ref, at: datetime) -> list[Brake]:
    """Reads the brakes on creating or deleting an object. Raises UndriftError."""
    lease = cluster.get(LEASES, _namespace(ref), LEASE_NAME)
    brakes = read_brakes(lease.body(), at) if lease else []
    return [replace(brake, object="") for brake in brakes if brake.object == _name(ref)]


def change_leased_brakes(
    cluster: ApiCluster,
    ref: Ref,
    at: datetime,
    *,
    add: Iterable[Brake] = (),
    drop: Callable[[Brake], bool] = lambda _: False,
) -> None:
    """Adds and drops an object's brakes, and creates the Lease if needed. Raises ClusterError."""
    namespace, name = _namespace(ref), _name(ref)
    new = [replace(brake, object=name) for brake in add]

    def change(lease: Object) -> Object:
        return with_brakes(lease, at, add=new, drop=lambda old: old.object == name and drop(old))

    live = cluster.get(LEASES, namespace, LEASE_NAME)
    if live is None and new:
        metadata = {"namespace": namespace, "name": LEASE_NAME}
        lease = {"apiVersion": LEASES.api_version, "kind": LEASES.kind, "metadata": metadata}
        try:
            cluster.create(LEASES, change(lease), manager=MANAGER)
        except ApiError as error:
            if error.status != 409:
                raise
            live = cluster.get(LEASES, namespace, LEASE_NAME)
    annotate(cluster, LEASES, live, change)


def _namespace(ref: Ref) -> str:
    return ref.namespace or "default"


def _name(ref: Ref) -> str:
    return f"{ref.group}/{ref.kind}/{ref.name}"
