"""What adopt asks of each kind of source: to render a draft, and to propose edits."""

from collections.abc import Callable, Iterator, Sequence
from typing import Protocol

from msgspec import Struct

from undrift.adopt.files import Draft
from undrift.adopt.proof import Outcome
from undrift.compare.schema import Shape
from undrift.model.objects import Desired, Object


class Task(Struct, frozen=True, kw_only=True):
    """One object as it renders now, and as it should."""

    source: Desired
    goal: Object
    shape: Shape
    weigh: Callable[[Sequence[Desired]], Outcome]


class Proposal(Struct, frozen=True):
    """An edit that has yet to be proven."""

    draft: Draft
    warnings: tuple[str, ...] = ()
    # Whether the source allows no better edit, so that this one may pass with a warning.
    settles: bool = False


class Editor(Protocol):
    """Renders and edits one kind of source.

    It never writes to the checkout. Its methods raise UndriftError.
    """

    def baseline(self, draft: Draft) -> Sequence[Desired]:
        """Like `render`, but with the paths that differ from one render to the next."""

    def render(self, draft: Draft) -> Sequence[Desired]: ...

    def proposals(self, draft: Draft, task: Task) -> Iterator[Proposal]:
        """Proposes edits that may reach the task's goal, the smallest first."""
