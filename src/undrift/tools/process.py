"""Runs a tool with a time limit and an output limit, and leaves none of its children behind."""

import contextlib
import os
import selectors
import signal
import subprocess
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

from msgspec import Struct

from undrift.model.errors import RenderError
from undrift.model.limits import MAX_RENDER_BYTES

_ERROR_BYTES = 64 * 1024
_ERROR_CHARACTERS = 1500

_running: set[int] = set()


class Limits(Struct, frozen=True):
    """How long one run of a tool may take, and how much it may print."""

    seconds: float = 180
    output_bytes: int = MAX_RENDER_BYTES


class ToolFailed(RenderError):
    """A tool exited with an error. `said` is its standard error, which may quote its input."""

    def __init__(self, what: str, said: str, status: int) -> None:
        self.what, self.said, self.status = what, said, status
        lines = (line.strip() for line in said.splitlines())
        cause = " ".join(line for line in lines if line) or "it gave no reason"
        if len(cause) > _ERROR_CHARACTERS:
            cause = f"... {cause[-_ERROR_CHARACTERS:]}"
        super().__init__(f"{what} failed: {cause}")


def run(
    what: str,
    command: Sequence[str | Path],
    limits: Limits,
    *,
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
    stdin: bytes = b"",
) -> bytes:
    """Runs `command` and returns its standard output. Raises RenderError, which calls it `what`.

    The tool has no terminal, so it cannot stop to ask for a password. Its files are private.
    """
    try:
        process = subprocess.Popen(
            command,
            cwd=cwd,
            env=env,
            stdin=subprocess.PIPE if stdin else subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,
            umask=0o077,
        )
    except FileNotFoundError as error:
        if error.filename != str(command[0]):
            raise RenderError(f"cannot run {what}: {error.filename} does not exist") from None
        raise RenderError(f"{command[0]} is not installed: put it on PATH") from None
    except (OSError, ValueError) as error:
        raise RenderError(f"cannot run {what}: {getattr(error, 'strerror', error)}") from None
    with process:
        _running.add(process.pid)
        try:
            output, said = _exchange(what, process, stdin, limits)
        finally:
            _kill_group(process.pid)
            _running.discard(process.pid)
    if process.returncode == -signal.SIGKILL:  # Not a ToolFailed, which a caller may retry.
        raise RenderError(f"{what} was killed")
    if process.returncode:
        raise ToolFailed(what, said.decode(errors="replace"), process.returncode)
    return output


def stop_all() -> None:
    """Ends every running tool. Ctrl-C does not reach them: each has a session of its own."""
    for pid in list(_running):
        _kill_group(pid)


def _kill_group(pid: int) -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(pid, signal.SIGKILL)


def _exchange(
    what: str, process: "subprocess.Popen[bytes]", stdin: bytes, limits: Limits
) -> tuple[bytes, bytes]:
    deadline = time.monotonic() + limits.seconds
    too_slow = RenderError(f"{what} was stopped after {limits.seconds:g} s")
    output, said, unsent = bytearray(), bytearray(), memoryview(stdin)
    assert process.stdout
    assert process.stderr
    with selectors.DefaultSelector() as selector:
        selector.register(process.stdout, selectors.EVENT_READ, output)
        selector.register(process.stderr, selectors.EVENT_READ, said)
        if process.stdin:
            os.set_blocking(process.stdin.fileno(), False)
            selector.register(process.stdin, selectors.EVENT_WRITE)
        while selector.get_map():
            if time.monotonic() >= deadline:
                raise too_slow
            ready = selector.select(0.2)
            if not ready and process.poll() is not None and not selector.select(0):
                break  # Only a child that it left behind holds the pipes open.
            for key, _ in ready:
                if key.data is None:
                    unsent = _send(key.fd, unsent)
                    if not unsent and process.stdin:
                        selector.unregister(key.fileobj)
                        process.stdin.close()
                elif chunk := os.read(key.fd, 1 << 16):
                    key.data.extend(chunk)
                else:
                    selector.unregister(key.fileobj)
            del said[:-_ERROR_BYTES]
            if len(output) > limits.output_bytes:
                raise RenderError(f"{what} printed more than {limits.output_bytes} bytes")
    try:
        process.wait(max(0.0, deadline - time.monotonic()))
    except subprocess.TimeoutExpired:
        raise too_slow from None
    return bytes(output), bytes(said)


def _send(fd: int, unsent: memoryview) -> memoryview:
    try:
        return unsent[os.write(fd, unsent[: 1 << 16]) :]
    except BlockingIOError:
        return unsent
    except BrokenPipeError:
        return unsent[:0]
