"""Gathers what a comparison must know besides the two objects."""

from functools import partial
from typing import Any

from undrift.cluster.live import Live
from undrift.compare.engine import Comparison, compare
from undrift.compare.schema import Shape
from undrift.compare.sides import Context
from undrift.model.objects import Object
from undrift.model.paths import Path
from undrift.model.policy import Policy
from undrift.scan.handovers import find_holders
from undrift.scan.lister import Lister
from undrift.scan.placement import ResolvedObject


def compare_in_context(
    resolved: ResolvedObject,
    live: Live,
    body: Object,
    shape: Shape,
    lister: Lister,
    policy: Policy,
    *,
    explain: bool,
) -> tuple[Comparison, Context]:
    """Compares one object. `body` is that of `live`, which the caller has decoded already."""
    context = _context(resolved, lister, policy, explain=explain)
    return compare(resolved.source, body, live.managed_fields, shape, context), context


def _context(
    resolved: ResolvedObject,
    lister: Lister,
    policy: Policy,
    *,
    explain: bool,
) -> Context:
    target, ref = resolved.target, resolved.ref
    marks: dict[Path, str] = {}
    if target.tracking:
        own = target.tracking.marks(ref)
        labels = own.former_labels | own.labels
        for field, values in (("labels", labels), ("annotations", own.annotations)):
            marks.update({("metadata", field, key): value for key, value in values.items()})
    return Context(
        cluster=target.cluster.name,
        select=_select,
        policy=policy,
        ignore=target.ignore,
        known_types=target.known_types,
        deployed_by=target.deployer.manager if target.deployer else None,
        marks=marks,
        find_holders=partial(find_holders, lister),
        explain=explain,
    )


def _select(expression: str, obj: Object) -> list[Any]:
    from undrift.scan.jq_paths import select_paths

    return select_paths(expression, obj)
