"""Why one finding cannot be written to Git."""

from undrift.model.errors import UndriftError


class Refusal(UndriftError):
    """It stops one edit, and no other. The message never quotes a value."""
