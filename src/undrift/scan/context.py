"""Gathers what a comparison must know besides the two objects."""

from typing import Any

from undrift.cluster.live import Live
from undrift.compare.engine import Comparison, compare
from undrift.compare.schema import Shape
from undrift.compare.sides import Context
from undrift.model.objects import Object
from undrift.model.paths import Path
from undrift.model.policy import Policy
from undrift.scan.autoscalers import Autoscalers, range_for
from undrift.scan.lister import Lister
from undrift.scan.placement import ResolvedObject


def compare_in_context(
    resolved: ResolvedObject,
    live: Live,
    body: Object,
    shape: Shape,
    lister: Lister | Autoscalers,
    policy: Policy,
    *,
    explain: bool,
) -> tuple[Comparison, Context]:
    """Compares one object. `body` is that of `live`, which the caller has decoded already."""
    context = _context(resolved, body, lister, policy, explain=explain)
    return compare(resolved.source, body, live.managed_fields, shape, context), context


def _context(
    resolved: ResolvedObject,
    live: Object,
    lister: Lister | Autoscalers,
    policy: Policy,
    *,
    explain: bool,
) -> Context:
    """Runs for every object, so it asks `lister` only where the answer can matter."""
    target, ref = resolved.target, resolved.ref
    marks: dict[Path, str] = {}
    if target.tracking:
        own = target.tracking.marks(ref)
        labels = own.former_labels | own.labels
        for field, values in (("labels", labels), ("annotations", own.annotations)):
            marks.update({("metadata", field, key): value for key, value in values.items()})
    autoscaler = None
    if _replicas(resolved.source.manifest) != _replicas(live):
        old = isinstance(lister, Autoscalers)
        autoscaler = lister.range_for(ref) if old else range_for(lister, ref)  # type: ignore[union-attr,arg-type]
    return Context(
        cluster=target.cluster.name,
        select=_select,
        policy=policy,
        ignore=target.ignore,
        known_types=target.known_types,
        deployed_by=target.deployer.manager if target.deployer else None,
        marks=marks,
        autoscaler=autoscaler,
        explain=explain,
    )


def _select(expression: str, obj: Object) -> list[Any]:
    from undrift.scan.jq_paths import select_paths

    return select_paths(expression, obj)


def _replicas(obj: Object) -> Any:
    """Only a built-in workload is known to have 1 by default."""
    spec, default = obj.get("spec"), 1 if obj.get("apiVersion") == "apps/v1" else None
    return spec.get("replicas", default) if isinstance(spec, dict) else default
