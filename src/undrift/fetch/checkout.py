"""A repository's files on disk, and the rule that nothing outside them may be read."""

import contextlib
import os
import posixpath
import shutil
import tempfile
import threading
from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from pathlib import Path

from msgspec import Struct

from undrift.tools.rejection import Rejected

MOST_BYTES = 2 << 30
MOST_FILES = 500_000

# No system can open this, and it lies outside every checkout.
_DEAD_END = "/dev/null/leaves-the-repository"
_MOST_IDLE = 4


class Checkout(Struct, frozen=True):
    """A private copy, in which `seal` has left no link that leads out. `root` is a real path."""

    root: Path

    def locate(self, path: str, folder: str = "") -> Path:
        """Resolves `path` from `folder`. Raises RenderError if it leads outside the checkout.

        The path need not exist.
        """
        plain = posixpath.normpath(posixpath.join(folder, path))
        if "\0" in plain or plain.startswith("/") or plain.split("/")[0] == "..":
            raise Rejected(f'the path "{path}" is outside the repository')
        real = Path(os.path.realpath(self.root / plain))
        if not real.is_relative_to(self.root):
            raise Rejected(f'"{plain}" is a symlink that leads outside the repository')
        return real

    def name(self, path: Path) -> str:
        """Gives `path` relative to the root of the repository."""
        return path.relative_to(self.root).as_posix()

    def files(self, folder: Path) -> Iterator[Path]:
        """Yields all files and links below `folder`, in lexical order. It follows no link."""
        for entry in sorted(folder.iterdir(), key=lambda path: os.fsencode(path.name)):
            if entry.is_dir() and not entry.is_symlink():
                yield from self.files(entry)
            else:
                yield entry


def seal(root: Path) -> Checkout:
    """Breaks each link that leaves `root`, so that only the apps that use it fail."""
    root = root.resolve()
    links = [
        path
        for folder, folders, files in os.walk(root)
        for name in (*folders, *files)
        if (path := Path(folder, name)).is_symlink()
    ]
    for link in [link for link in links if _leaves(link, root)]:
        link.unlink()
        link.symlink_to(_DEAD_END)
    return Checkout(root)


def link_or_copy(source: str | Path, copy: str | Path) -> None:
    """Makes a hard link, or a copy on a file system that has none."""
    try:
        os.link(source, copy)
    except OSError:
        shutil.copyfile(source, copy)


def _leaves(link: Path, root: Path) -> bool:
    return link.readlink().is_absolute() or not Path(os.path.realpath(link)).is_relative_to(root)


class Checkouts:
    """Temporary checkouts, shared by the renders that need them. Only a few idle ones are kept."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._guard = threading.Lock()
        self._filling: dict[Hashable, threading.Lock] = {}
        self._users = Counter[Hashable]()
        self._ready: dict[Hashable, Checkout] = {}

    @contextlib.contextmanager
    def lease(self, key: Hashable, fill: Callable[[Path], None]) -> Iterator[Checkout]:
        """Gives the shared checkout of `key`, and makes it if there is none.

        `fill` writes the files into an empty folder. Nobody may change them afterwards.
        """
        with self._guard:
            self._users[key] += 1
            filling = self._filling.setdefault(key, threading.Lock())
        try:
            with filling:
                checkout = self._ready.get(key) or self._fill(fill)
                with self._guard:
                    self._ready.pop(key, None)
                    self._ready[key] = checkout
            yield checkout
        finally:
            self._release(key)

    def _fill(self, fill: Callable[[Path], None]) -> Checkout:
        root = Path(tempfile.mkdtemp(dir=self._folder))
        try:
            fill(root)
            return seal(root)
        except BaseException:
            shutil.rmtree(root, ignore_errors=True)
            raise

    def _release(self, key: Hashable) -> None:
        with self._guard:
            self._users[key] -= 1
            if not self._users[key]:
                del self._users[key], self._filling[key]
            idle = [key for key in self._ready if key not in self._users]
            dropped = [self._ready.pop(key) for key in idle[:-_MOST_IDLE]]
        for checkout in dropped:
            shutil.rmtree(checkout.root, ignore_errors=True)
