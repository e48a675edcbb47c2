"""A clock that moves only when a test moves it."""

from datetime import UTC, datetime, timedelta

from undrift.model.clock import Clock


class FakeClock(Clock):
    def __init__(self):
        self._elapsed = 0.0

    def advance(self, seconds):
        self._elapsed += seconds

    def now(self):
        return datetime(2026, 1, 1, tzinfo=UTC) + timedelta(seconds=self._elapsed)

    def monotonic(self):
        return self._elapsed
