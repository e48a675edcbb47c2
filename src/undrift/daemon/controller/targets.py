"""The store of desired state: every target that the sources give, and which cannot be trusted."""

import threading
from collections.abc import Callable, Mapping, Sequence

from msgspec import Struct
from msgspec.structs import replace

from undrift.daemon.logs import log
from undrift.model.report import Failure
from undrift.scan.record import record_of
from undrift.sources.app import AppRef
from undrift.sources.target import Loaded, Target


class DesiredState(Struct, frozen=True):
    """The targets to check. `untrusted` says why an app's objects are Unknown."""

    targets: Sequence[Target] = ()
    untrusted: Mapping[AppRef, str] = {}

    @property
    def apps(self) -> frozenset[AppRef]:
        return frozenset(target.app.ref for target in self.targets)


class _App(Struct, frozen=True):
    latest: Loaded
    # The last target that rendered. It stays the same object until what it desires or its
    # deployer's record changes, so that any other change of the app causes no new check.
    watched: Target | None = None
    rendering: bool = False
    # Whether `watched` has been compared with a render that used no cache.
    verified: bool = False


class TargetStore:
    """Thread-safe. An app that stops rendering keeps its objects, which are then Unknown.

    `on_desired` is called when there is something else to check, and `on_report` when only the
    report's apps, errors or notes have changed.
    """

    def __init__(
        self, on_desired: Callable[[DesiredState], None], on_report: Callable[[], None]
    ) -> None:
        self.on_report, self._on_desired = on_report, on_desired
        self.lock = threading.RLock()
        self._sinks: list[SourceSink] = []

    def new_sink(self) -> "SourceSink":
        """Makes the part of the store that one source fills. Reports list them in this order."""
        with self.lock:
            self._sinks.append(SourceSink(self))
            return self._sinks[-1]

    @property
    def failing(self) -> bool:
        """Whether a source, or one of its apps, cannot be loaded."""
        with self.lock:
            return any(sink.failing for sink in self._sinks)

    def current(self, watched: Target) -> Target | None:
        """The same target with its app's newest status. None if it is replaced or not trusted."""
        with self.lock:
            return next(filter(None, (sink.current(watched) for sink in self._sinks)), None)

    def is_verified(self, watched: Target) -> bool:
        """Whether the target has been compared with a render that used no cache."""
        with self.lock:
            return any(sink.is_verified(watched) for sink in self._sinks)

    def set_verified(self, watched: Target, fresh: Target | None) -> None:
        """Takes the outcome of such a render. `fresh` is None if it changed nothing."""
        with self.lock:
            for sink in self._sinks:
                sink.set_verified(watched, fresh)

    def loaded(self) -> Loaded:
        with self.lock:
            statuses = [sink.status for sink in self._sinks]
            return Loaded.of([*statuses, *(part for sink in self._sinks for part in sink.parts())])

    def unrendered(self) -> list[str]:
        """The apps whose first render is still running, which `loaded` does not have yet."""
        with self.lock:
            return [name for sink in self._sinks for name in sink.unrendered()]

    def publish(self) -> None:
        with self.lock:
            targets = [target for sink in self._sinks for target in sink.watched()]
            untrusted = {app: why for sink in self._sinks for app, why in sink.untrusted()}
            self._on_desired(DesiredState(targets, untrusted))


_UNRENDERED = _App(Loaded(), rendering=True)


