"""Renders many apps at once."""

import contextlib
import os
from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor

from undrift.tools import process

# Enough to keep the cores busy while some apps wait for the network.
_WORKERS = min(16, (os.cpu_count() or 1) + 4)


@contextlib.contextmanager
def render_pool() -> Iterator[Executor]:
    """Gives a thread pool. After Ctrl-C it drops its queue, and ends the tools that are running."""
    pool = ThreadPoolExecutor(_WORKERS, "undrift-render")
    try:
        yield pool
    except (KeyboardInterrupt, SystemExit):
        pool.shutdown(wait=False, cancel_futures=True)
        process.stop_all()
        raise
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
