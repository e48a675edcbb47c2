"""The state of every object of the compared apps, whichever of them the user chose to heal."""

from collections import defaultdict
from collections.abc import Sequence
from typing import TypeVar

from msgspec.structs import replace

from undrift.cluster.base import Cluster
from undrift.heal.evidence.cache import Cache
from undrift.heal.evidence.references import references
from undrift.heal.evidence.signs import ControllerSigns
from undrift.model.errors import RenderError
from undrift.model.objects import Object, Ref
from undrift.scan.checker import Checker
from undrift.scan.lister import Declared
from undrift.scan.placement import Placement
from undrift.scan.results import CheckResult, Compared, Missing, Unknown
from undrift.scan.run import scan
from undrift.scan.selection import Selection
from undrift.sources.app import AppRef
from undrift.sources.target import Loaded, Target

R = TypeVar("R", Compared, Missing, Unknown)


class View:
    """Answers questions about whole apps. A method raises UndriftError if it cannot read enough.

    `results` are those that `checker` gave. If they are None or were narrowed, each cluster is
    scanned when a rule first needs it. `signs` has what a daemon has seen of its other apps.
    """

    def __init__(
        self,
        targets: Sequence[Target],
        checker: Checker,
        results: Sequence[CheckResult] | None,
        signs: ControllerSigns | None = None,
    ) -> None:
        self._targets, self._signs, self._cache = targets, signs, Cache()
        self._given = results if checker.selection == Selection() else None
        self._checker = replace(checker, selection=Selection())

    def compared(self, target: Target) -> Sequence[Compared]:
        """The app's objects that are live."""
        return self._by_app(target, Compared)

    def gaps(self, target: Target) -> Sequence[Missing | Unknown]:
        """The app's objects that are Missing or Unknown."""
        missing = (each for each in self._by_app(target, Missing) if each.report.status != "Synced")
        return [*missing, *self._by_app(target, Unknown)]

    def mismatch(self, target: Target) -> Ref | None:
        """An object of the app whose render its deployer's record contradicts."""

        def find() -> Ref | None:
            # The scan renders again what it doubts. A chart that makes up values differs each time.
            scanned = next((result.target for result in self.compared(target)), target)
            if not (scanned.desires_same(target) or any(each.volatile for each in target.objects)):
                raise RenderError("its cached render has proved out of date: heal again")
            unknown = self._by_app(target, Unknown)
            return next((gap.ref for gap in unknown if gap.cause == "render-mismatch"), None)

        return self._cache.get(("mismatch", target.app.ref), find) if target.app.record else None

    def controllers(self, cluster: Cluster) -> frozenset[str]:
        """The managers that show signs of a controller on any object that was seen."""

        def find() -> frozenset[str]:
            signs = self._signs or ControllerSigns(self._checker.policy)
            for result in self._results(cluster):
                signs.note(result)
            return signs.managers(cluster)

        return self._cache.get(("controllers", cluster), find)

    def declarations(self, cluster: Cluster, ref: Ref) -> dict[AppRef, Object]:
        """What each of the compared apps declares for an object."""

        def by_object() -> dict[Ref, dict[AppRef, Object]]:
            found = defaultdict[Ref, dict[AppRef, Object]](dict)
            for item in self._placement(cluster).objects:
                found[item.ref][item.target.app.ref] = item.source.manifest
            return found

        return self._cache.get(("declarations", cluster), by_object).get(ref, {})

    def users(self, cluster: Cluster, ref: Ref) -> list[Ref]:
        """The objects that refer to `ref` as Git declares them, whatever they are like live."""

        def by_name() -> dict[tuple[str, str], list[tuple[str, Ref]]]:
            found = defaultdict(list)
            for item in self._placement(cluster).objects:
                for kind, where, name in references(item.source.manifest, item.ref.namespace):
                    found[kind, name].append((where, item.ref))
            return found

        users = self._cache.get(("users", cluster), by_name).get((ref.kind, ref.name), ())
        return [user for where, user in users if ref.namespace in ("", where)]

    def declared(self, cluster: Cluster) -> Declared:
        return self._placement(cluster).declared

    def upcoming(self, target: Target) -> dict[Ref, Object]:
        """The manifests of the revision that awaits its deployment. Empty if none does."""

        def render() -> dict[Ref, Object]:
            newer = replace(target, objects=tuple(target.app.upcoming()))
            placed = Placement([newer], target.cluster.discovery(), Selection()).objects
            return {item.ref: item.source.manifest for item in placed}

        return self._cache.get(("upcoming", target.app.ref), render)

    def _by_app(self, target: Target, state: type[R]) -> Sequence[R]:
        def group() -> dict[AppRef, list[R]]:
            found = defaultdict(list)
            for result in self._results(target.cluster):
                if isinstance(result, state):
                    found[result.target.app.ref].append(result)
            return found

        return self._cache.get((state, target.cluster), group).get(target.app.ref, ())

    def _targets_in(self, cluster: Cluster) -> tuple[Target, ...]:
        return tuple(target for target in self._targets if target.cluster is cluster)

    def _placement(self, cluster: Cluster) -> Placement:
        return self._cache.get(
            ("placement", cluster),
            lambda: Placement(self._targets_in(cluster), cluster.discovery(), Selection()),
        )

    def _results(self, cluster: Cluster) -> Sequence[CheckResult]:
        if self._given is not None:
            return [result for result in self._given if result.target.cluster is cluster]
        return self._cache.get(
            ("results", cluster),
            lambda: scan(Loaded(targets=self._targets_in(cluster)), self._checker).checked,
        )
