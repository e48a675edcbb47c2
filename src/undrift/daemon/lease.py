"""One Lease, as a candidate for it sees it. No clock is compared with another machine's."""

import math
from collections.abc import Callable

from undrift.cluster.api import ApiCluster
from undrift.cluster.resources import LEASES
from undrift.model.clock import Clock
from undrift.model.objects import Object, annotations_of
from undrift.model.paths import value_at, with_value

_DURATION_SECONDS = 15
_HOLDER, _RENEW_TIME = ("spec", "holderIdentity"), ("spec", "renewTime")
# Repeats `renewTime`. Older releases leave it as it is, so their renewals can be recognised.
_RENEWED = "undrift/renewed"


class Lease:
    """For one thread at a time. Its methods raise ClusterError."""

    def __init__(
        self, home: Callable[[], ApiCluster], namespace: str, name: str, clock: Clock
    ) -> None:
        self._home, self._namespace, self._name, self._clock = home, namespace, name, clock
        # The resourceVersion under another holder, and when it was first seen.
        self._observed_version, self._observed_at = "", -math.inf
        # A time, on the monotonic clock, after which another holder is known to have renewed.
        self.other_holder_alive_at = -math.inf
        # Whether the other holder that `claim` last found is of a release before `_RENEWED`.
        self.held_by_older_release = False

    def __str__(self) -> str:
        return f"{self._namespace}/{self._name}"

    def claim(self, identity: str, *, overrides: str = "") -> str:
        """Takes the Lease if it is free, expired, or held by `identity` or `overrides`.

        Returns who holds it now.
        """
        home, self.held_by_older_release = self._home(), False
        found = home.get(LEASES, self._namespace, self._name)
        if found is None:
            head = {"name": self._name, "namespace": self._namespace}
            new = {"apiVersion": LEASES.api_version, "kind": LEASES.kind, "metadata": head}
            home.create(LEASES, self._renewed(new, identity), manager="undrift")
            return identity
        lease = found.whole()
        spec = lease.get("spec") or {}
        holder = str(spec.get("holderIdentity") or "")
        if holder not in ("", identity, overrides):
            moment = self._clock.monotonic()
            if found.resource_version != self._observed_version:
                self.other_holder_alive_at = self._observed_at
                self._observed_version, self._observed_at = found.resource_version, moment
            if moment - self._observed_at < spec.get("leaseDurationSeconds", _DURATION_SECONDS):
                renewed = annotations_of(lease).get(_RENEWED)
                self.held_by_older_release = renewed != value_at(lease, _RENEW_TIME)
                return holder
        home.replace(LEASES, self._renewed(lease, identity), manager="undrift")
        return identity

    def release(self, identity: str) -> None:
        found = self._home().get(LEASES, self._namespace, self._name)
        lease = found.whole() if found else {}
        if value_at(lease, _HOLDER) == identity:
            self._home().replace(LEASES, with_value(lease, _HOLDER, ""), manager="undrift")

    def _renewed(self, lease: Object, identity: str) -> Object:
        spec, now = lease.get("spec") or {}, self._clock.now().strftime("%Y-%m-%dT%H:%M:%S.%fZ")
        if spec.get("holderIdentity") != identity:
            spec = {"acquireTime": now, "leaseTransitions": spec.get("leaseTransitions", -1) + 1}
        mine = {"holderIdentity": identity, "leaseDurationSeconds": _DURATION_SECONDS}
        metadata = {**lease["metadata"], "annotations": {**annotations_of(lease), _RENEWED: now}}
        return {**lease, "metadata": metadata, "spec": {**spec, **mine, "renewTime": now}}
