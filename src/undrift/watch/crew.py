"""The daemon's threads. If one dies the daemon ends, because its report would go stale unseen."""

import threading
import traceback
from collections.abc import Callable
from pathlib import Path

from undrift.watch.logs import log


class Crew:
    def __init__(self) -> None:
        self.stopping = threading.Event()
        self.crash: str | None = None

    def spawn(self, name: str, work: Callable[[], None]) -> threading.Thread:
        def run() -> None:
            try:
                work()
            except Exception as error:
                if not self.stopping.is_set():
                    self.crash = bug(error)
                    log("error", self.crash, thread=name)
                    self.stopping.set()

        thread = threading.Thread(target=run, name=f"undrift-{name}", daemon=True)
        thread.start()
        return thread


def bug(error: Exception) -> str:
    """Says where, but not the exception's text, which could quote a Secret."""
    frames = traceback.extract_tb(error.__traceback__)[-4:]
    places = " < ".join(f"{Path(frame.filename).name}:{frame.lineno}" for frame in reversed(frames))
    return f"undrift failed with {type(error).__name__} at {places}: please report this"
