"""What all the apps of a run share: the cache, the temporary files and each server's answers."""

import shutil
import tempfile
import weakref
from pathlib import Path

from undrift.fetch.cache import Cache
from undrift.fetch.checkout import Checkouts
from undrift.fetch.downloads import Downloads
from undrift.fetch.mirrors import Mirrors
from undrift.model.errors import RenderError
from undrift.model.policy import ArgoCD
from undrift.tools.process import Limits


class Store:
    """Thread-safe. Its temporary files go when it is closed, or at exit."""

    def __init__(self, policy: ArgoCD) -> None:
        self.limits = Limits(seconds=policy.timeout_seconds)
        try:
            self.scratch = Path(tempfile.mkdtemp(prefix="undrift-")).resolve()
        except OSError as error:
            raise RenderError(f"cannot make a temporary folder: {error}: set TMPDIR") from None
        self.close = weakref.finalize(self, shutil.rmtree, self.scratch, ignore_errors=True)
        self.cache = Cache(policy.cache_megabytes << 20, self.scratch / "cache")
        self.checkouts = Checkouts(self.scratch)
        self.refresh()

    def refresh(self) -> None:
        """Forgets what branches, tags and version ranges stood for."""
        self.mirrors = Mirrors(self.cache, self.limits)
        self.downloads = Downloads(self.limits)
