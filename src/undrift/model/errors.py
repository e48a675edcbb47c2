"""Failures that a user can act on. Each message names the thing, the cause and the next step."""


class UndriftError(Exception):
    """A failure that is shown as one message, with exit code 2. It never holds a Secret's value."""


class InputError(UndriftError):
    """A manifest, snapshot, policy or argument cannot be used."""


class RenderError(UndriftError):
    """A source could not be turned into objects."""


class ClusterError(UndriftError):
    """A cluster could not be reached, or refused a request."""
