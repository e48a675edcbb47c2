"""Opens the clusters that the user's options name. The HTTP client is imported on demand."""

import threading
from functools import cached_property
from typing import TYPE_CHECKING, Self

from msgspec.structs import replace

from undrift.cluster.addresses import same_server
from undrift.cluster.base import Cluster
from undrift.cluster.endpoint import Endpoint, Impersonation
from undrift.cluster.in_cluster import in_cluster_endpoint
from undrift.cluster.kubeconfig import Context, Kubeconfig
from undrift.cluster.options import ClusterOptions
from undrift.model.errors import ClusterError

if TYPE_CHECKING:
    from undrift.cluster.api import ApiCluster


class Clusters:
    """Opens each cluster once, when first asked, and closes them all. Thread-safe."""

    def __init__(self, options: ClusterOptions) -> None:
        self.options = options
        self._lock = threading.RLock()
        self._current: Cluster | None = None
        self._contexts: dict[str, ApiCluster] = {}
        self._opened: dict[Endpoint, ApiCluster] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        with self._lock:
            for cluster in self._opened.values():
                cluster.close()

    def current(self) -> Cluster:
        """The snapshot, else the kubeconfig's context, else the cluster that this pod runs in."""
        with self._lock:
            if self._current is None:
                self._current = self._choose()
            return self._current

    def find(self, *, name: str | None = None, server: str | None = None) -> Cluster | None:
        """Finds a context by its name, cluster name or server. The current one is preferred."""
        if self.options.live:
            return None

        def matches(context: Context) -> bool:
            named = bool(name) and name in (context.name, context.cluster)
            return named or bool(server and same_server(server, context.server))

        with self._lock:
            found = [context.name for context in self._kubeconfig.contexts() if matches(context)]
            if found:
                best = next((c for c in (self._context_name, name) if c and c in found), found[0])
                return self._open_context(best)
            pod = None if self._context_name else in_cluster_endpoint()
            return self.current() if pod and matches(Context(pod.name, "", pod.server)) else None

    def open(self, endpoint: Endpoint) -> "ApiCluster":
        """Connects to `endpoint`. The flags' impersonation and timeout override its own."""
        from undrift.cluster.api import ApiCluster

        acting = endpoint.impersonation
        user, groups = self.options.as_user or acting.user, self.options.as_groups or acting.groups
        acting = replace(acting, user=user, groups=groups)
        endpoint = replace(endpoint, impersonation=acting, timeout=self.options.request_timeout)
        with self._lock:
            if endpoint not in self._opened:
                self._opened[endpoint] = ApiCluster(endpoint)
            return self._opened[endpoint]

    def acting_as(self, cluster: "ApiCluster", user: str | None) -> "ApiCluster":
        """A connection to the same cluster that impersonates `user`, if one is given."""
        acting = cluster.endpoint.impersonation.user
        if user is None or acting == user:
            return cluster
        if acting:
            raise ClusterError(
                f'its deployer writes as "{user}", and a request cannot impersonate "{acting}" '
                "as well: drop --as"
            )
        return self.open(replace(cluster.endpoint, impersonation=Impersonation(user=user)))

    @cached_property
    def _kubeconfig(self) -> Kubeconfig:
        return Kubeconfig(self.options.kubeconfig)

    @property
    def _context_name(self) -> str:
        return self.options.context or self._kubeconfig.current_context

    def _choose(self) -> Cluster:
        if self.options.live:
            from undrift.cluster.snapshot import Snapshot

            return Snapshot.load(self.options.live, self.options.namespace)
        if self._context_name:
            return self._open_context(self._context_name)
        files = ", ".join(map(str, self._kubeconfig.paths))
        # A user who has contexts means one of them, and not the cluster that runs this pod.
        if contexts := self._kubeconfig.contexts():
            example = f"--context {contexts[0].name}"
            raise ClusterError(f"no current context is set in {files}: choose one, as in {example}")
        pod = None if self.options.kubeconfig else in_cluster_endpoint()
        if pod is None:
            raise ClusterError(
                f"no kubeconfig with a context was found at {files}: set KUBECONFIG, "
                "pass --kubeconfig, or compare with a saved snapshot by --live"
            )
        return self._open_in_namespace(pod)

    def _open_context(self, name: str) -> "ApiCluster":
        if name not in self._contexts:
            self._contexts[name] = self._open_in_namespace(self._kubeconfig.endpoint(name))
        return self._contexts[name]

    def _open_in_namespace(self, endpoint: Endpoint) -> "ApiCluster":
        return self.open(replace(endpoint, namespace=self.options.namespace or endpoint.namespace))
