"""The values of the Secrets that this process has seen, and where they stand in a text.

`Desired` and `Live` report each Secret as they are made, so no reader can forget to.
"""

import base64
import contextlib
import json
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, Literal, NamedTuple
from urllib.parse import quote, quote_plus

from msgspec import Struct
from msgspec.structs import astuple

from undrift.model.regex import regex
from undrift.model.scrub.names import names_credential

# The kind of text that is searched: a value from an object, a message, or a whole output.
Scope = Literal["value", "message", "document"]

# Shorter values, such as `admin`, occur in other text by chance.
_SHORTEST = 6
# Past this many values or names, those that were not seen for an hour are dropped.
_CAPACITY, _KEEP_SECONDS = 50_000, 3600
_WORD = regex(r"[A-Za-z][a-z]{,11}|[A-Z]{,12}")
# What may stand beside a word without making it part of a longer name.
_AROUND = " \t\r\n\"'`:;,=@/?&()[]{}<>"
_TOKEN = regex(r"[\w.-]+")
_TOKEN_PART = regex(r"[\w.-]{,253}")
_RANDOM_LINE = regex(r"(?m)^[ \t]*+(?=\S*\d)(\S{15,}[^\s:])[ \t\r]*$")
_ESCAPES = (
    {ord("&"): "&amp;", ord("<"): "&lt;", ord(">"): "&gt;", ord('"'): "&quot;"},
    {ord("&"): "\\u0026", ord("<"): "\\u003c", ord(">"): "\\u003e"},
    {ord("'"): "''"},
    {ord("'"): "'\"'\"'"},
)
# A Secret of this type holds a whole release, whose own Secrets are noted when it is unpacked.
_HELM_RELEASE = "helm.sh/release.v1"
# In a Secret with this label these keys hold addresses and settings, which errors must name.
_SETTINGS_LABEL = "argocd.argoproj.io/secret-type"
_SETTINGS = frozenset({"url", "server", "name", "project", "type", "namespaces", "proxy"})


class _Spelling(NamedTuple):
    head: str
    length: int
    digest: int
    tail_digest: int
    # Whether it stood under a key such as `password`, and not one such as `database`.
    is_credential: bool


