"""Gets what one render needs, and records each version that it settled on."""

import contextlib
import hashlib
import os
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Literal

from msgspec import Struct

from undrift.fetch.cache import key_of
from undrift.fetch.checkout import Checkout
from undrift.fetch.clone import Clone
from undrift.fetch.commits import write_tree
from undrift.fetch.credentials import Keyring
from undrift.fetch.downloads import Downloads
from undrift.fetch.mirrors import Mirrors
from undrift.fetch.store import Store
from undrift.fetch.urls import DIGEST, Url, parse_url, with_scheme
from undrift.model.errors import RenderError
from undrift.model.once import Once
from undrift.model.regex import regex

_SCHEMES = {
    "git": ("https", "http", "ssh"),
    "chart": ("https", "http", "oci"),
    "artifact": ("oci",),
    "file": ("https", "http"),
}
_CHART_NAME = regex(r"\w[\w.+-]*(/\w[\w.+-]*)*")
_EXACT_VERSION = regex(r"v?\d+\.\d+\.\d+(-[\w.-]+)?(\+[\w.-]+)?")
_REVISION = regex(r"(?!-)[^\x00-\x1f\x7f]{0,1000}")


class Remote(Struct, frozen=True):
    """Something to fetch. `revision` may be a branch or a range, and so may move."""

    type: Literal["git", "chart", "artifact", "file"]
    address: str
    revision: str = ""
    chart: str = ""
    tag_prefix: str = ""
    pass_credentials: bool = False
    # The media type of the layer to take from an artifact, or "" for its first layer.
    layer: str | None = None

    def url(self) -> Url:
        """The checked address.

        Raises RenderError if any part could be taken for an option or a local path.
        """
        if not _REVISION.fullmatch(self.revision):
            raise RenderError(f"{self.revision[:200]!r} is not a revision")
        if self.type == "chart" and not _CHART_NAME.fullmatch(self.chart):
            raise RenderError(f"{self.chart[:200]!r} is not the name of a chart")
        address = with_scheme(self.address) if self.type == "chart" else self.address
        return parse_url(address, *_SCHEMES[self.type])


class Pin(Struct, frozen=True):
    """What a remote stood for: a commit, a chart's version or a digest."""

    remote: Remote
    version: str


class Fetcher(contextlib.ExitStack):
    """Fetches for one thread. The checkouts and folders that it gives last until it is closed.

    A `fresh` fetcher asks each server again and downloads charts again, because a tag or a chart's
    version can be pushed twice. What it gets replaces what the cache holds.
    """

    def __init__(self, store: Store, keyring: Keyring, *, fresh: bool = False) -> None:
        super().__init__()
        self._store, self.keyring, self.limits, self.fresh = store, keyring, store.limits, fresh
        self._mirrors = Mirrors(store.cache, store.limits) if fresh else store.mirrors
        self._downloads = Downloads(store.limits) if fresh else store.downloads
        self._archives = Once[tuple[bytes, bool]]()
        # Those that were found while rendering. A cached render holds only while they stay.
        self.pins: list[Pin] = []

    def folder(self) -> Path:
        return Path(self.enter_context(tempfile.TemporaryDirectory(dir=self._store.scratch)))

    def resolve(self, remote: Remote) -> Pin:
        """Finds what a remote stands for.

        A commit, a digest or an exact version needs no network.
        """
        url, wanted, downloads = remote.url(), remote.revision, self._downloads
        if remote.type == "git":
            version = self._mirrors.resolve(url, self.keyring, wanted, remote.tag_prefix)
        elif remote.type == "file":
            version = hashlib.sha256(downloads.file(url)).hexdigest()
        elif (DIGEST if remote.type == "artifact" else _EXACT_VERSION).fullmatch(wanted):
            version = wanted
        elif remote.type == "chart":
            version = downloads.chart_version(url, self.keyring, remote.chart, wanted or "*")
        else:
            version = downloads.artifact_digest(url, self.keyring, wanted or "latest")
        return Pin(remote, version)

    def follow(self, remote: Remote) -> Pin:
        """Resolves a remote that a file in the repository names, and records it in `pins`."""
        self.pins.append(self.resolve(remote))
        return self.pins[-1]

    def download(self, address: str) -> bytes:
        return self._downloads.file(self.follow(Remote("file", address)).remote.url())

    def checkout(
        self, pin: Pin, *, submodules: bool = True, clone: Clone | None = None
    ) -> Checkout:
        """Checks out a commit, a chart or an artifact. A commit is taken from `clone`, if given."""
        if pin.remote.type != "git":
            from undrift.fetch import archives

            archive, is_chart = self.archive(pin)
            unpack = partial(archives.unpack, archive, describe(pin), is_chart=is_chart)
            return self.lease(key_of(hashlib.sha256(archive).hexdigest(), is_chart), unpack)
        url, commit = pin.remote.url(), pin.version

        def fill(into: Path) -> None:
            if clone:
                inner = write_tree(clone.git_folder, commit, into, self.limits)
            else:
                inner = self._mirrors.extract(url, self.keyring, commit, into)
            if submodules:
                self._mirrors.add_submodules(url, self.keyring, inner, into)

        return self.lease(key_of(identify(pin), submodules), fill)

    def changed_files(self, old: Pin, new: Pin) -> list[str]:
        """The files that differ between two commits of one repository, from its root."""
        key = key_of("changed", identify(old), identify(new))
        if (listing := self._store.cache.get(key)) is None:
            url = new.remote.url()
            listing = self._mirrors.changed_files(url, self.keyring, old.version, new.version)
            self._store.cache.put(key, listing)
        return os.fsdecode(listing).split("\0")[:-1]

    def lease(self, key: str, fill: Callable[[Path], None]) -> Checkout:
        return self.enter_context(self._store.checkouts.lease(key, fill))

    def archive(self, pin: Pin) -> tuple[bytes, bool]:
        """The archive of a chart or an artifact, and whether it is a chart."""
        with self._store.downloading(identify(pin)):
            return self._archives.get(identify(pin), lambda: self._archive(pin))

    def _archive(self, pin: Pin) -> tuple[bytes, bool]:
        from undrift.fetch import archives

        key, remote, keyring = identify(pin), pin.remote, self.keyring
        if not self.fresh and (kept := self._store.cache.get(key)):
            return kept[1:], bool(kept[0])
        url, downloads, passes = remote.url(), self._downloads, remote.pass_credentials
        if remote.type == "artifact":
            archive, is_chart = downloads.artifact(url, keyring, pin.version, remote.layer)
        else:
            archive = downloads.chart(
                url, keyring, remote.chart, pin.version, pass_credentials=passes
            )
            is_chart = True
        # A proxy's error page must not be kept as a chart.
        archives.check(archive, describe(pin))
        self._store.cache.put(key, bytes([is_chart]) + archive)
        return archive, is_chart


def identify(pin: Pin) -> str:
    """A key that is equal for two pins of the same content."""
    remote = pin.remote
    return key_of(remote.type, remote.url().identity, remote.chart, remote.layer, pin.version)


def describe(pin: Pin) -> str:
    return f"{pin.remote.chart or pin.remote.url()} {pin.version}"
