"""Changes undrift's own annotations on an object, without losing a change made in between."""

from collections.abc import Callable

from undrift.cluster.api import ApiCluster
from undrift.cluster.live import Live
from undrift.cluster.resources import Resource
from undrift.heal.json_patch import guarded, operations
from undrift.heal.retry import attempts, gave_up, read_again
from undrift.model.errors import ClusterError
from undrift.model.objects import Object

# Holds have their own manager, since an apply that takes over a heal's fields would remove them.
MANAGER = "undrift-hold"


def annotate(
    cluster: ApiCluster, resource: Resource, live: Live | None, change: Callable[[Object], Object]
) -> Object | None:
    """Patches the object to what `change` makes of it. Gives it as it was, or None if it is gone.

    Raises ClusterError.
    """
    last = None
    for _ in attempts():
        if live is None:
            return None
        body, namespace, name = live.body(), live.namespace, live.name
        try:
            if patch := operations(body, change(body)):
                cluster.patch(resource, namespace, name, guarded(live, patch), manager=MANAGER)
        except ClusterError as error:
            last, live = error, read_again(cluster, resource, live, error)
        else:
            return body
    raise gave_up(last)
