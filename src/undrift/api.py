"""The functions that `import undrift` offers."""

from collections.abc import Iterable

from undrift.cluster.options import ClusterOptions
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


def _request(
    sources: Sources,
    cluster: ClusterOptions,
    policy: Policy,
    only: Iterable[str],
    exclude: Iterable[str],
) -> Request:
    selection = Selection(tuple(only), tuple(exclude))
    return Request(sources=sources, cluster=cluster, policy=policy, selection=selection)
