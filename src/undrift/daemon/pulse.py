"""Asks a cluster for a sign of life, because a dead connection looks like a quiet watch."""

import threading
import time
from collections.abc import Callable

from undrift.cluster.api import ApiCluster
from undrift.cluster.reflector import is_refusal
from undrift.daemon.crew import Crew
from undrift.model.errors import ClusterError

_EVERY_SECONDS, _EVERY_SECONDS_IN_TROUBLE = 5, 1
_PATIENCE_SECONDS = 10


class Pulse:
    def __init__(self, cluster: ApiCluster, crew: Crew, changed: Callable[[], None]) -> None:
        self._cluster, self._changed = cluster, changed
        self._stopped = threading.Event()
        self._failure: str | None = None
        self._asked: float | None = None
        crew.spawn("pulse", self._run)

    @property
    def trouble(self) -> str | None:
        asked = self._asked
        if not self._failure and asked and time.monotonic() - asked > _PATIENCE_SECONDS:
            return f'"{self._cluster.name}" has not answered for {_PATIENCE_SECONDS}s'
        return self._failure

    def stop(self) -> None:
        self._stopped.set()

    def _run(self) -> None:
        while not self._stopped.wait(
            _EVERY_SECONDS_IN_TROUBLE if self._failure else _EVERY_SECONDS
        ):
            self._asked, failure = time.monotonic(), None
            try:
                self._cluster.get_raw("/version")
            except ClusterError as error:
                failure = None if is_refusal(error, 403, 404) else str(error)
            before, self._failure, self._asked = self.trouble, failure, None
            if before != failure:
                self._changed()
