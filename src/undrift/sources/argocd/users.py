"""The users behind argocd-server, whom only Argo CD's own Events name."""

import math

from undrift.cluster.resources import Resource
from undrift.model.objects import Object, Ref, annotations_of
from undrift.model.paths import value_at
from undrift.model.regex import regex
from undrift.model.times import parse_time
from undrift.model.writes import LoggedWrite, WriteLog
from undrift.sources.app import Home

SERVER = "argocd-server"

_EVENTS = Resource("", "v1", "Event", "events", True)
# An Event's time is in whole seconds, and it is made up to this long after its write.
_DELAY_SECONDS = 3
_PROJECT_MESSAGE = regex(r"(.+) (?:created|updated|deleted) (?:project|token)")
_ON_ANOTHER_OBJECT = regex(r" (?:(?:patched|deleted) resource|ran action .* on resource) ")


def server_writes(home: Home, ref: Ref) -> WriteLog:
    """The writes that users made to `ref` through Argo CD. Raises ClusterError.

    A message has no namespace, so the writes to a namesake in the same app are among them.
    """
    events = _events_about(home, home.ref)
    endings = (
        f" patched resource {ref.group}/{ref.kind} '{ref.name}'",
        f" on resource {ref.group}/{ref.kind}/{ref.name}",
    )
    about = [event for event in events if _message(event).endswith(endings)]
    if ref.group == home.ref.group and ref.kind in ("Application", "AppProject"):
        own = events if ref == home.ref else _events_about(home, ref)
        about += [event for event in own if not _ON_ANOTHER_OBJECT.search(_message(event))]
    writes = [
        LoggedWrite(
            user=_user(event),
            manager=SERVER,
            earliest=time - _DELAY_SECONDS,
            latest=time,
            time=time,
        )
        for event in about
        if value_at(event, ("source", "component")) == SERVER and (time := _time(event))
    ]
    # Events expire in the order in which they came, so none since the oldest is gone.
    since = min(filter(None, map(_time, events)), default=math.inf)
    return WriteLog(tuple(sorted(writes, key=lambda write: write.time)), since, math.inf)


def _events_about(home: Home, ref: Ref) -> list[Object]:
    fields = f"involvedObject.kind={ref.kind},involvedObject.name={ref.name}"
    return [live.whole() for live in home.cluster.list(_EVENTS, ref.namespace, fields=fields).items]


def _user(event: Object) -> str | None:
    """A project's Events have the user only in their message."""
    in_message = _PROJECT_MESSAGE.fullmatch(_message(event))
    user = annotations_of(event).get("user") or (in_message[1] if in_message else None)
    return None if user == "Unknown user" else user


def _message(event: Object) -> str:
    return str(event.get("message", ""))


def _time(event: Object) -> float | None:
    instant = parse_time(event.get("lastTimestamp"))
    return instant.timestamp() if instant else None
