"""The state of every object of the compared apps, whichever of them the user chose to heal."""

from collections import defaultdict
from collections.abc import Sequence

from msgspec.structs import replace

from undrift.cluster.base import Cluster
from undrift.compare.writers import controller_signs
from undrift.heal.evidence.cache import Cache
from undrift.model.objects import Object, Ref
from undrift.scan.checker import Checker
from undrift.scan.lister import Declared
from undrift.scan.placement import Placement
from undrift.scan.results import CheckResult, Missing, Unknown
from undrift.scan.run import scan
from undrift.scan.selection import Selection
from undrift.sources.app import AppRef
from undrift.sources.target import Loaded, Target


class View:
    """Its methods raise UndriftError if they cannot read what they need.

    `results` must be complete. With None, each cluster is scanned when a rule first needs it.
    """

    def __init__(
        self, targets: Sequence[Target], checker: Checker, results: Sequence[CheckResult] | None
    ) -> None:
        self._targets, self._given, self._cache = targets, results, Cache()
        self._checker = replace(checker, selection=Selection())

    def gaps(self, target: Target) -> Sequence[Missing | Unknown]:
        """The app's objects that are Missing or Unknown."""

        def by_app() -> dict[AppRef, list[Missing | Unknown]]:
            found = defaultdict(list)
            for result in self._results(target.cluster):
                if isinstance(result, (Missing, Unknown)) and result.report.status != "Synced":
                    found[result.target.app.ref].append(result)
            return found

        return self._cache.get(("gaps", target.cluster), by_app).get(target.app.ref, ())

    def mismatch(self, target: Target) -> Ref | None:
        """An object of the app whose render its deployer's record contradicts."""

        def find() -> Ref | None:
            unknown = (gap for gap in self.gaps(target) if isinstance(gap, Unknown))
            return next((gap.ref for gap in unknown if gap.cause == "render-mismatch"), None)

        return self._cache.get(("mismatch", target.app.ref), find) if target.app.record else None

    def controllers(self, cluster: Cluster) -> frozenset[str]:
        """The managers that show signs of a controller on any object that was seen."""

        def find() -> frozenset[str]:
            seen = (result.live for result in self._results(cluster) if result.live)
            signs = (controller_signs(live.managed_fields(), self._checker.policy) for live in seen)
            return frozenset[str]().union(*signs)

        return self._cache.get(("controllers", cluster), find)

    def declarations(self, cluster: Cluster, ref: Ref) -> dict[AppRef, Object]:
        """What each of the compared apps declares for an object."""

        def by_object() -> dict[Ref, dict[AppRef, Object]]:
            found = defaultdict[Ref, dict[AppRef, Object]](dict)
            for item in self._placement(cluster).objects:
                found[item.ref][item.target.app.ref] = item.source.manifest
            return found

        return self._cache.get(("declarations", cluster), by_object).get(ref, {})

    def declared(self, cluster: Cluster) -> Declared:
        return self._placement(cluster).declared

    def upcoming(self, target: Target) -> dict[Ref, Object]:
        """The manifests of the revision that awaits its deployment. Empty if none does."""

        def render() -> dict[Ref, Object]:
            newer = replace(target, objects=tuple(target.app.upcoming()))
            placed = Placement([newer], target.cluster.discovery(), Selection()).objects
            return {item.ref: item.source.manifest for item in placed}

        return self._cache.get(("upcoming", target.app.ref), render)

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
