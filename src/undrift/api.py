"""The functions that `import undrift` offers."""

import contextlib
import os
from collections.abc import Iterable, Iterator
from typing import TypeVar

from msgspec.structs import asdict, fields, replace

from undrift.cluster.options import ClusterOptions
from undrift.heal import plan as planning
from undrift.heal.journal import Journal
from undrift.heal.outcome import Result
from undrift.heal.plan import Plan
from undrift.heal.undo.run import undoing
from undrift.heal.write.run import heal
from undrift.model.policy import Policy
from undrift.model.report import Report
from undrift.model.scrub.output import scrubbed
from undrift.scan.request import Request
from undrift.scan.scanning import scanning
from undrift.scan.selection import Selection
from undrift.scan.unmanaged.run import find_unmanaged
from undrift.sources.configured import with_configured
from undrift.sources.options import Sources

Options = TypeVar("Options", Sources, ClusterOptions)

_NO_SOURCES, _CURRENT_CLUSTER, _DEFAULT_POLICY = Sources(), ClusterOptions(), Policy()


def diff(
    sources: Sources,
    *,
    cluster: ClusterOptions = _CURRENT_CLUSTER,
    policy: Policy = _DEFAULT_POLICY,
    only: Iterable[str] = (),
    exclude: Iterable[str] = (),
    managers: Iterable[str] = (),
    explain: bool = False,
) -> Report:
    """Compares `sources` with the cluster, as `undrift diff` does. Changes nothing.

    Raises UndriftError for bad input, or a cluster out of reach. What could not be checked is in
    the report, so decide by `Report.exit_code()` and not by the findings alone.
    """
    request = _request(sources, cluster, policy, only, exclude, managers)
    with scanning(request, explain=explain) as scan:
        return scrubbed(scan.report)


def unmanaged(
    sources: Sources = _NO_SOURCES,
    *,
    cluster: ClusterOptions = _CURRENT_CLUSTER,
    policy: Policy = _DEFAULT_POLICY,
    all_namespaces: bool = False,
    only: Iterable[str] = (),
    exclude: Iterable[str] = (),
) -> Report:
    """Lists the objects that nothing accounts for, as `undrift unmanaged` does. Never writes.

    Each resource is an `UnmanagedResource`. Decide by `Report.exit_code()`, as for `diff`.
    """
    request = _request(sources, cluster, policy, only, exclude, ())
    return scrubbed(find_unmanaged(request, all_namespaces=all_namespaces).report)


@contextlib.contextmanager
def plan(
    sources: Sources,
    *,
    cluster: ClusterOptions = _CURRENT_CLUSTER,
    policy: Policy = _DEFAULT_POLICY,
    only: Iterable[str] = (),
    exclude: Iterable[str] = (),
    managers: Iterable[str] = (),
    prune: bool = False,
) -> Iterator[Plan]:
    """Plans what `undrift heal` would do, without writing. Pass it to `heal` inside the block."""
    with scanning(_request(sources, cluster, policy, only, exclude, managers)) as scan:
        yield planning.plan(scan, prune=prune)


def apply(plan: Plan, *, journal: Journal | None = None, dry_run: bool = False) -> Result:
    """Another name for `heal`."""
    return heal(plan, journal=journal, dry_run=dry_run)


def undo(
    heal_id: str | None = None,
    *,
    cluster: ClusterOptions = _CURRENT_CLUSTER,
    policy: Policy = _DEFAULT_POLICY,
    journal: Journal | None = None,
    only: Iterable[str] = (),
    dry_run: bool = False,
) -> Result:
    """Takes back the heal with this `Result.id`, by default the last, without asking.

    Raises UndriftError if there is no such heal, or its cluster is not found.
    """
    options = _with_tuples(cluster)
    with undoing(heal_id, journal or Journal(), options, policy, _strings(only)) as taking_back:
        return taking_back.run("dry-run" if dry_run else "write")


def _request(
    sources: Sources,
    cluster: ClusterOptions,
    policy: Policy,
    only: Iterable[str],
    exclude: Iterable[str],
    managers: Iterable[str],
) -> Request:
    selection = Selection(_strings(only), _strings(exclude), _strings(managers))
    given = asdict(_with_tuples(sources)).items()
    changed = {name: value for name, value in given if value != getattr(_NO_SOURCES, name)}
    return Request(
        sources=with_configured(changed, policy.sources),
        cluster=_with_tuples(cluster),
        policy=policy,
        selection=selection,
    )


def _strings(given: Iterable[str]) -> tuple[str, ...]:
    """Makes a tuple of strings. A lone string or path becomes one item, not its letters."""
    items = [given] if isinstance(given, (str, os.PathLike)) else given
    return tuple(os.fspath(item) for item in items)


def _with_tuples(options: Options) -> Options:
    plural = [field.name for field in fields(options) if field.type == tuple[str, ...]]
    return replace(options, **{name: _strings(getattr(options, name)) for name in plural})
