"""The functions that `import undrift` offers."""

import contextlib
from collections.abc import Iterable, Iterator

from undrift.cluster.options import ClusterOptions
from undrift.heal import apply as applying
from undrift.heal import plan as planning
from undrift.heal.guards import vetted
from undrift.heal.journal import Journal
from undrift.heal.outcome import Result
from undrift.heal.plan import Plan
from undrift.heal.undo import undoing
from undrift.model.policy import Policy
from undrift.model.report import Report
from undrift.scan.run import Request, scanning
from undrift.scan.selection import Selection
from undrift.sources.options import Sources

_CURRENT_CLUSTER, _DEFAULT_POLICY = ClusterOptions(), Policy()


def diff(
    sources: Sources,
    *,
    cluster: ClusterOptions = _CURRENT_CLUSTER,
    policy: Policy = _DEFAULT_POLICY,
    only: Iterable[str] = (),
    exclude: Iterable[str] = (),
    explain: bool = False,
) -> Report:
    """Compares `sources` with the cluster, as `undrift diff` does. Never writes.

    Raises UndriftError for bad input, or a cluster out of reach. What could not be checked is in
    the report, so decide by `Report.exit_code()` and not by the findings alone.
    """
    request = _request(sources, cluster, policy, only, exclude)
    with scanning(request, explain=explain) as scan:
        return scan.report


@contextlib.contextmanager
def plan(
    sources: Sources,
    *,
    cluster: ClusterOptions = _CURRENT_CLUSTER,
    policy: Policy = _DEFAULT_POLICY,
    only: Iterable[str] = (),
    exclude: Iterable[str] = (),
    prune: bool = False,
) -> Iterator[Plan]:
    """What `undrift heal` would do. Never writes. Pass it to `apply` before the block ends."""
    with scanning(_request(sources, cluster, policy, only, exclude)) as scan:
        yield vetted(planning.plan(scan, prune=prune))


def apply(plan: Plan, *, journal: Journal | None = None, dry_run: bool = False) -> Result:
    """Heals without asking. Failures are in the result, so decide by `Result.exit_code()`."""
    return applying.apply(plan, journal=journal or Journal(), dry_run=dry_run)


def undo(
    heal_id: str | None = None,
    *,
    cluster: ClusterOptions = _CURRENT_CLUSTER,
    policy: Policy = _DEFAULT_POLICY,
    journal: Journal | None = None,
    dry_run: bool = False,
) -> Result:
    """Takes back the heal with this `Result.id`, by default the last, without asking.

    Raises UndriftError if there is no such heal, or its cluster is not found.
    """
    with undoing(heal_id, journal or Journal(), cluster, policy) as taking_back:
        return taking_back.run("dry-run" if dry_run else "write")


def _request(
    sources: Sources,
    cluster: ClusterOptions,
    policy: Policy,
    only: Iterable[str],
    exclude: Iterable[str],
) -> Request:
    selection = Selection(tuple(only), tuple(exclude))
    return Request(sources=sources, cluster=cluster, policy=policy, selection=selection)
