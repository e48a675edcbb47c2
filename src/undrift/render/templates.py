"""Finds a chart's calls of `now`, `lookup` and their like, and rewrites them to show effects."""

import base64
import contextlib
import re
from collections.abc import Iterable, Iterator
from typing import Any

import msgspec

from undrift.model.objects import Desired
from undrift.render.chart import Files, all_files, with_each_file

_LITERAL = rb'"(?:\\.|[^"\\\n])*"|`[^`]*`|/\*.*?\*/'
_ACTION = re.compile(rb"\{\{(?>%s|.)*?(?:\}\}|\Z)" % _LITERAL, re.DOTALL)


def _calls_of(names: bytes) -> re.Pattern[bytes]:
    """Compiles a pattern whose group matches a call of one of these functions.

    It also matches strings and comments, with an empty group, so that their text is not taken for a
    call.
    """
    return re.compile(rb"%s|(?<![\w.$])(%s)\b" % (_LITERAL, names), re.DOTALL)


_NOW, _LOOKUP = _calls_of(b"now"), _calls_of(b"lookup")
_REVISION = re.compile(rb"%s|(?<![\w.)])(\$?\.Release\.Revision)\b" % _LITERAL, re.DOTALL)
_FEW_OUTCOMES = re.compile(rb"\{\{[^}]{0,500}\b(randInt|rand\w+ [1-4])\b")
_UNSTEADY_NAMES = (
    rb"lookup|now|ago|rand[A-Z]\w*|shuffle|uuidv4|bcrypt|htpasswd|encryptAES"
    rb"|gen(?:CA|PrivateKey|SignedCert|SelfSignedCert)\w*"
)
_UNSTEADY, _UNSTEADY_WORD = _calls_of(_UNSTEADY_NAMES), re.compile(rb"\b(%s)\b" % _UNSTEADY_NAMES)
# A year, a month, a day, an hour, a minute and a second, so that any format of the time differs.
_LATER = b'(now | dateModify "9529h1m1s")'
# `coalesce` gives its first argument, and swallows those of `lookup`. It has no quotes, as it
# may land in a quoted value that the chart passes to `tpl`.
_FOUND = b"coalesce (include `undrift.lookup` 0 | fromJson)"
_FIELDS = re.compile(
    r'\.(?:spec|status|metadata)(?:\.\w+)+|"(?:spec|status|metadata)"(?: +"[^"]+")+'
)
_KEYS = re.compile(r'"([A-Za-z][\w.-]*)"|\.([a-z]\w*)')
_FOUND_TEXT, _FOUND_DATA = "7919", base64.b64encode(b"found-7919").decode()


def may_vary(files: Files) -> bool:
    """Whether any file calls a function that is random, reads the clock or reads the cluster."""
    return any(_UNSTEADY_WORD.search(text) and _calls(_UNSTEADY, text) for text in _sources(files))


def may_repeat_by_chance(files: Files) -> bool:
    """Whether it draws from so few values that two renders could agree."""
    return any(_FEW_OUTCOMES.search(text) for name, text in all_files(files) if _is_template(name))


def has_clock_in_values(files: Files) -> bool:
    """Whether `tpl` could read the time in a file that is no template."""
    values = (content for name, content in all_files(files) if not _is_template(name))
    return any(b"now" in content and _calls(_NOW, content) for content in values)


def with_later_clock(files: Files) -> Files:
    """Rewrites the chart so that `now` is over a year later.

    Without that, two renders in a row would show the same date.
    """

    def change(name: str, content: bytes) -> bytes:
        is_timed = _is_template(name) and b"now" in content
        return _replaced(_NOW, _LATER, content) if is_timed else content

    return with_each_file(files, change)


def at_revision(files: Files, number: int) -> Files:
    """Rewrites `.Release.Revision` to `number`, because `helm template` always makes it 1."""

    def change(name: str, content: bytes) -> bytes:
        is_numbered = _is_template(name) and b".Release.Revision" in content
        return _replaced(_REVISION, b"%d" % number, content) if is_numbered else content

    return with_each_file(files, change)


def looks_up(files: Files) -> bool:
    return any(_looking(files))


def with_lookups_answered(files: Files, objects: Iterable[Desired]) -> Files:
    """Rewrites each `lookup` to find an object, since under `helm template` it finds none.

    That object has each field that the templates seem to read, and each data key of `objects`.
    """
    found = msgspec.json.encode(_stand_in(_looking(files), objects))
    definition = b'{{ define "undrift.lookup" }}%s{{ end }}' % found
    answered = with_each_file(
        files, lambda _, text: _replaced(_LOOKUP, _FOUND, text) if b"lookup" in text else text
    )
    charts = (name for name in files if f"/{name}".endswith("/Chart.yaml"))
    helpers = (name.removesuffix("Chart.yaml") + "templates/_undrift.tpl" for name in charts)
    return answered | dict.fromkeys(helpers, definition)


def _stand_in(templates: Iterable[bytes], objects: Iterable[Desired]) -> dict[str, Any]:
    code = b" ".join(a for text in templates for a in _ACTION.findall(text)).decode(
        errors="replace"
    )
    keys = [quoted or field for quoted, field in _KEYS.findall(code)]
    for desired in objects:
        maps = (desired.manifest.get(field) for field in ("data", "stringData"))
        keys += [key for data in maps if isinstance(data, dict) for key in data if "{" not in key]
    texts = dict.fromkeys(keys, _FOUND_TEXT)
    found: dict[str, Any] = {
        "data": dict.fromkeys(keys, _FOUND_DATA),
        "metadata": {"name": "looked-up", "labels": dict(texts), "annotations": dict(texts)},
    }
    # The longest first, so that a field that holds others is a map.
    for chain in sorted(set(_FIELDS.findall(code)), key=lambda text: (-len(text), text)):
        *parents, last = re.findall(r'[^" {]+' if chain.startswith('"') else r"\w+", chain)
        node = found
        with contextlib.suppress(AttributeError):
            for parent in parents:
                node = node.setdefault(parent, {})
            node.setdefault(last, _FOUND_TEXT)
    return found | {"items": [found]}


def _looking(files: Files) -> Iterator[bytes]:
    return (text for text in _sources(files) if b"lookup" in text and _calls(_LOOKUP, text))


def _sources(files: Files) -> Iterator[bytes]:
    """The files that can bear on an object. Any file may be passed to `tpl`."""
    prose = ("/NOTES.txt", ".md")
    return (text for name, text in all_files(files) if not name.endswith(prose))


def _calls(calls: re.Pattern[bytes], template: bytes) -> bool:
    return any(any(calls.findall(action)) for action in _ACTION.findall(template))


def _replaced(calls: re.Pattern[bytes], replacement: bytes, template: bytes) -> bytes:
    def change(action: re.Match[bytes]) -> bytes:
        return calls.sub(lambda found: replacement if found[1] else found[0], action[0])

    return _ACTION.sub(change, template)


def _is_template(name: str) -> bool:
    return "/templates/" in f"/{name}"
