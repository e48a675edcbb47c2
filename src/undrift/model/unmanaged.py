"""The report of `undrift unmanaged`, which is a `Report` with a little more on each object."""

from undrift.model.report import Actor, Report, ResourceReport


class UnmanagedResource(ResourceReport, frozen=True, kw_only=True):
    """An object that nothing accounts for, and in `reason` why. It is Unknown if that is unsure."""

    # The manager that most likely made it.
    manager: str | None = None
    actor: Actor = "unknown"
    # The authenticated name of whoever made it, if an audit log has it.
    user: str | None = None
    # When it was made.
    time: str | None = None


class UnmanagedReport(Report, frozen=True, kw_only=True):
    """It lists no object that is accounted for, so an empty one means that none was found."""
