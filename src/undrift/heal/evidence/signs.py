"""Collects the managers that show signs of a controller."""

from collections import defaultdict

from undrift.cluster.base import Cluster
from undrift.cluster.live import Live
from undrift.compare.writers import controller_signs
from undrift.model.objects import Ref
from undrift.model.policy import Policy
from undrift.scan.results import CheckResult


class ControllerSigns:
    """Finds the managers that act as controllers. It is not thread-safe.

    It reads an object's managers only when asked, and once for each version of the object.
    """

    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        # Both are by cluster name.
        self._unread = defaultdict[str, dict[Ref, Live]](dict)
        self._managers = defaultdict[str, set[str]](set)

    def note(self, result: CheckResult) -> None:
        if result.live:
            self._unread[result.target.cluster.name][result.ref] = result.live

    def forget(self, result: CheckResult) -> None:
        """Lets go of an object that is no longer watched."""
        self._unread[result.target.cluster.name].pop(result.ref, None)

    def managers(self, cluster: Cluster) -> frozenset[str]:
        for live in self._unread.pop(cluster.name, {}).values():
            self._managers[cluster.name] |= controller_signs(live.managed_fields(), self._policy)
        return frozenset(self._managers[cluster.name])
