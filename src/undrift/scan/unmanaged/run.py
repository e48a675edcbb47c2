"""Runs a whole search for unmanaged objects, over every cluster, and builds the report."""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from undrift.cluster.base import Cluster
from undrift.cluster.connect import Clusters
from undrift.model.errors import ClusterError, InputError
from undrift.model.report import Failure
from undrift.model.times import format_time, now
from undrift.model.unmanaged import UnmanagedReport
from undrift.scan.attribution.audit.log import read_audit_logs
from undrift.scan.attribution.change import Subject
from undrift.scan.progress import Progress, quiet
from undrift.scan.request import Request
from undrift.scan.results import Unmanaged
from undrift.scan.selection import Selection
from undrift.scan.unmanaged.apps import Apps
from undrift.scan.unmanaged.search import Search, declared_by
from undrift.sources import registry
from undrift.sources.load import check_flags, load
from undrift.sources.session import Session
from undrift.sources.target import Loaded, Target


class Found(Struct, frozen=True):
    """A report, and in `checked` the result behind each of its resources, in the same order."""

    report: UnmanagedReport
    checked: tuple[Unmanaged, ...]

    @classmethod
    def of(
        cls, checked: Sequence[Unmanaged], errors: Sequence[Failure], notes: Sequence[str]
    ) -> "Found":
        report = UnmanagedReport(
            time=format_time(now()),
            errors=tuple(errors),
            resources=tuple(item.report for item in checked),
            notes=tuple(notes),
        )
        return cls(report, tuple(checked))


def find_unmanaged(request: Request, *, all_namespaces: bool, progress: Progress = quiet) -> Found:
    """Searches as `undrift unmanaged` does. Raises UndriftError if it cannot search at all."""
    sources, namespace = request.sources, request.cluster.namespace
    if request.selection.ids:
        raise InputError("--only takes KIND[/NAME] here, and no id")
    check_flags(sources)
    named = registry.named(sources)
    with Clusters(request.cluster) as clusters:
        progress("reading desired state")
        loaded = load(sources, clusters, request.policy) if named else Loaded()
        # Apps are not bound to the context's namespace, so with them only `-n` narrows.
        if not any(source.names_own_cluster for source in named):
            namespace = clusters.current().namespace
        progress("listing objects")
        session = Session(sources, clusters, request.policy)
        place = None if all_namespaces else namespace
        found = search_clusters(session, loaded.targets, place, request.selection)
    checked, notes = _with_users(found.checked, request.audit_logs)
    return Found.of(checked, (*loaded.errors, *found.report.errors), (*notes, *found.report.notes))


def search_clusters(
    session: Session, targets: Sequence[Target], namespace: str | None, selection: Selection
) -> Found:
    """Searches each cluster that the targets deploy to or, with no target, the current one.

    Raises InputError if there is nothing to search. A cluster out of reach is in the errors.
    """
    home = session.clusters.current()
    apps = Apps(registry.indexes(session, home).values())
    by_cluster: dict[Cluster, list[Target]] = {} if targets else {home: []}
    for target in targets:
        by_cluster.setdefault(target.cluster, []).append(target)
    checked, errors, notes = list[Unmanaged](), list[Failure](), list[str]()
    # A namespace need not exist in every cluster of a fleet, but it must in one.
    empty: list[InputError] = []
    for cluster, own in by_cluster.items():
        try:
            search = Search(cluster, declared_by(own), apps, session.policy)
            inventory = search.run(namespace, selection)
        except ClusterError as error:
            errors.append(Failure(message=str(error), cluster=cluster.name))
            continue
        except InputError as error:
            empty.append(error)
            notes.append(f"{cluster.name}: {error}")
            continue
        checked += inventory.found
        errors += inventory.errors
        where = f'the namespace "{namespace}" of ' if namespace else ""
        notes.append(f"objects examined in {where}{cluster.name}: {inventory.count}")
    if len(empty) == len(by_cluster):
        raise empty[0]
    return Found.of(checked, errors, notes)


def _with_users(
    found: Sequence[Unmanaged], audit_logs: Sequence[str]
) -> tuple[Sequence[Unmanaged], list[str]]:
    if not audit_logs:
        return found, []
    subjects = [Subject(item.resource, item.live) for item in found]
    several = len({item.cluster for item in found}) > 1
    log = read_audit_logs(audit_logs, subjects, several_clusters=several)
    named = [
        replace(item, report=replace(item.report, user=log.creator(subject).user))
        for item, subject in zip(found, subjects, strict=True)
    ]
    return named, log.notes
