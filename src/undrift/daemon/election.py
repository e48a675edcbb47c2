"""Leader election: of the replicas that have the same flags, one heals and announces."""

import contextlib
import math
import threading
from collections.abc import Callable

from undrift.cluster.api import ApiCluster
from undrift.cluster.reflector import is_refusal
from undrift.daemon.lease import Lease
from undrift.daemon.logs import log
from undrift.model.clock import Clock
from undrift.model.errors import ClusterError

# Counted from before the renewal was sent, so a leader stops well before another may start.
_RENEW_DEADLINE = 10
_RETRY_PERIOD, _RETRY_PERIOD_IF_REFUSED = 2, 10
# The identity under which the leaders of all scopes hold the Lease that has no scope.
_SCOPED_LEADERS = "the daemons that run with -n"


class Election:
    """Thread-safe. With no `name` there is no election, and this daemon always leads.

    `scope` is the namespace to which `-n` narrows the apps, and each has a Lease of its own. Older
    releases know only the Lease without a scope. So a scope's leader keeps that one held too, and
    stands by while a daemon of an older release has it.
    """

    def __init__(
        self,
        home: Callable[[], ApiCluster],
        namespace: str,
        name: str | None,
        identity: str,
        clock: Clock,
        scope: str | None = None,
    ) -> None:
        self._is_off, self._identity, self._clock = name is None, identity, clock
        unscoped = Lease(home, namespace, name or "", clock)
        self._lease = Lease(home, namespace, f"{name}-in-{scope}", clock) if scope else unscoped
        self._unscoped = unscoped if scope else None
        self._stopped, self._lock = threading.Event(), threading.Lock()
        self._leads_until = -math.inf
        self._last_logged = ""
        # A time, on the monotonic clock, after which another leader is known to have renewed.
        self.other_leader_alive_at = -math.inf
        # Why no Lease can be had here, however long the wait.
        self.refusal: str | None = None

    @property
    def leads(self) -> bool:
        return self._is_off or self._clock.monotonic() < self._leads_until

    @property
    def announces(self) -> bool:
        """With no Lease to be had, announcing twice is better than not at all."""
        return self.leads or self.refusal is not None

    def run(self) -> None:
        while not (self._is_off or self._stopped.is_set()):
            self.try_acquire_or_renew()
            self._stopped.wait(_RETRY_PERIOD_IF_REFUSED if self.refusal else _RETRY_PERIOD)

    def release(self) -> None:
        """Gives the Lease up, so that the next leader starts at once. No write may be running."""
        self._stopped.set()
        with self._lock, contextlib.suppress(ClusterError):
            self._leads_until = -math.inf
            if not self._is_off:
                self._lease.release(self._identity)

    def try_acquire_or_renew(self) -> None:
        """Plays one round of the election."""
        with self._lock:
            if self._stopped.is_set():
                return
            began = self._clock.monotonic()
            try:
                lease, leader = self._elect()
            except ClusterError as error:
                self._note_failure(error)
                return
            self.refusal, self.other_leader_alive_at = None, lease.other_holder_alive_at
            mine = leader == self._identity
            self._leads_until = began + _RENEW_DEADLINE if mine else -math.inf
            self._log_once("leading" if mine else "standing by", lease, leader=leader)

    def _elect(self) -> tuple[Lease, str]:
        """The Lease that decides, and its holder."""
        holder = self._lease.claim(self._identity, overrides=_SCOPED_LEADERS)
        if self._unscoped and holder == self._identity:
            other = self._unscoped.claim(_SCOPED_LEADERS, overrides=self._identity)
            if self._unscoped.held_by_older_release:
                return self._unscoped, other
        return self._lease, holder

    def _note_failure(self, error: ClusterError) -> None:
        if is_refusal(error, 403, 404):
            self.refusal = (
                f"cannot hold the Lease {self._lease}: {error}: grant get, create "
                "and update on leases, or pass --lease-namespace or --no-leader-election"
            )
            self._log_once("no leader can be elected", self._lease, reason=self.refusal)
        elif not self.leads and not is_refusal(error, 409):
            self._log_once("the Lease is out of reach", self._lease)

    def _log_once(self, message: str, lease: Lease, **fields: object) -> None:
        if message != self._last_logged:
            self._last_logged = message
            log("info" if "leader" in fields else "warning", message, lease=str(lease), **fields)
