"""`reconcile(key)`: gives the verdicts on one object, from what the caches hold now."""

from msgspec import Struct
from msgspec.structs import replace

from undrift.cluster.base import Cluster
from undrift.cluster.informer import NotSynced, Write
from undrift.compare.ignore import rules_for
from undrift.daemon.controller.dry_runs import DryRuns
from undrift.daemon.controller.related import InformerLister, RelatedInformers
from undrift.daemon.controller.snapshot import Snapshot
from undrift.daemon.results import Key, Results
from undrift.model.clock import Clock
from undrift.model.errors import ClusterError, bug
from undrift.model.objects import Ref
from undrift.scan.checker import Checker, Unconfirmed, unknown, unknown_orphan
from undrift.scan.deprecations import deprecated
from undrift.scan.holds import Holds
from undrift.scan.placement import ResolvedObject
from undrift.scan.results import CheckResult, Compared, Orphaned, Unknown

_RETRY_SECONDS, _SYNC_POLL_SECONDS = 15, 0.5
# How long Synced may stand while the next verdict waits for a cache or a dry run.
_STALE_SECONDS = 3


class Request(Struct, frozen=True):
    """What one reconcile is given."""

    key: Ref
    snapshot: Snapshot
    # Why nothing in the cluster can be seen.
    outage: str | None = None
    # The one write since the last verdict, if there was just one. It serves only to name a manager.
    write: Write | None = None


