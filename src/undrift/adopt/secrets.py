"""Finds where a password may stand, so that no patch shows it and no edit writes it."""

import base64
import contextlib
import re
from collections.abc import Collection, Iterable
from itertools import pairwise
from typing import Any

from undrift.adopt.operations import nodes
from undrift.compare.canonical import canonical
from undrift.compare.difference import Difference
from undrift.model.lookup import Lookup
from undrift.model.objects import Object, Ref
from undrift.model.scrub.output import scrub_document
from undrift.model.scrub.seen import SEEN
from undrift.model.scrub.values import credentials_of
from undrift.scan.results import Compared

_SHORTEST_VALUE = 4
# A Secret also holds words such as `false`, which another field may have by chance.
_SHORTEST_COPY = 6
_WORD = (
    r"(?:pass(?:word|wd|phrase)?|pwd|secret|token|"
    r"(?:api|access|secret|private|license)[_.-]?key|credentials?|dsn)s?"
)
# Such a key, with a value that is more than a switch, or with a block below it.
_NAMED = re.compile(
    rf"""(?i){_WORD}["']?[ \t]*[:=]"""
    r"""(?![ \t]*(?:true|false|null|""|''|\{\}|\[\])[ \t,]*(?:#|\r?$))"""
)
_VARIABLE = re.compile(rf"""(?i)\bname["']?:[ \t]*\S*{_WORD}["',]*\s""")
_LOGIN = re.compile(r"://[^/\s:@]*:[^/\s@]+@|PRIVATE KEY")
_GENERATOR = re.compile(r"""secretGenerator["']?\s*:""")
_SECRET_KIND = re.compile(r"""\bkind["']?\s*:\s*["']?Secret(?:List)?\b""")
_DATA = re.compile(r"""\b(?:data|stringData|annotations)["']?\s*:""")


def secret_values(objects: Iterable[Object]) -> frozenset[str]:
    """Each line of each value of the Secrets among `objects`, plain and encoded."""
    texts = []
    for obj in (obj for obj in objects if Ref.of(obj).is_secret):
        for values in (obj.get("data"), obj.get("stringData")):
            if isinstance(values, dict):
                for value in map(str, values.values()):
                    texts += [value, base64.b64encode(value.encode(errors="replace")).decode()]
                    with contextlib.suppress(ValueError):
                        texts.append(base64.b64decode(value).decode())
    lines = (line.strip() for text in texts for line in text.splitlines())
    return frozenset(line for line in lines if len(line) >= _SHORTEST_VALUE)


def copies_in(value: Any, secrets: Iterable[str]) -> set[str]:
    """The `secrets` that occur in `value`, other than as a part of a longer name."""
    text = "\n".join(leaf for _, leaf in nodes(value) if isinstance(leaf, str))
    found = (secret for secret in secrets if len(secret) >= _SHORTEST_COPY and secret in text)
    return {s for s in found if re.search(rf"(?<![\w.-]){re.escape(s)}(?![\w.-])", text)}


def seen_in(value: Any) -> set[str]:
    """The parts of `value` that are masked because some Secret holds them, the app's or not."""
    texts = (leaf for _, leaf in nodes(value) if isinstance(leaf, str))
    return {text[start:end] for text in texts for start, end in SEEN.find(text, "value")}


def brings_credential(item: Compared, difference: Difference) -> bool:
    """Whether the live value has a masked credential that Git does not have there already."""
    sides = item.resolved.source.manifest, item.live.body()
    versions = [Lookup(canonical(side, item.shape)) for side in sides]
    desired, live = (
        credentials_of(value, difference.path, versions)
        for value in (difference.desired, difference.live)
    )
    return difference.form != "order" and not live <= desired


def secret_lines(lines: list[str], values: Collection[str]) -> set[int]:
    """The indexes of the lines to hide. Hiding too many only costs a patch some context."""
    hidden: set[int] = set()
    cuts = [0, *(n for n, line in enumerate(lines) if line.startswith("---")), len(lines)]
    for start, end in pairwise(cuts):
        holds_secret = any(_SECRET_KIND.search(line) for line in lines[start:end])
        for n in range(start, end):
            line = lines[n]
            if (
                _NAMED.search(line)
                or _GENERATOR.search(line)
                or (holds_secret and _DATA.search(line))
            ):
                hidden.update(_block(lines, n))
            elif _VARIABLE.search(line):
                siblings = range(n, min(n + 2, end))
                hidden.update(
                    m for at in siblings if "value" in lines[at] for m in _block(lines, at)
                )
            is_seen = any(value in line for value in values) or scrub_document(line) != line
            if is_seen or _LOGIN.search(line):
                hidden.add(n)
    return hidden


def _block(lines: list[str], head: int) -> range:
    """The line, and all that stands below its key."""
    key = lines[head].lstrip(" \t-")
    depth, end = len(lines[head]) - len(key), head + 1
    # In brackets, indentation means nothing.
    open_brackets = _opened(lines[head])
    while end < len(lines) and not lines[end].startswith("---"):
        line = lines[end]
        content = line.lstrip()
        indent = len(line) - len(content)
        is_inside = indent > depth or (indent == depth and content.startswith("- "))
        if content and not content.startswith("#") and not is_inside and open_brackets <= 0:
            break
        open_brackets += _opened(line) if open_brackets > 0 else 0
        end += 1
    return range(head, end)


def _opened(line: str) -> int:
    return sum(map(line.count, "{[")) - sum(map(line.count, "}]"))
