"""Commits the files that adopt changed, and nothing else."""

import subprocess
from collections.abc import Sequence
from pathlib import Path

from undrift.adopt.files import Edit
from undrift.adopt.plan import Item
from undrift.model.errors import InputError

_LONGEST_SUBJECT = 72


def require_clean(edits: Sequence[Edit]) -> None:
    """Raises InputError if a commit of these files would take other changes along."""
    roots = {edit.file.root for edit in edits}
    if len(roots) > 1:
        raise InputError("--commit needs all files in one repository: adopt from one at a time")
    for file in (edit.file for edit in edits):
        flags = ("--porcelain", "--ignored", "--untracked-files=all")
        if _git(file.root, "status", *flags, "--", file.name):
            raise InputError(
                f"{file.name} has uncommitted changes: commit them first, or drop --commit"
            )


def require_new_branch(edits: Sequence[Edit], branch: str) -> None:
    """Raises InputError unless `commit` can make this branch."""
    for root in {edit.file.root for edit in edits}:
        # git also takes `@{-1}` here, and prints the branch that it stands for.
        if _git(root, "check-ref-format", "--branch", branch) != branch:
            raise InputError(f'"{branch}" is not the name of a branch: choose another')
        if _git(root, "branch", "--list", "--", branch):
            raise InputError(
                f'the branch "{branch}" exists: choose another, or check it out and pass --commit'
            )


def commit(edits: Sequence[Edit], adopted: Sequence[Item], branch: str | None = None) -> str:
    """Commits the edits. With `branch`, it first makes that from HEAD and switches to it.

    Returns the commit's short name. The user's hooks and signing apply, as for any commit.
    """
    root, names = edits[0].file.root, [edit.file.name for edit in edits]
    try:
        if branch:
            _git(root, "checkout", "--quiet", "-b", branch)
        if new := [edit.file.name for edit in edits if edit.file.is_new]:
            _git(root, "add", "--intent-to-add", "--", *new)
        _git(root, "commit", "--quiet", "--only", "--file=-", "--", *names, stdin=_message(adopted))
    except InputError as error:
        raise InputError(f"the files are written, but not committed: {error}") from None
    return _git(root, "rev-parse", "--short", "HEAD")


def _message(adopted: Sequence[Item]) -> str:
    """Writes the commit message. It names fields, and no value."""
    objects = dict.fromkeys((item.app, item.ref) for item in adopted)
    subject = f"Adopt live changes to {', '.join(str(ref) for _, ref in objects)}"
    if len(subject) > _LONGEST_SUBJECT and len(objects) > 1:
        subject = f"Adopt live changes to {len(objects)} objects"
    lines = [subject]
    for app, ref in objects:
        where = (ref.namespace and f" in {ref.namespace}") + (f", of {app}" if app else "")
        lines += ["", f"{ref}{where}:"]
        for finding in (item.finding for item in adopted if (item.app, item.ref) == (app, ref)):
            by = f" by {', '.join(finding.managers)}" if finding.managers else ""
            lines.append(
                f"- {finding.path}: {finding.type}{by}"
                + (f" at {finding.time}" if finding.time else "")
            )
    return "".join("".join(c if c.isprintable() else " " for c in line) + "\n" for line in lines)


def _git(root: Path, *args: str, stdin: str = "") -> str:
    """Runs git. It keeps the terminal, where signing may ask for a passphrase."""
    command = ["git", "--literal-pathspecs", *args]
    try:
        done = subprocess.run(
            command, cwd=root, input=stdin.encode(), capture_output=True, check=False
        )
    except FileNotFoundError:
        raise InputError("git is not installed: put it on PATH, or drop --commit") from None
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip().splitlines()
        raise InputError(
            f"git {args[0]} failed in {root}: {said[-1] if said else 'it gave no reason'}"
        )
    return done.stdout.decode(errors="replace").strip()
