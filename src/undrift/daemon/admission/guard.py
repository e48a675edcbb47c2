"""The guard as a whole: it answers reviews from the controllers' memory, and stays registered."""

import math
import socket
import threading
import time
from collections import Counter
from collections.abc import Iterator
from itertools import chain
from typing import Literal, get_args

from msgspec import Struct

from undrift.cluster.addresses import same_server
from undrift.cluster.api import ApiCluster
from undrift.cluster.informer import NotSynced, Write
from undrift.cluster.live import Live
from undrift.cluster.resources import Resource
from undrift.compare.patterns import any_glob
from undrift.compare.schema import UNKNOWN_KIND
from undrift.daemon.admission import wording
from undrift.daemon.admission.certificate import Certificates
from undrift.daemon.admission.judge import CannotJudge, Harm, harm_of, scaled
from undrift.daemon.admission.ledger import Ledger
from undrift.daemon.admission.registration import Address, Registration, Scope
from undrift.daemon.admission.requester import is_exempt, requester_of
from undrift.daemon.admission.review import ALLOW, Answer, Review
from undrift.daemon.admission.server import Server
from undrift.daemon.controller.controller import Controller
from undrift.daemon.controller.manager import Manager
from undrift.daemon.logs import log
from undrift.daemon.results import Key
from undrift.daemon.threads import Threads
from undrift.model.clock import Clock
from undrift.model.errors import ClusterError, bug
from undrift.model.objects import Ref
from undrift.model.policy import GuardMode, Policy
from undrift.scan.jq_paths import keep_jq_running
from undrift.scan.placement import Placement, ResolvedObject
from undrift.scan.results import Compared, Missing

Result = Literal["allowed", "warned", "denied", "unjudged"]

_POLL_SECONDS, _RESYNC_SECONDS = 0.2, 10
# Reviews are judged in turn. One that has waited this long for its turn passes unjudged.
_QUEUE_SECONDS = 0.5
# A deployer that runs with a person's credentials may delete just after it records its release.
_RELEASE_LAG_SECONDS = 0.3


class GuardOptions(Struct, frozen=True, kw_only=True):
    mode: GuardMode
    listener: socket.socket
    address: Address
    # A ClusterRole whose deletion removes the registration.
    owner: str | None = None


class _Objection(Struct, frozen=True):
    harm: Harm
    # Whether to deny the write, unless its app is being deployed. Otherwise it gets a warning.
    denies: bool


