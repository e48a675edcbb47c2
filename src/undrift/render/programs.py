"""Finds the helm of a given major version, and gives every tool an environment of its own."""

import contextlib
import os
import re
import shutil
from pathlib import Path

from msgspec import Struct

from undrift.fetch.fetcher import Fetcher
from undrift.model.errors import RenderError
from undrift.model.once import Once
from undrift.model.regex import regex
from undrift.tools.process import run

_HELMS = ("helm", "helm4", "helm3")
# Version managers need the home folder and their own variables to find a program.
_INHERITED = regex(
    r"PATH|HOME|TMPDIR|SSL_CERT_(FILE|DIR)|(?i:(https?|no)_proxy)|(XDG|ASDF|MISE|AQUA)_.*"
)
# Many renders run at once, so Go's parallel garbage collector only takes cores from the others.
_GO_RUNTIME = {"GOMAXPROCS": "1", "GOGC": "200"}


class Helm(Struct, frozen=True):
    """An installed helm. `major` is None if it does not state its version."""

    path: str
    major: int | None


class HelmFinder:
    """Finds the helm to run. It is thread-safe, and runs no program until it is asked to find one.

    Helm 3 and 4 give different output for some charts, so it prefers the deployer's `major`
    version. None takes any version. `path` is the user's own choice of program.
    """

    def __init__(self, major: int | None = None, path: str = "") -> None:
        self.major, self._path = major, path
        self._found = Once[Helm]()

    def fingerprint(self) -> object:
        """Gives a value that changes when `find` could give another program. It runs none."""
        return self.major, [fingerprint(name) for name in self._names()]

    def find(self, fetcher: Fetcher) -> Helm:
        """The helm of the wanted version, or else any other. Raises RenderError for none."""
        return self._found.get(None, lambda: self._search(fetcher))

    def _names(self) -> list[str]:
        if self._path:
            return [os.path.expanduser(self._path)]  # noqa: PTH111 (a bare name is for PATH)
        return sorted(_HELMS, key=lambda name: name != f"helm{self.major}")

    def _search(self, fetcher: Fetcher) -> Helm:
        others = []
        for found in filter(None, map(shutil.which, self._names())):
            path = str(Path(found).absolute())
            helm = Helm(path, _major_of(path, fetcher) if self.major else None)
            if helm.major == self.major:
                return helm
            others.append(helm)
        if others:
            return others[0]
        if self._path:
            raise RenderError(f"the policy names {self._path} as helm, but that is no program")
        raise RenderError("helm is not installed: put it on PATH")


def _major_of(path: str, fetcher: Fetcher) -> int | None:
    with contextlib.suppress(RenderError):
        command = [path, "version", "--short"]
        said = run("helm version", command, fetcher.limits, env=tool_environment(fetcher))
        if found := re.match(rb"v?(\d+)\.", said):
            return int(found[1])
    return None


def fingerprint(program: str) -> tuple[str, int, int] | None:
    """Gives a value that changes when the program is upgraded, without running it."""
    with contextlib.suppress(OSError):
        if found := shutil.which(program):
            facts = Path(found).stat()
            return os.path.realpath(found), facts.st_size, facts.st_mtime_ns
    return None


def tool_environment(fetcher: Fetcher) -> dict[str, str]:
    """An environment with none of the user's credentials, clusters or Helm plugins, and no git."""
    home = str(fetcher.folder())
    return {name: value for name, value in os.environ.items() if _INHERITED.fullmatch(name)} | {
        "HELM_CONFIG_HOME": home,
        "HELM_CACHE_HOME": home,
        "HELM_DATA_HOME": home,
        "DOCKER_CONFIG": home,
        "KUBECONFIG": os.devnull,
        "GIT_ALLOW_PROTOCOL": "none",
        "TZ": "UTC",
        **_GO_RUNTIME,
    }
