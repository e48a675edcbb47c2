"""How Helm marks the objects of one release."""

from msgspec import Struct

from undrift.model.objects import Object, Ref, annotations_of, labels_of
from undrift.sources.marking import is_copy, is_event, is_kept_by_helm
from undrift.sources.target import Marks

# The type of app of a release that Helm itself deploys.
RELEASE = "helm-release"
MANAGED_BY = {"app.kubernetes.io/managed-by": "Helm"}
RELEASE_NAME, RELEASE_NAMESPACE = "meta.helm.sh/release-name", "meta.helm.sh/release-namespace"


class HelmTracking(Struct, frozen=True):
    """The `Tracking` of one release."""

    namespace: str
    name: str

    def marks(self, ref: Ref) -> Marks:
        return Marks(dict(MANAGED_BY), {RELEASE_NAME: self.name, RELEASE_NAMESPACE: self.namespace})

    def claims(self, ref: Ref, live: Object) -> bool:
        marks, annotations = self.marks(ref), annotations_of(live)
        return (
            marks.annotations.items() <= annotations.items()
            and marks.labels.items() <= labels_of(live).items()
            and "helm.sh/hook" not in annotations
            and not is_kept_by_helm(live)
            and not is_copy(ref, live, "helm")
        )

    def covers(self, group: str, kind: str) -> bool:
        return not is_event(group, kind)
