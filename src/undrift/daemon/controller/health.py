"""Probes an API server, because one that has stopped answering sends no error."""

import threading

from undrift.cluster.api import ApiCluster
from undrift.cluster.reflector import is_refusal
from undrift.model.clock import Clock
from undrift.model.errors import ClusterError

_PERIOD_SECONDS, _PERIOD_SECONDS_IF_FAILING = 5, 1
_TIMEOUT_SECONDS = 10


class HealthProbe:
    def __init__(self, cluster: ApiCluster, clock: Clock) -> None:
        self._cluster, self._clock = cluster, clock
        self._stopped = threading.Event()
        self._failure: str | None = None
        self._asked_at: float | None = None

    @property
    def error(self) -> str | None:
        """Why the last probe failed, or that the running one is overdue. None if all is well."""
        asked_at = self._asked_at
        overdue = asked_at is not None and self._clock.monotonic() - asked_at > _TIMEOUT_SECONDS
        if overdue and not self._failure:
            return f'"{self._cluster.name}" has not answered for {_TIMEOUT_SECONDS}s'
        return self._failure

    def run(self) -> None:
        while not self._stopped.wait(
            _PERIOD_SECONDS_IF_FAILING if self._failure else _PERIOD_SECONDS
        ):
            self.probe()

    def stop(self) -> None:
        self._stopped.set()

    def probe(self) -> None:
        """Asks for the server's version. A refusal is an answer too."""
        self._asked_at, failure = self._clock.monotonic(), None
        try:
            self._cluster.get_raw("/version")
        except ClusterError as error:
            failure = None if is_refusal(error, 403, 404) else str(error)
        self._failure, self._asked_at = failure, None
