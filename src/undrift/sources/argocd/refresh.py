"""Asks Argo CD to compare an Application again, as it notices no change of `managedFields`."""

import contextlib
import time

from undrift.cluster.api import ApiCluster
from undrift.cluster.base import Cluster
from undrift.model.errors import ClusterError
from undrift.model.objects import Object, annotations_of
from undrift.model.paths import ABSENT, value_at
from undrift.model.reveals import REVEAL_MANAGER
from undrift.sources.argocd.kinds import APPLICATIONS

# Argo CD removes this annotation when it has finished a refresh.
_REFRESH = "argocd.argoproj.io/refresh"
_POLLS, _POLL_SECONDS = 20, 0.1


def request_refresh(home: Cluster, application: Object) -> None:
    """Asks for a refresh, and for another if that one ends soon. Raises ClusterError.

    The first may miss the last write: it may have been under way already, or have run before the
    write reached Argo CD's cache.
    """
    assert isinstance(home, ApiCluster)
    place = application["metadata"]["namespace"], application["metadata"]["name"]
    request = {"metadata": {"annotations": {_REFRESH: "normal"}}}
    home.patch(APPLICATIONS, *place, request, manager=REVEAL_MANAGER)
    if value_at(application, ("status", "reconciledAt")) is ABSENT:
        return
    with contextlib.suppress(ClusterError):
        for _ in range(_POLLS):
            time.sleep(_POLL_SECONDS)
            live = home.get(APPLICATIONS, *place)
            if live and _REFRESH not in annotations_of(live.body()):
                home.patch(APPLICATIONS, *place, request, manager=REVEAL_MANAGER)
                return
