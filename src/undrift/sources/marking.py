"""What the deploy tools' ways of marking their objects have in common."""

from msgspec.structs import replace

from undrift.model.objects import Desired, Object, Ref, annotations_of, labels_of
from undrift.model.paths import with_value

# Controllers make these with the labels or annotations of another object, and set no owner.
_INHERITORS = (("", "Endpoints"), ("", "PersistentVolumeClaim"))


def is_copy(ref: Ref, live: Object, deployer: str) -> bool:
    """Whether `live` only inherited its marks. `deployer` is a word in the deploying manager."""
    metadata = live["metadata"]
    if metadata.get("ownerReferences"):
        return True
    managers = [str(entry.get("manager")).lower() for entry in metadata.get("managedFields") or ()]
    if not managers:
        return (ref.group, ref.kind) in _INHERITORS
    return not any(deployer in manager or manager == "undrift" for manager in managers)


def is_event(group: str, kind: str) -> bool:
    """Whether the kind is an Event, which may carry an app's marks and is never its object."""
    return kind == "Event" and group in ("", "events.k8s.io")


def with_labels_overwritten(desired: Desired, marks: dict[str, str]) -> Desired:
    """Gives the deployer's value to each declared label that has the key of one of `marks`.

    The deployer overwrites such a label, and charts often set one.
    """
    for key, value in marks.items():
        if labels_of(desired.manifest).get(key, value) != value:
            manifest = with_value(desired.manifest, ("metadata", "labels", key), value)
            desired = replace(desired, manifest=manifest)
    return desired


def is_kept_by_helm(obj: Object) -> bool:
    return str(annotations_of(obj).get("helm.sh/resource-policy")).strip().lower() == "keep"


def helm_keep_mark(obj: Object) -> str | None:
    """Helm's mark against deletion in words, if the object has it."""
    return "the annotation helm.sh/resource-policy: keep" if is_kept_by_helm(obj) else None


def sync_wave(obj: Object) -> int:
    """Reads Argo CD's sync wave annotation, which undrift honours for every deployer."""
    try:
        return int(annotations_of(obj).get("argocd.argoproj.io/sync-wave", 0))
    except (TypeError, ValueError):
        return 0
