"""Finds credentials in text by what stands around them. Each pattern runs in linear time."""

import re
from collections.abc import Iterable, Iterator

from undrift.model.regex import regex
from undrift.model.report import MASK
from undrift.model.scrub.names import names_credential

Span = tuple[int, int]

# The user and password in a repository's URL. There the user alone may be a token.
USERINFO = regex(r"(?i)\b(https?://|oci://|ssh://(?=[^/@\s]*:))[^/\s]*@")

_HINT = regex(r"pass|pw|secret|token|key|cred|auth|dsn|psk|salt|string|bearer|@")
_QUOTES = ('\\"', '"', "'")
_QUOTED = r"""(?:"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+'|\\"[^"\n]*+")"""
_PASSWORD_IN_URL = regex(r"://[^/\s:@]*+:([^/\s]+)@|(?<![^\s=\"'])[\w.-]++:([^\s:]+)@tcp\(")
_BEARER = regex(r"\bBearer ([\w.~+/=-]{12,})")
_PRIVATE_KEY = regex(r"BEGIN [A-Z ]{,20}PRIVATE KEY(?: BLOCK)?-----((?:[^-]++|-(?!----))*+)")
_KEY = regex(
    r"""(?<![\w.-])(?:(?P<key>[\w.-]++)(?P<quote>\\?["'])?[ \t]*+(?P<sign>=>?|:(?!//))[ \t]*+"""
    r"|(?P<flag>--?[\w.-]++)[ \t]++(?!-))|<(?P<tag>[\w.-]++)>"
)
_LEAD = regex(r"""[ \t#-]*+(?:export )?["']?""")
_INLINE_VALUE = regex(rf"""{_QUOTED}|["']?[^\s"'<]++""")
_BLOCK_START = regex(r"[|>][+\d-]*\s*")
_PAIR = regex(r"""(?i)\b(?:name|key)\\?["']?:[ \t]*+\\?["']?([\w.-]++)\\?["']?""")
_PAIRED_VALUE = regex(
    rf"""(?i)[\s,+-]*+\\?["']?value\\?["']?:[ \t]*+({_QUOTED}|[|>][+-]?\n[^\n]*|[^\n}}]*)"""
)
_SECRET_KIND = regex(r"""\bkind["']?:[ \t]*+["']?Secret\b""")
_SECRET_DATA = regex(r"""\b(?:data|stringData)["']?:[ \t]*+(\{(?:"[^"]*+"|[^}])*+)?""")
_ENTRY = regex(r"""[ \t]*+(?:["']?[\w.-]++["']?:(?:[ \t]++|$))?""")
# A switch, or a placeholder that something else fills in.
_NO_CREDENTIAL = regex(
    r"(?i)|true|false|yes|no|on|off|null|none|~|\{\}?|\[\]?|\*\*\*(?: \((?:Git|live)\))?"
    r"|\$\(\w+\)|\$\{[\w.:/-]+\}|(?-i:\$[A-Z_]+)|\{\{[^{}]*\}\}"
)


def is_placeholder(value: str) -> bool:
    """Whether a value is empty, a switch, a variable or a mask, and so no credential."""
    return _NO_CREDENTIAL.fullmatch(value.strip()) is not None


def credentials_in(text: str, *, prose: bool = False) -> list[Span]:
    """Where `text` holds credentials. In `prose`, a colon after a word is only punctuation."""
    if not _HINT.search(text.lower()):
        return []
    spans = [(match.end(1), match.end() - 1) for match in USERINFO.finditer(text)]
    for pattern in (_PASSWORD_IN_URL, _BEARER, _PRIVATE_KEY):
        spans += [match.span(match.lastindex or 0) for match in pattern.finditer(text)]
    spans += _paired_values(text)
    spans += _named_values(text, prose)
    if _SECRET_KIND.search(text):
        spans += _secret_data(text)
    unquoted = (_unquoted(text, span) for span in spans)
    return [(start, end) for start, end in unquoted if not is_placeholder(text[start:end])]


def with_masks(text: str, spans: Iterable[Span]) -> str:
    """Masks each span line by line, so that the text keeps its number of lines."""
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(merged[-1][1], end))
        else:
            merged.append((start, end))
    pieces, at = [], 0
    for start, end in merged:
        pieces += [text[at:start], re.sub(r"\S[^\r\n]*", MASK, text[start:end])]
        at = end
    return "".join([*pieces, text[at:]])


def _unquoted(text: str, span: Span) -> Span:
    start, end = span
    for quote in _QUOTES:
        is_quoted = text.startswith(quote, start, end) and text.endswith(quote, start, end)
        if is_quoted and end - start >= 2 * len(quote):
            return start + len(quote), end - len(quote)
    return span


def _paired_values(text: str) -> Iterator[Span]:
    """Finds values in name and value pairs, as in `env`. A diff may have two after one name."""
    for pair in _PAIR.finditer(text):
        at = pair.end()
        while names_credential(pair[1]) and (value := _PAIRED_VALUE.match(text, at)):
            yield value.span(1)
            at = value.end()


def _named_values(text: str, prose: bool) -> Iterator[Span]:
    """The values of `key: value`, `key=value`, `--flag value` and `<tag>value`."""
    at = 0
    while key := _KEY.search(text, at):
        at = key.end()
        if not names_credential(key["key"] or key["flag"] or key["tag"]):
            continue
        is_quoted = text.startswith(_QUOTES, at)
        if prose and key["sign"] != "=" and not (is_quoted and key["sign"]):
            continue
        if not prose and not is_quoted and key["key"] and _begins_line(text, key.start()):
            end = _line_end(text, at)
            span = _block(text, key.start()) if _BLOCK_START.fullmatch(text, at, end) else (at, end)
        elif value := _INLINE_VALUE.match(text, at):
            span = value.span()
        else:
            continue
        yield span
        at = max(at, span[1])


def _secret_data(text: str) -> Iterator[Span]:
    """The values in the manifest of a Secret."""
    at = 0
    while data := _SECRET_DATA.search(text, at):
        if data[1]:
            at = data.end()
            yield data.start(1) + 1, at
            continue
        start, at = _block(text, data.start())
        while start < at:
            entry, end = _ENTRY.match(text, start, at), _line_end(text, start)
            yield entry.end() if entry else start, end
            start = end + 1


def _begins_line(text: str, at: int) -> bool:
    before = text[max(0, at - 200) : at].rpartition("\n")[2]
    return _LEAD.fullmatch(before) is not None


def _line_end(text: str, at: int) -> int:
    end = text.find("\n", at)
    return len(text) if end < 0 else end


def _block(text: str, key: int) -> Span:
    """The lines after a key that are indented further than it."""
    depth = key - text.rfind("\n", 0, key) - 1
    start = end = _line_end(text, key)
    while end < len(text):
        line = text[end + 1 : _line_end(text, end + 1)]
        if line.strip() and len(line) - len(line.lstrip()) <= depth:
            break
        end += len(line) + 1
    return min(start + 1, end), end