class SourceSink:
    """One source's apps, by name. It is the `Sink` of `sources.watching`."""

    def __init__(self, store: TargetStore) -> None:
        self._store = store
        self._apps: dict[str, _App] = {}
        # The errors and notes that are about no one app.
        self.status = Loaded()
        self._error: str | None = None

    def update(self, apps: Mapping[str, Loaded | None]) -> None:
        with self._store.lock:
            changes = [self._update(name, part) for name, part in apps.items()]
            if any(changes):
                self._store.publish()

    def mark_rendering(self, names: Sequence[str]) -> None:
        with self._store.lock:
            for name in names:
                self._apps[name] = replace(self._apps.get(name, _UNRENDERED), rendering=True)
            if names:
                self._store.publish()

    def set_status(self, status: Loaded, error: str | None = None) -> None:
        with self._store.lock:
            if error:
                status = replace(status, errors=(*status.errors, Failure(message=error)))
            old, self.status = self.status, status
            self._report_change(old, status)
            if self._error != (error or None):
                self._error = error or None
                self._store.publish()

    def names(self) -> list[str]:
        with self._store.lock:
            return list(self._apps)

    def latest(self, name: str) -> Loaded | None:
        app = self._apps.get(name)
        return app.latest if app else None

    # The rest is for the store, which holds the lock.

    @property
    def failing(self) -> bool:
        return bool(self._error) or any(app.latest.errors for app in self._apps.values())

    def current(self, watched: Target) -> Target | None:
        app = self._apps.get(watched.app.ref.name)
        if app is None or app.watched is not watched or self._distrust(app):
            return None
        return app.latest.targets[0]

    def is_verified(self, watched: Target) -> bool:
        app = self._apps.get(watched.app.ref.name)
        return app is not None and app.watched is watched and app.verified

    def set_verified(self, watched: Target, fresh: Target | None) -> None:
        name = watched.app.ref.name
        if (app := self._apps.get(name)) is None or app.watched is not watched:
            return
        self._apps[name] = app = replace(app, verified=True)
        if fresh:
            targets = tuple(replace(target, objects=fresh.objects) for target in app.latest.targets)
            latest = replace(app.latest, targets=targets)
            self._apps[name] = replace(app, latest=latest, watched=fresh)
            self._store.publish()

    def parts(self) -> list[Loaded]:
        return [self._apps[name].latest for name in sorted(self._apps)]

    def unrendered(self) -> list[str]:
        return [name for name, app in self._apps.items() if app.latest is _UNRENDERED.latest]

    def watched(self) -> list[Target]:
        return [app.watched for app in self._apps.values() if app.watched]

    def untrusted(self) -> list[tuple[AppRef, str]]:
        reasons = ((app.watched, self._distrust(app)) for app in self._apps.values())
        return [(target.app.ref, reason) for target, reason in reasons if target and reason]

    def _update(self, name: str, part: Loaded | None) -> bool:
        """Stores or removes one app. Returns whether the controllers must be told."""
        old = self._apps.get(name, _App(Loaded()))
        if part is None:
            self._store.on_report()
            return self._apps.pop(name, None) is not None
        watched = old.watched
        if part.targets:
            target = part.targets[0]
            same = watched is not None and watched.desires_same(target)
            if watched and same:
                # Shares the objects, so that they are in memory once.
                target = replace(target, objects=watched.objects)
                part = replace(part, targets=(target,))
            if not (watched and same and _deployer_state(watched) == _deployer_state(target)):
                watched = target
        verified = old.verified and watched is old.watched
        new = self._apps[name] = _App(part, watched, verified=verified)
        self._report_change(old.latest, part)
        return watched is not old.watched or self._distrust(old) != self._distrust(new)

    def _report_change(self, old: Loaded, new: Loaded) -> None:
        for error in new.errors:
            if error not in old.errors:
                log("error", "cannot load desired state", app=error.app, reason=error.message)
        if (old.errors, old.apps, old.notes) != (new.errors, new.apps, new.notes):
            self._store.on_report()

    def _distrust(self, app: _App) -> str | None:
        """Why the app's desired state cannot be trusted, or None if it can."""
        if app.latest.errors:
            return f"its desired state is not known: {app.latest.errors[0].message}"
        if self._error:
            return f"its desired state may be out of date: {self._error}"
        return "its desired state is being rendered" if app.rendering else None


def _deployer_state(target: Target) -> object:
    """What a check reads of the app's state, besides the desired objects."""
    return record_of(target), target.app.status.basis
