"""Records Kubernetes Events on an object, and on the object that stands for its app."""

import hashlib
import re
import threading
import time
from collections import OrderedDict
from collections.abc import Iterator

from msgspec import Struct

from undrift.cluster.api import ApiCluster
from undrift.cluster.base import Cluster
from undrift.cluster.reflector import is_refusal
from undrift.cluster.resources import Resource
from undrift.daemon.logs import log
from undrift.daemon.notify.notification import Notification, Reason, one_line
from undrift.model.clock import Clock
from undrift.model.errors import ClusterError
from undrift.model.objects import Object
from undrift.model.times import format_time
from undrift.scan.results import Unmanaged

EVENTS = Resource("", "v1", "Event", "events", True)
_PER_SECOND = 10
_WAITING_AT_MOST = _REMEMBERED = 2000
# For one object or app, so that no app buries its own Events or crowds out others.
_BURST, _SECONDS_PER_EVENT = 25, 10
_REFUSED_SECONDS = 600
_LONGEST_MESSAGE = 1000


class _Involved(Struct, frozen=True, rename="camel"):
    api_version: str
    kind: str
    namespace: str
    name: str
    uid: str


class _Event(Struct, frozen=True):
    cluster: Cluster
    involved: _Involved
    reason: Reason
    message: str

    @property
    def namespace(self) -> str:
        return self.involved.namespace or "default"

    @property
    def name(self) -> str:
        """A name made from the content, so that every replica gives a repeat the same one."""
        stem = re.sub("[^a-z0-9]+", "-", self.involved.name.lower()[:200]).strip("-")
        digest = hashlib.sha256(repr((self.involved, self.reason, self.message)).encode())
        return f"{stem or 'undrift'}.{digest.hexdigest()[:16]}"


class EventRecorder:
    """A `Notifier`. A repeat raises the count of its Event, and a flood is dropped."""

    def __init__(self, identity: str, clock: Clock) -> None:
        self.failures = 0
        self._identity, self._clock, self._stopped = identity, clock, False
        self._changed = threading.Condition()
        self._waiting: dict[_Event, None] = {}
        # When each object's token bucket will be full again.
        self._spent_until: OrderedDict[_Involved, float] = OrderedDict()
        self._refused_until: dict[tuple[str, str], float] = {}
        self._logged: set[tuple[str, bool]] = set()

    def notify(self, notification: Notification) -> None:
        with self._changed:
            for event in _events_for(notification):
                if len(self._waiting) < _WAITING_AT_MOST and self._allows(event.involved):
                    self._waiting[event] = None
            self._changed.notify()

    def run(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._waiting or self._stopped)
                if not self._waiting:
                    return
                del self._waiting[event := next(iter(self._waiting))]
            place = (event.cluster.name, event.namespace)
            if self._refused_until.get(place, 0) < self._clock.monotonic():
                self._send(event, place)
                time.sleep(1 / _PER_SECOND)

    def stop(self) -> None:
        with self._changed:
            self._stopped = True
            self._changed.notify()

    def _allows(self, involved: _Involved) -> bool:
        """Takes one token from the object's bucket. Returns False if the bucket is empty."""
        moment = self._clock.monotonic()
        until = max(self._spent_until.pop(involved, 0), moment)
        allowed = until < moment + _BURST * _SECONDS_PER_EVENT
        self._spent_until[involved] = until + allowed * _SECONDS_PER_EVENT
        if len(self._spent_until) > _REMEMBERED:
            self._spent_until.popitem(last=False)
        return allowed

    def _send(self, event: _Event, place: tuple[str, str]) -> None:
        try:
            self._record(event)
        except ClusterError as error:
            self.failures += 1
            if forbidden := is_refusal(error, 403):
                self._refused_until[place] = self._clock.monotonic() + _REFUSED_SECONDS
            if (place[0], forbidden) not in self._logged:
                self._logged.add((place[0], forbidden))
                log("warning", "cannot record Events", cluster=place[0], reason=str(error))

    def _record(self, event: _Event) -> None:
        cluster = event.cluster
        assert isinstance(cluster, ApiCluster)
        try:
            cluster.create(EVENTS, self._manifest(event), manager="undrift")
        except ClusterError as error:
            if not is_refusal(error, 409):
                raise
            old = cluster.get(EVENTS, event.namespace, event.name)
            count = old.whole().get("count", 1) if old else 1
            again = {"count": count + 1, "lastTimestamp": format_time(self._clock.now())}
            cluster.patch(EVENTS, event.namespace, event.name, again, manager="undrift")

    def _manifest(self, event: _Event) -> Object:
        return {
            "apiVersion": "v1",
            "kind": "Event",
            "metadata": {"name": event.name, "namespace": event.namespace},
            "involvedObject": event.involved,
            "type": "Normal" if event.reason in ("Healed", "Revealed") else "Warning",
            "reason": event.reason,
            "message": event.message,
            "source": {"component": "undrift"},
            "reportingComponent": "undrift",
            "reportingInstance": self._identity[:128],
            "firstTimestamp": format_time(self._clock.now()),
            "lastTimestamp": format_time(self._clock.now()),
            "count": 1,
        }


def _events_for(notification: Notification) -> Iterator[_Event]:
    def event(cluster: Cluster, involved: _Involved, message: str) -> _Event:
        return _Event(cluster, involved, notification.reason, one_line(message, _LONGEST_MESSAGE))

    result = notification.result
    if isinstance(result, Unmanaged):
        ref, cluster, home = result.ref, result.cluster, None
    else:
        ref, cluster, home = result.ref, result.target.cluster, result.target.app.home
    uid = result.live.uid if result.live else ""
    involved = _Involved(result.report.api_version, ref.kind, ref.namespace, ref.name, uid)
    # A Missing object has no uid, and perhaps no namespace, so its app is the better place.
    if uid or not home:
        yield event(cluster, involved, notification.text)
    if home:
        ref = home.ref
        involved = _Involved(home.api_version, ref.kind, ref.namespace, ref.name, home.uid)
        yield event(home.cluster, involved, f"{notification.subject}: {notification.text}")
