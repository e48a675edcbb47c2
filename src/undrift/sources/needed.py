"""Words the failure to read an object that an app cannot do without."""

from undrift.model.regex import regex

_ADVICE = regex(r"(, or|; to go on without them,) pass --exclude \S+$")


def without_exclude(reason: str) -> str:
    """Drops the advice to pass `--exclude`, which leaves out only objects that are compared."""
    return _ADVICE.sub("", reason)
