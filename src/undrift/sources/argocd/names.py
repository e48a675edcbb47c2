"""The names by which an Application is known."""

from undrift.model.objects import Object


def label_of(raw: Object, argocd_namespace: str) -> str:
    """The Application's name in reports and in `--app`."""
    name, namespace = raw["metadata"]["name"], raw["metadata"].get("namespace", "")
    return str(name) if namespace == argocd_namespace else f"{namespace}/{name}"


def instance_of(raw: Object, argocd_namespace: str) -> str:
    """The Application's name in its tracking marks."""
    return label_of(raw, argocd_namespace).replace("/", "_")
