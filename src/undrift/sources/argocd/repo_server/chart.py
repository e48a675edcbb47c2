"""A chart's files, held in memory so that helm only ever sees a checked copy."""

import re
from collections.abc import Iterator
from pathlib import Path

from undrift.fetch import archives
from undrift.fetch.checkout import Checkout
from undrift.model.errors import RenderError

# Content by path within the chart.
Files = dict[str, bytes]

_DEEPEST_SUBCHART = 8
_MOST_FILES = 50_000
_LITERAL = rb'"(?:\\.|[^"\\\n])*"|`[^`]*`|/\*.*?\*/'
_ACTION = re.compile(rb"\{\{(?>%s|.)*?(?:\}\}|\Z)" % _LITERAL, re.DOTALL)
_NOW = re.compile(rb"%s|(?<![\w.$])(now)\b" % _LITERAL, re.DOTALL)
# A year, a month, a day, an hour, a minute and a second, so that any format of the time differs.
_LATER = b'(now | dateModify "9529h1m1s")'
_FEW_OUTCOMES = re.compile(rb"\{\{[^}]{0,500}\b(randInt|rand\w+ [1-4])\b")
_OUTSIDE_REFERENCE = re.compile(rb'"\$(?:ref|dynamicRef|recursiveRef)"\s*:\s*"(?!#)|\\u00[2-7]')
_OWN_METASCHEMA = re.compile(rb'"\$schema"\s*:\s*"(?!https?://json-schema\.org/)')


def read_chart(checkout: Checkout, folder: Path) -> Files:
    """Follows links, as helm does, but only within the checkout."""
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
    schemas = (content for name, content in _all(files) if name.endswith("values.schema.json"))
    return any(_OUTSIDE_REFERENCE.search(s) or _OWN_METASCHEMA.search(s) for s in schemas)


def may_repeat_by_chance(files: Files) -> bool:
    """Whether it draws from so few values that two renders could agree."""
    return any(_FEW_OUTCOMES.search(content) for name, content in _all(files) if _is_template(name))


def has_clock_in_values(files: Files) -> bool:
    """Whether `tpl` could read the time in a file that is no template."""
    values = (content for name, content in _all(files) if not _is_template(name))
    return any(b"now" in content and _later(content) != content for content in values)


def with_later_clock(files: Files, depth: int = 0) -> Files:
    """The chart as it will be in a year. Two renders in a row would show the same date."""
    changed = dict(files)
    for name, content in files.items():
        if _is_subchart(name, depth):
            inner = dict(archives.members(content, name))
            later = with_later_clock(inner, depth + 1)
            changed[name] = content if later == inner else archives.pack(later.items())
        elif _is_template(name) and b"now" in content:
            changed[name] = _later(content)
    return changed


def _later(template: bytes) -> bytes:
    def shift(action: re.Match[bytes]) -> bytes:
        return _NOW.sub(lambda found: _LATER if found[1] else found[0], action[0])

    return _ACTION.sub(shift, template)


def _is_template(name: str) -> bool:
    return "/templates/" in f"/{name}"


def _is_subchart(name: str, depth: int) -> bool:
    if depth > _DEEPEST_SUBCHART:
        raise RenderError("the chart's archives are nested too deeply")
    return re.search(r"(^|/)charts/[^/_.][^/]*\.tgz$", name) is not None


def _all(files: Files, depth: int = 0) -> Iterator[tuple[str, bytes]]:
    for name, content in files.items():
        if _is_subchart(name, depth):
            yield from _all(dict(archives.members(content, name)), depth + 1)
        else:
            yield name, content
