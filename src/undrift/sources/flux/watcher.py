"""Follows Kustomizations and HelmReleases as they come, change and go."""

import threading
from collections.abc import Collection

from undrift.cluster.api import ApiCluster
from undrift.cluster.base import Listing
from undrift.cluster.live import Live
from undrift.cluster.reflector import Reflector, Scope
from undrift.cluster.resources import Resource
from undrift.cluster.watch import Event
from undrift.fetch.store import Store
from undrift.model.errors import InputError, UndriftError
from undrift.model.report import Failure
from undrift.sources.flux import selection
from undrift.sources.flux.applied import applied_by, has_newer_spec
from undrift.sources.flux.kinds import APP_KINDS
from undrift.sources.flux.loading import load_each
from undrift.sources.flux.objects import HelmRelease, parse
from undrift.sources.flux.reader import Reader
from undrift.sources.flux.renderer import Renderer
from undrift.sources.session import Session
from undrift.sources.shards import is_taken
from undrift.sources.target import Loaded, Target
from undrift.sources.watching import BATCHES_AT_ONCE, FIRST_RETRY_SECONDS, WatchContext
from undrift.sources.write_policy import PAUSE_ANNOTATION


class FluxWatcher:
    """The `SourceWatcher` of Flux. It loads an app again when Flux has deployed something else.

    Variables and Helm's records are not watched, so it also loads every app at each interval. An
    app that failed is tried sooner.
    """

    def __init__(self, session: Session, context: WatchContext) -> None:
        self._session, self._context, self._sink = session, context, context.sink
        self._reflectors = [self._reflector(resource) for resource in _resources(session)]
        self._store = Store(session.policy.argocd)
        self.has_synced = False
        # All below is guarded by this condition.
        self._state = threading.Condition()
        self._stopped = False
        self._live: dict[str, Live] = {}
        self._keys: dict[str, object] = {}
        self._due: set[str] = set(self._sink.names())
        self._busy: set[str] = set()
        self._failed: set[str] = set()
        self._batches = 0
        self._pause: float = FIRST_RETRY_SECONDS
        self._retry_at = self._refresh_at = context.clock.monotonic() + context.interval

    def run(self) -> None:
        for reflector in self._reflectors:
            reflector.start()
        with self._state:
            while not self._stopped:
                if not any(reflector.pending for reflector in self._reflectors):
                    self._step()
                left = min(self._retry_at, self._refresh_at) - self._context.clock.monotonic()
                self._state.wait(max(1, left))

    def stop(self) -> None:
        for reflector in self._reflectors:
            reflector.stop()
        with self._state:
            self._stopped = True
            self._state.notify()
        self._store.close()

    def reload(self, target: Target) -> str | None:
        name = target.app.ref.name
        with self._state:
            if name not in self._live or name in self._due | self._busy:
                return "Flux has just changed it"
            batch = self._begin([name])
        self._load(batch)
        return None

    def is_changing(self, target: Target) -> bool:
        """Always false, because the sink is told of each change at once, by `mark_rendering`."""
        return False

    def replace(self, kind: str, scope: Scope, listing: Listing) -> None:
        with self._state:
            kept = {selection.name_of(live) for live in listing.items}
            for name, live in list(self._live.items()):
                if live.kind == kind and scope in (None, live.namespace) and name not in kept:
                    self.note(live, exists=False)
            for live in listing.items:
                self.note(live, exists=True)
            self._state.notify()

    def note(self, live: Live, *, exists: bool) -> None:
        name, session = selection.name_of(live), self._session
        is_own = is_taken(name, session.sources) and selection.is_selected(live, session)
        key = _key(live) if exists and is_own else None
        with self._state:
            if key is None:
                self._live.pop(name, None)
            else:
                self._live[name] = live
            if key != self._keys.pop(name, None):
                self._due.add(name)
                self._sink.mark_rendering([name] if key else [])
                self._state.notify()
            self._keys.update({name: key} if key else {})

    def wake(self) -> None:
        with self._state:
            self._state.notify()

    def _reflector(self, resource: Resource) -> Reflector:
        sources, home = self._session.sources, self._session.clusters.current()
        assert isinstance(home, ApiCluster)
        places = {
            space for kind, space, _ in selection.named(sources) if kind.kind == resource.kind
        }
        if sources.all_flux and self._session.clusters.options.namespace:
            places.add(home.namespace)
        store, threads = _Store(self, resource.kind), self._context.threads
        return Reflector(home, resource, store, threads, namespaces=places, wide=sources.all_flux)

    def _step(self) -> None:
        moment, interval = self._context.clock.monotonic(), self._context.interval
        if moment >= self._refresh_at:
            self._refresh_at = moment + interval
            self._due.update(self._live)
        if moment >= self._retry_at:
            self._retry_at = moment + interval
            self._due.update(self._failed)
        error = next((str(e) for reflector in self._reflectors for e in reflector.errors), None)
        ready = set() if error or self._batches >= BATCHES_AT_ONCE else self._due - self._busy
        self._due -= ready
        if gone := ready - self._live.keys():
            self._failed -= gone
            self._sink.update(dict.fromkeys(gone))
        if ready - gone:
            batch = self._begin(ready - gone)
            self._context.threads.spawn("render", lambda: self._load(batch))
        self._sink.set_status(Loaded(errors=() if error else self._missing()), error)
        self.has_synced = not self._busy

    def _begin(self, names: Collection[str]) -> dict[str, Live]:
        self._busy.update(names)
        self._batches += 1
        return {name: self._live[name] for name in names}

    def _load(self, batch: dict[str, Live]) -> None:
        keys = {name: _key(live) for name, live in batch.items()}
        try:
            self._store.refresh()
            renderer = Renderer(self._session, self._store)
            for name, loaded in load_each(list(batch.values()), renderer):
                with self._state:
                    # If the app has changed meanwhile, it is due again and this is out of date.
                    if self._keys.get(name) == keys.pop(name) and not self._stopped:
                        self._keep(name, loaded)
                    self._busy.discard(name)
                    self._state.notify()
        finally:
            with self._state:
                self._busy.difference_update(keys)
                self._batches -= 1
                self._state.notify()

    def _keep(self, name: str, loaded: Loaded) -> None:
        self._sink.update({name: loaded})
        if not loaded.errors:
            self._failed.discard(name)
            self._pause = self._pause if self._failed else FIRST_RETRY_SECONDS
            return
        self._failed.add(name)
        retry_at = self._context.clock.monotonic() + self._pause
        if retry_at < self._retry_at:
            self._retry_at, self._pause = retry_at, min(2 * self._pause, self._context.interval)

    def _missing(self) -> tuple[Failure, ...]:
        """Of the apps that were named, those of this shard that do not exist."""
        sources = self._session.sources
        return tuple(
            Failure(message=selection.missing_message(kind, *place), app=name)
            for kind, *place in selection.named(sources)
            if (name := kind.app_ref(*place).name) not in self._live and is_taken(name, sources)
        )