class Guard:
    """Guards the cluster of the current context. Every replica has one, whichever of them leads."""

    def __init__(self, options: GuardOptions, manager: Manager, clock: Clock) -> None:
        self.ledger = Ledger(clock)
        self.reviews = Counter[tuple[str, ...]]({(result,): 0 for result in get_args(Result)})
        self._mode, self._manager, self._clock = options.mode, manager, clock
        self._turn, self._counting = threading.Lock(), threading.Lock()
        self._home_server = manager.connection.home.server
        # By group and plural, which is all that a review of a scale says of its kind.
        self._resources: dict[tuple[str, str], Resource] = {}
        certificates = Certificates(options.address.host, clock)
        registration = self._registration = Registration(
            lambda: manager.connection.home, options.address, certificates, options.owner
        )
        self._server = Server(
            options.listener, lambda: certificates.context, lambda: registration.path, self.answer
        )
        manager.observe_writes(self._observe)

    @property
    def failures(self) -> int:
        return self._registration.failures

    @property
    def _policy(self) -> Policy:
        return self._manager.checker.policy

    def start(self, threads: Threads) -> None:
        threads.spawn("guard", self._server.serve_forever)
        threads.spawn("registration", lambda: self._stay_registered(threads.stopping))

    def stop(self) -> None:
        """Unregisters first, so that no write waits for a server that has gone."""
        self._registration.remove()
        self._server.shutdown()

    def answer(self, review: Review) -> Answer:
        """Answers from memory, and never raises. If anything goes wrong, the write passes."""
        try:
            answer = self._answer(review)
            result = "denied" if answer.denial else "warned" if answer.warnings else "allowed"
        except (CannotJudge, NotSynced):
            answer, result = ALLOW, "unjudged"
        except Exception as error:
            log("error", "the guard cannot judge a write", reason=bug(error))
            answer, result = ALLOW, "unjudged"
        with self._counting:
            self.reviews[result,] += 1
        return answer

    def _answer(self, review: Review) -> Answer:
        declared = list(self._declarations(review))
        answer = ALLOW
        try:
            guarded = [each for each in declared if self._mode_of(each[1]) != "record"]
            answer = self._decide(review, self._objections(review, guarded)) if guarded else ALLOW
        finally:
            if declared and answer.denial is None and not review.request.dry_run:
                self.ledger.expect(review)
        return answer

    def _declarations(self, review: Review) -> Iterator[tuple[Controller, ResolvedObject]]:
        """The object as each app declares it."""
        asked = review.request.resource
        if resource := self._resources.get((asked.group, asked.resource)):
            ref = review.ref(resource.kind, namespaced=resource.namespaced)
            for controller in self._controllers():
                yield from ((controller, item) for item in controller.declarations(ref))

    def _objections(
        self, review: Review, declared: list[tuple[Controller, ResolvedObject]]
    ) -> list[_Objection]:
        if not self._turn.acquire(timeout=_QUEUE_SECONDS):
            raise CannotJudge
        try:
            return list(filter(None, (self._objection(review, *each) for each in declared)))
        finally:
            self._turn.release()

    def _objection(
        self, review: Review, controller: Controller, item: ResolvedObject
    ) -> _Objection | None:
        old, new = _sides(review, controller, item)
        requester = requester_of(review, old, new, item, self._policy)
        if requester in ("deployer", "controller"):
            return None
        last = self._manager.results.get(Key.of(item.target, item.ref))
        if not isinstance(last, Compared | Missing) or last.resolved is not item:
            raise CannotJudge
        harm = harm_of(last, old, new, self._manager.checker, controller.lister())
        if harm is None:
            return None
        by_program = any(f.managers and f.actor != "person" for f in harm.findings)
        denies = (
            self._mode_of(item) == "deny"
            and requester == "person"
            and not by_program
            # An object that does not exist cannot be held, so there would be no way through.
            and old is not None
            and not is_exempt(review.request.user_info, self._policy.guard)
        )
        return _Objection(harm, denies)

    def _decide(self, review: Review, objections: list[_Objection]) -> Answer:
        request, manager = review.request, self._manager
        if request.operation == "DELETE" and any(each.denies for each in objections):
            time.sleep(_RELEASE_LAG_SECONDS)
        warnings: list[str] = []
        for objection in objections:
            harm, target = objection.harm, objection.harm.last.target
            # Asked in this order, so that a release that is loaded meanwhile is still noticed.
            deploying = manager.is_deploying(target)
            if manager.targets.current(target) is None:
                raise CannotJudge
            if objection.denies and not deploying:
                fields = Key.of(target, harm.last.ref).log_fields
                user, dry_run = request.user_info.username, request.dry_run or None
                log("warning", "denied", **fields, user=user, dryRun=dry_run)
                return Answer(denial=wording.denial(harm))
            # A deletion during a release is most likely the deployer's own.
            if harm.findings or not deploying:
                warnings += wording.warnings(harm)
        return Answer(tuple(dict.fromkeys(warnings)))

    def _mode_of(self, item: ResolvedObject) -> GuardMode:
        name = item.target.app.ref.name
        chosen = (app.mode for app in self._policy.guard.apps if any_glob((app.name,), name))
        return next(chosen, self._mode)

    def _controllers(self) -> list[Controller]:
        return [each for each in self._manager.controllers() if self._is_home(each.cluster)]

    def _is_home(self, cluster: ApiCluster) -> bool:
        return cluster.server == self._home_server or same_server(cluster.server, self._home_server)

    def _observe(
        self, cluster: ApiCluster, resource: Resource, ref: Ref, change: Write | Live | None
    ) -> None:
        if (resource.group, resource.plural) not in self._resources or not self._is_home(cluster):
            return
        if not isinstance(change, Write):
            self.ledger.appeared(cluster.name, ref, change)
            return
        try:
            shape = cluster.shape(resource)
        except ClusterError:
            # The ledger sees that it has missed a write, and names nobody.
            return
        self.ledger.written(cluster.name, ref, change, shape or UNKNOWN_KIND)

    def _stay_registered(self, stopping: threading.Event) -> None:
        """Follows each change of what is checked, and now and then repairs the registration."""
        placed: list[Placement] = []
        scope, policy, due, needs_jq = Scope(), self._policy, math.inf, False
        while not stopping.wait(_POLL_SECONDS):
            controllers = self._controllers()
            placements = [each.placement for each in controllers if each.placement]
            if placements != placed or policy is not self._policy:
                placed, policy, before = placements, self._policy, scope
                items = [item for placement in placed for item in placement.selected]
                scope = Scope.of(items)
                self._resources = {(r.group, r.plural): r for r in scope.resources}
                if any(self._mode_of(item) != "record" for item in items):
                    for controller in controllers:
                        controller.watch_related()
                    rules = chain(policy.ignore_differences, *(i.target.ignore for i in items))
                    needs_jq = any(rule.jq_path_expressions for rule in rules)
                due = due if scope == before else -math.inf
            if needs_jq:
                # So that no review waits for it to start.
                keep_jq_running()
            if self._clock.monotonic() >= due:
                self._registration.sync(scope)
                due = self._clock.monotonic() + _RESYNC_SECONDS


def _sides(
    review: Review, controller: Controller, item: ResolvedObject
) -> tuple[Live | None, Live | None]:
    """The object as it was and as it will be, at the version that Git declares."""
    assert item.resource
    if review.scale:
        if (cached := controller.last_known(item.resource, item.name)) is None:
            raise CannotJudge
        return cached, scaled(cached, review.scale, review.options.field_manager or "kubectl")
    if item.resource.api_version != review.api_version:
        raise CannotJudge
    return review.old(), review.new()
