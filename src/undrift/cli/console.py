"""Standard output and standard error: colour, lines, JSON and progress."""

import contextlib
import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator

import msgspec

from undrift.report.terminal import Paint

# Seconds between updates. A log gets a line now and then; a terminal gets one line, redrawn.
_TERMINAL_PACE, _LOG_PACE = 0.5, 10


def painter() -> Paint:
    plain = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
    return Paint(colour=not plain and sys.stdout.isatty())


def show(lines: Iterable[str]) -> None:
    sys.stdout.writelines(f"{line}\n" for line in lines)
    sys.stdout.flush()


def show_bytes(data: bytes) -> None:
    """For formats that are UTF-8 whatever the locale."""
    sys.stdout.flush()
    view = memoryview(data)
    while view:
        view = view[sys.stdout.buffer.write(view) :]
    sys.stdout.buffer.flush()


def show_json(value: object) -> None:
    show_bytes(msgspec.json.format(msgspec.json.encode(value), indent=2) + b"\n")


@contextlib.contextmanager
def progress() -> Iterator[Callable[[str], None]]:
    """Gives a function to tell what is going on. A short run shows nothing."""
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
            if drawn and redraw:
                print("\r\x1b[K", end="", file=sys.stderr, flush=True)

    thread = threading.Thread(target=draw, daemon=True)
    thread.start()
    try:
        yield tell
    finally:
        done.set()
        thread.join()
