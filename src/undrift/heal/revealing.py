"""Writes the reveals of one object, and takes them back. It changes nothing but metadata."""

from collections.abc import Callable

from undrift.cluster.api import ApiCluster
from undrift.cluster.base import Cluster
from undrift.cluster.live import Live
from undrift.cluster.resources import Resource
from undrift.heal.json_patch import guarded, operations
from undrift.heal.retry import attempts, gave_up, is_rejection, read_again, set_owners
from undrift.model.errors import ClusterError, UndriftError
from undrift.model.field_sets import granted, members_of
from undrift.model.objects import Object, Ref
from undrift.model.reveals import REVEAL_MANAGER, Reveal, reveals_of, standing_reveals, with_reveals
from undrift.sources import registry
from undrift.sources.app import AppRef
from undrift.sources.session import Session


def write_records(
    cluster: ApiCluster, resource: Resource, live: Live, after: Object, *, dry_run: bool = False
) -> Live:
    """Gives the object the deployer's records of `after`, in one try. Raises ClusterError."""
    changes = operations(live.whole(), after)
    if not changes:
        return live
    place, patch = (resource, live.namespace, live.name), guarded(live, changes)
    reply = cluster.patch(*place, patch, manager=REVEAL_MANAGER, dry_run=dry_run)
    return reply if dry_run else disown(cluster, resource, live, reply)


def disown(cluster: ApiCluster, resource: Resource, before: Live, reply: Live) -> Live:
    """Gives last-applied back to its former owner, since that is how a deployer is recognised."""

    def record(live: Live) -> list[Object]:
        stored = live.stored_managed_fields()
        ours = {m for e in stored if e.get("manager") == REVEAL_MANAGER for m in members_of(e)}
        entries = [entry for entry in stored if entry.get("manager") != REVEAL_MANAGER]
        for entry in before.stored_managed_fields():
            entries = granted(entries, entry, members_of(entry) & ours)
        return entries

    return set_owners(cluster, resource, reply, record)


def without(obj: Object, drops: Callable[[Reveal], bool]) -> Object:
    """The object without the reveals that `drops` accepts, nor those that no longer work."""
    return with_reveals(obj, [reveal for reveal in standing_reveals(obj) if not drops(reveal)])


def hide(
    cluster: ApiCluster,
    resource: Resource,
    live: Live | None,
    drops: Callable[[Reveal], bool],
    *,
    dry_run: bool = False,
) -> list[str]:
    """Takes back the reveals that `drops` accepts, and gives their paths. Raises ClusterError.

    It needs no gate: it only keeps the deployer from removing something.
    """
    last, hidden = None, list[str]()
    for _ in attempts():
        whole = live.whole() if live else {}
        paths = [reveal.path for reveal in reveals_of(whole) if drops(reveal)]
        if live is None or not paths:
            return hidden
        try:
            write_records(cluster, resource, live, without(whole, drops), dry_run=dry_run)
        except ClusterError as error:
            last, live = error, read_again(cluster, resource, live, error)
            hidden = hidden if is_rejection(error) else paths
        else:
            return paths
    raise gave_up(last)


class Refreshes:
    """Has deployers compare their apps again, each app once.

    A failure only delays that comparison, so each method gives notes and raises nothing.
    """

    def __init__(self) -> None:
        self._notes: dict[AppRef, list[str]] = {}

    def of_app(self, app: AppRef, refresh: Callable[[], None]) -> list[str]:
        if app not in self._notes:
            try:
                refresh()
                self._notes[app] = []
            except UndriftError as error:
                self._notes[app] = [_late(error)]
        return self._notes[app]

    def of_tracker(
        self, session: Session, home: Cluster, cluster: Cluster, live: Object
    ) -> list[str]:
        """Refreshes the app that the object's marks name."""
        notes = []
        try:
            for index in dict.fromkeys(registry.indexes(session, home).values()):
                claimant = index.tracking(cluster, Ref.of(live), live)
                if claimant and claimant.refresh:
                    notes += self.of_app(claimant.ref, claimant.refresh)
        except UndriftError as error:
            notes.append(_late(error))
        return notes


def _late(error: UndriftError) -> str:
    return f"its deployer will notice only at its next comparison: {error}"
