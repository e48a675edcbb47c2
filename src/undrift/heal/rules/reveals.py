"""Checks for a reveal alone: would the deployer show the field, and remove nothing else?"""

from undrift.heal.changes import Revelation
from undrift.heal.exposure import also_removed, is_revealed, revealed_drifts
from undrift.model.paths import format_path, parse_path
from undrift.model.reveals import Reveal
from undrift.sources.revealing import Shown, Unshowable


def shown(change: Revelation) -> str | None:
    if is_revealed(change.result, change.exposure):
        return "it is revealed already"
    return change.exposure.reason if isinstance(change.exposure, Shown) else None


def unshowable(change: Revelation) -> str | None:
    return change.exposure.reason if isinstance(change.exposure, Unshowable) else None


def removes_more(change: Revelation) -> str | None:
    reveal = change.exposure
    assert isinstance(reveal, Reveal)
    other = also_removed(change.result, reveal, (*change.along, *revealed_drifts(change.result)))
    if other is None:
        return None
    scope = format_path(parse_path(reveal.path)[: reveal.scope])
    return (
        f"a sync would remove all of {scope}, and with it {format_path(other)}: "
        "revert it with undrift heal"
    )
