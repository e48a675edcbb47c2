"""The clock that every timing rule is given, so that tests can replace it."""

import time
from datetime import UTC, datetime


class Clock:
    def now(self) -> datetime:
        """The wall time in UTC, for whatever is shown, stored or shared with another process."""
        return datetime.now(UTC)

    def monotonic(self) -> float:
        """Seconds that never run backwards, for delays within this process."""
        return time.monotonic()


SYSTEM_CLOCK = Clock()
