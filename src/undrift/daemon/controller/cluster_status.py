"""What a reader of the report must know about how well a cluster is seen."""

from collections.abc import Sequence

from msgspec import Struct

from undrift.cluster.reflector import is_refusal
from undrift.daemon.controller.snapshot import Snapshot
from undrift.daemon.controller.watch_set import API_KINDS
from undrift.model.report import Failure
from undrift.scan.coverage import blind_spots, search_failure
from undrift.sources.target import Target


class ClusterStatus(Struct, frozen=True, kw_only=True):
    errors: tuple[Failure, ...] = ()
    notes: tuple[str, ...] = ()
    # Why some or all of the cluster is out of reach.
    unreachable: str | None = None
    # No watch would tell of a new kind, so discovery must be repeated.
    must_poll_discovery: bool = False


def outage_status(cluster: str, outage: str, unplaced: Sequence[Target] = ()) -> ClusterStatus:
    """The status of a cluster that cannot be seen at all.

    The `unplaced` targets have no result that could be Unknown, so each gets an error.
    """
    apps = [target.report.name if target.report else None for target in unplaced] or [None]
    errors = tuple(Failure(message=outage, app=app, cluster=cluster) for app in apps)
    return ClusterStatus(errors=errors, unreachable=outage)


def status_of(cluster: str, snapshot: Snapshot) -> ClusterStatus:
    """The status of a cluster that answers, from the state of its informers."""
    placement = snapshot.watch_set.placement
    errors = [Failure(message=str(error), cluster=cluster) for error in placement.errors]
    unreachable, forbidden = [], []
    must_poll = bool(placement.discovery.failures)
    for resource, informer in snapshot.informers.items():
        for error in informer.reflector.errors:
            must_poll = must_poll or (resource.group, resource.kind) in API_KINDS
            searched = snapshot.watch_set.is_searched(resource)
            search_failed = searched and not is_refusal(error, 403, 404, 405)
            if search_failed:
                errors.append(search_failure(cluster, resource, error))
            elif searched and is_refusal(error, 403):
                forbidden.append(resource.kind)
            if informer.filter.names or search_failed:
                unreachable.append(str(error))
    return ClusterStatus(
        errors=tuple(errors),
        notes=tuple(blind_spots(cluster, placement, forbidden, "list and watch")),
        unreachable=next(iter(unreachable), None),
        must_poll_discovery=must_poll,
    )
