"""One connection to the clusters, and a follower for each kind of source that was named."""

from collections.abc import Callable
from contextlib import ExitStack

from msgspec.structs import replace

from undrift.cluster.api import ApiCluster
from undrift.cluster.base import Cluster
from undrift.cluster.connect import Clusters
from undrift.cluster.kubeconfig import Kubeconfig
from undrift.cluster.options import ClusterOptions
from undrift.daemon.crew import Crew
from undrift.daemon.desired.files import Files, Pipes, stamp_of
from undrift.daemon.desired.follower import Follower
from undrift.daemon.desired.releases import Releases
from undrift.daemon.desired.roster import Origin, Roster, unit_id
from undrift.model.errors import InputError
from undrift.scan.run import Request
from undrift.sources.load import check_sources
from undrift.sources.target import Target


class Followed:
    """Making one raises UndriftError if a source, or the current cluster, cannot be used."""

    def __init__(
        self,
        request: Request,
        roster: Roster,
        crew: Crew,
        interval: float,
        is_troubled: Callable[[Cluster], bool],
    ) -> None:
        check_sources(request.sources)
        if request.cluster.live:
            raise InputError("a snapshot never changes, so it cannot be watched: drop --live")
        self._request, self._roster, self._crew = request, roster, crew
        self._interval, self._is_troubled = interval, is_troubled
        self._pipes = Pipes(request.sources.files)
        kubeconfig = Kubeconfig(request.cluster.kubeconfig)
        self._paths, self._stamp = kubeconfig.paths, stamp_of(kubeconfig.paths)
        # A later `kubectl config use-context` must not move the daemon to another cluster.
        context = request.cluster.context or kubeconfig.current_context or None
        self._clusters, self.home, self._followers = self._connect(
            replace(request.cluster, context=context), None
        )

    @property
    def settled(self) -> bool:
        return all(follower.settled for follower in self._followers.values())

    def start(self) -> None:
        for origin, follower in self._followers.items():
            self._crew.spawn(origin, follower.run)

    def close(self) -> None:
        for follower in self._followers.values():
            follower.stop()
        self._clusters.close()

    def follower_of(self, target: Target) -> Follower:
        return self._followers[unit_id(target)[0]]

    def reconnect_if_rotated(self) -> bool:
        """With the kubeconfig as it is now, if it changed. If this raises, all stays as it was."""
        stamp = stamp_of(self._paths)
        if stamp == self._stamp:
            return False
        connected = self._connect(self._clusters.options, self.home)
        self.close()
        self._stamp, (self._clusters, self.home, self._followers) = stamp, connected
        self.start()
        return True

    def _connect(
        self, options: ClusterOptions, former: ApiCluster | None
    ) -> tuple[Clusters, ApiCluster, dict[Origin, Follower]]:
        with ExitStack() as on_failure:
            clusters = on_failure.enter_context(Clusters(options))
            home = clusters.current()
            assert isinstance(home, ApiCluster)
            if former and (home.server, home.namespace) != (former.server, former.namespace):
                raise InputError(f'"{home.name}" now means another server or namespace: restart')
            home.discovery()
            followers = self._follow(clusters, home, on_failure)
            on_failure.pop_all()
        return clusters, home, followers

    def _follow(
        self, clusters: Clusters, home: ApiCluster, on_failure: ExitStack
    ) -> dict[Origin, Follower]:
        sources, roster, crew = self._request.sources, self._roster, self._crew
        followers: dict[Origin, Follower] = {}
        if sources.names_applications:
            from undrift.daemon.desired.applications import Applications
            from undrift.sources.argocd.fleet import Fleet

            fleet = Fleet(sources, clusters, self._request.policy)
            on_failure.callback(fleet.close)
            followers["application"] = Applications(
                sources, fleet, home, roster, crew, self._interval, self._is_troubled
            )
        if sources.names_releases:
            followers["helm-release"] = Releases(sources, clusters, home, roster, crew)
        if sources.files or sources.kustomize:
            followers["files"] = Files(sources, self._pipes, clusters, roster, self._interval)
        return followers
