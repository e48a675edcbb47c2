"""The two kinds of Flux object that deploy, and the names that undrift gives to their apps."""

from typing import Literal

from msgspec import Struct

from undrift.model.errors import InputError
from undrift.model.objects import Object, annotations_of, labels_of
from undrift.sources.app import AppRef

SOURCE_GROUP = "source.toolkit.fluxcd.io"
# Where `flux install` and `flux bootstrap` put the controllers.
FLUX_NAMESPACE = "flux-system"


class AppKind(Struct, frozen=True, kw_only=True):
    group: str
    kind: str
    app_type: Literal["kustomization", "flux-release"]
    flag: str
    # The field manager under which its controller writes.
    manager: str

    def app_ref(self, namespace: str, name: str) -> AppRef:
        """Names an app. The name includes the kind, since the two kinds often share names."""
        return AppRef(self.app_type, f"{self.kind.lower()}/{namespace}/{name}")

    def split(self, text: str) -> tuple[str, str]:
        """The namespace and name in `NS/NAME`, or in an app's name. Raises InputError."""
        *prefix, namespace, name = ["", *text.split("/")]
        if not (namespace and name and prefix in ([""], ["", self.kind.lower()])):
            raise InputError(f'{self.flag} takes NS/NAME, such as flux-system/apps, not "{text}"')
        return namespace, name

    def labels(self, namespace: str, name: str) -> dict[str, str]:
        """What Flux puts on each object of that app."""
        return {f"{self.group}/name": name, f"{self.group}/namespace": namespace}

    def owner(self, obj: Object) -> tuple[str, str] | None:
        """The namespace and name of the app that the labels on `obj` name."""
        labels = labels_of(obj)
        namespace, name = labels.get(f"{self.group}/namespace"), labels.get(f"{self.group}/name")
        return (namespace, name) if namespace and name else None


KUSTOMIZATION = AppKind(
    group="kustomize.toolkit.fluxcd.io",
    kind="Kustomization",
    app_type="kustomization",
    flag="--kustomization",
    manager="kustomize-controller",
)
HELM_RELEASE = AppKind(
    group="helm.toolkit.fluxcd.io",
    kind="HelmRelease",
    app_type="flux-release",
    flag="--flux-release",
    manager="helm-controller",
)
APP_KINDS = (KUSTOMIZATION, HELM_RELEASE)


def is_substituted(obj: Object) -> bool:
    """False for an object that opts out of a Kustomization's variables."""
    key = f"{KUSTOMIZATION.group}/substitute"
    return "disabled" not in (labels_of(obj).get(key), annotations_of(obj).get(key))


def kind_of(app: str) -> AppKind:
    """The kind that an app's name begins with."""
    return HELM_RELEASE if app.startswith(f"{HELM_RELEASE.kind.lower()}/") else KUSTOMIZATION


def kind_named(kind: str) -> AppKind:
    """Gives the `AppKind` for an object's `kind`."""
    return HELM_RELEASE if kind == HELM_RELEASE.kind else KUSTOMIZATION
