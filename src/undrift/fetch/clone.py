"""The user's own clone, which is read and never changed."""

import os
import shutil
from pathlib import Path

from undrift.fetch import git
from undrift.fetch.checkout import Checkout, seal
from undrift.fetch.commits import find_commit
from undrift.fetch.urls import try_url
from undrift.model.errors import InputError, RenderError
from undrift.tools.process import Limits, ToolFailed


class Clone:
    """The repository that holds `folder`. Raises InputError if there is none."""

    def __init__(self, folder: str | Path, limits: Limits) -> None:
        self._limits = limits
        try:
            said = git.run_git(
                Path(folder), limits, "rev-parse", "--show-toplevel", "--absolute-git-dir"
            )
        except RenderError as error:
            raise InputError(f"--checkout {folder} is not a Git clone: {error}") from None
        self.root, self.git_folder = map(Path, os.fsdecode(said).splitlines())
        # Both as written and as `insteadOf` rewrites them.
        remotes = self._ask("remote", "-v") + self._ask(
            "config", "--get-regexp", r"^remote\..*\.url$"
        )
        urls = (try_url(word) for word in remotes.split())
        self._remotes = {(url.host, url.repository) for url in urls if url}
        # With no remote on a server, as in a clone of a local mirror, only names are left to go by.
        local = [self.root.name, *(word for word in remotes.split() if "/" in word)]
        places = [] if self._remotes else local
        self._names = {Path(place).name.lower().removesuffix(".git") for place in places}

    def is_of(self, address: str) -> bool:
        """Whether it is a clone of that repository. An SSH remote matches the HTTPS address too."""
        url = try_url(address)
        return url is not None and (
            (url.host, url.repository) in self._remotes or Path(url.repository).name in self._names
        )

    def resolve(self, revision: str, tag_prefix: str = "") -> str | None:
        refs = git.parse_refs(self._ask("show-ref", "--dereference").encode(errors="replace"))
        return (
            git.pick_commit(refs, revision, tag_prefix)
            or find_commit(self.git_folder, revision, self._limits)
            or refs.get(f"refs/remotes/origin/{revision}")
        )

    def copy(self, into: Path) -> None:
        """Copies what a commit of everything would hold: no ignored file, and no `.git`."""
        _copy_files(self.root, into, self._limits)

    def scratch_copy(self, into: Path) -> Checkout:
        """Makes a sealed copy in which edits can be tried. Raises InputError."""
        try:
            self.copy(into)
        except OSError as error:
            raise InputError(f"cannot copy {self.root}: {error.strerror}") from None
        return seal(into)

    def _ask(self, *args: str) -> str:
        try:
            return os.fsdecode(git.run_git(self.root, self._limits, *args))
        except ToolFailed:  # Git fails when it has nothing to list.
            return ""


def _copy_files(root: Path, into: Path, limits: Limits) -> None:
    listing = git.run_git(
        root, limits, "ls-files", "-z", "--cached", "--others", "--exclude-standard"
    )
    for name in dict.fromkeys(os.fsdecode(listing).split("\0")[:-1]):
        source, copy = root / name, into / name
        # Git still lists the files of a folder that a link has replaced.
        if source.parent.resolve() != source.parent:
            continue
        if source.is_symlink() or source.is_file():
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, copy, follow_symlinks=False)
        elif (source / ".git").exists():
            _copy_files(source, copy, limits)
