"""The rules by which an orphan is spared."""

import json
from collections.abc import Iterable

from undrift.cluster.resources import Resource
from undrift.compare.difference import present
from undrift.compare.findings import Drift
from undrift.heal.deployers import sync_options
from undrift.heal.kinds import takes_contents_along
from undrift.model.errors import ClusterError
from undrift.model.objects import Object, Ref, annotations_of
from undrift.scan.checker import Checked, Checker
from undrift.scan.holds import holds_on

_CLAIMS = Resource("", "v1", "PersistentVolumeClaim", "persistentvolumeclaims", True)


def reason_to_spare(orphan: Checked, live: Object, checker: Checker) -> str | None:
    """None if it may be deleted. An app that failed to render has no orphans to begin with."""
    metadata, target, ref = live["metadata"], orphan.target, orphan.ref
    if "deletionTimestamp" in metadata:
        return "it is being deleted already"
    if not target.objects:
        return "its app rendered no object at all, which is more often a mistake than a wish"
    if holds := holds_on(live, checker.policy)[0]:
        return f"held until {holds[0].until}: {holds[0].reason}"
    for owner in metadata.get("ownerReferences") or ():
        if owner.get("controller"):
            return f"it is controlled by {owner.get('kind')}/{owner.get('name')}"
    if (option := sync_options(target, live).get("Prune")) in ("false", "confirm"):
        return f"it has the sync option Prune={option}"
    if annotations_of(live).get("helm.sh/resource-policy", "").strip().lower() == "keep":
        return "it has the annotation helm.sh/resource-policy: keep"
    if checker.selection.names(ref, orphan.resource):
        return None
    insist = f"to delete it, name it with --only {ref}"
    if takes_contents_along(ref, live) or _may_own_a_claim(orphan, metadata.get("uid")):
        return f"undo cannot bring back what it holds: {insist}"
    return f"{target.incomplete}; {insist}" if target.incomplete else None


def _may_own_a_claim(orphan: Checked, uid: str | None) -> bool:
    """An operator's claims are deleted with the custom resource that owns them."""
    if "." not in orphan.ref.group or orphan.ref.group.endswith(".k8s.io"):
        return False
    namespace = orphan.ref.namespace or None
    try:
        claims = orphan.target.cluster.list(_CLAIMS, namespace, metadata_only=True).items
    except ClusterError:
        return True
    owners = (o for claim in claims for o in claim.body()["metadata"].get("ownerReferences") or ())
    return any(owner.get("uid") == uid for owner in owners)


def user_of(orphan: Checked, unhealed: Iterable[tuple[Checked, Drift]]) -> Ref | None:
    """An object beside it that names it in a drifted field, and so still needs it."""
    name = f'"{orphan.ref.name}"'
    for checked, drift in unhealed:
        beside = checked.target is orphan.target and checked.ref.namespace == orphan.ref.namespace
        live = drift.difference.live
        if beside and drift.difference.form != "order" and name in json.dumps(present(live, None)):
            return checked.ref
    return None
