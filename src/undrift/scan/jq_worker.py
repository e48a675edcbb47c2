"""The process that runs jq: for each line `[expression, object]`, one line of paths.

The answer is null for an expression that is no valid jq. Past its limits the process just dies.
"""

import contextlib
import functools
import json
import resource
import signal
import sys
from typing import Any

import jq

# Argo CD's limit, but of processor time, so that a busy machine does not change a verdict.
_SECONDS = 1
_MEMORY = 2**30


@functools.lru_cache(maxsize=1024)
def _program(expression: str) -> Any:
    try:
        return jq.compile(f"def env: {{}}; {{}} as $ENV | [path({expression}\n)]")
    except ValueError:
        return None


def _paths(expression: str, obj: Any) -> Any:
    program = _program(expression)
    try:
        return None if program is None else program.input_value(obj).first()
    except (ValueError, StopIteration):
        # As in Argo CD, an expression that fails on an object takes nothing out of it.
        return []


def _serve() -> None:
    # macOS refuses this limit.
    with contextlib.suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_AS, (_MEMORY, _MEMORY))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    print("ready", flush=True)
    for line in sys.stdin.buffer:
        expression, obj = json.loads(line)
        signal.setitimer(signal.ITIMER_PROF, _SECONDS)
        paths = _paths(expression, obj)
        signal.setitimer(signal.ITIMER_PROF, 0)
        print(json.dumps(paths), flush=True)


if __name__ == "__main__":
    _serve()
