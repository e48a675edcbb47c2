"""Leader election by a Lease. No clock is compared with another machine's."""

import contextlib
import threading
import time
from collections.abc import Callable

from undrift.cluster.api import ApiCluster
from undrift.cluster.reflector import is_refusal
from undrift.cluster.resources import Resource
from undrift.daemon.logs import log
from undrift.model.errors import ClusterError
from undrift.model.objects import Object
from undrift.model.paths import value_at, with_value
from undrift.model.times import now

LEASES = Resource("coordination.k8s.io", "v1", "Lease", "leases", True)
_LEASE_SECONDS = 15
# Counted from before the renewal was sent, so a leader stops well before another may start.
_LEAD_SECONDS = 10
_RENEW_SECONDS = 2
_HOLDER = ("spec", "holderIdentity")


class Election:
    """Thread-safe. With no `name` there is no election, and this daemon always leads."""

    def __init__(
        self, home: Callable[[], ApiCluster], namespace: str, name: str | None, identity: str
    ) -> None:
        self._home, self._namespace, self._name, self._identity = home, namespace, name, identity
        self._stopped, self._lock = threading.Event(), threading.Lock()
        self._leads_until = 0.0
        self._seen: tuple[str, float] = ("", 0.0)
        self._told = ""
        # When another leader was last seen to renew, on the monotonic clock.
        self.rival_alive_at = 0.0
        # Why no Lease can be had here, however long the wait.
        self.obstacle: str | None = None

    @property
    def leads(self) -> bool:
        return self._name is None or time.monotonic() < self._leads_until

    def run(self) -> None:
        while self._name and not self._stopped.is_set():
            with self._lock:
                self._campaign(self._name)
            self._stopped.wait(_RENEW_SECONDS * (5 if self.obstacle else 1))

    def resign(self) -> None:
        """Lets the next leader start at once. Call it when no write is in progress."""
        self._stopped.set()
        with self._lock, contextlib.suppress(ClusterError):
            led, self._leads_until = self._leads_until, 0.0
            if not (led and self._name):
                return
            found = self._home().get(LEASES, self._namespace, self._name)
            lease = found.whole() if found else {}
            if value_at(lease, _HOLDER) == self._identity:
                self._home().replace(LEASES, with_value(lease, _HOLDER, ""), manager="undrift")

    def _campaign(self, name: str) -> None:
        began = time.monotonic()
        try:
            holder = self._claim(name)
        except ClusterError as error:
            if is_refusal(error, 403, 404):
                self.obstacle = (
                    f"cannot hold the Lease {self._namespace}/{name}: {error}: grant get, create "
                    "and update on leases, or pass --lease-namespace or --no-leader-election"
                )
                self._tell("no leader can be elected", reason=self.obstacle)
            elif not self.leads and not is_refusal(error, 409):
                self._tell("the Lease is out of reach")
            return
        self.obstacle = None
        mine = holder == self._identity
        self._leads_until = began + _LEAD_SECONDS if mine else 0.0
        self._tell("leading" if mine else "standing by", leader=holder)

    def _claim(self, name: str) -> str:
        """Returns who holds the Lease now."""
        home = self._home()
        found = home.get(LEASES, self._namespace, name)
        if found is None:
            head = {"name": name, "namespace": self._namespace}
            lease: Object = {
                "apiVersion": LEASES.api_version,
                "kind": LEASES.kind,
                "metadata": head,
            }
            home.create(LEASES, self._held(lease), manager="undrift")
            return self._identity
        lease = found.whole()
        spec = lease.get("spec") or {}
        holder = str(spec.get("holderIdentity") or "")
        if holder and holder != self._identity:
            if found.resource_version != self._seen[0]:
                self.rival_alive_at = self._seen[1]
                self._seen = found.resource_version, time.monotonic()
            if time.monotonic() - self._seen[1] < spec.get("leaseDurationSeconds", _LEASE_SECONDS):
                return holder
        if not self._stopped.is_set():
            home.replace(LEASES, self._held(lease), manager="undrift")
            return self._identity
        return holder

    def _held(self, lease: Object) -> Object:
        spec, time_now = lease.get("spec") or {}, now().strftime("%Y-%m-%dT%H:%M:%S.%fZ")
        if spec.get("holderIdentity") != self._identity:
            spec = {
                "acquireTime": time_now,
                "leaseTransitions": spec.get("leaseTransitions", -1) + 1,
            }
        mine = {"holderIdentity": self._identity, "leaseDurationSeconds": _LEASE_SECONDS}
        return {**lease, "spec": {**spec, **mine, "renewTime": time_now}}

    def _tell(self, message: str, **fields: object) -> None:
        if message != self._told:
            self._told = message
            lease = f"{self._namespace}/{self._name}"
            log("info" if "leader" in fields else "warning", message, lease=lease, **fields)
