"""The interface by which a component asks its supervisor for a thread."""

import threading
from collections.abc import Callable
from typing import Protocol


class Spawner(Protocol):
    def spawn(self, name: str, work: Callable[[], None]) -> threading.Thread:
        """Runs `work` in a new thread. The supervisor handles whatever it raises."""
