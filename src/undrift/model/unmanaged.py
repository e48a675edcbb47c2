"""The report of `undrift unmanaged`, which is a `Report` with a little more on each object."""

from undrift.model.report import Actor, Report, ResourceReport


class UnmanagedResource(ResourceReport, frozen=True, kw_only=True):
    """An object that nothing accounts for. Its status is Unknown if that is not certain."""

    # The manager that most likely made it.
    manager: str | None = None
    actor: Actor = "unknown"
    # The authenticated name of whoever made it, if an audit log has it.
    user: str | None = None
    # When it was made.
    time: str | None = None


class UnmanagedReport(Report, frozen=True, kw_only=True):
    """A report that lists only the objects that nothing accounts for."""
