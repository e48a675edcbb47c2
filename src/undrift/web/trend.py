"""Drift over time, as bars, and the gaps in which it may have gone unseen."""

from datetime import datetime, timedelta

from msgspec import Struct

from undrift.daemon.view import View
from undrift.model.history import Gap

SPANS = {"1h": timedelta(hours=1), "24h": timedelta(days=1), "7d": timedelta(days=7)}
_BARS = 48


class Bar(Struct, frozen=True):
    """The step of time that ends at `instant`."""

    instant: datetime
    # The most findings that were open at once. None before the history begins.
    peak: int | None
    has_gap: bool


class Trend(Struct, frozen=True):
    span: str
    bars: list[Bar]
    open_now: int | None
    # Those within the span, the newest first.
    gaps: list[Gap]

    @property
    def counts(self) -> list[int]:
        return [bar.peak for bar in self.bars if bar.peak is not None]


def trend(view: View, span: str | None, at: datetime) -> Trend:
    """The trend up to `at`. It spans a day by default, or an hour while the history is short."""
    if span not in SPANS:
        span = "1h" if view.trend([at - 2 * SPANS["1h"]])[0] is None else "24h"
    step = SPANS[span] / (_BARS - 1)
    instants = [at - step * back for back in reversed(range(_BARS))]
    *peaks, open_now = view.trend([*instants, at])
    # The time before the history has no bars at all.
    gaps = [gap for gap in view.gaps(instants[0]) if gap.cause != "no history"]
    bars = [
        Bar(end, peak, any(gap.start <= end and (gap.end or at) > end - step for gap in gaps))
        for end, peak in zip(instants, peaks, strict=True)
    ]
    return Trend(span, bars, open_now, gaps[::-1])
