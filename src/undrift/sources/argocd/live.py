"""Reads live objects for the few questions that an Application's status leaves open."""

from collections.abc import Iterable
from datetime import datetime

import msgspec

from undrift.cluster.base import Cluster, Name
from undrift.compare.ownership import Entry, Ownership
from undrift.model.errors import ClusterError
from undrift.model.objects import LAST_APPLIED, Object, Ref, annotations_of
from undrift.model.times import parse_time
from undrift.sources.needed import without_exclude

CONTROLLER = "argocd-controller"
# Argo CD writes under its program's name when it replaces an object, or reconciles RBAC.
SYNC_MANAGERS = (CONTROLLER, "argocd-application-controller")


def read_live(cluster: Cluster, refs: Iterable[Ref]) -> dict[Ref, Object]:
    """Those of the objects that exist, with their managedFields. Raises ClusterError."""
    names: dict[tuple[str, str], list[Name]] = {}
    for ref in refs:
        names.setdefault((ref.group, ref.kind), []).append((ref.namespace, ref.name))
    found: dict[Ref, Object] = {}
    for (group, kind), wanted in names.items():
        for resource in cluster.discovery().versions(group, kind)[:1]:
            reading = cluster.read(resource, wanted)
            for reason in reading.failures.values():
                raise ClusterError(without_exclude(reason))
            found |= {
                Ref(group, kind, *name): live.whole() for name, live in reading.objects.items()
            }
    return found


def last_applied(live: Object) -> Object | None:
    """The copy of its manifest that a client-side apply leaves. A patch does not change it."""
    try:
        return msgspec.json.decode(annotations_of(live).get(LAST_APPLIED, ""), type=dict)
    except (msgspec.DecodeError, RecursionError):
        return None


def ownership_of(live: Object) -> Ownership:
    return Ownership(live["metadata"].get("managedFields") or ())


def sync_entries(live: Object) -> list[Entry]:
    """The managedFields entries that Argo CD's syncs have left on an object."""
    return [entry for entry in ownership_of(live).entries if entry.manager in SYNC_MANAGERS]


def written_after(entries: Iterable[Entry], moment: datetime) -> bool:
    times = (parse_time(entry.time) for entry in entries)
    return any(time is not None and time > moment for time in times)
