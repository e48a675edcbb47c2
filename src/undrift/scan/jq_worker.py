"""The process that runs jq: for each line `[expression, object]`, one line of paths.

The answer is null for an expression that is no valid jq, and false for one that breaks off on this
object. Past its limits the process just dies.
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
        # As in Argo CD it takes nothing out, which is just what is meant if the field is not there.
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
