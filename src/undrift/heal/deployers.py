"""How an object is deployed, so that a heal leaves it as its deployer's next sync expects."""

from collections import Counter
from collections.abc import Iterable
from itertools import islice

from msgspec import Struct

from undrift.compare.attribution import UNDRIFT, Attribution
from undrift.compare.canonical import canonical
from undrift.compare.ownership import Ownership
from undrift.model.objects import LAST_APPLIED, Object, annotations_of
from undrift.model.policy import Policy
from undrift.scan.checker import Checked
from undrift.sources.argocd.settings import comma_separated
from undrift.sources.target import Target

# These find what to remove by last-applied, even on an object that has lost the annotation.
_READ_LAST_APPLIED = ("argocd-controller", "kubectl-client-side-apply")
_NEIGHBOURS_ASKED = 20


class Method(Struct, frozen=True):
    """The manager that deploys an object, and by which kind of apply."""

    manager: str
    server_side: bool = False
    last_applied: bool = False


# Both kinds of apply take over an object from whoever owns its last-applied annotation.
UNCLAIMED = Method(UNDRIFT, last_applied=True)


def sync_options(target: Target, obj: Object) -> dict[str, str]:
    """Argo CD's options for one object. Its own override its Application's."""
    own = comma_separated(str(annotations_of(obj).get("argocd.argoproj.io/sync-options", "")))
    options = (*(target.application.sync_options if target.application else ()), *own)
    return {name: value for name, _, value in (option.partition("=") for option in options)}


def method_of(checked: Checked, policy: Policy) -> Method | None:
    """By the object's own record, else by its app's settings. None if neither says."""
    assert checked.expected
    manifest, target = checked.expected.source.manifest, checked.target
    if checked.live:
        ownership = Ownership(checked.live.managed_fields())
        written = canonical(manifest, checked.shape, defaults=False)
        named = target.deployer.manager if target.deployer else None
        entry = Attribution(ownership, written, policy, named).deployer
        if entry and named in (None, entry.manager):
            if entry.operation == "Apply":
                return Method(entry.manager, server_side=True)
            annotated = LAST_APPLIED in annotations_of(checked.live.body())
            return Method(entry.manager, False, annotated or entry.manager in _READ_LAST_APPLIED)
    if target.deployer is None:
        return None
    if target.application is None:
        return Method(target.deployer.manager, target.deployer.server_side)
    options = sync_options(target, manifest)
    replaces = options.get("Replace") == "true"
    server_side = options.get("ServerSideApply") == "true" and not replaces
    return Method(target.deployer.manager, server_side, not server_side and not replaces)


def usual_method(neighbours: Iterable[Checked], policy: Policy) -> Method | None:
    """For an object of plain files that is Missing, or whose deployer has lost every field."""
    existing = (item for item in neighbours if item.live and item.expected)
    methods = (method_of(item, policy) for item in islice(existing, _NEIGHBOURS_ASKED))
    return next((method for method, _ in Counter(filter(None, methods)).most_common(1)), None)
