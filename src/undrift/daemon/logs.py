"""Structured logs: one JSON object a line, on standard error."""

import contextlib
import json
import sys
import threading
from typing import Literal

from undrift.model.scrub.output import scrubbed
from undrift.model.times import now

_lock = threading.Lock()


def log(level: Literal["info", "warning", "error"], message: str, **fields: object) -> None:
    """Writes one scrubbed line. It is ASCII, so no text can forge a line or drive a terminal."""
    time = now().isoformat(timespec="milliseconds").replace("+00:00", "Z")
    known = {name: value for name, value in fields.items() if value is not None}
    line = json.dumps({"time": time, "level": level, "message": message, **scrubbed(known)})
    with _lock, contextlib.suppress(OSError):
        sys.stderr.write(line + "\n")
        sys.stderr.flush()
