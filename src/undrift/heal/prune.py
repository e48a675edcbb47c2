"""The rules by which an orphan is spared."""

from undrift.heal.deployers import sync_options
from undrift.heal.kinds import takes_contents_along
from undrift.model.objects import Object, annotations_of
from undrift.scan.checker import Checked, Checker
from undrift.scan.holds import holds_on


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
    if takes_contents_along(ref, live) and not checker.selection.names(ref, orphan.resource):
        return f"undo cannot bring back what it holds: to delete it, name it with --only {ref}"
    return None
