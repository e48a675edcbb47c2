"""Scalars that the server decodes and writes back in a spelling of its own.

Each reader gives that spelling, or None for a value that the server would reject.
"""

import binascii
import re
from collections.abc import Callable

from undrift.compare.quantities import canonical_quantity
from undrift.model.regex import regex
from undrift.model.times import parse_time

_TIME = regex(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d([.,]\d+)?(Z|[+-]\d\d:\d\d)", re.ASCII)


def to_base64(data: bytes) -> str:
    return binascii.b2a_base64(data, newline=False).decode()


def _bytes(value: object) -> str | None:
    try:
        if isinstance(value, list):
            return to_base64(bytes(0 if byte is None else byte for byte in value))
        if isinstance(value, str):
            text = value.replace("\n", "").replace("\r", "")
            padded = len(text) % 4 == 0 and not text.endswith("===")
            return to_base64(binascii.a2b_base64(text, strict_mode=True)) if padded else None
    except (TypeError, ValueError):
        return None
    return None


def _instant(value: object, precision: str) -> str | None:
    instant = parse_time(value) if isinstance(value, str) and _TIME.fullmatch(value) else None
    return instant.isoformat(timespec=precision).replace("+00:00", "Z") if instant else None


READERS: dict[str, Callable[[object], str | None]] = {
    "bytes": _bytes,
    "quantity": canonical_quantity,
    "time": lambda value: _instant(value, "seconds"),
    "microtime": lambda value: _instant(value, "microseconds"),
}
