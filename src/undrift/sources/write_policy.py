"""What a deployer itself would refuse. The gate has one rule for each ground."""

from collections.abc import Iterable
from typing import Literal, Protocol

from msgspec import Struct

from undrift.model.objects import Ref

# On the object that stands for an app, it stops the daemon from healing that app.
PAUSE_ANNOTATION = "undrift/pause"

Action = Literal["patch", "create", "delete"]
Ground = Literal[
    # The app was deleted, edited or deployed again since it was compared.
    "app-changed",
    # Its deployer has been told to leave it alone.
    "app-paused",
    # A release is under way, or its deployer has not looked at the result yet.
    "deploying",
    # What is deployed cannot be known, or the write would deploy what the deployer has not.
    "not-deployed",
    # Its deployer would not be permitted to make this write.
    "not-permitted",
    # A schedule forbids writes at this time.
    "sync-window",
    # The app does not allow the daemon to make this write.
    "not-opted-in",
]


class Objection(Struct, frozen=True):
    """A reason to refuse a write. `message` says what stands in the way, and how to get past it."""

    ground: Ground
    message: str


class WritePolicy(Protocol):
    """Says what a deployer would refuse. It has read all that it needs, so it does no I/O."""

    def objections(self, action: Action, ref: Ref) -> Iterable[Objection]: ...


class AppWide(Struct, frozen=True):
    """A `WritePolicy` whose answer is the same for every object."""

    found: tuple[Objection, ...] = ()

    def objections(self, action: Action, ref: Ref) -> Iterable[Objection]:
        return self.found
