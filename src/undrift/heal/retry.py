"""What heal, undo and hold share in writing: a writable cluster, and retries."""

import random
import time
from collections.abc import Callable, Iterator

from undrift.cluster.api import ApiCluster
from undrift.cluster.base import Cluster
from undrift.cluster.errors import ApiError, NoReply
from undrift.cluster.live import Live
from undrift.cluster.resources import Resource
from undrift.compare.attribution import UNDRIFT
from undrift.compare.canonical import SERVER_METADATA
from undrift.heal.json_patch import guarded
from undrift.model.errors import ClusterError, InputError
from undrift.model.objects import Object
from undrift.sources.target import Target

_ATTEMPTS = 10
_SECONDS_UNTIL_SERVED = 30


def without_server_fields(obj: Object) -> Object:
    """Drops what the server fills in, so that a saved object can be created again."""
    metadata = {k: v for k, v in obj["metadata"].items() if k not in SERVER_METADATA}
    return {**{k: v for k, v in obj.items() if k != "status"}, "metadata": metadata}


def writable(cluster: Cluster) -> ApiCluster:
    if not isinstance(cluster, ApiCluster):
        raise InputError("a snapshot cannot be written to: drop --live, and name a cluster")
    return cluster


def as_deployer(target: Target) -> ApiCluster:
    """The connection for a heal's writes, which may do no more than the app's deployer may."""
    app = target.app
    return app.session.clusters.acting_as(writable(target.cluster), app.status.acts_as)


def attempts() -> Iterator[int]:
    """Counts the tries of a write. The pauses are random, so that two writers do not collide."""
    for attempt in range(_ATTEMPTS):
        time.sleep(random.uniform(0, 0.02 * attempt))
        yield attempt


def gave_up(last: ClusterError | None) -> ClusterError:
    """Gives the error to raise once the tries have run out."""
    if last and not is_rejection(last):
        return last
    return ClusterError("it keeps changing, so no write got through: try again")


def is_rejection(error: ClusterError) -> bool:
    """Whether the write surely did not happen. After a time-out or a server fault, it may have."""
    return not isinstance(error, NoReply)


def may_be_a_race(error: ClusterError) -> bool:
    """Whether another write may be the cause. A patch whose paths have moved gets a 422."""
    if isinstance(error, ApiError) and error.status in (404, 409, 422):
        return True
    return not is_rejection(error)


def has_moved(old: Live, fresh: Live | None) -> bool:
    return fresh is None or (fresh.uid, fresh.resource_version) != (old.uid, old.resource_version)


def read_again(
    cluster: ApiCluster, resource: Resource, live: Live, error: ClusterError
) -> Live | None:
    """Reads an object after a failed write to it. Raises `error` if a retry would not help."""
    fresh = cluster.get(resource, live.namespace, live.name)
    if not may_be_a_race(error) or (is_rejection(error) and not has_moved(live, fresh)):
        raise error
    return fresh


def served(cluster: ApiCluster, api_version: str, kind: str, *, wait: bool) -> Resource:
    """Finds a kind's resource, with `wait` even if its CRD is new. Raises ClusterError."""
    deadline = time.monotonic() + (_SECONDS_UNTIL_SERVED if wait else 0)
    resource = cluster.discovery().find(api_version, kind)
    while resource is None and time.monotonic() < deadline:
        time.sleep(0.2)
        resource = cluster.discovery(refresh=True).find(api_version, kind)
    if resource is None:
        raise ClusterError(f"the cluster does not serve {kind} in {api_version}: check its CRD")
    return resource


def set_owners(
    cluster: ApiCluster, resource: Resource, live: Live, record: Callable[[Live], list[Object]]
) -> Live:
    """Replaces `managedFields` by what `record` makes of the object. Raises ClusterError.

    It must be a patch of its own: the server overrules a record that comes with other changes.
    """
    uid = live.uid
    last = None
    for _ in attempts():
        entries = record(live)
        if not entries or entries == live.stored_managed_fields():
            return live
        change = [{"op": "add", "path": "/metadata/managedFields", "value": entries}]
        try:
            patch = guarded(live, change)
            return cluster.patch(resource, live.namespace, live.name, patch, manager=UNDRIFT)
        except ClusterError as error:
            last = error
            fresh = cluster.get(resource, live.namespace, live.name)
            if fresh is None or fresh.uid != uid:
                return live
            if is_rejection(error) and not has_moved(live, fresh):
                raise
            live = fresh
    raise gave_up(last)
