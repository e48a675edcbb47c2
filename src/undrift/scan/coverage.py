"""Notes and errors about what a scan did not cover, so that a gap never reads as "in sync"."""

from collections.abc import Collection, Iterable, Iterator

from undrift.cluster.resources import Resource
from undrift.model.objects import Ref
from undrift.model.paths import ABSENT, value_at
from undrift.model.report import Failure
from undrift.scan.app_scope import in_scope
from undrift.scan.checker import unrendered
from undrift.scan.placement import Placement
from undrift.scan.record import record_of, unreported
from undrift.scan.results import CheckResult, Compared, Unknown
from undrift.scan.selection import Selection

_KINDS_NAMED = 5


def blind_spots(
    cluster: str, placement: Placement, forbidden: Iterable[str], verbs: str = "list"
) -> Iterator[str]:
    """Notes where orphans were not looked for. RBAC denied `verbs` on the `forbidden` kinds."""
    kinds = sorted(set(forbidden))
    if len(kinds) > _KINDS_NAMED:
        kinds[_KINDS_NAMED:] = [f"{len(kinds) - _KINDS_NAMED} more kinds"]
    where = f"{cluster}: orphans were not looked for"
    if kinds:
        yield f"{where} among {', '.join(kinds)}: grant {verbs} on them"
    if placement.claims.targets and placement.discovery.failures:
        yield f"{where} in {', '.join(placement.discovery.failures)}: discovery failed"


def record_gaps(
    placement: Placement, results: Iterable[CheckResult], selection: Selection
) -> tuple[list[Unknown], list[str]]:
    """Accounts for each object that a deployer's record lists, and that `results` lack.

    One that the deployer renders gets a result, and one that it wants pruned gets a note.
    """
    recorded = {target.app.ref: target for target in placement.targets if record_of(target)}
    if not recorded:
        return [], []
    accounted = {app: {Ref.of(hook.manifest) for hook in t.hooks} for app, t in recorded.items()}
    for item in (*placement.objects, *results):
        accounted.get(item.target.app.ref, set()).add(item.ref)
    # The scope of a kind that is not served is not known, so neither is its object's namespace.
    unresolved = {(o.ref.kind, o.ref.name) for o in placement.objects if o.resource is None}
    gaps, notes = [], []
    for app, target in recorded.items():
        for ref, extra in unreported(target, accounted[app]):
            resource = next(iter(placement.discovery.versions(ref.group, ref.kind)), None)
            is_wanted = selection.wants(ref, resource) and in_scope(target, ref, selection)
            if (ref.kind, ref.name) in unresolved or not is_wanted:
                continue
            if extra:
                notes.append(
                    f"{app.name}: its deployer wants {ref} pruned, though undrift finds "
                    "no such orphan: it may be exempt from pruning, gone, or another owner's"
                )
            else:
                gaps.append(unrendered(target, ref, resource))
    return gaps, notes


def search_failure(cluster: str, resource: Resource, cause: object) -> Failure:
    """Gives the error for a kind whose search for orphans failed, other than by RBAC."""
    message = f"cannot look for orphans among {resource.plural}: {cause}"
    return Failure(message=message, cluster=cluster)


def selection_errors(results: Collection[CheckResult], selection: Selection) -> Iterator[str]:
    """Gives an error for each `--only` that matches nothing, and if no object is left at all."""
    if selection.only:
        matched: set[str] = set()
        for result in results:
            matched.update(selection.paths(result.ref, result.resource))
            matched.update(drift.finding.id for drift in result.drifts)
            if isinstance(result, Unknown):
                matched.update(selection.ids)
        for selector in dict.fromkeys(selection.only):
            if selector not in matched:
                what = "finding" if selector in selection.ids else "desired object"
                yield f'--only "{selector}" matches no {what}: run without it to see them all'
    if selection.app_namespace and not results:
        yield (
            f'nothing to compare: the apps have no object in "{selection.app_namespace}": '
            "drop -n, or pass --argocd-namespace if that is where Argo CD runs"
        )
    elif selection.exclude and not results:
        yield "nothing to compare: --exclude leaves no object"


def selection_notes(results: Collection[CheckResult], selection: Selection) -> Iterator[str]:
    """Gives a note for each path and manager that matches nothing.

    These are no errors, because that is also how they look once their findings are healed.
    """
    for glob in selection.idle_managers(drift for result in results for drift in result.drifts):
        yield f'--manager "{glob}" matches no finding'
    given = {
        "--actor": bool(selection.actors),
        "--severity": bool(selection.severity),
        "--since": selection.since is not None,
    }
    if flags := [flag for flag, is_given in given.items() if is_given]:
        yield f"only the findings that pass {' and '.join(flags)} are counted"
    if not selection.only:
        return
    drifted = (result for result in results if result.drifts)
    matched = {selector for r in drifted for selector in selection.paths(r.ref, r.resource)}
    for selector in selection.only:
        if "*" in selector and ":" in selector and selector not in matched:
            yield f'--only "{selector}" matches no finding'
    for result in results:
        if isinstance(result, Compared) and not result.drifts:
            for selector, path in selection.paths(result.ref, result.resource).items():
                sides = result.resolved.source.manifest, result.live.body()
                if "*" not in selector and all(value_at(side, path) is ABSENT for side in sides):
                    yield f'--only "{selector}": neither Git nor the cluster has this path'


def is_chosen(result: CheckResult, selection: Selection) -> bool:
    """Whether a result belongs in a report that is narrowed by ids or filters.

    An object that could not be checked may hold a matching finding, so it stays.
    """
    if result.drifts or isinstance(result, Unknown):
        return True
    return selection.keeps_object(result.ref, result.resource, result.report.severity)
