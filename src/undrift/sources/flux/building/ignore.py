"""Which files source-controller leaves out of an artifact.

The syntax is that of `.gitignore`, but each file is judged alone: `!` brings one back even from a
folder that is ignored.
"""

from collections.abc import Iterator, Mapping, Sequence

from msgspec import Struct

from undrift.sources.flux.building import go_globs

IGNORE_FILE = ".sourceignore"

Parts = tuple[str, ...]

_ALWAYS = ".git/ .gitignore .gitmodules .gitattributes"
# These are dropped only if the source has no pattern of its own.
_BY_DEFAULT = """
    *.jpg *.jpeg *.gif *.png *.wmv *.flv *.tar.gz *.zip
    .github/ .circleci/ .travis.yml .gitlab-ci.yml appveyor.yml .drone.yml cloudbuild.yaml
    codeship-services.yml codeship-steps.yml .goreleaser.yml .sops.yaml .flux.yaml
"""


class _Pattern(Struct, frozen=True):
    # The folder of the ignore file that it is in.
    folder: Parts
    globs: Parts
    negated: bool
    folders_only: bool

    def matches(self, path: Parts, is_folder: bool) -> bool:
        inner = path[len(self.folder) :]
        if not inner or path[: len(self.folder)] != self.folder:
            return False
        # With no slash in it, a pattern matches at any depth.
        rest = _after(self.globs if len(self.globs) > 1 else ("**", *self.globs), inner)
        return rest is not None and (bool(rest) or is_folder or not self.folders_only)


class IgnoreRules:
    """The rules of an artifact's ignore files, given as text by folder, and of `spec.ignore`."""

    def __init__(self, files: Mapping[Parts, str], extra: str) -> None:
        own = [p for folder in sorted(files) for p in _parse(files[folder].splitlines(), folder)]
        own += _parse(extra.splitlines())
        self._patterns = [*_parse(_ALWAYS.split()), *(own or _parse(_BY_DEFAULT.split()))]

    def ignores(self, path: Parts, *, is_folder: bool = False) -> bool:
        """Whether the path is left out. The last pattern that matches it decides."""
        matching = (each for each in reversed(self._patterns) if each.matches(path, is_folder))
        return not next((each.negated for each in matching), True)


def _parse(lines: Sequence[str], folder: Parts = ()) -> Iterator[_Pattern]:
    for line in lines:
        if line.strip() and not line.startswith("#"):
            text = (line if line.endswith("\\ ") else line.rstrip(" ")).removeprefix("!")
            globs = tuple(text.removesuffix("/").split("/"))
            yield _Pattern(folder, globs, line.startswith("!"), text.endswith("/"))


def _after(globs: Parts, path: Parts) -> Parts | None:
    """What is left of `path` below the part that `globs` match. None if they match no part."""
    at, skips = 0, False
    for glob in globs:
        if glob in ("", "**"):
            skips = bool(glob)
            continue
        places = range(at, len(path) if skips else min(at + 1, len(path)))
        found = next((i for i in places if go_globs.matches(glob, path[i])), None)
        if found is None:
            return None
        at, skips = found + 1, False
    return path[at:] if at or globs == ("**", "**") else None
