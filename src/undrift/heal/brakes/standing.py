"""Lists what stands against a heal: the holds and the brakes on live objects."""

from collections.abc import Iterable, Iterator
from typing import Literal

from msgspec import Struct

from undrift.cluster.base import Cluster
from undrift.cluster.live import Live
from undrift.heal.brakes.record import read_brakes
from undrift.heal.kinds import DERIVED
from undrift.model.errors import InputError
from undrift.model.policy import Policy
from undrift.model.report import Failure
from undrift.model.times import now
from undrift.scan.holds import Holds, holds_of
from undrift.scan.inventory import take_inventory
from undrift.scan.run import Scan
from undrift.scan.selection import Selection


class Standing(Struct, frozen=True, kw_only=True):
    """One hold, or one brake, whose `reason` is its cause. With no `path` it covers the object."""

    type: Literal["hold", "brake"]
    cluster: str
    kind: str
    namespace: str | None
    name: str
    path: str | None
    until: str
    reason: str
    by: str | None = None


class HoldList(Struct, frozen=True, kw_only=True):
    """What `hold --list -o json` prints. What ends soonest comes first."""

    version: int = 1
    holds: tuple[Standing, ...]
    # What could not be read, and so may be held.
    errors: tuple[Failure, ...]
    notes: tuple[str, ...] = ()


def in_cluster(
    cluster: Cluster, namespace: str | None, selection: Selection, policy: Policy
) -> HoldList:
    """Reads the metadata of every object in a namespace or, with None, in the cluster."""
    inventory = take_inventory(
        cluster,
        namespace,
        selection,
        lambda _, items: [found for live in items for found in _on(cluster.name, live, policy)],
    )
    return _gathered([*inventory.found, *inventory.errors])


def in_scan(scan: Scan) -> HoldList:
    """Of the objects that the sources declare or track, in whatever cluster."""
    found: list[Standing | Failure | str] = [*scan.report.errors]
    for result in scan.checked:
        report = result.report
        if result.live:
            found += _on(report.cluster, result.live, scan.checker.policy)
        elif report.status == "Unknown":
            found.append(Failure(message=f"{result.ref}: {report.reason}", cluster=report.cluster))
    return _gathered(found)


def _gathered(found: Iterable[Standing | Failure | str]) -> HoldList:
    unique = dict.fromkeys(found)
    holds = (each for each in unique if isinstance(each, Standing))
    return HoldList(
        holds=tuple(sorted(holds, key=lambda each: each.until)),
        errors=tuple(each for each in unique if isinstance(each, Failure)),
        notes=tuple(each for each in unique if isinstance(each, str)),
    )


def _on(cluster: str, live: Live, policy: Policy) -> Iterator[Standing | Failure | str]:
    """An object's holds and brakes, a failure for what cannot be read, and notes."""
    body, title = live.body(), f"{live.kind}/{live.name}"
    # A workload's controller copies its annotations to its revisions.
    if live.kind in DERIVED and body["metadata"].get("ownerReferences"):
        return
    place = {"cluster": cluster, "kind": live.kind, "name": live.name}
    namespace, holds = live.namespace or None, holds_of(body, policy, now())
    if isinstance(holds, Holds):
        yield from (f"{title}: {notice.message}" for notice in holds.notices)
        for hold in holds.active:
            yield Standing(
                **place,
                type="hold",
                namespace=namespace,
                path=hold.place,
                until=hold.until,
                reason=hold.reason,
                by=hold.by,
            )
    else:
        yield Failure(message=f"{title}: {holds.reason}", cluster=cluster)
    try:
        for brake in read_brakes(body, now()):
            yield Standing(
                **place,
                type="brake",
                namespace=namespace,
                path=brake.path or None,
                until=brake.until,
                reason=f"{brake.cause} {brake.object}".rstrip(),
            )
    except InputError as error:
        yield Failure(message=f"{title}: {error}", cluster=cluster)
