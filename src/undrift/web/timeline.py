"""One object's history: its episodes, and between them the gaps in which some may be lacking."""

from collections.abc import Sequence
from datetime import UTC, datetime

from undrift.daemon.view import View
from undrift.model.history import Episode, Gap

_EPOCH = datetime.fromtimestamp(0, UTC)


def timeline(
    view: View, cluster: str, app: str | None, episodes: Sequence[Episode]
) -> list[Episode | Gap]:
    """The episodes with the gaps of their cluster and app, the newest first."""
    gaps = [g for g in view.gaps(_EPOCH) if g.cluster in (None, cluster) and g.app in (None, app)]
    entries: list[Episode | Gap] = [*episodes, *gaps]
    return sorted(entries, key=lambda e: e.start if isinstance(e, Gap) else e.began, reverse=True)
