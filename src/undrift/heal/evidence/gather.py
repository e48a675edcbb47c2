"""Reads the evidence for one change. Each public method is what one rule of the table reads."""

import contextlib
import re
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from undrift.cluster.base import Cluster
from undrift.cluster.errors import ApiError
from undrift.compare.attribution import is_uncatalogued
from undrift.compare.handovers import ReplicaRange
from undrift.compare.writers import Writer, controller_signs
from undrift.heal.brakes.record import Brake, read_brakes
from undrift.heal.brakes.tracker import BrakeTracker
from undrift.heal.changes import Change, Creation, Prune, Repair, Revelation, Revert, TakeBack
from undrift.heal.deployers import app_method, is_superseded, last_deployer
from undrift.heal.evidence.cache import Cache
from undrift.heal.evidence.contents import held_by
from undrift.heal.evidence.facts import Gap, Progress, Upcoming
from undrift.heal.evidence.neighbours import Neighbour, Neighbours
from undrift.heal.evidence.references import references
from undrift.heal.evidence.view import View
from undrift.model.clock import Clock
from undrift.model.errors import RenderError, UndriftError
from undrift.model.objects import Object, Ref
from undrift.model.paths import scalars
from undrift.model.policy import Policy
from undrift.scan.autoscalers import range_for
from undrift.scan.lister import ClusterLister, Lister
from undrift.scan.results import Compared
from undrift.sources import registry
from undrift.sources.app import AppRef
from undrift.sources.source import AppIndex, Claimant
from undrift.sources.target import Target
from undrift.sources.write_policy import AppWide, Objection, WritePolicy

T = TypeVar("T")

# Lists are read again after this long, plus ten times as long as they took to read.
_LIST_SECONDS = 5
# A reference to a variable, or the escape that stands for a dollar sign.
_VARIABLE = re.compile(r"\$[{$]")