class Reconciler:
    """Gives verdicts from the present state alone, never from the event that led to it.

    One worker calls `reconcile`. Any thread may call the other public methods.
    """

    def __init__(
        self,
        cluster: Cluster,
        checker: Checker,
        results: Results,
        related: RelatedInformers,
        dry_runs: DryRuns,
        clock: Clock,
    ) -> None:
        self._cluster, self.checker, self._results = cluster, checker, results
        self._related, self._dry_runs, self._clock = related, dry_runs, clock
        # The results that each object has: one for each app that declares it, or one as an orphan.
        self._published: dict[Ref, tuple[Key, ...]] = {}
        # The objects whose verdict waits for a cache or a dry run, and since when.
        self._waiting_since: dict[Ref, float] = {}
        # The checker that gave each object's verdict. `checker` is replaced with the policy.
        self._checked_by: dict[Ref, Checker] = {}

    @property
    def has_synced(self) -> bool:
        """Whether no verdict is waiting."""
        return not self._waiting_since

    def is_waiting(self, key: Ref) -> bool:
        return key in self._waiting_since

    def outdated(self) -> set[Ref]:
        """The objects whose verdict was given under an earlier policy."""
        return {key for key, by in self._checked_by.copy().items() if by is not self.checker}

    def published(self) -> list[Ref]:
        """Every object that has a result."""
        return list(self._published)

    def reconcile(self, request: Request) -> float | None:
        """Brings the object's results up to date. Returns the seconds until it must run again."""
        key, began, checker = request.key, self._clock.monotonic(), self.checker
        self._checked_by.setdefault(key, checker)
        declared = request.snapshot.watch_set.declared.get(key, ())
        keys = [Key.of(item.target, key) for item in declared]
        delays: list[float] = []
        waiting = False
        for item in declared:
            try:
                delays += self._publish(self._check(request, item), request.write)
            except NotSynced:
                waiting = True
                delays += self._keep_last_verdict(item, began - self._waiting_since.get(key, began))
            except ClusterError as error:
                self._results.put(unknown(item, str(error)))
                delays.append(_RETRY_SECONDS)
        if not declared:
            try:
                orphan = self._check_orphan(request)
            except NotSynced:
                # It is polled, because no event comes if the object is gone once the cache syncs.
                orphan, waiting = self._last_orphan(key), True
                delays.append(_SYNC_POLL_SECONDS)
            if orphan:
                keys.append(Key.of(orphan.target, key))
                delays += self._publish(orphan, None)
        self._remove_others(key, keys)
        if waiting:
            self._waiting_since.setdefault(key, began)
        else:
            self._waiting_since.pop(key, None)
            self._checked_by[key] = checker
        if not keys:
            del self._checked_by[key]
        return min(delays, default=None)

    def explain(self, snapshot: Snapshot, key: Key) -> CheckResult | None:
        """Checks an object again with `explained` filled, and changes nothing.

        Returns None if the caches cannot answer, or if the object is not declared.
        """
        for item in snapshot.watch_set.declared.get(key.ref, ()):
            if Key.of(item.target, item.ref) == key:
                try:
                    return self._check(Request(key.ref, snapshot), item, explain=True)
                except (NotSynced, ClusterError):
                    break
        return None

    def mark_all_unknown(self, reason: str) -> None:
        """Withdraws every verdict at once. The worker may be stuck in a request that never ends."""

        def withdraw(result: CheckResult) -> CheckResult:
            if result.resolved:
                return unknown(result.resolved, reason)
            assert isinstance(result, Orphaned | Unknown)
            return unknown_orphan(result, reason)

        self._results.update_all(self._cluster, withdraw)

    def remove_all(self) -> None:
        for key in self.published():
            self._remove_others(key, [])

    def _check(
        self, request: Request, item: ResolvedObject, *, explain: bool = False
    ) -> CheckResult:
        """Raises NotSynced if a cache cannot answer yet, and ClusterError if the schema is lost."""
        snapshot, resource = request.snapshot, item.resource
        if reason := request.outage or snapshot.desired.untrusted.get(item.target.app.ref):
            return unknown(item, reason)
        placement = snapshot.watch_set.placement
        cached, notices = None, []
        if resource:
            informer = snapshot.informers[resource]
            try:
                cached = informer.get(item.name)
            except ClusterError as error:
                return unknown(item, str(error))
            notices = [deprecated(resource, w, placement.discovery) for w in informer.warnings]
        checker = replace(self.checker, explain=True) if explain else self.checker
        lister = InformerLister(self._related, placement, None if explain else item.ref)
        try:
            schema = self._cluster.shape(resource) if resource else None
            found = checker.compare(item, cached.live if cached else None, schema, lister, notices)
            if not isinstance(found, Unconfirmed):
                return found
            assert cached
            key = Key.of(item.target, item.ref)
            replaced = self._dry_runs.get(key, found, cached.digest, request=not explain)
            return checker.confirm(found, replaced)
        except (NotSynced, ClusterError):
            raise
        except Exception as error:  # One odd object must not stop the checks of the others.
            return unknown(item, bug(error), notices)

    def _check_orphan(self, request: Request) -> Orphaned | Unknown | None:
        """Gives the verdict on an object that nothing declares, or None if no app tracks it.

        Raises NotSynced while the kind's informer is syncing.
        """
        key, snapshot = request.key, request.snapshot
        resource = snapshot.watch_set.searched.get((key.group, key.kind))
        if resource is None or not self.checker.selection.wants(key, resource):
            return None
        informer, name = snapshot.informers[resource], (key.namespace, key.name)
        syncing, unreadable = informer.pending, None
        try:
            informer.require_synced(key.namespace)
        except NotSynced:
            if syncing:
                raise
            # The informer does not cover this namespace.
            return None
        except ClusterError as error:
            unreadable = str(error)
        cached = informer.last_known(name)
        claims = snapshot.watch_set.placement.claims
        if cached is None or (target := claims.claimant(resource, cached.live)) is None:
            return None
        orphan = self.checker.orphan(target, resource, cached.live)
        reason = request.outage or snapshot.desired.untrusted.get(target.app.ref) or unreadable
        return unknown_orphan(orphan, reason) if reason else orphan

    def _last_orphan(self, key: Ref) -> Orphaned | Unknown | None:
        """The orphan's present result, which stands until its informer has synced again."""
        for result in map(self._results.get, self._published.get(key, ())):
            if isinstance(result, Orphaned | Unknown) and result.resolved is None:
                return result
        return None

    def _publish(self, result: CheckResult, write: Write | None) -> list[float]:
        """Stores a verdict, and returns the seconds until each hold or ignore rule on it ends."""
        self._results.put(result, write)
        expiring = (rule for rule in self.checker.policy.ignore_differences if rule.expires)
        rules, moment = rules_for(result.ref, expiring), self._clock.now()
        ends = [rule.expiry for rule in rules if rule.expiry and rule.expiry > moment]
        if isinstance(result, Compared | Orphaned) and isinstance(result.holds, Holds):
            ends += [hold.expiry for hold in result.holds.active]
        return [(end - moment).total_seconds() for end in ends]

    def _keep_last_verdict(self, item: ResolvedObject, waited: float) -> list[float]:
        """Lets the last verdict stand while the next one waits, but Synced only briefly."""
        old = self._results.get(Key.of(item.target, item.ref))
        if old is None or old.resolved is None:
            self._results.put(unknown(item, "it has not been checked yet"))
        elif old.report.status == "Synced":
            if waited < _STALE_SECONDS:
                return [_STALE_SECONDS - waited]
            self._results.put(unknown(item, "its check is waiting for the cluster"))
        return []

    def _remove_others(self, key: Ref, kept: list[Key]) -> None:
        for old in self._published.get(key, ()):
            if old not in kept:
                self._results.remove(old, self._cluster)
                self._dry_runs.forget(old)
        if kept:
            self._published[key] = tuple(kept)
        else:
            self._published.pop(key, None)
