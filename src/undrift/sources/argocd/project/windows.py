"""An AppProject's sync windows."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime, tzinfo
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from undrift.model.blocks import Block
from undrift.model.errors import InputError
from undrift.model.globs import matches
from undrift.model.times import parse_duration
from undrift.sources.argocd.project.cron import Schedule
from undrift.sources.argocd.status import DestinationSpec

_CRON_ZONE = re.compile(r"(?:CRON_)?TZ=(\S+) ")


class Window(Block, frozen=True):
    kind: str = ""
    schedule: str = ""
    duration: str = ""
    time_zone: str = ""
    manual_sync: bool = False
    and_operator: bool = False
    applications: tuple[str, ...] = ()
    namespaces: tuple[str, ...] = ()
    clusters: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f'{self.kind} window "{self.schedule}" for {self.duration}'

    def applies_to(self, app: str, destination: DestinationSpec) -> bool:
        """Whether the window is for this app.

        Argo CD matches a cluster only by the name or the server that the Application itself gives.
        """
        tests = (
            (self.applications, [app]),
            (self.namespaces, [destination.namespace]),
            (self.clusters, [name for name in (destination.name, destination.server) if name]),
        )
        met = [any(matches(g, n) for g in globs for n in names) for globs, names in tests if globs]
        return bool(met) and (all(met) if self.and_operator else any(met))

    def is_open(self, moment: datetime) -> bool:
        """Whether `moment` lies in the window. Raises InputError if the window is malformed."""
        try:
            if self.kind not in ("allow", "deny"):
                raise ValueError("its kind is neither allow nor deny")
            span, schedule = parse_duration(self.duration), self.schedule.strip()
            # Argo CD adds the window's offset to the time, and cron reads that in its own zone.
            shifted = moment.astimezone(_zone(self.time_zone)).replace(tzinfo=UTC)
            if prefix := _CRON_ZONE.match(schedule):
                shifted = shifted.astimezone(ZoneInfo(prefix[1]))
                schedule = schedule[prefix.end() :]
            return Schedule.parse(schedule).fired_within(span, shifted)
        except (ZoneInfoNotFoundError, OSError):
            cause = "its time zone is not known here"
        except (ValueError, InputError) as error:
            cause = str(error)
        raise InputError(f"its {self} cannot be read: {cause}")


def _zone(name: str) -> tzinfo:
    """Finds a time zone. Like Argo CD, it takes an unknown one for UTC.

    It raises if this machine has no time zone data at all.
    """
    if name in ("", "UTC"):
        return UTC
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, IsADirectoryError):
        return ZoneInfo("Etc/UTC")


def reason_to_wait(windows: Iterable[Window], moment: datetime, *, manual: bool) -> str | None:
    """Says which window forbids a sync at `moment`, or gives None. All must apply to the app."""
    states = [(window, window.is_open(moment)) for window in windows]
    denying = [window for window, is_open in states if is_open and window.kind == "deny"]
    allowing = {window: is_open for window, is_open in states if window.kind == "allow"}
    if not denying and any(allowing.values()):
        return None
    for window in denying or allowing:
        if not (manual and window.manual_sync):
            return f"its {window} is {'open' if denying else 'closed'}"
    return None
