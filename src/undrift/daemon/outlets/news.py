"""What is worth telling. It names objects, paths and managers, and never a value."""

from collections.abc import Sequence
from typing import Literal, Protocol

from msgspec import Struct

from undrift.model.report import Severity
from undrift.scan.checker import Checked

# These are the reasons of the Events.
Reason = Literal["Drifted", "Healed", "HealFailed", "HealFight", "DeprecatedAPI"]
_ITEMS_NAMED = 3


class News(Struct, frozen=True):
    reason: Reason
    checked: Checked
    text: str
    severity: Severity

    @property
    def subject(self) -> str:
        ref = self.checked.ref
        return (
            f"{ref.kind} {ref.namespace}/{ref.name}" if ref.namespace else f"{ref.kind} {ref.name}"
        )


class Outlet(Protocol):
    failures: int

    def tell(self, news: News) -> None:
        """Returns at once, from any thread."""

    def run(self) -> None:
        """Sends until `stop`, and then what is left."""

    def stop(self) -> None: ...


def phrase(type_: str, path: str, manager: str | None) -> str:
    """Such as `data.debug added by kubectl-edit`."""
    if not path:
        by = f", deleted by {manager}" if manager else ""
        return f"missing{by}" if type_ == "missing" else "orphaned: gone from Git"
    if type_ == "stale":
        return f"{path} left behind by {manager}"
    return f"{path} {type_}" + (f" by {manager}" if manager else "")


def listed(phrases: Sequence[str]) -> str:
    more = len(phrases) - _ITEMS_NAMED
    return "; ".join([*phrases[:_ITEMS_NAMED], *([f"and {more} more"] if more > 0 else [])])
