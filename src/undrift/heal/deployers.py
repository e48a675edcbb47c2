"""How an object is deployed, so that a heal leaves it as its deployer's next sync expects."""

from collections import Counter
from collections.abc import Iterable
from itertools import islice

from undrift.compare.attribution import UNDRIFT, Attribution
from undrift.compare.canonical import canonical
from undrift.compare.ownership import Entry, Ownership
from undrift.model.objects import LAST_APPLIED, annotations_of
from undrift.model.policy import Policy
from undrift.scan.results import CheckResult, Compared, Missing
from undrift.sources.app import Method

# These managers remove fields by last-applied, so a heal restores it if it is lost.
_READ_LAST_APPLIED = ("argocd-controller", "kubectl-client-side-apply")
_NEIGHBOURS_ASKED = 20

# Both kinds of apply take over an object from whoever owns its last-applied annotation.
UNCLAIMED = Method(UNDRIFT, last_applied=True)


def app_method(result: Compared | Missing) -> Method | None:
    """How the object's app deploys it. None for files."""
    return result.target.app.object_options(result.resolved.source.manifest).method


def last_deployer(result: Compared, policy: Policy) -> Entry | None:
    """The entry in `managedFields` of the tool that deployed the object last."""
    return _attribution(result, policy).deployer


def is_superseded(result: Compared, policy: Policy) -> bool:
    """Whether another tool has deployed the object since its own did. The old marks may remain."""
    attribution = _attribution(result, policy)
    own, entries = attribution.deployer, attribution.ownership.entries
    later = (e for e in entries if own and (e.time or "") > (own.time or "") and not e.subresource)
    return any(map(attribution.is_other_deployer, later))


def _attribution(result: Compared, policy: Policy) -> Attribution:
    written = canonical(result.resolved.source.manifest, result.shape, defaults=False)
    ownership, method = Ownership(result.live.managed_fields()), app_method(result)
    return Attribution(ownership, written, policy, method.manager if method else None)


def method_of(result: Compared | Missing, policy: Policy) -> Method | None:
    """How the object is deployed, by its own record or else by its app's settings."""
    method = app_method(result)
    if isinstance(result, Missing):
        return method
    entry = last_deployer(result, policy)
    if entry is None or (method and method.manager != entry.manager):
        return method
    if entry.operation == "Apply":
        return Method(entry.manager, server_side=True)
    annotated = LAST_APPLIED in annotations_of(result.live.body())
    return Method(entry.manager, False, annotated or entry.manager in _READ_LAST_APPLIED)


def usual_method(neighbours: Iterable[CheckResult], policy: Policy) -> Method | None:
    """How most of these objects are deployed, for one whose own record does not say."""
    existing = (result for result in neighbours if isinstance(result, Compared))
    methods = (method_of(result, policy) for result in islice(existing, _NEIGHBOURS_ASKED))
    return next((method for method, _ in Counter(filter(None, methods)).most_common(1)), None)
