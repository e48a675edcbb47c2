"""Drift over time, as bars."""

from datetime import datetime, timedelta

from msgspec import Struct

from undrift.daemon.view import View

SPANS = {"1h": timedelta(hours=1), "24h": timedelta(days=1), "7d": timedelta(days=7)}
_BARS = 48


class Chart(Struct, frozen=True):
    """The peak of open findings in each even step up to now, or None before the history begins."""

    span: str
    bars: list[tuple[datetime, int | None]]
    open_now: int | None

    @property
    def counts(self) -> list[int]:
        return [count for _, count in self.bars if count is not None]


def chart(view: View, span: str | None, at: datetime) -> Chart:
    """Builds the chart. It spans a day by default, or an hour while the history is short."""
    if span not in SPANS:
        span = "1h" if view.trend([at - 2 * SPANS["1h"]])[0] is None else "24h"
    instants = [at - SPANS[span] * back / (_BARS - 1) for back in reversed(range(_BARS))]
    *peaks, open_now = view.trend([*instants, at])
    return Chart(span, list(zip(instants, peaks, strict=True)), open_now)
