"""Runs git so that an address or a repository cannot make it run anything else."""

import contextlib
import os
import re
import shlex
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path

from undrift.fetch import semver
from undrift.fetch.credentials import Credentials
from undrift.fetch.urls import Url
from undrift.model.errors import RenderError
from undrift.model.regex import regex
from undrift.tools.process import Limits, ToolFailed, run
from undrift.tools.redact import without_secrets
from undrift.tools.rejection import Rejected

FULL_SHA = regex(r"[0-9a-f]{40}")
SHORT_SHA = regex(r"[0-9a-f]{7,39}")

# Git sets the first few for its hooks, and the last print credentials.
_FOREIGN = regex(
    r"GIT_(DIR|WORK_TREE|INDEX_FILE|OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES|COMMON_DIR"
    r"|NAMESPACE|PREFIX|QUARANTINE_PATH|TRACE.*|CURL_VERBOSE)"
)
_SETTINGS = (
    ("core.hooksPath", os.devnull),
    ("core.fsmonitor", "false"),
    ("gc.autoDetach", "false"),
    ("maintenance.autoDetach", "false"),
    ("fetch.unpackLimit", "1"),
)
# The login travels in the environment, which other users cannot read.
_HELPER = (
    '!f() { test "$1" != get || printf "username=%s\\npassword=%s\\n" '
    '"$UNDRIFT_GIT_USERNAME" "$UNDRIFT_GIT_PASSWORD"; }; f'
)


def run_git(
    folder: Path, limits: Limits, *args: str | Path, env: Mapping[str, str] | None = None
) -> bytes:
    """Runs git. It has no network, unless `env` is from `reaching`."""
    return run(f"git {args[0]}", ["git", *args], limits, cwd=folder, env=env or environment())


def environment(*settings: tuple[str, str], **variables: str) -> dict[str, str]:
    env = {name: value for name, value in os.environ.items() if not _FOREIGN.fullmatch(name)}
    own = env.get("GIT_CONFIG_COUNT", "")
    count = int(own) if own.isdecimal() else 0
    for key, value in (*_SETTINGS, *settings):
        env |= {f"GIT_CONFIG_KEY_{count}": key, f"GIT_CONFIG_VALUE_{count}": value}
        count += 1
    fixed = {"GIT_TERMINAL_PROMPT": "0", "GIT_ALLOW_PROTOCOL": "none", "LC_ALL": "C"}
    return env | fixed | {"GIT_CONFIG_COUNT": str(count)} | variables


@contextlib.contextmanager
def reaching(url: Url, credentials: Credentials) -> Iterator[dict[str, str]]:
    """Gives the environment in which git may talk to `url`, and keeps its errors free of secrets.

    With no login in `credentials`, the user's own git settings apply.
    """
    with tempfile.TemporaryDirectory(prefix="undrift-") as name:
        variables = {"GIT_ALLOW_PROTOCOL": "https:http:ssh"}
        if url.scheme == "ssh":
            settings, variables = [], variables | _ssh(credentials, Path(name))
        else:
            settings = _https(url, credentials, Path(name))
            variables["UNDRIFT_GIT_USERNAME"] = credentials.username or "x-access-token"
            variables["UNDRIFT_GIT_PASSWORD"] = credentials.password
        if credentials.proxy:
            variables |= dict.fromkeys(("http_proxy", "https_proxy"), credentials.proxy)
            variables["no_proxy"] = credentials.no_proxy
        try:
            yield environment(*settings, **variables)
        except ToolFailed as failure:
            said = without_secrets(failure.said, credentials.secrets)
            if re.search("could not read (Username|Password)|Authentication failed", said):
                said = "access was refused: check the repository's Secret, or your git login"
            raise ToolFailed(f"reading {url}", said, failure.status) from None


def _https(url: Url, credentials: Credentials, folder: Path) -> list[tuple[str, str]]:
    settings, http = [], f"http.{url.origin}"
    if credentials.token:
        header = f"Authorization: {credentials.authorization}"
        settings += [(f"{http}.extraHeader", header), ("http.followRedirects", "false")]
    elif credentials.authorization:
        # The empty entry puts the user's helpers aside, which would save the password.
        settings += [("credential.helper", ""), (f"credential.{url.origin}.helper", _HELPER)]
    if credentials.insecure:
        settings.append((f"{http}.sslVerify", "false"))
    for name, pem in (
        ("sslCAInfo", credentials.authorities),
        ("sslCert", credentials.client_certificate),
        ("sslKey", credentials.client_key),
    ):
        if pem:
            settings.append((f"{http}.{name}", _saved(folder / name, pem)))
    return settings


def _ssh(credentials: Credentials, folder: Path) -> dict[str, str]:
    if not credentials.ssh_key:
        return {}
    key = _saved(folder / "key", credentials.ssh_key)
    command = ["ssh", "-i", key, "-o", "IdentitiesOnly=yes", "-o", "BatchMode=yes"]
    if credentials.insecure:
        command += ["-o", "StrictHostKeyChecking=no", "-o", f"UserKnownHostsFile={os.devnull}"]
    elif credentials.known_hosts:
        hosts = _saved(folder / "known_hosts", credentials.known_hosts)
        command += ["-o", f"GlobalKnownHostsFile={hosts}"]
    return {"GIT_SSH_COMMAND": shlex.join(command)}


def _saved(path: Path, text: str) -> str:
    path.touch(mode=0o600)
    path.write_text(f"{text}\n")
    return str(path)


def parse_refs(listing: bytes) -> dict[str, str]:
    """Maps each ref's name to its commit, from lines that hold a hash and a name."""
    lines = (line.split() for line in listing.decode(errors="replace").splitlines())
    pairs = sorted((line[1], line[0]) for line in lines if len(line) == 2)
    return {name.removesuffix("^{}"): sha for name, sha in pairs if FULL_SHA.fullmatch(sha)}


def pick_commit(refs: Mapping[str, str], revision: str, tag_prefix: str = "") -> str | None:
    """Finds the commit for a version constraint, a branch, a tag or a full ref name."""
    start = f"refs/tags/{tag_prefix}"
    constraint = revision.removeprefix(tag_prefix)
    if semver.is_constraint(constraint):
        tags = [name.removeprefix(start) for name in refs if name.startswith(start)]
        if tag := semver.highest(constraint, tags):
            return refs[start + tag]
    names = (revision or "HEAD", f"refs/heads/{revision}", f"refs/tags/{revision}")
    prefixed = start + revision
    # An exact version means the tag with the prefix, though a tag without it may exist too.
    is_pinned = bool(tag_prefix) and semver.is_version(revision)
    return next(
        (refs[n] for n in ((prefixed,) if is_pinned else (*names, prefixed)) if n in refs), None
    )


class UnknownRevision(RenderError):
    """The repository was read, and has no such revision."""

    def __init__(self, repository: object, revision: str) -> None:
        super().__init__(f'{repository} has no revision "{revision[:200] or "HEAD"}"')


class UnknownRef(UnknownRevision, Rejected):
    """The server's own list lacks the branch or tag. A commit, by contrast, may fail to arrive."""
