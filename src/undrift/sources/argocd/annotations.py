"""Reads the annotations in which Argo CD takes a list of options."""

from undrift.model.objects import Object, annotations_of

COMPARE_OPTIONS = "argocd.argoproj.io/compare-options"
SYNC_OPTIONS = "argocd.argoproj.io/sync-options"


def options_in(obj: Object, annotation: str) -> tuple[str, ...]:
    return comma_separated(str(annotations_of(obj).get(annotation, "")))


def comma_separated(text: str) -> tuple[str, ...]:
    return tuple(part.strip() for part in text.split(",") if part.strip())
