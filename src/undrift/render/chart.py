"""A chart's files, held in memory so that helm only ever sees a checked copy."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path, PurePosixPath

from undrift.fetch import archives
from undrift.fetch.checkout import Checkout
from undrift.model import globs
from undrift.model.errors import RenderError

# Content by path within the chart.
Files = dict[str, bytes]

_DEEPEST_SUBCHART = 8
_MOST_FILES = 50_000
_OUTSIDE_REFERENCE = re.compile(rb'"\$(?:ref|dynamicRef|recursiveRef)"\s*:\s*"(?!#)|\\u00[2-7]')
_OWN_METASCHEMA = re.compile(rb'"\$schema"\s*:\s*"(?!https?://json-schema\.org/)')


def read_chart(checkout: Checkout, folder: Path) -> Files:
    """Reads a chart's folder. It follows links, as helm does, but only within the checkout."""
    files: Files = {}
    size, visited, waiting = 0, 0, [("", folder, {folder})]
    while waiting:
        prefix, current, ancestors = waiting.pop()
        for entry in current.iterdir():
            real = checkout.locate(checkout.name(entry)) if entry.is_symlink() else entry
            visited += 1
            size += real.stat().st_size if real.is_file() else 0
            if size > archives.MOST_UNPACKED_BYTES or visited > _MOST_FILES:
                raise RenderError(f"the chart in {checkout.name(folder)} is too large")
            if real.is_file():
                files[prefix + entry.name] = real.read_bytes()
            elif real.is_dir() and real not in ancestors:
                waiting.append((f"{prefix}{entry.name}/", real, ancestors | {real}))
    return files


def write_chart(files: Files, into: Path) -> None:
    for name, content in files.items():
        (into / name).parent.mkdir(parents=True, exist_ok=True)
        (into / name).write_bytes(content)


def refers_outside(files: Files) -> bool:
    """Whether validating its values could make helm open another file or an address."""
    schemas = (content for name, content in all_files(files) if name.endswith("values.schema.json"))
    return any(_OUTSIDE_REFERENCE.search(s) or _OWN_METASCHEMA.search(s) for s in schemas)


def all_files(files: Files, depth: int = 0) -> Iterator[tuple[str, bytes]]:
    """Yields each file of the chart, including those inside packed subcharts."""
    for name, content in files.items():
        if _is_subchart(name, depth):
            yield from all_files(dict(archives.members(content, name)), depth + 1)
        else:
            yield name, content


def with_each_file(files: Files, change: Callable[[str, bytes], bytes], depth: int = 0) -> Files:
    """A copy in which `change(name, content)` has replaced each file, in packed subcharts too."""
    changed = {}
    for name, content in files.items():
        if _is_subchart(name, depth):
            inner = dict(archives.members(content, name))
            edited = with_each_file(inner, change, depth + 1)
            changed[name] = content if edited == inner else archives.pack(edited.items())
        else:
            changed[name] = change(name, content)
    return changed


def without_ignored(files: Files) -> Files:
    """The files that helm packs from a folder: those that its `.helmignore` lets pass."""
    lines = files.get(".helmignore", b"").decode("utf-8-sig", errors="replace").splitlines()
    rules = [rule for line in lines if (rule := line.strip()) and not rule.startswith("#")]
    if any("**" in rule for rule in rules):
        raise RenderError("its .helmignore uses **, which helm does not support")
    rules.append("templates/.?*")

    def is_ignored(name: str) -> bool:
        places = [(name, False), *((str(up), True) for up in PurePosixPath(name).parents[:-1])]
        return any(_ignores(rule, path, is_folder) for path, is_folder in places for rule in rules)

    return {name: content for name, content in files.items() if not is_ignored(name)}


def _ignores(rule: str, path: str, is_folder: bool) -> bool:
    """Whether a `.helmignore` rule ignores the path.

    Unlike in Git, a rule with `!` ignores everything that it does not match.
    """
    pattern = rule.removeprefix("!").removesuffix("/")
    subject = path if "/" in pattern else path.rpartition("/")[2]
    literal = re.sub(r"[{}]", r"\\\g<0>", pattern.removeprefix("/"))
    matches = (is_folder or not rule.endswith("/")) and globs.matches_path(literal, subject)
    return matches != rule.startswith("!")


def _is_subchart(name: str, depth: int) -> bool:
    if depth > _DEEPEST_SUBCHART:
        raise RenderError("the chart's archives are nested too deeply")
    return re.search(r"(^|/)charts/[^/_.][^/]*\.tgz$", name) is not None