class _Store:
    """Hands what the reflector of one kind sees to the watcher."""

    def __init__(self, watcher: FluxWatcher, kind: str) -> None:
        self._watcher, self._kind = watcher, kind

    def listed(self, scope: Scope, listing: Listing) -> None:
        self._watcher.replace(self._kind, scope, listing)

    def changed(self, event: Event) -> None:
        assert event.live
        self._watcher.note(event.live, exists=event.type != "DELETED")

    def health_changed(self) -> None:
        self._watcher.wake()


def _resources(session: Session) -> list[Resource]:
    """The kinds to watch. Raises InputError if the cluster lacks what the flags ask for."""
    reader, named = Reader(session.clusters.current()), selection.named(session.sources)
    needed = {kind for kind, *_ in named}
    kinds = [kind for kind in APP_KINDS if session.sources.all_flux or kind in needed]
    found = {kind: reader.resource(kind.group, kind.kind) for kind in kinds}
    if not (any(found.values()) and all(found[kind] for kind in needed)):
        absent = " or ".join(kind.kind for kind in kinds if not found[kind])
        raise InputError(f'"{reader.cluster.name}" has no kind {absent}: install Flux first')
    return [resource for resource in found.values() if resource]


def _key(live: Live) -> object:
    """Gives a value that changes when the app must be loaded again.

    Most of Flux's writes to the status do not change it.
    """
    try:
        app = parse(live.whole())
    except UndriftError as error:
        return str(error)
    metadata, status = app.metadata, app.status
    own = (metadata.uid, metadata.generation, PAUSE_ANNOTATION in metadata.annotations)
    if isinstance(app, HelmRelease):
        return own, app.status.history, status.condition("Ready").status
    # A changed variable is applied under the same revision, and recorded after the health checks.
    checks_health = status.condition("Healthy").status == "Unknown"
    return own, applied_by(app), has_newer_spec(app), status.listed(), checks_health
