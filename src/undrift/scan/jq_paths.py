"""Runs `jqPathExpressions` in one long-lived process that has time and memory limits.

An Application's expressions are untrusted, and jq cannot be interrupted within this process.
"""

import atexit
import contextlib
import subprocess
import sys
import threading
from typing import Any

import msgspec

from undrift.model.errors import InputError
from undrift.model.objects import Object

_COMMAND = (sys.executable, "-P", "-m", "undrift.scan.jq_worker")


class _Worker:
    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._lock = threading.Lock()
        # So that an endless expression costs one second a run, not one second an object.
        self._refused: dict[str, str] = {}

    def select(self, expression: str, obj: Object) -> list[Any]:
        """Raises InputError if the expression is invalid, fails, or goes past a limit."""
        with self._lock:
            if expression not in self._refused:
                answer = self._ask(msgspec.json.encode([expression, obj]))
                paths = msgspec.json.decode(answer or "null")
                if isinstance(paths, list):
                    return paths
                if paths is False:
                    raise InputError(
                        f"the jq expression {expression} is not applied: it fails on this object; "
                        "put ? after the part that may fail"
                    )
                why = "it is not valid jq" if answer else "it takes too much time or memory"
                self._refused[expression] = why
        raise InputError(
            f"the jq expression {expression} is not applied: {self._refused[expression]}"
        )

    def keep_running(self) -> None:
        """Starts the process before it is needed. If that fails, `select` will say so."""
        with self._lock, contextlib.suppress(OSError):
            self._running()

    def _running(self) -> subprocess.Popen[bytes]:
        if self._process is None or self._process.poll() is not None:
            self.stop()
            self._process = self._start()
        return self._process

    def _ask(self, question: bytes) -> bytes:
        """Sends one request and returns the reply, which is empty if the process died."""
        process = self._running()
        assert process.stdin
        assert process.stdout
        with contextlib.suppress(BrokenPipeError):
            process.stdin.write(question + b"\n")
            process.stdin.flush()
        answer = process.stdout.readline()
        if answer.endswith(b"\n"):
            return answer
        self.stop()
        return b""

    def _start(self) -> subprocess.Popen[bytes]:
        pipe = subprocess.PIPE
        # In its own session, so that Ctrl-C is not mistaken for a limit. It ends with its input.
        process = subprocess.Popen(
            _COMMAND, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, start_new_session=True
        )
        if not (process.stdout and process.stdout.readline()):
            with process:
                raise OSError(0, "cannot start jq for jqPathExpressions: reinstall undrift")
        return process

    def stop(self) -> None:
        if self._process:
            with contextlib.suppress(BrokenPipeError), self._process:
                self._process.kill()
        self._process = None


_worker = _Worker()
atexit.register(_worker.stop)
select_paths = _worker.select
keep_jq_running = _worker.keep_running
