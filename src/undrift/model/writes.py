"""The writes to one object, as an audit log or the guard recorded them with their users."""

import math
from typing import Literal

from msgspec import Struct


class LoggedWrite(Struct, frozen=True, kw_only=True):
    """A request that the server accepted. Times are in seconds since the epoch."""

    # None if the log does not say. Such a write still stops another user from being named.
    user: str | None
    impersonated: str | None = None
    verb: Literal["create", "update", "delete"] = "update"
    manager: str
    # If true, the log has only the client's name, so `kubectl` also matches `kubectl-edit`.
    manager_is_prefix: bool = False
    subresource: str = ""
    # The write was stored between `earliest` and `latest`. `time` is what the log says.
    earliest: float
    latest: float
    time: float
    # The fields that its patch names, as JSON. None if there is no patch in the log.
    patch: bytes | None = None
    # What the log calls the cluster, if it says.
    cluster: str = ""

    def is_by(self, manager: str) -> bool:
        if self.manager_is_prefix:
            return manager.startswith(self.manager)
        return manager == self.manager

    def overlaps(self, start: float, end: float) -> bool:
        return self.earliest < end and self.latest >= start


class WriteLog(Struct, frozen=True):
    """An object's writes, oldest first. The list is complete between `since` and `until`."""

    writes: tuple[LoggedWrite, ...] = ()
    since: float = math.inf
    until: float = -math.inf
