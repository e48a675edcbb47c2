"""Leader election by a Lease. No clock is compared with another machine's."""

import contextlib
import math
import threading
from collections.abc import Callable

from undrift.cluster.api import ApiCluster
from undrift.cluster.reflector import is_refusal
from undrift.cluster.resources import Resource
from undrift.daemon.logs import log
from undrift.model.clock import Clock
from undrift.model.errors import ClusterError
from undrift.model.objects import Object
from undrift.model.paths import value_at, with_value

LEASES = Resource("coordination.k8s.io", "v1", "Lease", "leases", True)
_LEASE_DURATION = 15
# Counted from before the renewal was sent, so a leader stops well before another may start.
_RENEW_DEADLINE = 10
_RETRY_PERIOD, _RETRY_PERIOD_IF_REFUSED = 2, 10
_HOLDER = ("spec", "holderIdentity")


class Election:
    """Thread-safe. With no `name` there is no election, and this daemon always leads."""

    def __init__(
        self,
        home: Callable[[], ApiCluster],
        namespace: str,
        name: str | None,
        identity: str,
        clock: Clock,
    ) -> None:
        self._home, self._namespace, self._name = home, namespace, name
        self._identity, self._clock = identity, clock
        self._stopped, self._lock = threading.Event(), threading.Lock()
        self._leads_until = -math.inf
        # The Lease's resourceVersion under another leader, and when it was first seen.
        self._observed_version, self._observed_at = "", -math.inf
        self._last_logged = ""
        # A time, on the monotonic clock, after which another leader is known to have renewed.
        self.other_leader_alive_at = -math.inf
        # Why no Lease can be had here, however long the wait.
        self.refusal: str | None = None

    @property
    def leads(self) -> bool:
        return self._name is None or self._clock.monotonic() < self._leads_until

    def run(self) -> None:
        while self._name and not self._stopped.is_set():
            self.try_acquire_or_renew()
            self._stopped.wait(_RETRY_PERIOD_IF_REFUSED if self.refusal else _RETRY_PERIOD)

    def release(self) -> None:
        """Gives the Lease up, so that the next leader starts at once. No write may be running."""
        self._stopped.set()
        with self._lock, contextlib.suppress(ClusterError):
            led, self._leads_until = self._leads_until > -math.inf, -math.inf
            if not (led and self._name):
                return
            found = self._home().get(LEASES, self._namespace, self._name)
            lease = found.whole() if found else {}
            if value_at(lease, _HOLDER) == self._identity:
                self._home().replace(LEASES, with_value(lease, _HOLDER, ""), manager="undrift")

    def try_acquire_or_renew(self) -> None:
        """Plays one round of the election."""
        assert self._name
        with self._lock:
            began = self._clock.monotonic()
            try:
                holder = self._claim(self._name)
            except ClusterError as error:
                self._note_failure(error)
                return
            self.refusal = None
            mine = holder == self._identity
            self._leads_until = began + _RENEW_DEADLINE if mine else -math.inf
            self._log_once("leading" if mine else "standing by", leader=holder)

    def _note_failure(self, error: ClusterError) -> None:
        if is_refusal(error, 403, 404):
            self.refusal = (
                f"cannot hold the Lease {self._namespace}/{self._name}: {error}: grant get, create "
                "and update on leases, or pass --lease-namespace or --no-leader-election"
            )
            self._log_once("no leader can be elected", reason=self.refusal)
        elif not self.leads and not is_refusal(error, 409):
            self._log_once("the Lease is out of reach")

    def _claim(self, name: str) -> str:
        """Takes the Lease if it is free, expired or already held here, and returns its holder."""
        home = self._home()
        found = home.get(LEASES, self._namespace, name)
        if found is None:
            head = {"name": name, "namespace": self._namespace}
            lease: Object = {
                "apiVersion": LEASES.api_version,
                "kind": LEASES.kind,
                "metadata": head,
            }
            home.create(LEASES, self._renewed(lease), manager="undrift")
            return self._identity
        lease = found.whole()
        spec = lease.get("spec") or {}
        holder = str(spec.get("holderIdentity") or "")
        if holder and holder != self._identity:
            moment = self._clock.monotonic()
            if found.resource_version != self._observed_version:
                self.other_leader_alive_at = self._observed_at
                self._observed_version, self._observed_at = found.resource_version, moment
            if moment - self._observed_at < spec.get("leaseDurationSeconds", _LEASE_DURATION):
                return holder
        if not self._stopped.is_set():
            home.replace(LEASES, self._renewed(lease), manager="undrift")
            return self._identity
        return holder

    def _renewed(self, lease: Object) -> Object:
        spec, now = lease.get("spec") or {}, self._clock.now().strftime("%Y-%m-%dT%H:%M:%S.%fZ")
        if spec.get("holderIdentity") != self._identity:
            spec = {"acquireTime": now, "leaseTransitions": spec.get("leaseTransitions", -1) + 1}
        mine = {"holderIdentity": self._identity, "leaseDurationSeconds": _LEASE_DURATION}
        return {**lease, "spec": {**spec, **mine, "renewTime": now}}

    def _log_once(self, message: str, **fields: object) -> None:
        if message != self._last_logged:
            self._last_logged = message
            lease = f"{self._namespace}/{self._name}"
            log("info" if "leader" in fields else "warning", message, lease=lease, **fields)
