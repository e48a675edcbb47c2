"""Recognises the heals that a command made on this machine, from its journal."""

import itertools
from datetime import datetime

from undrift.heal.journal import Intent, Journal, JournalError
from undrift.model.objects import Ref
from undrift.model.paths import value_at
from undrift.model.times import format_time

_HEALS_READ = 10


class CommandHeals:
    """Reads the journal, because a heal that only removes a field leaves no manager behind."""

    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._intents: dict[Ref, list[Intent]] = {}
        # The newest file and its size when the journal was last read.
        self._read_at: tuple[str, int] | None = None

    def healed(self, ref: Ref, uid: str | None, path: str, since: datetime) -> bool:
        """Whether a heal has written to `path` since then. An empty path is the whole object."""
        try:
            self._refresh()
        except (JournalError, OSError):
            return False
        return any(
            intent.time >= format_time(since)
            and (not path or (path in intent.paths and _uid(intent) == uid))
            for intent in self._intents.get(ref, ())
        )

    def _refresh(self) -> None:
        newest = max(self._journal.folder.glob("*.jsonl"), default=None)
        state = (newest.name, newest.stat().st_size) if newest else None
        if state == self._read_at:
            return
        self._intents, self._read_at = {}, state
        for heal in itertools.islice(self._journal.heals(), _HEALS_READ):
            for write in heal.writes:
                if not (heal.header.automatic or write.intent.reveals or write.state == "undone"):
                    self._intents.setdefault(write.intent.ref, []).append(write.intent)


def _uid(intent: Intent) -> object:
    return value_at(intent.before, ("metadata", "uid"))
