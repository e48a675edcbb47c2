"""Failures that a user can act on. Each message names the thing, the cause and the next step."""

from pathlib import Path

from undrift.model.version import VERSION


class UndriftError(Exception):
    """A failure that is shown as one message, with exit code 2. Its text is scrubbed."""

    def __str__(self) -> str:
        from undrift.model.scrub.output import scrub_message

        return scrub_message(super().__str__())

    def __repr__(self) -> str:
        return f"{type(self).__name__}({str(self)!r})"


class InputError(UndriftError):
    """A manifest, snapshot, policy or argument cannot be used."""


class RenderError(UndriftError):
    """A source could not be turned into objects."""


class ClusterError(UndriftError):
    """A cluster could not be reached, or refused a request."""


def bug(error: Exception) -> str:
    """Describes an unexpected exception by its place in the code. Its text could quote a Secret."""
    import traceback

    frames = traceback.extract_tb(error.__traceback__)[-4:]
    places = " < ".join(f"{Path(frame.filename).name}:{frame.lineno}" for frame in reversed(frames))
    return f"undrift {VERSION} failed with {type(error).__name__} at {places}: please report this"
