"""Go's glob syntax, which Flux uses in ignore files and in substitutions."""

import fnmatch
import re

_NOT_PYTHON = re.compile(r"\\(.)|\[(\^?)((?:\\.|[^\]\\])+)\]")


def matches(pattern: str, text: str) -> bool:
    """Matches a Go glob, in which `[^a]` negates and a backslash quotes the next character."""
    return fnmatch.fnmatchcase(text, _NOT_PYTHON.sub(_respell, pattern))


def _respell(found: re.Match[str]) -> str:
    quoted, negation, members = found.groups()
    if quoted:
        return f"[{quoted}]" if quoted in "*?[" else quoted
    members = members.replace("\\", "")
    if not negation and members.startswith("!"):  # To Go it is a member like any other.
        return f"[{members[1:]}!]" if members[1:] else "!"
    return f"[{'!' if negation else ''}{members}]"
