"""How Argo CD marks the objects of one Application."""

from collections.abc import Mapping

from msgspec import Struct
from msgspec.structs import replace

from undrift.model.hooks import is_hook
from undrift.model.objects import Desired, Object, Ref, annotations_of, labels_of
from undrift.model.paths import ABSENT, value_at
from undrift.sources.argocd.annotations import COMPARE_OPTIONS, options_in
from undrift.sources.argocd.live import sync_entries
from undrift.sources.argocd.settings import Coverage, Settings
from undrift.sources.marking import is_copy, with_labels_overwritten
from undrift.sources.target import Marks

TRACKING_ID = "argocd.argoproj.io/tracking-id"
INSTALLATION_ID = "argocd.argoproj.io/installation-id"

_CRD = ("apiextensions.k8s.io", "CustomResourceDefinition")
_LONGEST_LABEL = 63


class ArgoTracking(Struct, frozen=True, kw_only=True):
    """The `Tracking` of one Application."""

    instance: str
    # The destination's, which is in the id of a cluster-scoped object too.
    namespace: str
    settings: Settings
    coverage: Coverage
    # The app's own, though they are not among its desired objects.
    spared: frozenset[Ref] = frozenset()
    # The objects that must have their marks.
    required: frozenset[Ref] = frozenset()
    # What Argo CD deploys without marks, other than CRDs: the Namespace that it creates.
    unmarked: frozenset[Ref] = frozenset()
    # Groups and kinds of which the app makes an object under a random name.
    unnamed: frozenset[tuple[str, str]] = frozenset()

    def marks(self, ref: Ref) -> Marks:
        settings = self.settings
        if (ref.group, ref.kind) == _CRD or ref in self.unmarked:
            return Marks({}, {})
        if settings.tracking_method == "label":
            return Marks({settings.instance_label: self.instance}, {})
        annotations = {TRACKING_ID: self._id(ref, ref.namespace or self.namespace)}
        if settings.installation_id:
            annotations[INSTALLATION_ID] = settings.installation_id
        labels = {settings.instance_label: self.instance[:_LONGEST_LABEL].rstrip("-._")}
        if settings.tracking_method == "annotation+label":
            return Marks(labels, annotations)
        return Marks({}, annotations, former_labels=labels)

    def marked(self, objects: Mapping[Ref, Desired]) -> tuple[Desired, ...]:
        """Adds Argo CD's marks to the objects that must have them, so that a lost mark is drift."""
        return tuple(self._marked(ref, desired) for ref, desired in objects.items())

    def claims(self, ref: Ref, live: Object) -> bool:
        if (
            not self._is_marked(ref, live)
            or is_hook(live)
            or ref in self.spared
            or ref in self.unmarked
        ):
            return False
        # An owner shows that a controller made it, unless a sync has written it too.
        if live["metadata"].get("ownerReferences") and not sync_entries(live):
            return False
        options = options_in(live, COMPARE_OPTIONS)
        kind = (ref.group, ref.kind)
        return "IgnoreExtraneous" not in options and kind != _CRD and kind not in self.unnamed

    def covers(self, group: str, kind: str) -> bool:
        return (group, kind) != _CRD and self.coverage.covers(group, kind)

    def _marked(self, ref: Ref, desired: Desired) -> Desired:
        marks = self.marks(ref)
        if ref not in self.required:
            return with_labels_overwritten(desired, marks.labels)
        metadata = dict(desired.manifest["metadata"])
        if marks.labels:
            metadata["labels"] = labels_of(desired.manifest) | marks.labels
        if marks.annotations:
            metadata["annotations"] = annotations_of(desired.manifest) | marks.annotations
        return replace(desired, manifest={**desired.manifest, "metadata": metadata})

    def _is_marked(self, ref: Ref, live: Object) -> bool:
        if self.settings.tracking_method == "label":
            key = self.settings.instance_label
            return labels_of(live).get(key) == self.instance and (
                bool(sync_entries(live))
                or not is_copy(ref, live, "argocd")
                or _labelled_by_hand(live, key)
            )
        annotations = annotations_of(live)
        if annotations.get(INSTALLATION_ID, "") != self.settings.installation_id:
            return False
        # An id that names another object was copied. A cluster-scoped one may name any namespace.
        written = str(annotations.get(TRACKING_ID, ""))
        namespace = ref.namespace or "".join(written.split(":", 2)[2:]).partition("/")[0]
        return written == self._id(ref, namespace)

    def _id(self, ref: Ref, namespace: str) -> str:
        return f"{self.instance}:{ref.group}/{ref.kind}:{namespace}/{ref.name}"


def application_named(instance: str, argocd_namespace: str) -> tuple[str, str]:
    """The namespace and name of the Application whose marks carry `instance`."""
    namespace, _, name = instance.rpartition("_")
    return namespace or argocd_namespace, name


def _labelled_by_hand(live: Object, key: str) -> bool:
    """Whether kubectl set the label. Argo CD takes such an object for its own, and prunes it."""
    metadata, path = live["metadata"], ("fieldsV1", "f:metadata", "f:labels", f"f:{key}")
    return not metadata.get("ownerReferences") and any(
        str(entry.get("manager")).startswith("kubectl") and value_at(entry, path) is not ABSENT
        for entry in metadata.get("managedFields") or ()
    )
