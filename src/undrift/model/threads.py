"""How a part that needs threads gets them from whoever supervises it."""

import threading
from collections.abc import Callable
from typing import Protocol


class Spawner(Protocol):
    def spawn(self, name: str, work: Callable[[], None]) -> threading.Thread:
        """Runs `work` in a new thread. The supervisor handles whatever it raises."""
