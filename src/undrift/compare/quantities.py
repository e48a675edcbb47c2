"""Resource quantities: `500m`, `1Gi`, `1e3`."""

import functools

from undrift.model.regex import regex

_QUANTITY = regex(
    r"([+-]?)([0-9]{0,400})(?:\.([0-9]{0,400}))?(?:([KMGTPE]i|[numkMGTPE])|[eE]([+-]?[0-9]{1,3}))?"
)
_DECIMAL = ("n", "u", "m", "", "k", "M", "G", "T", "P", "E")
_BINARY = ("", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei")
_NANOS = 10**9
_LARGEST_BINARY = (2**63 - 1) * _NANOS


def canonical_quantity(value: object, *, milli: bool = False) -> str | None:
    """Returns one spelling for each amount, or None if `value` is not a quantity.

    The server rounds away from zero: to 1n, or with `milli`, as in a list of resources, to 1m.
    """
    if isinstance(value, bool) or not isinstance(value, (str, int, float)):
        return None
    return _canonical(str(value), milli)


@functools.lru_cache(maxsize=4096)
def _canonical(text: str, milli: bool) -> str | None:
    try:
        nanos = parse_nanos(text)
    except ValueError:
        return None
    rounding = (-abs(nanos) % 10**6) if milli else 0
    return format_nanos(nanos + rounding if nanos > 0 else nanos - rounding)


def parse_nanos(text: str) -> int:
    """Parses a quantity into billionths. Raises ValueError if `text` is not one."""
    match = _QUANTITY.fullmatch(text.strip(" "))
    if match is None or not match[0]:
        raise ValueError("not a quantity")
    sign, whole, fraction, suffix, exponent = match.groups("")
    nanos = _nanos(whole, fraction, suffix, int(exponent or 0))
    return -nanos if sign == "-" else nanos


def format_nanos(nanos: int) -> str:
    return ("-" if nanos < 0 else "") + _spell(abs(nanos)) if nanos else "0"


def _nanos(whole: str, fraction: str, suffix: str, exponent: int) -> int:
    digits, binary = int(whole + fraction or 0), suffix.endswith("i")
    if binary:
        digits <<= 10 * _BINARY.index(suffix)
    power = exponent - len(fraction) + (9 if binary else 3 * _DECIMAL.index(suffix))
    nanos: int = digits * 10**power if power >= 0 else -(-digits // 10**-power)
    return min(nanos, _LARGEST_BINARY) if binary else nanos


def _spell(nanos: int) -> str:
    """Formats an amount with a decimal or a binary suffix, whichever gives the smaller number."""
    spellings = [_reduce(nanos, 1000, _DECIMAL)]
    if nanos % _NANOS == 0 and nanos <= _LARGEST_BINARY:
        spellings.append(_reduce(nanos // _NANOS, 1024, _BINARY))
    number, suffix = min(spellings)
    return f"{number}{suffix}"


def _reduce(number: int, base: int, suffixes: tuple[str, ...]) -> tuple[int, str]:
    step = 0
    while number % base == 0 and step + 1 < len(suffixes):
        number, step = number // base, step + 1
    return number, suffixes[step]
