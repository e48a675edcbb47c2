"""The daemon's history. Encoded as JSON, these types are the `history -o json` contract."""

from collections.abc import Sequence
from datetime import datetime
from typing import Literal

from msgspec import Struct, field

from undrift.model.errors import InputError
from undrift.model.globs import matches
from undrift.model.report import Severity
from undrift.model.times import parse_duration, parse_time

Ending = Literal[
    "healed",
    "adopted",
    "put back",
    # The deployer removed an addition that undrift had revealed to it.
    "removed by deployer",
    # The field was written again and still differs, so another episode began.
    "changed again",
    "ignored",
    "gone",
]
GapCause = Literal[
    # The history does not reach back so far.
    "no history",
    # The release that ran then did not record when it was watching.
    "not recorded",
    "not running",
    # The daemon ran, but could not read a cluster, an app or some of their objects.
    "could not check",
]


class EpisodeHold(Struct, frozen=True):
    until: str
    reason: str
    by: str | None = None


class Episode(Struct, frozen=True, rename="camel", kw_only=True):
    """One finding, from when it appeared until it ended.

    `path` is empty for a whole object that was Missing or Orphaned.
    """

    cluster: str = ""
    app: str | None = None
    project: str | None = None
    group: str = ""
    kind: str = ""
    namespace: str | None = None
    name: str = ""
    path: str
    type: str
    severity: Severity
    manager: str | None
    user: str | None = None
    impersonated: str | None = None
    changed_at: str | None = None
    # What was deployed when it began.
    revision: str | None = None
    # The last hold that covered it.
    hold: EpisodeHold | None = None
    # When it was first seen, which is later than the change if nobody was watching then.
    began: datetime
    ended: datetime | None = None
    ending: Ending | None = None


class Gap(Struct, frozen=True, kw_only=True):
    """A period in which drift may have gone unseen.

    If it names no cluster or app, it applies to all of them.
    """

    start: datetime = field(name="from")
    # None if it lasts until now.
    end: datetime | None = field(name="to")
    cause: GapCause
    cluster: str | None = None
    app: str | None = None


class History(Struct, frozen=True, kw_only=True):
    """Episodes and gaps, each with the oldest first."""

    version: int = 1
    episodes: tuple[Episode, ...] = ()
    gaps: tuple[Gap, ...] = ()


class HistoryQuery(Struct, frozen=True, kw_only=True):
    """A filter on the history.

    An episode must overlap the period, and match one glob of each tuple that is not empty.
    """

    since: datetime | None = None
    until: datetime | None = None
    apps: tuple[str, ...] = ()
    projects: tuple[str, ...] = ()
    managers: tuple[str, ...] = ()
    users: tuple[str, ...] = ()
    namespace: str | None = None

    def __post_init__(self) -> None:
        if self.since and self.until and self.since > self.until:
            raise InputError("since is later than until: swap them")

    def keeps(self, episode: Episode) -> bool:
        return (
            self._overlaps(episode.began, episode.ended)
            and self.namespace in (None, episode.namespace)
            and _any_match(self.apps, episode.app)
            and _any_match(self.projects, episode.project)
            and _any_match(self.managers, episode.manager)
            and _any_match(self.users, episode.user, episode.impersonated)
        )

    def keeps_gap(self, gap: Gap) -> bool:
        """Any manager or user may have made a change in a gap, so only times and apps count."""
        return self._overlaps(gap.start, gap.end) and (
            not gap.app or _any_match(self.apps, gap.app)
        )

    def _overlaps(self, start: datetime, end: datetime | None) -> bool:
        too_early = self.since and end and end < self.since
        return not too_early and not (self.until and start > self.until)


def parse_instant(text: str, now: datetime) -> datetime:
    """Reads a time ago such as `90d`, a date in UTC, or an RFC 3339 time. Raises InputError."""
    if "-" not in text:
        return now - parse_duration(text)
    if instant := parse_time(text if ":" in text else f"{text}T00:00:00Z"):
        return instant
    raise InputError(
        f'"{text}" is not a time: write it like 90d, 2026-01-31 or 2026-01-31T09:00:00Z'
    )


def _any_match(globs: Sequence[str], *names: str | None) -> bool:
    return not globs or any(matches(glob, name) for glob in globs for name in names if name)
