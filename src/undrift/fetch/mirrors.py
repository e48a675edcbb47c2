"""Git repositories, mirrored in the cache. Each is asked for its refs once, and fetched once."""

import contextlib
import os
import shutil
from collections import Counter
from pathlib import Path

import msgspec

from undrift.fetch import git
from undrift.fetch.cache import Cache, key_of
from undrift.fetch.commits import Submodule, find_commit, offline, write_tree
from undrift.fetch.credentials import Keyring
from undrift.fetch.urls import Url, parse_url
from undrift.model.errors import RenderError
from undrift.model.once import Once
from undrift.tools.process import Limits, ToolFailed
from undrift.tools.rejection import reworded

_ALL_REFS = ("+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")
_DEEPEST_SUBMODULE = 5


class Mirrors:
    """Resolves revisions, and writes out commits.

    It keeps the answers for as long as it lives, so make a new one to see new commits.
    """

    def __init__(self, cache: Cache, limits: Limits) -> None:
        self._cache, self._limits = cache, limits
        self._refs, self._fetches = Once[dict[str, str]](), Once[None]()
        self._short = Once[str]()
        # A mirror that was made anew must be fetched anew.
        self._rebuilds = Counter[Path]()

    def resolve(self, url: Url, keyring: Keyring, revision: str, tag_prefix: str = "") -> str:
        """Finds the commit of a revision. A full hash needs no network."""
        if git.FULL_SHA.fullmatch(revision.lower()):
            return revision.lower()
        if commit := git.pick_commit(self._list(url, keyring), revision, tag_prefix):
            return commit
        if not git.SHORT_SHA.fullmatch(revision):
            raise git.UnknownRef(url, revision)

        def lengthen() -> str:
            with self._mirror(url) as mirror:
                return self._obtain(mirror, url, keyring, revision)

        return self._short.get((url.identity, revision), lengthen)

    def extract(self, url: Url, keyring: Keyring, commit: str, into: Path) -> list[Submodule]:
        """Writes the commit's own files into an empty folder, and returns its submodules."""
        with self._mirror(url) as mirror:
            self._obtain(mirror, url, keyring, commit)
            try:
                return write_tree(mirror, commit, into, self._limits)
            except ToolFailed:
                self._rebuild(mirror)
                self._obtain(mirror, url, keyring, commit)
                return write_tree(mirror, commit, into, self._limits)

    def changed_files(self, url: Url, keyring: Keyring, old: str, new: str) -> bytes:
        """The names of the files that differ between two commits, each ended by a zero byte."""
        with self._mirror(url) as mirror:
            commits = [self._obtain(mirror, url, keyring, commit) for commit in (old, new)]
            args = ("diff-tree", "-r", "-z", "--name-only", "--no-renames", *commits)
            return git.run_git(mirror, self._limits, *args, env=offline(mirror))

    def add_submodules(
        self, url: Url, keyring: Keyring, submodules: list[Submodule], into: Path, depth: int = 0
    ) -> None:
        for submodule in submodules:
            place = into / submodule.path
            try:
                if depth >= _DEEPEST_SUBMODULE:
                    raise RenderError("submodules are nested too deeply")
                if place.resolve() != into.resolve() / submodule.path:
                    raise RenderError("its folder is a symlink")
                address = _submodule_url(url, submodule.address)
                inner = self.extract(address, keyring, submodule.commit, place)
                self.add_submodules(address, keyring, inner, place, depth + 1)
            except RenderError as error:
                raise reworded(error, f"the submodule {submodule.path}: {error}") from None

    def _list(self, url: Url, keyring: Keyring) -> dict[str, str]:
        credentials = keyring.find(url)

        def ask() -> dict[str, str]:
            with git.reaching(url, credentials) as env:
                said = git.run_git(Path("/"), self._limits, "ls-remote", "--", url.text, env=env)
            return git.parse_refs(said)

        return self._refs.get((url.identity, credentials), ask)

    def _mirror(self, url: Url) -> contextlib.AbstractContextManager[Path]:
        return self._cache.folder(key_of("git", url.identity))

    def _obtain(self, mirror: Path, url: Url, keyring: Keyring, sha: str) -> str:
        """Fetches the commit if the mirror lacks it, and returns its full hash."""
        if commit := find_commit(mirror, sha, self._limits):
            return commit
        if not mirror.is_dir():
            self._rebuild(mirror)
        key = (url.identity, keyring.find(url), self._rebuilds[mirror])
        self._fetches.get(key, lambda: self._fetch_all(mirror, url, keyring))
        if commit := find_commit(mirror, sha, self._limits):
            return commit
        if git.FULL_SHA.fullmatch(sha):  # It may be on no branch, as that of a pull request is.
            with contextlib.suppress(ToolFailed):
                self._fetch(mirror, url, keyring, f"{sha}:refs/undrift/{sha}")
        if commit := find_commit(mirror, sha, self._limits):
            return commit
        raise git.UnknownRevision(url, sha)

    def _fetch_all(self, mirror: Path, url: Url, keyring: Keyring) -> None:
        try:
            self._fetch(mirror, url, keyring, *_ALL_REFS)
        except ToolFailed:
            self._list(url, keyring)  # If the server answers, the fault is in the mirror.
            self._rebuild(mirror)
            self._fetch(mirror, url, keyring, *_ALL_REFS)

    def _fetch(self, mirror: Path, url: Url, keyring: Keyring, *refs: str) -> None:
        flags = ("--quiet", "--prune", "--no-tags", "--no-recurse-submodules")
        with git.reaching(url, keyring.find(url)) as env:
            env["GIT_DIR"] = str(mirror)
            git.run_git(mirror, self._limits, "fetch", *flags, "--", url.text, *refs, env=env)

    def _rebuild(self, mirror: Path) -> None:
        if mirror.is_file():
            mirror.unlink()
        shutil.rmtree(mirror, ignore_errors=True)
        git.run_git(mirror.parent, self._limits, "init", "--quiet", "--bare", "--template=", mirror)
        self._rebuilds[mirror] += 1


def _submodule_url(parent: Url, address: str) -> Url:
    """Resolves a submodule's address. A relative one shares the login in its parent's address."""
    if not address.startswith(("./", "../")):
        return parse_url(address, "https", "http", "ssh")
    start = parent.text.removesuffix(parent.path)
    path = os.path.normpath(f"{parent.path}/{address}")
    url = parse_url(start + path, parent.scheme)
    return msgspec.structs.replace(url, login=parent.login)
