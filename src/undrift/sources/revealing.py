"""The `Revealer` protocol: how a deployer can be made to show a field that someone added."""

from typing import Protocol

from msgspec import Struct

from undrift.cluster.live import Live
from undrift.compare.findings import Drift
from undrift.compare.schema import Shape
from undrift.model.objects import Object
from undrift.model.reveals import Reveal
from undrift.sources.write_policy import WritePolicy


class Shown(Struct, frozen=True):
    """The deployer shows the finding with no help."""

    reason: str


class Unshowable(Struct, frozen=True):
    """The deployer cannot be made to show the finding. `reason` names the way out too."""

    reason: str


# A `Reveal` is what must be written.
Exposure = Shown | Unshowable | Reveal


class Revealer(Protocol):
    """Reveals findings to the deployer of one app."""

    @property
    def removal(self) -> str:
        """Says when the deployer will remove a revealed field."""

    def exposure(self, manifest: Object, live: Live, shape: Shape, drift: Drift) -> Exposure:
        """What it takes for the deployer to show the finding. It does no I/O."""

    def write_policy(self, *, automatic: bool) -> WritePolicy:
        """Like `App.write_policy`, less the limits that the deployer's own sync will keep."""

    def refresh(self) -> None:
        """Asks the deployer to compare the app again. Raises UndriftError."""
