"""Hooks: objects that a deployer runs at some moment, and does not keep in step with Git."""

from undrift.model.objects import Object, annotations_of


def is_hook(obj: Object) -> bool:
    annotations = annotations_of(obj)
    if "argocd.argoproj.io/hook" in annotations:
        return True
    return annotations.get("helm.sh/hook", "crd-install") != "crd-install"
