"""The connection to the clusters, and a watcher for each source that was named."""

from collections.abc import Callable, Mapping
from contextlib import ExitStack

from msgspec import Struct
from msgspec.structs import replace

from undrift.cluster.api import ApiCluster
from undrift.cluster.connect import Clusters
from undrift.cluster.kubeconfig import Kubeconfig
from undrift.cluster.options import ClusterOptions
from undrift.model.errors import InputError
from undrift.model.policy import Policy
from undrift.model.stamps import stamp_of
from undrift.model.threads import Spawner
from undrift.scan.request import Request
from undrift.sources import registry
from undrift.sources.load import check_sources
from undrift.sources.session import Session
from undrift.sources.source import Source
from undrift.sources.target import Target
from undrift.sources.watching import SourceWatcher, WatchContext


class _Connected(Struct, frozen=True):
    session: Session
    home: ApiCluster
    watchers: Mapping[Source, SourceWatcher]


class Connection:
    """The constructor raises UndriftError if a source or the current cluster cannot be used."""

    def __init__(
        self, request: Request, new_context: Callable[[], WatchContext], threads: Spawner
    ) -> None:
        check_sources(request.sources)
        if request.cluster.live:
            raise InputError("a snapshot never changes, so it cannot be watched: drop --live")
        self._request, self._threads = request, threads
        self._contexts = {source: new_context() for source in registry.named(request.sources)}
        kubeconfig = Kubeconfig(request.cluster.kubeconfig)
        self._paths, self._stamp = kubeconfig.paths, stamp_of(kubeconfig.paths)
        # A later `kubectl config use-context` must not move the daemon to another cluster.
        context = request.cluster.context or kubeconfig.current_context or None
        options = replace(request.cluster, context=context)
        self._current = self._connect(options, request.policy, None)

    @property
    def home(self) -> ApiCluster:
        """The cluster of the current context."""
        return self._current.home

    @property
    def session(self) -> Session:
        return self._current.session

    @property
    def home_namespace(self) -> str:
        """Where the deploy tool runs, or else the context's namespace."""
        given = (source.home_namespace(self._request.sources) for source in self._contexts)
        return next(filter(None, given), self.home.namespace)

    @property
    def has_synced(self) -> bool:
        return all(watcher.has_synced for watcher in self._current.watchers.values())

    def start(self) -> None:
        for source, watcher in self._current.watchers.items():
            self._threads.spawn(source.types[0], watcher.run)

    def close(self) -> None:
        for watcher in self._current.watchers.values():
            watcher.stop()
        self.session.clusters.close()

    def watcher_of(self, target: Target) -> SourceWatcher:
        return self._current.watchers[registry.source_of(target.app.ref.type)]

    def reconnect_if_rotated(self) -> bool:
        """Connects again if the kubeconfig has changed. If this raises, all stays as it was."""
        stamp = stamp_of(self._paths)
        if stamp == self._stamp:
            return False
        connected = self._connect(self.session.clusters.options, self.session.policy, self.home)
        self.close()
        self._stamp, self._current = stamp, connected
        self.start()
        return True

    def _connect(
        self, options: ClusterOptions, policy: Policy, former: ApiCluster | None
    ) -> _Connected:
        with ExitStack() as on_failure:
            clusters = on_failure.enter_context(Clusters(options))
            home = clusters.current()
            assert isinstance(home, ApiCluster)
            if former and (home.server, home.namespace) != (former.server, former.namespace):
                raise InputError(f'"{home.name}" now means another server or namespace: restart')
            home.discovery()
            session = Session(self._request.sources, clusters, policy)
            watchers = {}
            for source, context in self._contexts.items():
                watchers[source] = source.watch(session, context)
                on_failure.callback(watchers[source].stop)
            on_failure.pop_all()
        return _Connected(session, home, watchers)
