"""Standard output and standard error: colour, lines, JSON and progress, all of it scrubbed."""

import contextlib
import io
import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator

import msgspec

from undrift.model.scrub.output import scrub_document, scrubbed
from undrift.report.terminal import Paint

# Seconds between updates. A log gets one line in all; a terminal gets one line, redrawn.
_TERMINAL_PACE, _LOG_PACE = 0.5, 10


class _ScrubbedStream(io.TextIOWrapper):
    def write(self, text: str) -> int:
        # click tests a stream by writing bytes to it, and expects the TypeError.
        super().write(scrub_document(text) if isinstance(text, str) else text)
        return len(text)


def scrub_standard_streams() -> None:
    """Replaces both streams, so that no `print`, library or traceback can go round the scrubber."""
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name)
        if isinstance(stream, io.TextIOWrapper):
            encoding, by_line = stream.encoding, stream.line_buffering or stream.write_through
            safe = _ScrubbedStream(stream.buffer, encoding, "backslashreplace", None, by_line)
            setattr(sys, name, safe)


def painter() -> Paint:
    plain = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
    return Paint(colour=not plain and sys.stdout.isatty())


def show(lines: Iterable[str]) -> None:
    sys.stdout.write("".join(f"{line}\n" for line in lines))
    sys.stdout.flush()


def show_document(text: str) -> None:
    """Prints a format that is UTF-8 whatever the locale."""
    show_bytes(scrub_document(text).encode())


def show_bytes(data: bytes) -> None:
    """Prints without scrubbing: data that is scrubbed, or a patch that a mask would break."""
    sys.stdout.flush()
    view = memoryview(data)
    while view:
        view = view[sys.stdout.buffer.write(view) :]
    sys.stdout.buffer.flush()


def show_json(value: object) -> None:
    show_bytes(msgspec.json.format(msgspec.json.encode(scrubbed(value)), indent=2) + b"\n")


@contextlib.contextmanager
def progress() -> Iterator[Callable[[str], None]]:
    """Yields a function that reports what is being done. A short run shows nothing."""
    redraw = sys.stderr.isatty() and os.environ.get("TERM") != "dumb"
    doing, done = "starting", threading.Event()

    def tell(text: str) -> None:
        nonlocal doing
        doing = text

    def draw() -> None:
        drawn = False
        with contextlib.suppress(OSError):
            while not done.wait(_TERMINAL_PACE if redraw else _LOG_PACE):
                text = f"\r\x1b[K{doing}..." if redraw else f"undrift: {doing}...\n"
                print(text, end="", file=sys.stderr, flush=True)
                drawn = True
                if not redraw:
                    break
            if drawn and redraw:
                print("\r\x1b[K", end="", file=sys.stderr, flush=True)

    thread = threading.Thread(target=draw, daemon=True)
    thread.start()
    try:
        yield tell
    finally:
        done.set()
        thread.join()
