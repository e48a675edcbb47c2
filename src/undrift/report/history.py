"""A history as a table for a terminal, and as CSV."""

import csv
import io
import re
from collections.abc import Iterator
from datetime import datetime

from undrift.model.history import Episode, Gap, History
from undrift.model.times import format_duration, format_time
from undrift.report.terminal import Paint, count, printable, table, who

_COLUMNS = (
    *("record", "began", "ended", "ending", "cluster", "app", "project", "group", "kind"),
    *("namespace", "name", "path", "type", "severity", "manager", "user", "impersonated"),
    *("changed_at", "revision", "held_until", "held_reason", "held_by", "cause"),
)
# A spreadsheet takes a cell that begins with one of these for a formula.
_FORMULA_SIGNS = tuple("=+-@\uff1d\uff0b\uff0d\uff20")
# It would also turn a name or a commit such as 0012, 12e4567, 1-2 or true into another type.
_CONVERTED = re.compile(r"(?i)true|false|[\s$(.]*\d[\d\s.,:/%()e+-]*")


def history_text(history: History, paint: Paint, now: datetime) -> Iterator[str]:
    if history.episodes:
        rows = [("BEGAN", "LASTED", "ENDING", "APP", "OBJECT", "CHANGE", "BY", "REVISION", "HOLD")]
        yield from table([*rows, *(_episode_row(e, now) for e in history.episodes)], paint)
        yield ""
    if history.gaps:
        yield paint("Drift may have gone unseen in these gaps:", "yellow")
        heading = ("FROM", "TO", "LASTED", "OF", "CAUSE")
        yield from table([heading, *(_gap_row(gap, now) for gap in history.gaps)], paint)
        yield ""
    still_open = sum(episode.ended is None for episode in history.episodes)
    episodes, gaps = count(len(history.episodes), "episode"), count(len(history.gaps), "gap")
    yield paint(f"{episodes}, {still_open} still open; {gaps}.", "bold")


def history_csv(history: History) -> str:
    """One row for each episode and each gap. A sheet without the gaps would claim too much."""
    episodes = (
        {
            **{name: getattr(e, name) for name in _COLUMNS if name in e.__struct_fields__},
            "record": "episode",
            "held_until": e.hold and e.hold.until,
            "held_reason": e.hold and e.hold.reason,
            "held_by": e.hold and e.hold.by,
        }
        for e in history.episodes
    )
    gaps = (
        {"record": "gap", "began": g.start, "ended": g.end, "cause": g.cause}
        | {"cluster": g.cluster, "app": g.app}
        for g in history.gaps
    )
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_ALL)
    writer.writerow(_COLUMNS)
    writer.writerows([_cell(row.get(name)) for name in _COLUMNS] for row in (*episodes, *gaps))
    return text.getvalue()


def _cell(value: object) -> str:
    if isinstance(value, datetime):
        return format_time(value)
    text = printable(str(value or ""))
    at_risk = _CONVERTED.fullmatch(text) or text.lstrip().startswith(_FORMULA_SIGNS)
    return f"'{text}" if at_risk else text


def _episode_row(episode: Episode, now: datetime) -> tuple[str, ...]:
    hold = episode.hold
    return (
        format_time(episode.began),
        format_duration((episode.ended or now) - episode.began),
        episode.ending or "open",
        episode.app or "-",
        "/".join(filter(None, [episode.kind, episode.namespace, episode.name])),
        f"{episode.type} {episode.path}".strip(),
        who(episode.manager, episode.user, episode.impersonated) or "-",
        (episode.revision or "-")[:12],
        ": ".join(filter(None, [hold.by, hold.reason])) if hold else "-",
    )


def _gap_row(gap: Gap, now: datetime) -> tuple[str, ...]:
    return (
        format_time(gap.start),
        format_time(gap.end) if gap.end else "now",
        format_duration((gap.end or now) - gap.start),
        gap.app or gap.cluster or "everything",
        gap.cause,
    )
