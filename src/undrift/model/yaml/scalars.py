"""What a scalar means to kubectl: go-yaml v2's rules, then a trip through Go's JSON."""

import base64
import math
import re
import struct
from typing import Any

from undrift.model.regex import regex

_SPELLINGS = (
    (True, "y Y yes Yes YES true True TRUE on On ON"),
    (False, "n N no No NO false False FALSE off Off OFF"),
    (None, "~ null Null NULL"),
    (math.nan, ".nan .NaN .NAN"),
    (math.inf, ".inf .Inf .INF +.inf +.Inf +.INF"),
    (-math.inf, "-.inf -.Inf -.INF"),
)
_WORDS: dict[str, Any] = {"": None} | {w: v for v, words in _SPELLINGS for w in words.split()}
_NUMBER_STARTS = frozenset("+-.0123456789")
_INTEGER = regex(
    r"(?P<sign>[-+]?)(?:0[xX](?P<hex>[0-9a-fA-F]+)|0[bB](?P<binary>[01]+)"
    r"|0[oO]?(?P<octal>[0-7]+)|(?P<decimal>0|[1-9][0-9]{0,19}))|0b(?P<signed_binary>[-+][01]+)"
)
_BASES = {"hex": 16, "binary": 2, "octal": 8, "decimal": 10, "signed_binary": 2}
_FLOAT = regex(r"[-+]?(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?")
_DOT_FLOAT = regex(r"\.[0-9]+(?:_[0-9]+)*(?:[eE][-+]?[0-9]+(?:_[0-9]+)*)?")
_INT64 = range(-(2**63), 2**63)
_TAG = "tag:yaml.org,2002:"
_TAG_TYPES = {
    f"{_TAG}bool": (bool,),
    f"{_TAG}int": (int,),
    f"{_TAG}float": (float, int),
    f"{_TAG}null": (type(None),),
}


def resolve(text: str) -> Any:
    """The value of an unquoted scalar, before `as_value` or `as_key`."""
    if text in _WORDS:
        return _WORDS[text]
    if text[0] not in _NUMBER_STARTS or (text[0] == "." and not _DOT_FLOAT.fullmatch(text)):
        return text
    digits = text.replace("_", "")
    if match := _INTEGER.fullmatch(digits):
        base = match.lastgroup or ""
        number = int((match["sign"] or "") + match[base], _BASES[base])
        if number in _INT64 or (digits[0] not in "+-" and 0 <= number < 2**64):
            return number
    if _FLOAT.fullmatch(digits) and math.isfinite(real := float(digits)):
        return real
    return text


def resolve_tagged(tag: str, text: str) -> Any:
    """Like `resolve`. An unknown tag makes a string. Raises ValueError if the text does not fit."""
    if tag == f"{_TAG}binary":
        try:
            raw = base64.b64decode(re.sub("[\r\n]", "", text), validate=True)
        except ValueError:
            raise ValueError("a !!binary value is not valid base64") from None
        # Go replaces each bad byte, where Python's "replace" takes several at once.
        return re.sub("[\udc80-\udcff]", "\ufffd", raw.decode(errors="surrogateescape"))
    if tag not in _TAG_TYPES:
        return text
    value = resolve(text)
    if type(value) not in _TAG_TYPES[tag]:
        raise ValueError(f"a value does not fit its tag !!{tag.removeprefix(_TAG)}")
    return float(value) if tag == f"{_TAG}float" else value


def as_value(value: Any) -> Any:
    """Whole floats become integers, and integers past 64 bits floats. Raises ValueError."""
    if type(value) is int:
        return value if value in _INT64 else float(value)
    if type(value) is not float:
        return value
    if not math.isfinite(value):
        raise ValueError("infinity and NaN are not JSON numbers: put the value in quotes")
    if not value.is_integer() or abs(value) >= 2**63:
        return value
    # Go prints the shortest digits that identify the float, and pads them with zeros.
    mantissa, _, exponent = repr(value).partition("e")
    whole, _, fraction = mantissa.partition(".")
    return int(whole + fraction.ljust(int(exponent), "0")) if exponent else int(value)


def as_key(value: Any) -> str:
    """The JSON key that a YAML key becomes. Raises ValueError where kubectl refuses it."""
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, float):
        return _float_key(value)
    if isinstance(value, int) and value in _INT64:
        return str(value)
    if isinstance(value, (dict, list)):
        raise ValueError("a map or a list is used as a key: put text that has { or [ in quotes")
    raise ValueError("a key is empty, null or too large a number: put it in quotes")


def _float_key(value: float) -> str:
    """Go's shortest `%g` of a 32-bit float."""
    single = _to_single(value)
    if not math.isfinite(single):
        return str(single).replace("inf", ".inf").replace("nan", ".nan")
    candidates = (f"{single:.{digits}e}" for digits in range(9))
    shortest = next(text for text in candidates if _to_single(float(text)) == single)
    if -4 <= int(shortest.partition("e")[2]) < 6:
        return repr(float(shortest)).removesuffix(".0")
    return shortest


def _to_single(value: float) -> float:
    try:
        return float(struct.unpack("<f", struct.pack("<f", value))[0])
    except OverflowError:
        return math.copysign(math.inf, value)
