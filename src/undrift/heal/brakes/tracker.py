"""Sets and lifts brakes by what a daemon sees happen, and counts its heals to notice a fight."""

from collections.abc import Callable, Iterable, Sequence

from undrift.cluster.base import Cluster
from undrift.heal.annotate import annotate
from undrift.heal.brakes.lease import change_leased_brakes, leased_brakes
from undrift.heal.brakes.record import BRAKES_ANNOTATION, Brake, read_brakes, with_brakes
from undrift.heal.retry import writable
from undrift.model.clock import Clock
from undrift.model.errors import InputError, UndriftError
from undrift.model.holds import HOLD_ANNOTATION, Hold
from undrift.model.objects import Object, Ref, annotations_of, labels_of
from undrift.model.paths import Path, parse_path
from undrift.model.policy import Policy
from undrift.model.times import format_time
from undrift.scan.holds import Holds, holds_of
from undrift.scan.results import CheckResult, Compared, Missing, Orphaned, Unknown
from undrift.sources.app import AppRef
from undrift.sources.target import Target

# A cluster's name, and an object in it.
_Key = tuple[str, Ref]


class BrakeTracker:
    """Keeps a daemon's brakes. Only the self-heal thread may use it, except for `is_fight`.

    A path of "" is the whole object. Each brake is also kept in memory, so that it counts before
    the watch has brought it back, and even if it could not be stored.
    """

    def __init__(self, policy: Policy, clock: Clock) -> None:
        self.policy, self.clock = policy, clock
        self._brakes: dict[_Key, tuple[Brake, ...]] = {}
        # The objects with a fight that only this process knows of.
        self._unstored: set[_Key] = set()
        # When each path was healed, on the monotonic clock.
        self._heals: dict[tuple[_Key, str], list[float]] = {}
        # The cluster and namespace where one of an app's objects was last seen, by app and uid.
        self._places: dict[tuple[AppRef, str], tuple[str, str]] = {}

    def observe(
        self, before: CheckResult | None, after: CheckResult | None, *, leading: bool
    ) -> str | None:
        """Notes one change of a result. Returns a warning if a brake could not be stored."""
        if after:
            self._note_place(after)
        if before is None or isinstance(after, Unknown):
            return None
        old, new = _differing(before), _differing(after) if after else []

        def has_ended(brake: Brake) -> bool:
            covered = any(map(brake.covers, old)) and not any(map(brake.covers, new))
            return covered and brake.cause != "fight"

        key, erased = _key(before), self._erased(before, after)
        ended = [brake for brake in self._known(before) if has_ended(brake)]
        add = [brake for brake in erased if any(map(brake.covers, new))]
        self._remember(key, add, has_ended)
        if not (leading and (add or ended)):
            return None
        try:
            if after:
                self._store_on_object(after, add, has_ended)
            if ended and not isinstance(before, Compared):
                cluster = writable(before.target.cluster)
                change_leased_brakes(cluster, before.ref, self.clock.now(), drop=has_ended)
        except UndriftError as error:
            return f"the brakes on {before.ref} could not be stored for the next leader: {error}"
        return None

    def note_heal(self, result: CheckResult, paths: Iterable[str]) -> None:
        moment = self.clock.monotonic()
        horizon = moment - self.policy.self_heal.fight_window.total_seconds()
        self._heals = {place: times for place, times in self._heals.items() if times[-1] > horizon}
        for path in paths:
            self._heals.setdefault((_key(result), path), []).append(moment)

    def begin_fights(self, result: CheckResult, paths: Iterable[str]) -> list[str]:
        """Brakes those of the paths that have come back too often, and returns them."""
        key, limits = _key(result), self.policy.self_heal
        horizon = self.clock.monotonic() - limits.fight_window.total_seconds()
        fought = [
            path
            for path in paths
            if sum(t > horizon for t in self._heals.get((key, path), ())) >= limits.fight_after
        ]
        if not fought:
            return []
        for path in fought:
            del self._heals[key, path]
        until = format_time(self.clock.now() + limits.fight_pause)
        brakes = [Brake("fight", until, path) for path in fought]
        self._remember(key, brakes)
        try:
            if isinstance(result, Compared):
                self._store_on_object(result, brakes)
            else:
                cluster = writable(result.target.cluster)
                change_leased_brakes(cluster, result.ref, self.clock.now(), add=brakes)
        except UndriftError:
            # Without the record, the next leader only has to lose the same fight once more.
            self._unstored.add(key)
        return fought

    def is_fight(self, result: CheckResult, path: str) -> bool:
        place = parse_path(path) if path else ()
        return any(brake.cause == "fight" and brake.covers(place) for brake in self._known(result))

    def brakes_on(self, cluster: Cluster, ref: Ref, *, leased: bool) -> list[Brake]:
        """The brakes that the object itself may not show. With `leased`, raises UndriftError."""
        key = (cluster.name, ref)
        if leased:
            stored = leased_brakes(writable(cluster), ref, self.clock.now())
            self._remember(key, stored, lambda brake: not brake.path and key not in self._unstored)
        return self._remembered(key)

    def awaits_first_sync(self, target: Target) -> bool:
        """Whether the app is new, or has a new destination, and nothing of it was seen there."""
        if place := target.app.home and self._places.get((target.app.ref, target.app.home.uid)):
            return place != (target.cluster.name, target.namespace)
        return target.app.status.basis == "undeployed"

    def _note_place(self, result: CheckResult) -> None:
        # An orphan in another namespace may be left from a former destination.
        target = result.target
        at_home = isinstance(result, Orphaned) and result.ref.namespace == target.namespace
        home = target.app.home
        if home and (at_home or isinstance(result, Compared)):
            self._places[target.app.ref, home.uid] = target.cluster.name, target.namespace

    def _erased(self, before: CheckResult, after: CheckResult | None) -> list[Brake]:
        """The brakes that stand in for the holds and brakes that an edit took with it.

        `kubectl rollout undo` and `kubectl replace` erase annotations, but mean no release.
        """
        if not (before.live and after and after.live):
            return []
        old, new = before.live.body(), after.live.body()
        holds_had, holds_has = self._holds(old), self._holds(new)
        lost = set(self._stored(old)) - set(self._stored(new))
        if not lost and holds_had == holds_has:
            return []
        if _content(old) != _content(new):
            erased = holds_had - holds_has
            return [*lost, *(Brake("erased-hold", h.until, h.path or "") for h in erased)]
        held_anew = bool(holds_has - holds_had)
        self._remember(
            _key(after), (), lambda b: b in lost or (held_anew and b.cause == "erased-hold")
        )
        return []

    def _holds(self, obj: Object) -> set[Hold]:
        holds = holds_of(obj, self.policy, self.clock.now())
        return set(holds.active) if isinstance(holds, Holds) else set()

    def _stored(self, obj: Object) -> list[Brake]:
        try:
            return read_brakes(obj, self.clock.now())
        except InputError:
            return []

    def _known(self, result: CheckResult) -> list[Brake]:
        stored = self._stored(result.live.body()) if result.live and _differing(result) else []
        return [*stored, *self._remembered(_key(result))]

    def _remembered(self, key: _Key) -> list[Brake]:
        return [brake for brake in self._brakes.get(key, ()) if brake.stands(self.clock.now())]

    def _remember(
        self, key: _Key, add: Iterable[Brake], drop: Callable[[Brake], bool] = lambda _: False
    ) -> None:
        kept = [brake for brake in self._remembered(key) if not drop(brake)]
        if brakes := tuple(dict.fromkeys((*kept, *add))):
            self._brakes[key] = brakes
        else:
            self._brakes.pop(key, None)

    def _store_on_object(
        self,
        result: CheckResult,
        add: Sequence[Brake],
        drop: Callable[[Brake], bool] = lambda _: False,
    ) -> None:
        if result.resource:
            annotate(
                writable(result.target.cluster),
                result.resource,
                result.live,
                lambda obj: with_brakes(obj, self.clock.now(), add=add, drop=drop),
            )


def _key(result: CheckResult) -> _Key:
    return result.target.cluster.name, result.ref


def _differing(result: CheckResult) -> list[Path]:
    """Where the object differs from Git."""
    if isinstance(result, (Missing, Orphaned)):
        return [()]
    return [drift.difference.path for drift in result.drifts]


def _content(obj: Object) -> Object:
    """The object without its holds, its brakes and the metadata that any write changes."""
    annotations = {**annotations_of(obj), HOLD_ANNOTATION: None, BRAKES_ANNOTATION: None}
    return {**obj, "metadata": [labels_of(obj), annotations]}
