"""Changes undrift's own annotations on an object, without losing a change made in between."""

from collections.abc import Callable

from undrift.cluster.api import ApiCluster
from undrift.cluster.live import Live
from undrift.cluster.resources import Resource
from undrift.heal.json_patch import guarded, operations
from undrift.heal.retry import attempts, gave_up, has_moved, is_rejection, may_be_a_race
from undrift.model.errors import ClusterError
from undrift.model.objects import Object

# Not a heal's name: an apply that takes over what a heal wrote would remove a hold with it.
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
            last, fresh = error, cluster.get(resource, namespace, name)
            if not may_be_a_race(error) or (is_rejection(error) and not has_moved(live, fresh)):
                raise
            live = fresh
        else:
            return body
    raise gave_up(last)
