"""What adopt would write, and what it would not. Only `edits` may hold a password."""

from msgspec import Struct

from undrift.adopt.files import Edit
from undrift.model.objects import Ref
from undrift.model.report import Finding


class Item(Struct, frozen=True):
    """One finding, and whose it is."""

    ref: Ref
    app: str | None
    finding: Finding


class Refused(Struct, frozen=True):
    """A finding that was not adopted, and why.

    `patch` is a strategic merge patch that could be applied by other means, or is empty.
    """

    subject: str
    reason: str
    patch: str = ""


class Plan(Struct, frozen=True, kw_only=True):
    edits: tuple[Edit, ...] = ()
    adopted: tuple[Item, ...] = ()
    refused: tuple[Refused, ...] = ()
    notes: tuple[str, ...] = ()
    # What else an edit brings with it.
    warnings: tuple[str, ...] = ()
    # Every spelling of the values of the Secrets that were seen, for `patches` to hide.
    secrets: frozenset[str] = frozenset()

    @property
    def exit_code(self) -> int:
        return 2 if self.refused else 0

    def __repr__(self) -> str:
        return f"Plan({len(self.adopted)} adopted, {len(self.refused)} refused)"
