"""What a newer commit of a parent Application would do to the Application that it deploys."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from undrift.model.errors import UndriftError
from undrift.model.objects import Desired, Object, Ref, annotations_of, labels_of
from undrift.model.paths import ABSENT, value_at
from undrift.sources.argocd.application import Application
from undrift.sources.argocd.kinds import APPLICATIONS
from undrift.sources.argocd.live import read_live
from undrift.sources.argocd.tracking import TRACKING_ID, application_named

if TYPE_CHECKING:
    from undrift.sources.argocd.loader import ApplicationLoader

_SOURCES = ("source", "sources")


def parent_of(child: Application) -> Ref | None:
    """The Application that the child's tracking marks name."""
    marked = str(annotations_of(child.raw).get(TRACKING_ID, "")).partition(":")[0]
    if not (instance := marked or labels_of(child.raw).get("app.kubernetes.io/instance")):
        return None
    place = application_named(instance, child.argocd_namespace)
    return Ref(APPLICATIONS.group, APPLICATIONS.kind, *place)


def with_upcoming_sources(
    child: Application, ref: Ref, loader: "ApplicationLoader"
) -> Object | None:
    """The Application with the sources that the newest commit of its parent, `ref`, gives it.

    It is None if that commit leaves them as they are, or if the parent cannot be rendered: a tenant
    often may not read the parent or its repository.
    """
    from undrift.sources.argocd.app import ArgoApp

    try:
        if (raw := read_live(child.home, [ref]).get(ref)) is None:
            return None
        parent = loader.target(raw)
        assert isinstance(parent.app, ArgoApp)
        newer = parent.app.upcoming_from_own_spec()
    except UndriftError:
        return None
    old, new = (_sources_in(each, child.ref, parent.namespace) for each in (parent.objects, newer))
    if not new or new == old:
        return None
    others = {key: value for key, value in child.raw["spec"].items() if key not in _SOURCES}
    return {**child.raw, "spec": others | new, "status": {}}


def _sources_in(objects: Iterable[Desired], child: Ref, namespace: str) -> Object:
    for manifest in (each.manifest for each in objects):
        ref = Ref.of(manifest)
        if Ref(ref.group, ref.kind, ref.namespace or namespace, ref.name) == child:
            found = {key: value_at(manifest, ("spec", key)) for key in _SOURCES}
            return {key: value for key, value in found.items() if value is not ABSENT}
    return {}
