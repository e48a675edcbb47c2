"""Keeps credentials, and the input that a tool quotes, out of error messages."""

import re
from collections.abc import Iterable

from undrift.model.errors import RenderError
from undrift.model.regex import regex
from undrift.model.report import MASK
from undrift.model.scrub.patterns import USERINFO
from undrift.tools.process import ToolFailed
from undrift.tools.rejection import Rejected

# The ways in which helm, kustomize and their parsers print the data that they choked on.
_QUOTED_INPUT = [
    (regex(pattern, re.DOTALL), replacement)
    for pattern, replacement in (
        (r"(trouble configuring builtin \w+) with config: `.*`", r"\1"),
        (r"(?m)^# Warning: [^\n]*", ""),
        (r"(?<= )'[^'\n]*\n.*|\[patch: \".*", MASK),
        (r"(?:map\[|\[\]interface ?\{\}\{|\{\"|&\{).*[\]}]", MASK),
        (r"(?:\[[\d ]+\] )?(has invalid utf8 bytes).*", r"\1"),
        (r"(literal sources?:?) .*?(?=, expected|$)", rf"\1 {MASK}"),
        (r"(!!\w+|cannot decode \S+) `[^`]*`", rf"\1 {MASK}"),
        (r"(anchor) '[^\n]*' (referenced|value)", rf"\1 {MASK} \2"),
        (r"apiVersion: \S+\s+\S+:.*", MASK),
        # It is advice for whoever runs helm by hand.
        (r"Use --debug flag to render out invalid YAML", ""),
    )
]
# "unable to run" is kustomize's word for any failure of the helm that downloads its charts.
_ABOUT_THE_MACHINE = regex(
    r"unable to run|no space left|out of memory|too many open files|permission denied"
    r"|^Traceback ",
    re.MULTILINE,
)
_SHORTEST_SECRET = 4


def without_userinfo(text: str) -> str:
    """`text` with the user and password taken out of every URL in it."""
    return USERINFO.sub(r"\1", text)


def without_secrets(text: str, secrets: Iterable[str]) -> str:
    for secret in sorted(set(secrets), key=len, reverse=True):
        if len(secret) >= _SHORTEST_SECRET:
            text = text.replace(secret, MASK)
    return without_userinfo(text)


def redacted(failure: ToolFailed, secrets: Iterable[str] = ()) -> RenderError:
    """A renderer's failure without `secrets`, and without whatever data the tool quoted."""
    said = without_secrets(failure.said, secrets)
    for pattern, replacement in _QUOTED_INPUT:
        said = pattern.sub(replacement, said)
    # A renderer rejects its input with status 1. Any other is a crash, or a tool that never ran.
    is_verdict = failure.status == 1 and not _ABOUT_THE_MACHINE.search(failure.said)
    message = str(ToolFailed(failure.what, said, failure.status))
    return Rejected(message) if is_verdict else RenderError(message)
