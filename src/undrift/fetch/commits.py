"""Finds a commit in a repository on disk, and writes out its files. It needs no network."""

import os
import tempfile
from pathlib import Path

from msgspec import Struct

from undrift.fetch import git
from undrift.fetch.checkout import MOST_BYTES, MOST_FILES
from undrift.model.errors import RenderError
from undrift.tools.process import Limits, ToolFailed


class Submodule(Struct, frozen=True):
    path: str
    address: str
    commit: str


def offline(git_folder: Path, **variables: str) -> dict[str, str]:
    """An environment without the user's settings, whose filters a `.gitattributes` could call."""
    unset = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    return git.environment(GIT_DIR=str(git_folder), **unset, **variables)


def find_commit(git_folder: Path, revision: str, limits: Limits) -> str | None:
    if not git_folder.is_dir() or revision.startswith("-"):
        return None
    args = ("rev-parse", "--verify", "--quiet", f"{revision}^{{commit}}")
    try:
        return git.run_git(git_folder, limits, *args, env=offline(git_folder)).decode().strip()
    except ToolFailed:
        return None


def write_tree(git_folder: Path, commit: str, into: Path, limits: Limits) -> list[Submodule]:
    """Writes the files of a commit, and leaves the repository as it is."""
    with tempfile.TemporaryDirectory(prefix="undrift-") as scratch:
        env = offline(git_folder, GIT_INDEX_FILE=f"{scratch}/index", GIT_WORK_TREE=str(into))
        listing = git.run_git(into, limits, "ls-tree", "-r", "-l", "-z", commit, env=env)
        entries = [os.fsdecode(line).split("\t", 1) for line in listing.split(b"\0") if line]
        facts = [(*head.split(), path) for head, path in entries]
        size = sum(int(size) for *_, size, _ in facts if size.isdigit())
        if size > MOST_BYTES or len(facts) > MOST_FILES:
            raise RenderError(
                f"the commit is larger than {MOST_BYTES >> 30} GiB or has too many files"
            )
        git.run_git(into, limits, "read-tree", commit, env=env)
        git.run_git(into, limits, "checkout-index", "--all", "--force", env=env)
        links = {path: sha for _, kind, sha, _, path in facts if kind == "commit"}
        if not links or not any(path == ".gitmodules" for *_, path in facts):
            return []
        settings_of = ("config", "--no-includes", "-z", "-l", f"--blob={commit}:.gitmodules")
        declared = git.run_git(into, limits, *settings_of, env=env)
    pairs = (os.fsdecode(entry).partition("\n") for entry in declared.split(b"\0"))
    settings = {key: value for key, _, value in pairs}
    return [
        Submodule(path, settings.get(f"{key.removesuffix('path')}url", ""), links.pop(path))
        for key, path in settings.items()
        if key.endswith(".path") and path in links
    ]
