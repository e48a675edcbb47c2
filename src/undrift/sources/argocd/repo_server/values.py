"""Finds the files that an Application's `valueFiles` and `fileParameters` name."""

import posixpath
import re
from pathlib import Path

from msgspec import Struct

from undrift.fetch.checkout import Checkout
from undrift.model import globs
from undrift.model.errors import RenderError
from undrift.sources.argocd.repo_server.job import Job
from undrift.tools.redact import without_userinfo
from undrift.tools.rejection import Rejected

_SCHEME = re.compile(r"([A-Za-z][A-Za-z0-9+.-]*)://")
_GLOB = re.compile(r"[*?\[]")


class ValueFile(Struct, frozen=True):
    """A file of Helm values.

    `name` counts from the root of `checkout`. With no checkout, it is a URL.
    """

    name: str
    checkout: Checkout | None = None

    @property
    def path(self) -> Path | None:
        return self.checkout.locate(self.name) if self.checkout else None

    def read(self, job: Job) -> bytes:
        path = self.path
        if path is None:
            return job.fetcher.download(self.name)
        if not path.is_file():
            raise Rejected(f"the file {self.name} is not in the repository")
        return path.read_bytes()


def value_files(job: Job) -> list[ValueFile]:
    """The app's value files, in rising precedence. No glob matches a file that is listed by name.

    Of a file that is listed twice, Argo CD keeps the first mention since 3.4. Before, it gave both
    to helm, where the last one wins.
    """
    helm = job.source.helm
    listed = [find(job, entry) for entry in helm.value_files]
    files = []
    for file in listed:
        if file.checkout and _GLOB.search(file.name):
            found = _expand(file.checkout, file.name)
            if not found and not helm.ignore_missing_value_files:
                raise Rejected(f"no value file matches {file.name}")
            files += [match for match in found if match not in listed]
        elif not (helm.ignore_missing_value_files and file.path and not file.path.exists()):
            files.append(file)
    if job.settings.is_before(3, 4):
        return list(dict.fromkeys(reversed(files)))[::-1]
    return list(dict.fromkeys(files))


def find(job: Job, entry: str) -> ValueFile:
    first, _, rest = entry.partition("/")
    if first.startswith("$") and first[1:] in job.refs:
        checkout, folder, path = job.refs[first[1:]](), "", job.expand(rest).lstrip("/")
    elif first.startswith("$") and not job.expand(first):
        raise RenderError(f"{entry} names no source: give one `ref: {first[1:]}`")
    elif scheme := _SCHEME.match(path := job.expand(entry)):
        if scheme[1] not in job.settings.value_file_schemes or scheme[1] not in ("http", "https"):
            raise RenderError(
                f"the value file {without_userinfo(path)} is not allowed: only http and https can "
                "be, by helm.valuesFileSchemes; for a Helm plugin, pass --argocd-server"
            )
        return ValueFile(path)
    else:
        checkout, folder = job.checkout, "" if path.startswith("/") else job.folder_name
        path = path.lstrip("/")
    checkout.locate(path, folder)
    return ValueFile(posixpath.normpath(posixpath.join(folder, path)), checkout)


def _expand(checkout: Checkout, pattern: str) -> list[ValueFile]:
    start = re.split(r"[*?\[{]", pattern)[0].rpartition("/")[0]
    folder = checkout.locate(start)
    if not folder.is_dir():
        return []
    # A folder's own files come before those of the folders in it.
    inner = sorted(
        (path.relative_to(folder) for path in checkout.files(folder)),
        key=lambda path: (path.parts[:-1], path.name),
    )
    names = (posixpath.join(start, path.as_posix()) for path in inner)
    return [ValueFile(name, checkout) for name in names if globs.matches_path(pattern, name)]
