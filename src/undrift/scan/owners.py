"""Points a user of `-f` or `-k` to the app that deploys the objects of those files."""

from collections.abc import Iterable

from undrift.scan.results import CheckResult
from undrift.sources import registry

# Only this many objects without drift are examined, as each must be decoded again.
_SAMPLE = 50
_FLAGS_NAMED = 3


def owner_notes(results: Iterable[CheckResult]) -> list[str]:
    """Gives a note if objects of plain files carry the marks of a deployer that changes them."""
    loose = ((r.live, r.drifts) for r in results if r.target.tracking is None and r.live)
    looked_at = (live for n, (live, drifts) in enumerate(loose) if drifts or n < _SAMPLE)
    owners = filter(None, (registry.owner_of(live.body()) for live in looked_at))
    flags = list(dict.fromkeys(owner.flag for owner in owners))
    if not flags:
        return []
    named = " ".join(flags[:_FLAGS_NAMED]) + (" ..." if flags[_FLAGS_NAMED:] else "")
    return [
        "a deploy tool has marked these objects, and may override their files or fill in "
        f"variables: to compare with what it deploys, pass {named}"
    ]
