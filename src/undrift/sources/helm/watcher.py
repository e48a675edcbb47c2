"""Follows Helm releases by watching the records that Helm keeps."""

import threading
import time

from undrift.cluster.api import ApiCluster
from undrift.cluster.base import Listing
from undrift.cluster.reflector import Reflector, Scope, is_refusal
from undrift.cluster.resources import CONFIG_MAPS, SECRETS
from undrift.cluster.watch import Event
from undrift.model.errors import ClusterError, InputError
from undrift.model.objects import labels_of
from undrift.model.report import Failure
from undrift.sources.helm.releases import load
from undrift.sources.session import Session
from undrift.sources.target import Loaded, Target
from undrift.sources.watching import WatchContext, by_app

_RETRY_SECONDS = 5
# An upgrade writes several records in quick succession.
_GATHER_SECONDS = 0.3


class ReleaseWatcher:
    """The `SourceWatcher` of Helm releases. It loads them all again when a record changes."""

    def __init__(self, session: Session, context: WatchContext) -> None:
        sources, clusters, home = session.sources, session.clusters, session.clusters.current()
        assert isinstance(home, ApiCluster)
        self._session, self._sources, self._sink = session, sources, context.sink
        # The files of `--chart` and `--values` are read again at each interval.
        self._interval = None if sources.chart is None else context.interval
        self._lock, self._due = threading.Lock(), threading.Event()
        self._stopped = self._failed = self._catching_up = self.has_synced = False
        named = {text.rpartition("/")[0] or home.namespace for text in sources.helm_releases}
        everywhere = sources.all_helm_releases and not clusters.options.namespace
        self._reflectors = [
            Reflector(
                home,
                resource,
                self,
                context.threads,
                namespaces=named | {home.namespace} if sources.all_helm_releases else named,
                wide=everywhere,
                metadata_only=True,
                labels="owner=helm",
            )
            for resource in (SECRETS, CONFIG_MAPS)
        ]

    def run(self) -> None:
        for reflector in self._reflectors:
            reflector.start()
        while True:
            self._due.wait(_RETRY_SECONDS if self._failed else self._interval)
            time.sleep(_GATHER_SECONDS)
            if self._stopped:
                return
            self._catching_up = self._due.is_set()
            self._due.clear()
            self._load()
            self._catching_up, self.has_synced = False, True

    def stop(self) -> None:
        self._stopped = True
        self._due.set()
        for reflector in self._reflectors:
            reflector.stop()

    def reload(self, target: Target) -> str | None:
        self._load()
        return None

    def is_changing(self, target: Target) -> bool:
        return self._due.is_set() or self._catching_up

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
            errors = [e for s in self._reflectors for e in s.errors if not is_refusal(e, 403)]
            try:
                loaded = load(self._session)
            except InputError as error:
                loaded = Loaded(errors=(Failure(message=str(error)),))
            except ClusterError as error:
                errors = [error]
            if self._stopped:
                return
            self._failed = bool(errors)
            if errors:
                self._sink.set_status(Loaded(), str(errors[0]))
                return
            parts = by_app(loaded)
            gone = dict.fromkeys(self._sink.names())
            self._sink.update({**gone, **parts})
            own = {note for part in parts.values() for note in part.notes}
            notes = tuple(note for note in loaded.notes if note not in own)
            others = tuple(error for error in loaded.errors if error.app not in parts)
            self._sink.set_status(Loaded(errors=others, notes=notes))
