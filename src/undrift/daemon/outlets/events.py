"""Kubernetes Events on an object and on its Application, where Argo CD's UI shows them."""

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
from undrift.daemon.outlets.news import News, Reason
from undrift.model.errors import ClusterError
from undrift.model.objects import Object
from undrift.model.times import format_time, now
from undrift.sources.argocd.kinds import APPLICATIONS

EVENTS = Resource("", "v1", "Event", "events", True)
_PER_SECOND = 10
_WAITING_AT_MOST = _REMEMBERED = 2000
# For one object or Application, so that no app buries its own Events or crowds out others.
_BURST, _SECONDS_PER_EVENT = 25, 10
_REFUSED_SECONDS = 600
_LONGEST_MESSAGE = 1000


class _Involved(Struct, frozen=True, rename="camel"):
    api_version: str
    kind: str
    namespace: str
    name: str
    uid: str


class _Note(Struct, frozen=True):
    cluster: Cluster
    involved: _Involved
    reason: Reason
    message: str

    @property
    def namespace(self) -> str:
        return self.involved.namespace or "default"

    @property
    def name(self) -> str:
        """The same news has the same name, in every replica and after a restart."""
        stem = re.sub("[^a-z0-9]+", "-", self.involved.name.lower()[:200]).strip("-")
        digest = hashlib.sha256(repr((self.involved, self.reason, self.message)).encode())
        return f"{stem or 'undrift'}.{digest.hexdigest()[:16]}"


class Events:
    """An `Outlet`. News that repeats raises the count of its Event. Too much of it is dropped."""

    def __init__(self, identity: str) -> None:
        self.failures = 0
        self._identity, self._stopped = identity, False
        self._inbox = threading.Condition()
        self._waiting: dict[_Note, None] = {}
        # When each object's allowance will be whole again.
        self._spent_until: OrderedDict[_Involved, float] = OrderedDict()
        self._refused_until: dict[tuple[str, str], float] = {}
        self._complained: set[tuple[str, bool]] = set()

    def tell(self, news: News) -> None:
        with self._inbox:
            for note in _notes(news):
                if len(self._waiting) < _WAITING_AT_MOST and self._allows(note.involved):
                    self._waiting[note] = None
            self._inbox.notify()

    def run(self) -> None:
        while True:
            with self._inbox:
                self._inbox.wait_for(lambda: self._waiting or self._stopped)
                if not self._waiting:
                    return
                del self._waiting[note := next(iter(self._waiting))]
            place = (note.cluster.name, note.namespace)
            if self._refused_until.get(place, 0) < time.monotonic():
                self._send(note, place)
                time.sleep(1 / _PER_SECOND)

    def stop(self) -> None:
        with self._inbox:
            self._stopped = True
            self._inbox.notify()

    def _allows(self, involved: _Involved) -> bool:
        moment = time.monotonic()
        until = max(self._spent_until.pop(involved, 0), moment)
        allowed = until < moment + _BURST * _SECONDS_PER_EVENT
        self._spent_until[involved] = until + allowed * _SECONDS_PER_EVENT
        if len(self._spent_until) > _REMEMBERED:
            self._spent_until.popitem(last=False)
        return allowed

    def _send(self, note: _Note, place: tuple[str, str]) -> None:
        try:
            self._record(note)
        except ClusterError as error:
            self.failures += 1
            if forbidden := is_refusal(error, 403):
                self._refused_until[place] = time.monotonic() + _REFUSED_SECONDS
            if (place[0], forbidden) not in self._complained:
                self._complained.add((place[0], forbidden))
                log("warning", "cannot record Events", cluster=place[0], reason=str(error))

    def _record(self, note: _Note) -> None:
        cluster = note.cluster
        assert isinstance(cluster, ApiCluster)
        try:
            cluster.create(EVENTS, self._event(note), manager="undrift")
        except ClusterError as error:
            if not is_refusal(error, 409):
                raise
            old = cluster.get(EVENTS, note.namespace, note.name)
            count = old.whole().get("count", 1) if old else 1
            again = {"count": count + 1, "lastTimestamp": format_time(now())}
            cluster.patch(EVENTS, note.namespace, note.name, again, manager="undrift")

    def _event(self, note: _Note) -> Object:
        return {
            "apiVersion": "v1",
            "kind": "Event",
            "metadata": {"name": note.name, "namespace": note.namespace},
            "involvedObject": note.involved,
            "type": "Normal" if note.reason == "Healed" else "Warning",
            "reason": note.reason,
            "message": note.message,
            "source": {"component": "undrift"},
            "reportingComponent": "undrift",
            "reportingInstance": self._identity[:128],
            "firstTimestamp": format_time(now()),
            "lastTimestamp": format_time(now()),
            "count": 1,
        }


def _notes(news: News) -> Iterator[_Note]:
    def note(cluster: Cluster, involved: _Involved, message: str) -> _Note:
        shown = "".join(c if c.isprintable() else "?" for c in message[:_LONGEST_MESSAGE])
        return _Note(cluster, involved, news.reason, shown)

    checked, ref, application = news.checked, news.checked.ref, news.checked.target.application
    uid = checked.live.uid if checked.live else ""
    involved = _Involved(checked.report.api_version, ref.kind, ref.namespace, ref.name, uid)
    # A Missing object has no uid, and perhaps no namespace. Its Application is the better place.
    if uid or not application:
        yield note(checked.target.cluster, involved, news.text)
    if application:
        kind = (APPLICATIONS.api_version, APPLICATIONS.kind)
        involved = _Involved(*kind, application.namespace, application.name, application.uid)
        yield note(application.home, involved, f"{news.subject}: {news.text}")
