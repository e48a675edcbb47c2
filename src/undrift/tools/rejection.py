"""Tells a source that is broken from one that undrift could not fetch or render."""

from undrift.model.errors import RenderError


class Rejected(RenderError):
    """The source was read, and is itself at fault, so its deployer cannot render it either.

    Any other RenderError, such as a missing tool or a timeout, says nothing about the source.
    """


def reworded(error: RenderError, message: str) -> RenderError:
    """The error with another message. One that is Rejected stays so."""
    return Rejected(message) if isinstance(error, Rejected) else RenderError(message)
