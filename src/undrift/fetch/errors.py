"""Tells a source that could not be fetched from one that was fetched and is at fault."""

from undrift.model.errors import RenderError


class FetchError(RenderError):
    """A repository or a registry could not be reached, or refused to be read."""


def inside(part: str, error: RenderError) -> RenderError:
    """Says in which part of a source the error arose. A FetchError stays one."""
    return (FetchError if isinstance(error, FetchError) else RenderError)(f"{part}: {error}")
