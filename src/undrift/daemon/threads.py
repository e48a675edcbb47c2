"""The daemon's threads. If one dies the daemon ends, because its report would go stale unseen."""

import threading
from collections.abc import Callable

from undrift.daemon.logs import log
from undrift.model.errors import bug


class Threads:
    """A `Spawner`. When a thread raises, `crash` says where, and `stopping` is set."""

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
