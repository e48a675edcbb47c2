"""Holds: the annotation on a live object by which an incident fix stands for a while."""

from collections.abc import Iterable
from datetime import datetime

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from undrift.model.errors import InputError
from undrift.model.objects import Object, annotations_of
from undrift.model.paths import ORDER, Key, format_path, is_within, parse_path
from undrift.model.times import parse_time

HOLD_ANNOTATION = "undrift/hold"
HOLD_FORMAT = 1


class Hold(Struct, frozen=True, omit_defaults=True):
    """A request to leave a path alone or, with no `path`, the object. `until` is RFC 3339."""

    until: str
    reason: str
    path: str | None = None
    # The user who placed it, as the server named them to undrift.
    by: str | None = None
    # `[order]` or `[=VALUE]`, if it holds only the order or one member of the list at `path`. A
    # release that does not know this field holds the whole list, and so reverts nothing held.
    part: str | None = None

    @property
    def place(self) -> str | None:
        """What it holds, as `--path` spells it."""
        return self.path and self.path + (self.part or "")

    def at(self, place: str | None) -> "Hold":
        """The same terms for another place."""
        path, part = split_place(place) if place else (None, None)
        return replace(self, path=path, part=part)

    @property
    def expiry(self) -> datetime:
        instant = parse_time(self.until)
        if instant is None:
            raise InputError("its expiry is not a time")
        return instant

    def covers(self, path: str) -> bool:
        """Whether the path is in what is held, or contains it: no finding is healed in part.

        A list's order counts as containing its items, since to heal it would move them.
        """
        if self.place is None:
            return True
        held, found = parse_path(self.place), parse_path(path)
        if found[-1:] == (ORDER,):
            found = found[:-1]
        return is_within(found, held) or is_within(held, found)


def split_place(place: str) -> tuple[str, str | None]:
    """Splits off a last step that names a list's order, or a member of a set."""
    *path, last = parse_path(place)
    if path and isinstance(last, Key) and (last.is_member or last == ORDER):
        return format_path(tuple(path)), format_path((last,))
    return place, None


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
            if hold.place is not None:
                parse_path(hold.place)
        return [hold for hold in record.holds if hold.expiry > at]
    except (msgspec.DecodeError, InputError) as error:
        raise InputError(f"the annotation {HOLD_ANNOTATION} cannot be read: {error}") from None


def format_holds(holds: Iterable[Hold]) -> str:
    return msgspec.json.encode(_Record(HOLD_FORMAT, tuple(holds))).decode()
