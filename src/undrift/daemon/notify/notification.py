"""A notification names objects, paths and managers. It never quotes a value or the server."""

from collections.abc import Sequence
from typing import Literal, Protocol

from msgspec import Struct

from undrift.model.report import Severity
from undrift.scan.results import ShownResult

# These are the reasons of the Events.
Reason = Literal[
    "Drifted", "Healed", "Revealed", "HealFailed", "HealFight", "DeprecatedAPI", "Unmanaged"
]
_ITEMS_NAMED = 3


class Notification(Struct, frozen=True):
    reason: Reason
    result: ShownResult
    text: str
    severity: Severity

    @property
    def subject(self) -> str:
        ref = self.result.ref
        return (
            f"{ref.kind} {ref.namespace}/{ref.name}" if ref.namespace else f"{ref.kind} {ref.name}"
        )


class Notifier(Protocol):
    """One way to deliver notifications."""

    failures: int

    def notify(self, notification: Notification) -> None:
        """Queues it and returns at once. Any thread may call it."""

    def run(self) -> None:
        """Sends until `stop`, and then what is left."""

    def stop(self) -> None: ...


def phrase(type_: str, path: str, manager: str | None) -> str:
    """Describes a finding, as in `data.debug added by kubectl-edit`."""
    if not path:
        by = f", deleted by {manager}" if manager else ""
        return f"missing{by}" if type_ == "missing" else "orphaned: gone from Git"
    if type_ == "stale":
        return f"{path} left behind by {manager}"
    return f"{path} {type_}" + (f" by {manager}" if manager else "")


def one_line(text: str, longest: int) -> str:
    """Cuts the text short, and replaces each character that cannot be printed."""
    return "".join(c if c.isprintable() else "?" for c in text[:longest])


def listed(phrases: Sequence[str]) -> str:
    """Joins the first few phrases, and counts the rest."""
    more = len(phrases) - _ITEMS_NAMED
    return "; ".join([*phrases[:_ITEMS_NAMED], *([f"and {more} more"] if more > 0 else [])])
