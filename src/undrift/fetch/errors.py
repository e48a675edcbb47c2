"""Tells a source that could not be fetched from one that was fetched and is at fault."""

from undrift.model.errors import RenderError


class FetchError(RenderError):
    """A repository or a registry could not be reached, or refused to be read."""