class Evidence:
    """Reads only what a rule asks for. A method raises UndriftError if it cannot read that."""

    def __init__(
        self, view: View, progress: Progress, clock: Clock, tracker: BrakeTracker | None = None
    ) -> None:
        self.view, self._progress, self._clock, self._tracker = view, progress, clock, tracker
        self._gets, self._lists = Cache(), Cache()
        self._lists_expire = clock.monotonic() + _LIST_SECONDS

    def renew(self) -> None:
        """Forgets what was read, so that the next write is judged on fresh evidence.

        Lists are kept for a while, or a large heal would list every kind once for each object.
        """
        self._gets = Cache()
        if self._clock.monotonic() > self._lists_expire:
            self._lists, self._lists_expire = Cache(), self._clock.monotonic() + _LIST_SECONDS

    def lister(self, cluster: Cluster) -> Lister:
        return self._lists.get(
            ("lister", cluster), lambda: ClusterLister(cluster, self.view.declared(cluster))
        )

    def objections(self, change: Change) -> list[Objection]:
        """What the app's own deployer would hold against the change at this moment."""
        if isinstance(change, Repair):
            app = change.target.app
            asked = (isinstance(change, Revelation) and app.revealer()) or app
            policy = self._gets.get(app.ref, lambda: asked.write_policy(automatic=change.automatic))
        elif isinstance(change, TakeBack) and change.intent.app:
            policy = self._gets.get(
                (change.cluster, change.intent.app), lambda: _undo_policy(change)
            )
        else:
            return []
        return list(policy.objections(change.action, change.ref))

    def brakes(self, change: Repair) -> list[Brake]:
        """The brakes that cover the change."""
        found = read_brakes(change.live, change.now) if change.live else []
        if tracker := self._tracker:
            found += self._gets.get(
                ("brakes", change.cluster, change.ref),
                lambda: tracker.brakes_on(
                    change.cluster, change.ref, leased=change.action != "patch"
                ),
            )
        return [brake for brake in found if brake.covers(change.path)]

    def awaits_first_sync(self, change: Repair) -> bool:
        return bool(self._tracker and self._tracker.awaits_first_sync(change.target))

    def controllers(self, change: Revert) -> list[str]:
        """Those of the finding's managers that show signs of a controller."""
        policy = change.policy
        uncatalogued = [m for m in change.drift.finding.managers if is_uncatalogued(m, policy)]
        if not uncatalogued or change.drift.writer is Writer.DEPLOYER:
            return []
        signs = self._gets.get(
            ("signs", change.cluster, change.ref),
            lambda: controller_signs(change.result.live.managed_fields(), policy),
        )
        if signs.isdisjoint(uncatalogued):
            signs = self.view.controllers(change.cluster)
        return [manager for manager in uncatalogued if manager in signs]

    def autoscaler(self, change: Revert) -> ReplicaRange | None:
        if change.path != ("spec", "replicas") or change.drift.declared:
            return None
        return self._timed(lambda: range_for(self.lister(change.cluster), change.ref))

    def declarations(self, change: Repair) -> dict[AppRef, Object]:
        return self.view.declarations(change.cluster, change.ref)

    def trackers(self, change: Revert) -> list[Claimant]:
        """The other apps that the object's marks name, unless it is plainly still this app's."""
        key = ("own", change.target.app.ref, change.ref)
        if change.drift.writer is not Writer.OTHER_DEPLOYER and self._gets.get(
            key, lambda: _is_own(change.result, change.policy)
        ):
            return []
        return self._trackers_of(change.result)

    def successors(self, change: Creation) -> list[Claimant]:
        """The apps that have taken over all of this app's live objects, or list the Missing one.

        Two apps of one tool may share an object, so only another tool's list counts. A tool that
        RBAC hides is no reason to refuse, since nothing says that it is involved.
        """
        target = change.target
        if target.tracking is None:
            return []
        live = self.view.compared(target)
        owns_any = self._lists.get(
            ("owns any", target.app.ref), lambda: any(_is_own(r, change.policy) for r in live)
        )
        if live and not owns_any and (trackers := self._trackers_of(live[0])):
            return trackers
        indexes = self._lists.get(_home_key(target), lambda: _indexes(target))
        found: list[Claimant] = []
        for index in (
            index for index, types in indexes.items() if target.app.ref.type not in types
        ):
            with _unless_forbidden():
                found += index.listing(change.cluster, change.ref, change.value)
        return [claimant for claimant in found if _is_other(claimant, target)]

    def substituter(self, change: Repair) -> str | None:
        """The app whose deployer would fill in a variable that plain files are about to write."""
        target = change.target
        texts = (text for path, value in scalars(change.value) for text in (*path, value))
        if target.tracking or not any(_VARIABLE.search(str(text)) for text in texts):
            return None
        if change.live:
            owner = registry.owner_of(change.live)
            return owner.flag if owner and owner.substitutes else None
        # An object that is gone has no marks. A tool that may not be read is no reason to refuse.
        for index in self._lists.get(_home_key(target), lambda: _indexes(target)):
            with contextlib.suppress(UndriftError):
                for claimant in index.listing(change.cluster, change.ref, change.value):
                    if claimant.substitutes:
                        return registry.flag_for(claimant.ref)
        return None

    def mismatch(self, change: Repair) -> Ref | None:
        """An object that proves the app's render wrong, if the change rests on the render alone."""
        # A person's edit is proven by its manager. A removal and a deployer's own value are not.
        if isinstance(change, Revert) and not (
            change.drift.writer is Writer.DEPLOYER or change.drift.finding.type == "removed"
        ):
            return None
        return self.view.mismatch(change.target)

    def upcoming(self, change: Repair) -> Upcoming | None:
        """What a newer revision says of the object. None if there is none, or Git has no say."""
        try:
            manifests = self.view.upcoming(change.target)
        except UndriftError as error:
            if change.named:
                return None
            raise RenderError(
                f"a newer commit may agree with the cluster, and cannot be read: {error}; "
                "correct that, name this with --only, or choose the commit with --revision"
            ) from None
        from_git = change.action != "create" or self.declarations(change)
        return Upcoming(manifests.get(change.ref)) if manifests and from_git else None

    def gap(self, change: Prune) -> Gap | None:
        """The first object of the app that is not healed, is Missing or is Unknown."""
        for ref in self._progress.unfinished.get(change.target.app.ref, ()):
            return Gap(ref, "not healed")
        for gap in self.view.gaps(change.target):
            created = (change.cluster.name, gap.ref) in self._progress.written
            if not (created and self._progress.simulated):
                return Gap(gap.ref, gap.report.status)
        return None

    def claimants(self, change: Prune) -> list[Claimant]:
        """The other apps that want the orphan, whether or not the user named them."""
        target = change.target
        indexes = self._lists.get(_home_key(target), lambda: _indexes(target))
        found = self._timed(
            lambda: [c for i in indexes for c in i.listing(change.cluster, change.ref, change.live)]
        )
        return [claimant for claimant in found if _is_other(claimant, target)]

    def deployed_once(self, change: Prune) -> bool:
        return change.target.app.deployed_once(change.ref, change.live)

    def user(self, change: Change) -> Ref | None:
        """An object that needs the one to be deleted, and is not going itself."""
        return self._timed(lambda: next(self._users(change), None))

    def dependents(self, change: Change) -> Sequence[Neighbour]:
        """What would be deleted along with the object."""
        if not _cascades(change):
            return ()
        neighbours = self._neighbours(change.cluster)
        found = self._timed(lambda: neighbours.dependents(change.ref, change.metadata["uid"]))
        return [each for each in found if each.uid not in self._progress.deleted_uids]

    def contents(self, change: TakeBack) -> str | None:
        gone = self._progress.deleted_uids
        return held_by(change.cluster, change.ref, change.live, gone) if change.live else None

    def _users(self, change: Change) -> Iterator[Ref]:
        neighbours, progress = self._neighbours(change.cluster), self._progress
        if isinstance(change, Prune):
            yield from self.view.users(change.cluster, change.ref)

        def is_going(uid: str) -> bool:
            return uid == change.metadata["uid"] or uid in progress.deleted_uids

        for user in neighbours.users(change.ref, named=change.named):
            owners = neighbours.ancestors(user) if _cascades(change) else ()
            if any(map(is_going, (user.uid, *owners))):
                continue
            manifest = progress.written.get((change.cluster.name, user.ref))
            if progress.simulated and manifest:
                needs = {(kind, name) for kind, _, name in references(manifest, "")}
                if (change.ref.kind, change.ref.name) not in needs:
                    continue
            yield user.ref

    def _trackers_of(self, result: Compared) -> list[Claimant]:
        target, ours = result.target, result.resolved.source.manifest
        indexes = self._gets.get(_home_key(target), lambda: _indexes(target))
        named = (i.tracking(target.cluster, result.ref, result.live.whole()) for i in indexes)
        declared = self.view.declarations(target.cluster, result.ref)
        # Two apps that declare the very same cannot undo each other's heals.
        return [c for c in named if c and _is_other(c, target) and declared.get(c.ref) != ours]

    def _neighbours(self, cluster: Cluster) -> Neighbours:
        return self._lists.get(("neighbours", cluster), lambda: Neighbours(cluster))

    def _timed(self, read: Callable[[], T]) -> T:
        """Runs a read that may list, and lets the lists last longer the slower it was."""
        began = self._clock.monotonic()
        try:
            return read()
        finally:
            self._lists_expire += 10 * (self._clock.monotonic() - began)


