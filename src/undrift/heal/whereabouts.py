"""Finds the cluster that a heal wrote to, and no other."""

from collections.abc import Callable, Iterator

from undrift.cluster.addresses import same_server
from undrift.cluster.api import ApiCluster
from undrift.cluster.base import Cluster
from undrift.cluster.connect import Clusters
from undrift.heal.journal import Address
from undrift.heal.sending import writable
from undrift.model.errors import ClusterError, UndriftError
from undrift.model.policy import Policy


def find(address: Address, clusters: Clusters, policy: Policy) -> ApiCluster:
    """Raises ClusterError unless a cluster proves to be the one at `address`."""
    cause = "no kubeconfig context leads to it"
    for way in _ways(address, clusters, policy):
        try:
            if found := way():
                cluster = writable(found)
                if _is_same(address, cluster):
                    return cluster
                cause = f'"{cluster.name}" at {cluster.server} is another cluster'
        except UndriftError as error:
            cause = str(error)
    raise ClusterError(
        f'the heal was made on the cluster "{address.name}" at {address.server}, but {cause}: '
        "pass the --context or --kubeconfig of that cluster"
    )


def _ways(
    address: Address, clusters: Clusters, policy: Policy
) -> Iterator[Callable[[], Cluster | None]]:
    # A context that the user names is the cluster itself, or that of its Argo CD.
    if clusters.options.context and address.home is None:
        yield clusters.current
        return
    yield lambda: clusters.find(name=address.name)
    yield lambda: clusters.find(server=address.server)
    yield lambda: _through_argocd(address, clusters, policy) if address.home else clusters.current()


def _through_argocd(address: Address, clusters: Clusters, policy: Policy) -> Cluster:
    from undrift.sources.argocd.application import Wanted
    from undrift.sources.argocd.destinations import Destinations
    from undrift.sources.argocd.secrets import Secrets
    from undrift.sources.argocd.settings import Settings

    assert address.home
    secrets = Secrets(find(address.home, clusters, policy), address.argocd_namespace)
    destinations = Destinations(clusters, secrets, Settings(), policy.argocd)
    return destinations.find(Wanted(server=address.server)).cluster


def _is_same(address: Address, cluster: ApiCluster) -> bool:
    """Two users' identities for one cluster differ in kind if only one may read kube-system."""
    identity = cluster.identity()
    if identity.partition(":")[0] == address.identity.partition(":")[0]:
        return identity == address.identity
    return same_server(address.server, cluster.server)
