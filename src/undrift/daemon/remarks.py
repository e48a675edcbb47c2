"""What a reader of the report must know about how well a cluster is seen."""

from collections.abc import Mapping

from msgspec import Struct

from undrift.cluster.reflector import is_refusal
from undrift.cluster.resources import Resource
from undrift.daemon.layout import KIND_MAKERS, Layout
from undrift.daemon.mirror import Mirror
from undrift.model.report import Failure

_KINDS_NAMED = 5


class Remarks(Struct, frozen=True, kw_only=True):
    errors: tuple[Failure, ...] = ()
    notes: tuple[str, ...] = ()
    # Why some or all of the cluster is out of reach.
    trouble: str | None = None
    # No watch would tell of a new kind, so discovery must be repeated.
    blind_to_kinds: bool = False


def remarks_on(
    cluster: str, layout: Layout, mirrors: Mapping[Resource, Mirror], outage: str | None
) -> Remarks:
    if outage:
        return Remarks(errors=(Failure(message=outage, cluster=cluster),), trouble=outage)
    errors, troubles, forbidden = list(layout.errors), [], set()
    blind = bool(layout.discovery.failures)
    for resource, mirror in mirrors.items():
        for error in mirror.streams.errors:
            blind = blind or (resource.group, resource.kind) in KIND_MAKERS
            searched, refused = resource in layout.searched, is_refusal(error, 403, 404, 405)
            if searched and is_refusal(error, 403):
                forbidden.add(resource.kind)
            elif searched and not refused:
                message = f"cannot look for orphans among {resource.plural}: {error}"
                errors.append(Failure(message=message, cluster=cluster))
            if mirror.interest.names or (searched and not refused):
                troubles.append(str(error))
    return Remarks(
        errors=tuple(errors),
        notes=tuple(_blind_spots(cluster, layout, sorted(forbidden))),
        trouble=troubles[0] if troubles else None,
        blind_to_kinds=blind,
    )


def _blind_spots(cluster: str, layout: Layout, kinds: list[str]) -> list[str]:
    if len(kinds) > _KINDS_NAMED:
        kinds[_KINDS_NAMED:] = [f"{len(kinds) - _KINDS_NAMED} more kinds"]
    where, failed = f"{cluster}: orphans were not looked for", layout.discovery.failures
    notes = [f"{where} among {', '.join(kinds)}: grant list and watch on them"] if kinds else []
    if layout.claims.targets and failed:
        notes.append(f"{where} in {', '.join(failed)}: discovery failed")
    return notes
