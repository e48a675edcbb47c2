"""Works out which findings of an object can be revealed, and which reveals no longer hold."""

from collections.abc import Sequence

from undrift.compare.canonical import canonical
from undrift.compare.difference import differences
from undrift.compare.findings import Drift
from undrift.model.paths import (
    ABSENT,
    Path,
    is_within,
    parse_path,
    scalars,
    value_at,
    with_value,
)
from undrift.model.reveals import Reveal, reveals_of, standing_reveals
from undrift.scan.results import CheckResult, Compared
from undrift.sources.revealing import Exposure, Unshowable

_NO_DEPLOYER = Unshowable("no deployer compares this object: revert it with undrift heal")


def exposure_of(result: Compared, drift: Drift) -> Exposure:
    revealer = result.target.app.revealer()
    if revealer is None:
        return _NO_DEPLOYER
    return revealer.exposure(result.resolved.source.manifest, result.live, result.shape, drift)


def is_revealed(result: Compared, exposure: Exposure) -> bool:
    """Whether the object has this very reveal, and it still works."""
    if not (isinstance(exposure, Reveal) and result.live.has_reveals):
        return False
    return _terms(exposure) in map(_terms, standing_reveals(result.live.whole()))


def revealable(result: CheckResult) -> list[Drift]:
    """The findings that no hold covers, and that the deployer would show once they are revealed."""
    if not isinstance(result, Compared):
        return []
    added = (d for d in _unheld(result) if d.finding.type in ("added", "stale"))
    exposures = ((drift, exposure_of(result, drift)) for drift in added)
    return [d for d, e in exposures if isinstance(e, Reveal) and not is_revealed(result, e)]


def offered(result: CheckResult) -> set[str]:
    """The ids of the findings that could each be revealed alone."""
    if not isinstance(result, Compared):
        return set()
    ids = set()
    for drift in revealable(result):
        reveal, going = exposure_of(result, drift), [drift, *revealed_drifts(result)]
        if isinstance(reveal, Reveal) and not also_removed(result, reveal, going):
            ids.add(drift.finding.id)
    return ids


def also_removed(result: Compared, reveal: Reveal, going: Sequence[Drift]) -> Path | None:
    """A live field that the deployer would remove with the revealed one, though it should stay.

    `going` are the findings that are revealed along with it.
    """
    scope, shape = parse_path(reveal.path)[: reveal.scope], result.shape
    ours = (d for d in going if d.finding.path == reveal.path and d.wanted is ABSENT)
    if scope == parse_path(reveal.path) and any(ours):
        return None
    manifest, rest = result.resolved.source.manifest, canonical(result.live.body(), shape)
    for drift in going:
        if drift.difference.form == "value" and not drift.declared:
            rest = with_value(rest, drift.difference.path, drift.wanted)
    written = canonical(manifest, shape, defaults=False)
    for other in differences(canonical(manifest, shape), rest, shape):
        is_extra = other.live is not ABSENT and value_at(written, other.path) is ABSENT
        if is_extra and is_within(other.path, scope) and any(scalars(other.live)):
            return other.path
    return None


def revealed_drifts(result: Compared) -> list[Drift]:
    """The findings that are revealed now, and that no hold covers."""
    drifts = _unheld(result) if result.live.has_reveals else []
    return [drift for drift in drifts if is_revealed(result, exposure_of(result, drift))]


def lapsed(result: Compared) -> list[str]:
    """The revealed paths that must be hidden again. `result` must have all its findings.

    A reveal lapses once its field is held, ignored, gone or in Git, or once the deployer would
    remove another field with it.
    """
    if not result.live.has_reveals:
        return []
    going = revealed_drifts(result)
    exposures = (exposure_of(result, drift) for drift in going)
    sound = {
        e.path for e in exposures if isinstance(e, Reveal) and not also_removed(result, e, going)
    }
    return [reveal.path for reveal in reveals_of(result.live.whole()) if reveal.path not in sound]


def _unheld(result: Compared) -> list[Drift]:
    return [drift for drift in result.drifts if not drift.finding.held_until]


def _terms(reveal: Reveal) -> tuple[str, bool, str]:
    return reveal.path, reveal.last_applied, reveal.heir
