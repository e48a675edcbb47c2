"""Reads Flux's objects, and those that they refer to, from the cluster that Flux runs in."""

import base64

from undrift.cluster.api import ApiCluster
from undrift.cluster.base import Cluster
from undrift.cluster.errors import ApiError
from undrift.cluster.live import Live
from undrift.cluster.resources import CONFIG_MAPS, SECRETS, Resource
from undrift.model.errors import ClusterError, RenderError
from undrift.model.objects import Ref
from undrift.model.once import Once
from undrift.sources.flux.kinds import KUSTOMIZATION, AppKind
from undrift.sources.flux.objects import HelmRelease, Kustomization, parse
from undrift.sources.needed import without_exclude

_HOLDERS = {"ConfigMap": CONFIG_MAPS, "Secret": SECRETS}


class Reader:
    """Reads each object once, so make a new one to see changes. It is thread-safe."""

    def __init__(self, cluster: Cluster) -> None:
        self.cluster = cluster
        self._objects, self._named = Once[Live | None](), Once[list[Live]]()

    def resource(self, group: str, kind: str) -> Resource | None:
        """The kind at the version that the cluster prefers. None if it is not installed."""
        discovery = self.cluster.discovery()
        if served := discovery.versions(group, kind):
            return served[0]
        for api_version, cause in discovery.failures.items():
            if api_version.startswith(f"{group}/"):
                raise ClusterError(f"cannot discover {api_version}: {cause}")
        return None

    def get(self, resource: Resource | None, namespace: str, name: str) -> Live | None:
        """Reads an object, or gives None if it does not exist. Raises ClusterError."""
        if resource is None:
            return None

        def read() -> Live | None:
            reading = self.cluster.read(resource, [(namespace, name)])
            for reason in reading.failures.values():
                raise ClusterError(without_exclude(reason))
            return reading.objects.get((namespace, name))

        return self._objects.get((resource.group, resource.kind, namespace, name), read)

    def named_if_allowed(self, resource: Resource, namespace: str | None, name: str) -> list[Live]:
        """The objects of that name in one namespace, or with None in all.

        There are none if RBAC hides them, and in a snapshot. Any other failure raises ClusterError.
        """

        def read() -> list[Live]:
            if not isinstance(self.cluster, ApiCluster):
                return []
            try:
                if namespace is None:
                    return list(self.cluster.list(resource, fields=f"metadata.name={name}").items)
                live = self.cluster.get(resource, namespace, name)
            except ApiError as error:
                if error.status != 403:
                    raise
                return []
            return [live] if live else []

        return self._named.get((resource.kind, namespace, name), read)

    def if_allowed(self, ref: Ref) -> Live | None:
        """Reads an object, or gives None if there is none or RBAC hides it, as from a tenant."""
        resource = self.resource(ref.group, ref.kind)
        found = self.named_if_allowed(resource, ref.namespace, ref.name) if resource else []
        return next(iter(found), None)

    def app(self, kind: AppKind, namespace: str, name: str) -> Kustomization | HelmRelease | None:
        live = self.get(self.resource(kind.group, kind.kind), namespace, name)
        return parse(live.whole()) if live else None

    def parent(self, labels: dict[str, str]) -> Kustomization | None:
        """The Kustomization that deploys the object with these labels."""
        owner = KUSTOMIZATION.owner({"metadata": {"labels": labels}})
        parent = self.app(KUSTOMIZATION, *owner) if owner else None
        return parent if isinstance(parent, Kustomization) else None

    def holder(self, kind: str, namespace: str, name: str) -> Live | None:
        """Reads a ConfigMap or a Secret, or gives None if it does not exist."""
        return self.get(_HOLDERS.get(kind), namespace, name)

    def data(self, kind: str, namespace: str, name: str, use: str) -> dict[str, str]:
        """The values of a ConfigMap or Secret that must exist. `use` says what it is for."""
        live = self.holder(kind, namespace, name)
        if live is None:
            raise RenderError(
                f"the {kind} {namespace}/{name}, which holds {use}, does not exist: restore it"
            )
        return data_of(live)


def data_of(holder: Live) -> dict[str, str]:
    """The values of a ConfigMap, or the decoded values of a Secret."""
    data: dict[str, str] = holder.body().get("data") or {}
    if holder.kind != "Secret":
        return data
    return {key: base64.b64decode(value).decode(errors="replace") for key, value in data.items()}
