"""Follows Argo CD Applications as they come, change and go."""

import contextlib
import threading
from collections.abc import Collection

from msgspec.structs import replace

from undrift.cluster.api import ApiCluster
from undrift.cluster.base import Listing
from undrift.cluster.live import Live
from undrift.cluster.reflector import Reflector, Scope
from undrift.cluster.watch import Event
from undrift.model.errors import UndriftError
from undrift.model.objects import Object
from undrift.model.report import Failure
from undrift.sources.argocd import selection
from undrift.sources.argocd.kinds import APPLICATIONS
from undrift.sources.argocd.lineage import Lineage
from undrift.sources.argocd.loader import ApplicationLoader
from undrift.sources.argocd.names import label_of
from undrift.sources.argocd.own_spec import own_spec_name
from undrift.sources.session import Session
from undrift.sources.target import Loaded, Target
from undrift.sources.watching import BATCHES_AT_ONCE, FIRST_RETRY_SECONDS, WatchContext


class ApplicationWatcher:
    """The `SourceWatcher` of Applications. It renders an app again when its release changes.

    At each interval it reads Argo CD's settings, and renders the apps that follow a branch or whose
    cluster is out of reach. An app that failed is tried sooner.
    """

    def __init__(self, session: Session, context: WatchContext) -> None:
        sources, home, interval = session.sources, session.clusters.current(), context.interval
        assert isinstance(home, ApiCluster)
        self._sources, self._sink, self._threads = sources, context.sink, context.threads
        self._interval, self._clock = interval, context.clock
        self._is_unreachable = context.is_unreachable
        with contextlib.ExitStack() as on_failure:
            loader = on_failure.enter_context(ApplicationLoader(session))
            self._loader, self._notes = loader, tuple(loader.select()[1])
            on_failure.pop_all()
        self._settings, self._settings_error = loader.settings, ""
        self._settings_lock = threading.Lock()
        named, only_named = selection.named_namespaces(sources), selection.names_each(sources)
        self._reflector = Reflector(
            home,
            APPLICATIONS,
            self,
            context.threads,
            namespaces=named if only_named else {sources.argocd_namespace, *named},
            wide=not only_named,
            # A generated app need not have its parent's labels.
            labels="" if sources.recursive else sources.selector,
        )
        self.has_synced = False
        # All below is guarded by this condition.
        self._state = threading.Condition()
        self._stopped = False
        self._live: dict[str, Live] = {}
        self._lineage = Lineage(sources) if sources.recursive else None
        # What the lineage chose when it was last asked.
        self._chosen: set[str] = set()
        self._changed: set[str] = set(self._sink.names())
        self._stale: set[str] = set()
        self._batches: list[set[str]] = []
        # What each app was last rendered from.
        self._keys: dict[str, object] = {}
        self._pause: float = FIRST_RETRY_SECONDS
        self._retry_at = self._refresh_at = self._clock.monotonic() + interval

    def run(self) -> None:
        self._reflector.start()
        with self._state:
            while not self._stopped:
                if not self._reflector.pending:
                    self._step()
                self._state.wait(
                    max(1, min(self._retry_at, self._refresh_at) - self._clock.monotonic())
                )

    def stop(self) -> None:
        self._reflector.stop()
        with self._state:
            self._stopped = True
            self._state.notify()
        self._loader.close()

    def reload(self, target: Target) -> str | None:
        """Renders the app again, since a render depends on settings and on CRDs too."""
        name = target.app.ref.name
        with self._state:
            if name not in self._live or name in self._changed.union(*self._batches):
                return "its Application has just changed"
            batch, raws = {name}, [self._live[name].whole()]
            self._batches.append(batch)
        self._render(batch, raws)
        return self._settings.notes[0] if self._settings.unread else None

    def is_changing(self, target: Target) -> bool:
        """Always false, because the sink is told of each change at once, by `mark_rendering`."""
        return False

    def listed(self, scope: Scope, listing: Listing) -> None:
        with self._state:
            old = [name for name, live in self._live.items() if scope in (None, live.namespace)]
            for name in old:
                del self._live[name]
            self._changed.update(old)
            if self._lineage:
                self._lineage.keep_only(scope, {self._name(live) for live in listing.items})
            for live in listing.items:
                self._note(live, exists=True)
            self._state.notify()

    def changed(self, event: Event) -> None:
        assert event.live
        with self._state:
            self._note(event.live, exists=event.type != "DELETED")
            self._state.notify()

    def health_changed(self) -> None:
        with self._state:
            self._state.notify()

    def _name(self, live: Live) -> str:
        head = {"metadata": {"name": live.name, "namespace": live.namespace}}
        return label_of(head, self._sources.argocd_namespace)

    def _note(self, live: Live, *, exists: bool) -> None:
        name = self._name(live)
        if self._lineage and exists:
            self._lineage.note(live.whole(), self._settings)
        elif self._lineage:
            self._lineage.forget(name)
        if selection.is_taken(name, self._sources):
            self._changed.add(name)
            self._live[name] = live
            if not exists:
                del self._live[name]

    def _step(self) -> None:
        ticks = self._add_due()
        if self._lineage:
            before, self._chosen = self._chosen, self._lineage.chosen()
            self._changed |= (before ^ self._chosen) & self._live.keys()
        busy = set[str]().union(*self._batches)
        names = set() if self._reflector.errors else (self._changed | self._stale) - busy
        if len(self._batches) >= BATCHES_AT_ONCE:
            names = set()
        raws = self._needing_render(names)
        if raws or ticks:
            batch = set(raws)
            self._batches.append(batch)
            self._threads.spawn("render", lambda: self._render(batch, list(raws.values())))
        self._set_status()
        self.has_synced = not self._batches

    def _add_due(self) -> bool:
        """Marks the apps that are due as stale, and says whether the settings are due too."""
        moment = self._clock.monotonic()
        ticks, retries = moment >= self._refresh_at, moment >= self._retry_at
        if not (ticks or retries):
            return False
        self._retry_at = moment + self._interval
        self._refresh_at = moment + self._interval if ticks else self._refresh_at
        for name in self._keys:
            latest = self._sink.latest(name)
            if not (latest and latest.targets) or (ticks and self._may_move(latest.targets[0])):
                self._stale.add(name)
        return ticks or bool(self._settings_error)

    def _may_move(self, target: Target) -> bool:
        pinned = target.app.status.basis == "deployed"
        return (
            not pinned or bool(self._sources.argocd_server) or self._is_unreachable(target.cluster)
        )

    def _needing_render(self, names: Collection[str]) -> dict[str, Object]:
        """Settles the apps that need no render, and returns the others."""
        parts: dict[str, Loaded | None] = {}
        raws, outdated = {}, []
        for name in names:
            raw = self._live[name].whole() if name in self._live else None
            latest = self._sink.latest(name)
            if raw is None or not self._selects(name, raw):
                self._keys.pop(name, None)
                parts |= {
                    each: None for each in (name, own_spec_name(name)) if self._sink.latest(each)
                }
            elif self._keys.get(name) != self._key(raw):
                raws[name] = raw
                outdated.append(name)
            elif name in self._stale:
                raws[name] = raw
            elif latest and latest.targets:
                target = self._loader.restate(latest.targets[0], raw)
                assert target.report
                parts[name] = replace(latest, targets=(target,), apps=(target.report,))
        self._changed.difference_update(names)
        self._stale.difference_update(names)
        self._sink.update(parts)
        self._sink.mark_rendering(outdated)
        return raws

    def _selects(self, name: str, raw: Object) -> bool:
        return name in self._chosen if self._lineage else self._loader.selects(raw)

    def _key(self, raw: Object) -> object:
        return self._loader.render_key(raw), raw["metadata"].get("uid")

    def _render(self, batch: set[str], raws: list[Object]) -> None:
        try:
            settings_changed = self._refresh()
            loaded = self._loader.load_each(raws) if raws else []
        except Exception:
            # The healer outlives this, and an app that stays in a batch is never rendered again.
            with self._state:
                self._batches.remove(batch)
            raise
        with self._state:
            self._batches.remove(batch)
            if self._stopped:
                return
            names = (label_of(raw, self._sources.argocd_namespace) for raw in raws)
            self._keys.update(zip(names, map(self._key, raws), strict=True))
            if self._lineage:
                for each in loaded:
                    self._lineage.note_render(each)
            if settings_changed:
                self._stale.update(self._live.keys() - batch)
                # Only the selected apps have keys.
                self._sink.mark_rendering(list(self._stale & self._keys.keys()))
            self._sink.update({k: v for each in loaded for k, v in self._parts(each).items()})
            self._set_status()
            if self._settings_error or any(each.errors for each in loaded):
                self._retry_at = min(self._retry_at, self._clock.monotonic() + self._pause)
                self._pause = min(2 * self._pause, self._interval)
            elif loaded:
                self._pause = FIRST_RETRY_SECONDS
            self._state.notify()

    def _parts(self, loaded: Loaded) -> dict[str, Loaded | None]:
        """Splits off the target for the Application's own spec, which the sink keeps apart."""
        name = loaded.apps[0].name
        parts: dict[str, Loaded | None] = {name: replace(loaded, targets=loaded.targets[:1])}
        if own_spec := loaded.targets[1:]:
            parts[own_spec_name(name)] = Loaded(targets=own_spec)
        elif self._sink.latest(own_spec_name(name)):
            parts[own_spec_name(name)] = None
        return parts

    def _refresh(self) -> bool:
        """Reads the settings again, and says whether they have changed.

        If argocd-cm can no longer be read, no app is trusted, since its ignore rules are lost.
        """
        with self._settings_lock:
            old = self._settings, self._settings_error
            try:
                self._loader.refresh()
                is_lost = self._loader.settings.unread and not self._settings.unread
                self._settings_error = self._loader.settings.notes[0] if is_lost else ""
            except UndriftError as error:
                self._settings_error = str(error)
            if not self._settings_error:
                self._settings = self._loader.settings
            return not self._settings_error and old != (self._settings, "")

    def _set_status(self) -> None:
        error = next(map(str, self._reflector.errors), self._settings_error)
        missing = {} if error else self._missing()
        errors = tuple(Failure(message=message, app=app) for app, message in missing.items())
        notes = (*self._notes, *self._settings.notes)
        self._sink.set_status(Loaded(errors=errors, notes=notes), error)

    def _missing(self) -> dict[str, str]:
        """The apps of this shard that were named, and do not exist. A glob may match none yet."""
        namespace, known = self._sources.argocd_namespace, set(self._keys).union(*self._batches)
        return {
            text: message
            for text, message in selection.missing([], self._sources).items()
            if (name := text.removeprefix(f"{namespace}/")) not in known
            and text in self._sources.apps
            and not selection.is_glob(text)
            and selection.is_taken(name, self._sources)
        }
