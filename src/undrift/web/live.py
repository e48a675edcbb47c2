"""The Live view: one object, at any apiVersion that its server offers."""

from msgspec import Struct
from msgspec.structs import replace

from undrift.cluster.live import Live
from undrift.cluster.resources import Resource
from undrift.compare.masking import hidden_paths
from undrift.compare.schema import UNKNOWN_KIND, Shape
from undrift.model.errors import ClusterError
from undrift.model.policy import Policy
from undrift.report.lines import BlamedLine, blame_lines
from undrift.scan.results import CheckResult, Orphaned
from undrift.scan.views import live_view


class LiveManifest(Struct, frozen=True, kw_only=True):
    """A live object as lines. With neither `lines` nor `failure`, it does not exist."""

    api_version: str
    # The server's preferred one first.
    served: list[str]
    lines: list[BlamedLine] = []
    warnings: list[str] = []
    failure: str | None = None


def live_manifest(checked: CheckResult, api_version: str | None) -> LiveManifest:
    """Shows the live object. The default version is Git's, at which it was compared."""
    report, ref = checked.report, checked.ref
    wanted = api_version or report.api_version
    try:
        versions = checked.target.cluster.discovery().versions(ref.group, ref.kind)
    except ClusterError:
        versions = [checked.resource] if checked.resource else []
    served = [resource.api_version for resource in versions]
    # Of an orphan, only the metadata may be at hand.
    if wanted == report.api_version and checked.resolved:
        warnings = [w.message for w in report.warnings if w.type == "deprecated-api"]
        return LiveManifest(
            api_version=wanted,
            served=served,
            lines=_lines(checked, checked.live, checked.shape),
            warnings=warnings,
            failure=None if checked.live else report.reason,
        )
    if wanted not in served:
        failure = "the cluster does not serve this kind at that apiVersion"
        return LiveManifest(api_version=wanted, served=served, failure=failure)
    return _read(checked, versions[served.index(wanted)], served)


def whole_orphan(orphan: Orphaned) -> Orphaned | None:
    """The orphan with its contents, as a check reads only its metadata. None if that fails."""
    cluster, name = orphan.target.cluster, (orphan.ref.namespace, orphan.ref.name)
    live = cluster.read(orphan.resource, [name]).objects.get(name)
    if live is None:
        return None
    return replace(orphan, live=live, shape=cluster.shape(orphan.resource) or UNKNOWN_KIND)


def _read(checked: CheckResult, resource: Resource, served: list[str]) -> LiveManifest:
    cluster, name = checked.target.cluster, (checked.ref.namespace, checked.ref.name)
    reading = cluster.read(resource, [name])
    live = reading.objects.get(name)
    shape = cluster.shape(resource) if live else None
    return LiveManifest(
        api_version=resource.api_version,
        served=served,
        lines=_lines(checked, live, shape or UNKNOWN_KIND),
        warnings=list(reading.warnings),
        failure=reading.failures.get(name),
    )


def _lines(checked: CheckResult, live: Live | None, shape: Shape) -> list[BlamedLine]:
    if live is None:
        return []
    in_git = [checked.resolved.source.manifest] if checked.resolved else []
    hidden = hidden_paths(checked.resolved.source, shape) if checked.resolved else ()
    return blame_lines(live, shape, Policy(), live_view(live, *in_git, hidden=hidden))
