"""Finds an Application's cluster. With no match it fails: it never takes the current one."""

import msgspec
from msgspec import Struct

from undrift.cluster.addresses import same_server
from undrift.cluster.base import Cluster
from undrift.cluster.connect import Clusters
from undrift.model.errors import ClusterError
from undrift.model.once import Once
from undrift.model.policy import ArgoCD
from undrift.render.result import Capabilities
from undrift.sources.argocd.application import Destination
from undrift.sources.argocd.cluster_config import endpoint_of
from undrift.sources.argocd.secrets import ClusterSecret, Secrets
from undrift.sources.argocd.settings import Coverage, Settings
from undrift.sources.argocd.status import DestinationSpec
from undrift.sources.argocd.version import NEWEST, Version
from undrift.tools.redact import without_userinfo

IN_CLUSTER_NAME, IN_CLUSTER_SERVER = "in-cluster", "https://kubernetes.default.svc"


class ResolvedDestination(Struct, frozen=True):
    """A destination, its cluster, and the kinds that Argo CD manages there."""

    cluster: Cluster
    destination: Destination
    coverage: Coverage


class Destinations:
    """Finds each cluster once, and asks it about itself once. It is thread-safe."""

    def __init__(
        self, clusters: Clusters, secrets: Secrets, settings: Settings, policy: ArgoCD
    ) -> None:
        self._clusters, self._secrets = clusters, secrets
        self._settings, self._policy = settings, policy
        self._places, self._capabilities = Once[ResolvedDestination](), Once[Capabilities]()

    def find(self, wanted: DestinationSpec) -> ResolvedDestination:
        if bool(wanted.name) == bool(wanted.server):
            raise ClusterError("its destination must have either a name or a server")
        place = self._places.get((wanted.name, wanted.server), lambda: self._find(wanted))
        destination = msgspec.structs.replace(place.destination, namespace=wanted.namespace)
        return ResolvedDestination(place.cluster, destination, place.coverage)

    def capabilities(self, place: ResolvedDestination) -> Capabilities:
        """Gives what a chart may learn about the cluster. Raises ClusterError."""
        server, version = place.destination.server, self._settings.version or NEWEST
        return self._capabilities.get(server, lambda: _capabilities(place.cluster, version))

    def _find(self, wanted: DestinationSpec) -> ResolvedDestination:
        secret = self._secret_for(wanted)
        name, server = (secret.name, secret.server) if secret else (wanted.name, wanted.server)
        if same_server(server, IN_CLUSTER_SERVER) or (not server and name == IN_CLUSTER_NAME):
            cluster = self._clusters.current()
            name, server = name or IN_CLUSTER_NAME, IN_CLUSTER_SERVER
        else:
            cluster = self._reach(wanted.name, server, secret)
        skip = bool(secret and secret.skip_reconcile)
        server = without_userinfo(server or getattr(cluster, "server", "")).rstrip("/")
        destination = Destination(name=name, server=server, namespace="", skip_reconcile=skip)
        return ResolvedDestination(cluster, destination, self._settings.coverage(server))

    def _secret_for(self, wanted: DestinationSpec) -> ClusterSecret | None:
        secrets = self._secrets.clusters()
        if wanted.server:
            return next((s for s in secrets if same_server(s.server, wanted.server)), None)
        named = [secret for secret in secrets if secret.name == wanted.name]
        if len({secret.server for secret in named}) > 1:
            raise ClusterError(f'several clusters in Argo CD are called "{wanted.name}"')
        return named[0] if named else None

    def _reach(self, name: str, server: str, secret: ClusterSecret | None) -> Cluster:
        """Connects by a kubeconfig context if there is one, and else by Argo CD's Secret.

        A context is matched by its name only if the cluster's address is not known.
        """
        stated = self._policy.contexts.get(secret.name if secret else name or server)
        if stated and not self._clusters.find(name=stated):
            raise ClusterError(f'argocd.contexts names "{stated}", which is not in the kubeconfig')
        by_name = stated or (None if server else name)
        if cluster := self._clusters.find(name=by_name) or self._clusters.find(server=server):
            return cluster
        shown = without_userinfo(name or server)
        if self._clusters.options.live:
            raise ClusterError(f'its cluster "{shown}" is not the one in the snapshot')
        if secret:
            return self._clusters.open(endpoint_of(secret, self._policy))
        unread = f" ({self._secrets.obstacle})" if self._secrets.obstacle else ""
        raise ClusterError(
            f'its cluster "{shown}" is in no kubeconfig context and no Argo CD cluster '
            f"Secret{unread}: add a context with that name or server"
        )


def _capabilities(cluster: Cluster, argocd: Version) -> Capabilities:
    """Gives what Argo CD tells a chart. Before 3.3.3, the version had no patch number."""
    found = Capabilities.of(cluster, only_watchable=True)
    if argocd >= (3, 3, 3):
        return found
    return msgspec.structs.replace(found, version=".".join(found.version.split(".")[:2]))
