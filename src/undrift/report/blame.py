"""One live object with the manager and age of each line."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from msgspec import Struct

from undrift.cluster.base import Cluster
from undrift.cluster.live import Live
from undrift.cluster.resources import Resource
from undrift.cluster.saved import HOW_TO_SAVE
from undrift.compare.ownership import Entry, Ownership
from undrift.compare.schema import UNKNOWN_KIND
from undrift.model.errors import ClusterError, InputError
from undrift.model.paths import Path, format_path
from undrift.model.policy import Policy
from undrift.report.lines import Owner, blame_lines
from undrift.report.terminal import Paint, note_line, printable, when, who
from undrift.scan.attribution.audit.log import read_audit_logs
from undrift.scan.attribution.change import NOBODY, Author, FieldChange, Subject
from undrift.scan.inventory import is_snapshot
from undrift.sources.needed import without_exclude

_LOOKS = {"person": "yellow", "deployer": "green", "controller": "dim", "unknown": "cyan"}
_WIDEST_MANAGERS = 48


class Row(Struct, frozen=True):
    text: str
    path: str
    owners: tuple[Owner, ...]


class Blame(Struct, frozen=True, rename="camel", kw_only=True):
    """The masked lines of one live object, with their owners."""

    version: int = 1
    cluster: str
    api_version: str
    kind: str
    namespace: str | None
    name: str
    lines: tuple[Row, ...]
    notes: tuple[str, ...]


def blame_of(
    cluster: Cluster, kind: str, name: str, policy: Policy, audit_logs: Sequence[str] = ()
) -> Blame:
    """Reads one object, whose `kind` is as kubectl takes it. Raises UndriftError."""
    resource, live = _read(cluster, kind, name)
    subject = Subject(resource, live)
    log = read_audit_logs(audit_logs, [subject])

    def author(entry: Entry, path: Path) -> Author:
        return log.author(FieldChange(subject=subject, path=path, entry=entry), NOBODY)

    lines = blame_lines(live, cluster.shape(resource) or UNKNOWN_KIND, policy, author=author)
    return Blame(
        cluster=cluster.name,
        api_version=live.api_version,
        kind=live.kind,
        namespace=live.namespace or None,
        name=live.name,
        lines=tuple(Row(line.text, format_path(line.path), line.owners) for line in lines),
        notes=(*_notes(live, resource), *log.notes),
    )


def blame_text(blame: Blame, paint: Paint, now: datetime) -> Iterator[str]:
    managers = [
        printable(
            ",".join(dict.fromkeys(str(who(o.manager, o.user, o.impersonated)) for o in row.owners))
        )
        for row in blame.lines
    ]
    firsts = [row.owners[0] if row.owners else None for row in blame.lines]
    ages = [(owner and when(owner.changed_at, owner.time, now)) or "" for owner in firsts]
    widths = min(max(map(len, managers)), _WIDEST_MANAGERS), max(map(len, ages))
    for row, names, time in zip(blame.lines, managers, ages, strict=True):
        looks = [_LOOKS[row.owners[0].actor]] if row.owners else []
        credit = paint(f"{names:<{widths[0]}}  {time:>{widths[1]}}", *looks)
        yield f"{credit} | {paint(row.text)}"
    for note in blame.notes:
        yield note_line(note, paint)


def _read(cluster: Cluster, kind: str, name: str) -> tuple[Resource, Live]:
    discovery = cluster.discovery()
    named = discovery.resolve(kind)
    if named is None:
        raise InputError(f'the cluster has no kind "{kind}": `kubectl api-resources` lists them')
    place = (cluster.namespace if named.namespaced else "", name)
    # A snapshot has the object only at the version in which it was saved.
    others = discovery.versions(named.group, named.kind) if is_snapshot(cluster) else []
    failure = None
    for resource in (named, *others):
        reading = cluster.read(resource, [place])
        if place in reading.objects:
            return resource, reading.objects[place]
        failure = failure or reading.failures.get(place)
    if failure:
        raise ClusterError(without_exclude(failure))
    where = f' in "{place[0]}": check the name and -n' if place[0] else ": check the name"
    raise InputError(f"there is no {named.kind}/{name}{where}")


def _notes(live: Live, resource: Resource) -> Iterator[str]:
    entries = Ownership(live.managed_fields()).entries
    if not entries:
        yield f"no manager is recorded: managedFields were wiped, or not saved with `{HOW_TO_SAVE}`"
    others = ((e.manager, e.api_version) for e in entries if e.api_version != live.api_version)
    for manager, api_version in dict.fromkeys(others):
        group, _, version = api_version.rpartition("/")
        yield (
            f"{manager} wrote as {api_version}, and a field that has another name there shows "
            f"no manager here: see {resource.plural}.{version}.{group}/{live.name}"
        )
