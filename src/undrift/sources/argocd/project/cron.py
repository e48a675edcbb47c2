"""Five-field cron schedules, read as Argo CD's cron library reads them."""

import re
from datetime import date, datetime, timedelta

from msgspec import Struct

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_DAYS = ("sun", "mon", "tue", "wed", "thu", "fri", "sat")
# The least and greatest value of each field, and the names for its values.
_FIELDS = ((0, 59, ()), (0, 23, ()), (1, 31, ()), (1, 12, _MONTHS), (0, 6, _DAYS))
_RANGE = re.compile(r"(?:(?P<any>[*?])|(?P<low>\w+)(?:-(?P<high>\w+))?)(?:/(?P<step>[0-9]{1,9}))?")


class Schedule(Struct, frozen=True):
    minutes: frozenset[int]
    hours: frozenset[int]
    days: frozenset[int]
    months: frozenset[int]
    weekdays: frozenset[int]
    # If both the day of the month and that of the week are restricted, either will do.
    either_day: bool

    @classmethod
    def parse(cls, text: str) -> "Schedule":
        """Raises ValueError."""
        words = text.lower().split()
        if len(words) != len(_FIELDS):
            raise ValueError("a schedule has five fields")
        parsed = [_field(word, *limits) for word, limits in zip(words, _FIELDS, strict=True)]
        minutes, hours, days, months, weekdays = (values for values, _ in parsed)
        return cls(minutes, hours, days, months, weekdays, not (parsed[2][1] or parsed[4][1]))

    def fired_within(self, span: timedelta, moment: datetime) -> bool:
        """Whether it fired in the `span` that ends at `moment`, by the clock of that time zone."""
        end = moment.replace(tzinfo=None)
        start, times = end - span, [(h, m) for h in self.hours for m in self.minutes]
        days = (end.date() - timedelta(n) for n in range((end.date() - start.date()).days + 1))
        return any(
            start < datetime(day.year, day.month, day.day, hour, minute) <= end
            for day in filter(self._fires_on, days)
            for hour, minute in times
        )

    def _fires_on(self, day: date) -> bool:
        matches = day.day in self.days, day.isoweekday() % 7 in self.weekdays
        return day.month in self.months and (any(matches) if self.either_day else all(matches))


def _field(text: str, least: int, most: int, names: tuple[str, ...]) -> tuple[frozenset[int], bool]:
    """The values, and whether a star stands for all of them."""

    def number(word: str) -> int:
        return names.index(word) + least if word in names else int(word) if word.isdecimal() else -1

    values, star = set[int](), False
    for part in text.split(","):
        match = _RANGE.fullmatch(part)
        if match is None:
            raise ValueError(f'"{part}" is not a range')
        step = int(match["step"] or 1)
        low = least if match["any"] else number(match["low"])
        # `5/10` runs from 5 to the end.
        end = most if match["any"] or match["step"] else low
        high = number(match["high"]) if match["high"] else end
        if not (least <= low <= high <= most and step):
            raise ValueError(f'"{part}" is not within {least}-{most}')
        values.update(range(low, high + 1, step))
        star = star or (bool(match["any"]) and step == 1)
    return frozenset(values), star
