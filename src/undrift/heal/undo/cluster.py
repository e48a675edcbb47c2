"""Finds the cluster that a heal wrote to, and no other."""

from collections.abc import Callable, Iterator
from functools import partial

from msgspec import Struct

from undrift.cluster.addresses import same_server
from undrift.cluster.api import ApiCluster
from undrift.cluster.base import Cluster
from undrift.cluster.connect import Clusters
from undrift.heal.journal import Address
from undrift.heal.retry import writable
from undrift.model.errors import ClusterError, UndriftError
from undrift.model.policy import Policy
from undrift.sources import registry
from undrift.sources.options import Sources
from undrift.sources.session import Session
from undrift.sources.source import Source


class Place(Struct, frozen=True):
    """The cluster that a heal wrote to, and the one in which its app's deployer runs."""

    cluster: ApiCluster
    home: ApiCluster
    session: Session


def locate(address: Address, clusters: Clusters, policy: Policy) -> Place:
    """Finds the healed cluster and its deployer's. Raises ClusterError if either is not found."""
    cluster = _find(address, clusters, policy)
    home = _find(address.home, clusters, policy) if address.home else cluster
    return Place(cluster, home, _session(address, clusters, policy))


def _session(address: Address, clusters: Clusters, policy: Policy) -> Session:
    namespace = address.argocd_namespace or Sources().argocd_namespace
    return Session(Sources(argocd_namespace=namespace), clusters, policy)


def _find(address: Address, clusters: Clusters, policy: Policy) -> ApiCluster:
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
    # A context that the user names is the cluster itself, or that of its deployer.
    if clusters.options.context and address.home is None:
        yield clusters.current
        return
    yield lambda: clusters.find(name=address.name)
    yield lambda: clusters.find(server=address.server)
    if address.home is None:
        yield clusters.current
        return
    # Each deploy tool may have credentials of its own for the cluster.
    for source in registry.SOURCES:
        yield partial(_through, source, address.home, address, clusters, policy)


def _through(
    source: Source, home: Address, address: Address, clusters: Clusters, policy: Policy
) -> Cluster | None:
    index = source.index(_session(address, clusters, policy), _find(home, clusters, policy))
    return index.connect(address.server) if index else None


def _is_same(address: Address, cluster: ApiCluster) -> bool:
    """Compares identities or, if only one of two users could read kube-system, the addresses."""
    identity = cluster.identity()
    if identity.partition(":")[0] == address.identity.partition(":")[0]:
        return identity == address.identity
    return same_server(address.server, cluster.server)
