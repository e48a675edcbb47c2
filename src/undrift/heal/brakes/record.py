"""The stored form of brakes. Later releases read it, so a field may be added but not changed."""

from collections.abc import Callable, Iterable
from datetime import datetime
from typing import Literal

import msgspec
from msgspec import Struct

from undrift.model.errors import InputError
from undrift.model.objects import Object, annotations_of
from undrift.model.paths import ABSENT, Path, is_within, parse_path, with_value
from undrift.model.times import parse_time

BRAKES_ANNOTATION = "undrift/brakes"
BRAKES_FORMAT = 1

# `adopt` stands for a change that was moved into Git, and awaits its deployment.
Cause = Literal["undo", "fight", "erased-hold", "adopt"]


class Brake(Struct, frozen=True, omit_defaults=True):
    """A reason not to heal a path or, with no `path`, the object. `until` is RFC 3339."""

    cause: Cause
    until: str
    path: str = ""
    # In a namespace's Lease, the object that it is about, as `group/Kind/name`.
    object: str = ""

    def covers(self, path: Path) -> bool:
        """A finding cannot be healed in part, so one that contains the brake's path is covered."""
        own = parse_path(self.path) if self.path else ()
        return is_within(path, own) or is_within(own, path)

    def stands(self, at: datetime) -> bool:
        end = parse_time(self.until)
        if end is None:
            raise InputError("its expiry is not a time")
        return end > at


class _Versioned(Struct):
    version: int


class _Record(_Versioned):
    brakes: tuple[Brake, ...] = ()


def read_brakes(obj: Object, at: datetime) -> list[Brake]:
    """The brakes that have not expired. Raises InputError if the annotation cannot be read."""
    text = annotations_of(obj).get(BRAKES_ANNOTATION)
    if text is None:
        return []
    try:
        version = msgspec.json.decode(text, type=_Versioned).version
        if version != BRAKES_FORMAT:
            raise InputError(f"it has format {version}, so upgrade undrift")
        brakes = msgspec.json.decode(text, type=_Record).brakes
        for brake in brakes:
            brake.covers(())  # Raises for a path that cannot be parsed.
        return [brake for brake in brakes if brake.stands(at)]
    except (msgspec.DecodeError, InputError) as error:
        raise InputError(
            f"the annotation {BRAKES_ANNOTATION} cannot be read: {error}; "
            "undrift hold --release removes it"
        ) from None


def with_brakes(
    obj: Object,
    at: datetime,
    *,
    add: Iterable[Brake] = (),
    drop: Callable[[Brake], bool] = lambda _: False,
) -> Object:
    """Adds and drops brakes, and drops expired ones. An unreadable annotation is left as it is."""
    try:
        kept = [brake for brake in read_brakes(obj, at) if not drop(brake)]
    except InputError:
        return obj
    brakes = tuple({(b.cause, b.path, b.object): b for b in (*kept, *add)}.values())
    text = msgspec.json.encode(_Record(BRAKES_FORMAT, brakes)).decode() if brakes else ABSENT
    changed: Object = with_value(obj, ("metadata", "annotations", BRAKES_ANNOTATION), text)
    return changed
