"""What the daemon needs from each kind of source."""

from typing import Protocol

from undrift.sources.target import Target


class Follower(Protocol):
    """Making one raises UndriftError if the source cannot be used at all."""

    @property
    def settled(self) -> bool:
        """Whether the roster has all that the source is known to hold."""

    def run(self) -> None:
        """Keeps the roster current until `stop`."""

    def stop(self) -> None: ...

    def reload(self, target: Target) -> str | None:
        """Reads the target's source again, now. Returns why no heal may go by it, if so."""

    def is_deploying(self, target: Target) -> bool:
        """Whether a release is under way, so that differences are to be expected for now."""
