"""Holds: the annotation on a live object by which an incident fix stands for a while."""

from collections.abc import Iterable
from datetime import datetime

import msgspec
from msgspec import Struct

from undrift.model.errors import InputError
from undrift.model.objects import Object, annotations_of
from undrift.model.paths import is_within, parse_path
from undrift.model.times import parse_time

HOLD_ANNOTATION = "undrift/hold"
HOLD_FORMAT = 1


class Hold(Struct, frozen=True, omit_defaults=True):
    """`until` is RFC 3339. With no `path` it holds the whole object."""

    until: str
    reason: str
    path: str | None = None
    # The user who placed it, as the server named them to undrift.
    by: str | None = None

    @property
    def expiry(self) -> datetime:
        instant = parse_time(self.until)
        if instant is None:
            raise InputError("its expiry is not a time")
        return instant

    def covers(self, path: str) -> bool:
        """A finding cannot be healed in part, so one that contains the held path is held too."""
        if self.path is None:
            return True
        held, found = parse_path(self.path), parse_path(path)
        return is_within(found, held) or is_within(held, found)


class _Record(Struct):
    version: int
    holds: tuple[Hold, ...] = ()


def read_holds(live: Object, at: datetime) -> list[Hold]:
    """The holds that have not expired. Raises InputError if the annotation cannot be read."""
    text = annotations_of(live).get(HOLD_ANNOTATION)
    if text is None:
        return []
    try:
        record = msgspec.json.decode(text, type=_Record)
        if record.version != HOLD_FORMAT:
            raise InputError(f"it has format {record.version}, so upgrade undrift")
        for hold in record.holds:
            if hold.path is not None:
                parse_path(hold.path)
        return [hold for hold in record.holds if hold.expiry > at]
    except (msgspec.DecodeError, InputError) as error:
        raise InputError(f"the annotation {HOLD_ANNOTATION} cannot be read: {error}") from None


def format_holds(holds: Iterable[Hold]) -> str:
    return msgspec.json.encode(_Record(HOLD_FORMAT, tuple(holds))).decode()