@contextlib.contextmanager
def _unless_forbidden() -> Iterator[None]:
    try:
        yield
    except ApiError as error:
        if error.status != 403:
            raise


def _cascades(change: Change) -> bool:
    """Whether the garbage collector deletes what the deleted objects own."""
    if not isinstance(change, Prune):
        return True
    return change.target.app.object_options(change.live).propagation != "Orphan"


def _is_other(claimant: Claimant, target: Target) -> bool:
    return claimant.ref not in (target.app.ref, *target.app.status.aliases)


def _home_key(target: Target) -> tuple[str, Cluster]:
    return "indexes", _home(target)


def _home(target: Target) -> Cluster:
    return target.app.home.cluster if target.app.home else target.cluster


def _indexes(target: Target) -> dict[AppIndex, list[str]]:
    """Each tool's index, with the types of app that it has."""
    found: dict[AppIndex, list[str]] = {}
    for app_type, index in registry.indexes(target.app.session, _home(target)).items():
        found.setdefault(index, []).append(app_type)
    return found


def _is_own(result: Compared, policy: Policy) -> bool:
    """Whether the app's marks are on the object, and its deployer was the last to deploy it."""
    tracking, method = result.target.tracking, app_method(result)
    if tracking is None or method is None:
        return True
    entry = last_deployer(result, policy)
    if entry and (entry.manager != method.manager or is_superseded(result, policy)):
        return False
    return tracking.claims(result.ref, result.live.whole())


def _undo_policy(change: TakeBack) -> WritePolicy:
    """Asks the deployer of a healed app what it holds against an undo.

    A journal of the first release does not name the app's type, so there the object's marks tell.
    """
    intent, marked = change.intent, change.intent.before or change.intent.after or {}
    for app_type, index in registry.indexes(change.session, change.home).items():
        if intent.app_type is None:
            claimant = index.tracking(change.cluster, change.ref, marked)
            if claimant and claimant.ref.name == intent.app:
                return index.undo_policy(change.cluster, claimant.ref.name)
        elif intent.app_type == app_type and intent.app:
            return index.undo_policy(change.cluster, intent.app)
    return AppWide()
