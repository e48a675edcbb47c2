"""Follows Helm releases by watching the records that Helm keeps."""

import threading
import time

from undrift.cluster.api import ApiCluster
from undrift.cluster.base import Listing
from undrift.cluster.connect import Clusters
from undrift.cluster.reflector import Reflector, Scope, is_refusal
from undrift.cluster.resources import CONFIG_MAPS, SECRETS
from undrift.cluster.watch import Event
from undrift.daemon.crew import Crew
from undrift.daemon.desired.roster import Roster, by_app
from undrift.model.errors import ClusterError, InputError
from undrift.model.objects import labels_of
from undrift.model.report import Failure
from undrift.sources.helm.releases import load_releases
from undrift.sources.options import Sources
from undrift.sources.target import Loaded, Target

_RETRY_SECONDS = 5
# An upgrade writes several records in quick succession.
_GATHER_SECONDS = 0.3


class Releases:
    """A `Follower`."""

    def __init__(
        self, sources: Sources, clusters: Clusters, home: ApiCluster, roster: Roster, crew: Crew
    ) -> None:
        self._sources, self._clusters, self._roster = sources, clusters, roster
        self._lock, self._due = threading.Lock(), threading.Event()
        self._stopped = self._failed = self.settled = False
        named = {text.rpartition("/")[0] or home.namespace for text in sources.helm_releases}
        everywhere = sources.all_helm_releases and not clusters.options.namespace
        self._streams = [
            Reflector(
                home,
                resource,
                self,
                crew,
                namespaces=named | {home.namespace} if sources.all_helm_releases else named,
                wide=everywhere,
                metadata_only=True,
                labels="owner=helm",
            )
            for resource in (SECRETS, CONFIG_MAPS)
        ]

    def run(self) -> None:
        for streams in self._streams:
            streams.start()
        while True:
            self._due.wait(_RETRY_SECONDS if self._failed else None)
            time.sleep(_GATHER_SECONDS)
            if self._stopped:
                return
            self._due.clear()
            self._load()
            self.settled = True

    def stop(self) -> None:
        self._stopped = True
        self._due.set()
        for streams in self._streams:
            streams.stop()

    def reload(self, target: Target) -> str | None:
        self._load()
        return None

    def is_deploying(self, target: Target) -> bool:
        return self._due.is_set() or "is pending" in (target.unsettled or "")

    def listed(self, scope: Scope, listing: Listing) -> None:
        self._due.set()

    def changed(self, event: Event) -> None:
        assert event.live
        name = labels_of(event.live.body()).get("name")
        wanted = [text.rpartition("/")[2] for text in self._sources.helm_releases]
        if self._sources.all_helm_releases or name in wanted:
            self._due.set()

    def health_changed(self) -> None:
        self._due.set()

    def _load(self) -> None:
        with self._lock:
            blind = [e for s in self._streams for e in s.errors if not is_refusal(e, 403)]
            try:
                loaded = load_releases(self._sources, self._clusters)
            except InputError as error:
                loaded = Loaded(errors=(Failure(message=str(error)),))
            except ClusterError as error:
                blind = [error]
            if self._stopped:
                return
            self._failed = bool(blind)
            if blind:
                self._roster.remark("helm-release", Loaded(), str(blind[0]))
                return
            parts = by_app(loaded)
            gone = dict.fromkeys(self._roster.names("helm-release"))
            self._roster.update("helm-release", {**gone, **parts})
            others = tuple(error for error in loaded.errors if error.app not in parts)
            self._roster.remark("helm-release", Loaded(errors=others))
