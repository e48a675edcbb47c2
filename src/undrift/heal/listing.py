"""The journal as it may be shown: names and paths, and no value."""

from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from undrift.heal.journal import Heal, Journal
from undrift.heal.outcome import Deed


class Change(Struct, frozen=True, kw_only=True):
    """One write. One that is still `sent` got no reply, and may or may not have been applied."""

    action: Deed
    state: str
    cluster: str
    app: str | None
    kind: str
    namespace: str | None
    name: str
    paths: tuple[str, ...]


class Summary(Struct, frozen=True, kw_only=True):
    id: str
    time: str
    automatic: bool
    state: Literal["done", "unconfirmed", "partly-undone", "undone"]
    changes: tuple[Change, ...]


def summaries(journal: Journal) -> Iterator[Summary]:
    """Gives a summary of each heal, the newest first."""
    for heal in journal.heals():
        yield Summary(
            id=heal.id,
            time=heal.header.time,
            automatic=heal.header.automatic,
            state=_state(heal),
            changes=tuple(
                Change(
                    action="reveal" if write.intent.reveals else write.intent.action,
                    state=write.state,
                    cluster=write.intent.cluster.name,
                    app=write.intent.app,
                    kind=write.intent.kind,
                    namespace=write.intent.namespace or None,
                    name=write.intent.name,
                    paths=write.intent.paths,
                )
                for write in heal.writes
            ),
        )


def _state(heal: Heal) -> Literal["done", "unconfirmed", "partly-undone", "undone"]:
    states = {write.state for write in heal.writes}
    if states & {"undone", "partly-undone"}:
        return "undone" if states == {"undone"} else "partly-undone"
    return "unconfirmed" if "sent" in states else "done"
