"""What all the apps of a run share: the cache, the temporary files and each server's answers."""

import shutil
import tempfile
import threading
import weakref
from pathlib import Path
from typing import Protocol

from undrift.fetch.cache import Cache
from undrift.fetch.checkout import Checkouts
from undrift.fetch.downloads import Downloads
from undrift.fetch.mirrors import Mirrors
from undrift.model.errors import RenderError
from undrift.tools.process import Limits


class FetchPolicy(Protocol):
    """The part of the policy that bounds fetching and rendering."""

    @property
    def timeout_seconds(self) -> float: ...

    @property
    def cache_megabytes(self) -> int: ...


class Store:
    """The cache, checkouts and downloads of one run.

    Thread-safe. Its temporary files go when it is closed, or at exit.
    """

    def __init__(self, policy: FetchPolicy) -> None:
        self.limits = Limits(seconds=policy.timeout_seconds)
        try:
            self.scratch = Path(tempfile.mkdtemp(prefix="undrift-")).resolve()
        except OSError as error:
            raise RenderError(f"cannot make a temporary folder: {error}: set TMPDIR") from None
        self._remove = weakref.finalize(self, shutil.rmtree, self.scratch, ignore_errors=True)
        self.cache = Cache(policy.cache_megabytes << 20, self.scratch / "cache")
        self.checkouts = Checkouts(self.scratch)
        self._locks: dict[str, threading.Lock] = {}
        self.refresh()

    def close(self) -> None:
        self._remove()

    def downloading(self, key: str) -> threading.Lock:
        """A lock for one archive, so that the apps that share it wait for one download."""
        return self._locks.setdefault(key, threading.Lock())

    def refresh(self) -> None:
        """Forgets what branches, tags and version ranges stood for."""
        self.mirrors = Mirrors(self.cache, self.limits)
        self.downloads = Downloads(self.limits)
