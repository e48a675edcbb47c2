"""The process that runs jq. For each line `[expression, object]` it prints a line of paths.

The answer is null if the expression is not valid jq, and false if it fails on this object. The
process dies when it passes a limit.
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
_NOT_THERE = ("Cannot iterate over", "Cannot index")


@functools.lru_cache(maxsize=1024)
def _program(expression: str) -> Any:
    try:
        return jq.compile(f"def env: {{}}; {{}} as $ENV | path({expression}\n)")
    except ValueError:
        return None


def _paths(expression: str, obj: Any) -> Any:
    program = _program(expression)
    if program is None:
        return None
    paths: list[Any] = []
    try:
        paths.extend(program.input_value(obj))
    except ValueError as error:
        # A field that is not there is no error: as in Argo CD, nothing is ignored.
        return [] if not paths and str(error).startswith(_NOT_THERE) else False
    return paths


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
