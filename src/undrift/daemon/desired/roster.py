"""Every target that the sources give now, and which of them cannot be trusted."""

import threading
from collections.abc import Callable, Mapping, Sequence
from typing import Literal

from msgspec import Struct
from msgspec.structs import asdict, replace

from undrift.daemon.logs import log
from undrift.model.objects import identical
from undrift.model.report import Failure
from undrift.sources.target import Loaded, Target

Origin = Literal["files", "helm-release", "application"]
# The name is None for files.
UnitId = tuple[Origin, str | None]
Doubts = Mapping[str | None, str]


class _Unit(Struct, frozen=True):
    latest: Loaded
    # The last that rendered. It stays the same object until what it desires changes.
    watched: Target | None = None
    rendering: bool = False


def unit_id(target: Target) -> UnitId:
    return (target.report.type, target.report.name) if target.report else ("files", None)


class Roster:
    """Thread-safe. An app that stops rendering keeps its objects, which are then Unknown."""

    def __init__(
        self, retarget: Callable[[Sequence[Target], Doubts], None], bump: Callable[[], None]
    ) -> None:
        self._retarget, self._bump = retarget, bump
        self._lock = threading.RLock()
        self._units: dict[UnitId, _Unit] = {}
        self._remarks: dict[Origin, Loaded] = {}
        self._troubles: dict[Origin, str] = {}

    def update(self, origin: Origin, parts: Mapping[str | None, Loaded | None]) -> None:
        """Each part has one target or one error. None removes the app."""
        with self._lock:
            changes = [self._update((origin, name), part) for name, part in parts.items()]
            if any(changes):
                self._announce()

    def mark_rendering(self, origin: Origin, names: Sequence[str]) -> None:
        """What was rendered for these apps is out of date."""
        with self._lock:
            known = [key for name in names if (key := (origin, name)) in self._units]
            self._units.update({key: replace(self._units[key], rendering=True) for key in known})
            if known:
                self._announce()

    def remark(self, origin: Origin, remarks: Loaded, trouble: str | None = None) -> None:
        """Errors and notes about no one app. With `trouble`, no app of the origin is trusted."""
        with self._lock:
            if trouble:
                remarks = replace(remarks, errors=(*remarks.errors, Failure(message=trouble)))
            old, self._remarks[origin] = self._remarks.get(origin, Loaded()), remarks
            self._tell(old, remarks)
            if self._troubles.get(origin, "") != (trouble or ""):
                self._troubles[origin] = trouble or ""
                self._announce()

    @property
    def failing(self) -> bool:
        with self._lock:
            return any(self._troubles.values()) or any(
                u.latest.errors for u in self._units.values()
            )

    def names(self, origin: Origin) -> list[str | None]:
        with self._lock:
            return [name for its_origin, name in self._units if its_origin == origin]

    def latest(self, key: UnitId) -> Loaded | None:
        unit = self._units.get(key)
        return unit.latest if unit else None

    def current(self, watched: Target) -> Target | None:
        """The same target with its app's newest status; None if it is replaced or in doubt."""
        with self._lock:
            key = unit_id(watched)
            unit = self._units.get(key)
            if unit is None or unit.watched is not watched or self._doubt(key, unit):
                return None
            return unit.latest.targets[0]

    def loaded(self) -> Loaded:
        with self._lock:
            units = sorted(self._units.items(), key=lambda item: _order(item[0]))
            return Loaded.of([*self._remarks.values(), *(unit.latest for _, unit in units)])

    def _update(self, key: UnitId, part: Loaded | None) -> bool:
        """Whether the monitors must know."""
        old = self._units.get(key, _Unit(Loaded()))
        if part is None:
            self._bump()
            return self._units.pop(key, None) is not None
        watched = old.watched
        if part.targets and watched and _desire_alike(watched, part.targets[0]):
            part = replace(part, targets=(replace(part.targets[0], objects=watched.objects),))
        elif part.targets:
            watched = part.targets[0]
        new = self._units[key] = _Unit(part, watched)
        self._tell(old.latest, part)
        return watched is not old.watched or self._doubt(key, old) != self._doubt(key, new)

    def _tell(self, old: Loaded, new: Loaded) -> None:
        for error in new.errors:
            if error not in old.errors:
                log("error", "cannot load desired state", app=error.app, reason=error.message)
        if (old.errors, old.apps, old.notes) != (new.errors, new.apps, new.notes):
            self._bump()

    def _doubt(self, key: UnitId, unit: _Unit) -> str | None:
        if unit.latest.errors:
            return f"its desired state is not known: {unit.latest.errors[0].message}"
        if trouble := self._troubles.get(key[0]):
            return f"its desired state may be out of date: {trouble}"
        return "its desired state is being rendered" if unit.rendering else None

    def _announce(self) -> None:
        units = self._units.items()
        doubts = {key[1]: doubt for key, unit in units if (doubt := self._doubt(key, unit))}
        self._retarget([unit.watched for _, unit in units if unit.watched], doubts)


def by_app(loaded: Loaded) -> dict[str | None, Loaded]:
    """Splits what was loaded together. A note about an app begins with its name."""
    targets = {target.report.name: target for target in loaded.targets if target.report}
    return {
        app.name: Loaded(
            targets=(targets[app.name],) if app.name in targets else (),
            errors=tuple(error for error in loaded.errors if error.app == app.name),
            apps=(app,),
            notes=tuple(note for note in loaded.notes if note.startswith(f"{app.name}: ")),
        )
        for app in loaded.apps
    }


def _order(key: UnitId) -> tuple[int, str]:
    return ("files", "helm-release", "application").index(key[0]), key[1] or ""


def _desire_alike(old: Target, new: Target) -> bool:
    def frame(target: Target) -> object:
        given: object = target.tracking
        tracking = asdict(given) if isinstance(given, Struct) else {}
        # It follows from the settings and the cluster, and has no equality of its own.
        tracking.pop("coverage", None)
        # An Application that is made anew needs Events of its own.
        uid = target.application and target.application.uid
        bare = replace(
            target,
            objects=(),
            hooks=(),
            report=None,
            application=None,
            unsettled=None,
            tracking=None,
        )
        return bare, tracking, uid

    if frame(old) != frame(new) or len(old.objects) != len(new.objects):
        return False
    return old.objects is new.objects or all(
        one == other and identical(one.manifest, other.manifest)
        for one, other in zip(old.objects, new.objects, strict=True)
    )