class SeenSecrets:
    """A thread-safe index of Secret values. A search takes time linear in the text alone."""

    def __init__(
        self, capacity: int = _CAPACITY, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._capacity, self._clock, self._lock = capacity, clock, threading.Lock()
        self.clear()

    def clear(self) -> None:
        self._limit = self._capacity
        self._last_seen: dict[int, float] = {}
        self._waiting: dict[int, tuple[str, str, bool]] = {}
        self._spellings: dict[int, list[_Spelling]] = {}
        self._lengths: dict[str, set[int]] = {}
        self._tails: set[int] = set()
        self._is_credential: dict[int, bool] = {}
        self._new_names: list[object] = []
        self._names: dict[str, float] = {}
        self._names_limit = self._capacity

    def __len__(self) -> int:
        return len(self._last_seen)

    def add(self, secret: Mapping[str, Any]) -> None:
        """Notes a Secret's values. They are decoded only when a text is first searched."""
        if secret.get("type") == _HELM_RELEASE:
            return
        labels = _mapping(_mapping(secret.get("metadata")).get("labels"))
        settings = _SETTINGS if _SETTINGS_LABEL in labels else ()
        with self._lock:
            now = self._clock()
            for field in ("data", "stringData"):
                for key, value in _mapping(secret.get(field)).items():
                    if key in settings:
                        continue
                    entry = (key, str(value), field == "data")
                    if (digest := hash(entry)) not in self._last_seen:
                        self._waiting[digest] = entry
                    self._last_seen[digest] = now
            if len(self._last_seen) > self._limit:
                self._forget_values()

    def add_names(self, names: Iterable[object]) -> None:
        """Notes names, or tuples of them, that stay readable even if a Secret has the same text."""
        with self._lock:
            self._new_names += names
            if len(self._new_names) > self._capacity:
                self._index_names()

    def find(self, text: str, scope: Scope) -> list[tuple[int, int]]:
        """The spans of `text` that must be masked."""
        if len(text) < _SHORTEST or not self._last_seen:
            return []
        with self._lock:
            while self._waiting:
                digest, entry = self._waiting.popitem()
                self._spellings[digest] = list(_spellings(*entry))
                self._index(self._spellings[digest])
            lengths, starts = self._lengths, range(len(text) - _SHORTEST + 1)
            return [
                (at, at + length)
                for at in starts
                if text[at : at + _SHORTEST] in lengths
                for length in lengths[text[at : at + _SHORTEST]]
                if self._must_mask(text, at, at + length, scope)
            ]

    def _must_mask(self, text: str, start: int, end: int, scope: Scope) -> bool:
        if end > len(text) or _tail_digest(text, start, end) not in self._tails:
            return False
        found = text[start:end]
        is_credential = self._is_credential.get(hash(found))
        if is_credential is None:
            return False
        if _WORD.fullmatch(found):
            # undrift's own sentences and markup have such words too.
            if scope == "document" or (scope == "message" and not is_credential):
                return False
            if not is_credential and (text[start - 1 : start] + text[end : end + 1]).strip(_AROUND):
                return False
        if scope == "value" and is_credential:
            return True
        self._index_names()
        return found not in self._names and _token_around(text, start, end) not in self._names

    def _index(self, spellings: Iterable[_Spelling]) -> None:
        for head, length, digest, tail_digest, is_credential in spellings:
            self._lengths.setdefault(head, set()).add(length)
            self._tails.add(tail_digest)
            self._is_credential[digest] = is_credential or self._is_credential.get(digest, False)

    def _index_names(self) -> None:
        if not self._new_names:
            return
        now = self._clock()
        while self._new_names:
            name = self._new_names.pop()
            if isinstance(name, (tuple, Struct)):
                self._new_names += name if isinstance(name, tuple) else astuple(name)
            elif isinstance(name, str) and self._names.get(name) != now:
                self._names.update(dict.fromkeys([name, *_TOKEN.findall(name)], now))
        if len(self._names) > self._names_limit:
            self._names = {k: seen for k, seen in self._names.items() if now - seen < _KEEP_SECONDS}
            self._names_limit = max(self._capacity, 2 * len(self._names))

    def _forget_values(self) -> None:
        horizon = self._clock() - _KEEP_SECONDS
        for digest in [digest for digest, seen in self._last_seen.items() if seen < horizon]:
            del self._last_seen[digest]
            self._waiting.pop(digest, None)
            self._spellings.pop(digest, None)
        self._limit = max(self._capacity, 2 * len(self._last_seen))
        self._lengths, self._tails, self._is_credential = {}, set(), {}
        for spellings in self._spellings.values():
            self._index(spellings)


SEEN = SeenSecrets()


def _mapping(value: object) -> Mapping[str, Any]:
    return value if isinstance(value, dict) else {}


def _tail_digest(text: str, start: int, end: int) -> int:
    """Hashes a span's length and end, to rule it out without hashing all of it."""
    return hash((end - start, text[end - _SHORTEST : end]))


def _token_around(text: str, start: int, end: int) -> str:
    before = _TOKEN_PART.match(text[max(0, start - 253) : start][::-1])
    after = _TOKEN_PART.match(text, end)
    assert before
    assert after
    return text[start - before.end() : after.end()].rstrip(".")


def _spellings(key: str, value: str, is_base64: bool) -> Iterator[_Spelling]:
    """Yields digests of each way that a value may be written. The value itself is not kept."""
    for text, is_credential in _parts(key, value, is_base64):
        for spelt in _encodings(text):
            if len(spelt) >= _SHORTEST:
                tail_digest = _tail_digest(spelt, 0, len(spelt))
                yield _Spelling(
                    spelt[:_SHORTEST], len(spelt), hash(spelt), tail_digest, is_credential
                )


def _parts(key: str, value: str, is_base64: bool) -> Iterator[tuple[str, bool]]:
    """Yields the value, and the credentials inside it if it is a file or a URL.

    A file's other lines are left out, since they also occur in ordinary text.
    """
    # Its patterns are compiled only if a text is searched.
    from undrift.model.scrub.patterns import credentials_in

    if is_base64:
        # A value that is binary, or was never encoded, is known as it is written.
        with contextlib.suppress(ValueError):
            value = base64.b64decode("".join(value.split()), validate=True).decode()
    if len(value.strip()) < _SHORTEST:
        return
    yield value, names_credential(key)
    spans = credentials_in(value)
    yield from ((value[a:b], True) for a, b in spans if b - a >= _SHORTEST)
    if "\n" in value:
        yield from ((line, False) for line in _RANDOM_LINE.findall(value))


def _encodings(value: str) -> set[str]:
    text = value.strip()
    data = text.encode(errors="replace")
    found = {text, base64.b64encode(value.encode(errors="replace")).decode()}
    if not (text.isascii() and _TOKEN.fullmatch(text)):
        found |= {json.dumps(text)[1:-1], json.dumps(text, ensure_ascii=False)[1:-1]}
        found |= {quote(data, safe=""), quote(data), quote_plus(data)}
        found.update(text.translate(escapes) for escapes in _ESCAPES)
    # Inside longer base64, such as a Basic login, a value has one of three forms.
    for skipped in range(3):
        inner = data[skipped:]
        found.add(base64.b64encode(inner[: len(inner) // 3 * 3]).decode())
    return found
