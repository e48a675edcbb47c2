"""Durations and instants, as Kubernetes writes them."""

from datetime import UTC, datetime, timedelta

from undrift.model.errors import InputError
from undrift.model.regex import regex

_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}
_PART = regex(r"([0-9]{1,9}(?:\.[0-9]+)?)(ms|s|m|h|d|w)")
_LONGEST = timedelta(days=36500)


def parse_duration(text: str) -> timedelta:
    """Reads `90s`, `1h30m` or `7d`. Raises InputError on anything else."""
    if text != "0" and (not text or _PART.sub("", text)):
        raise InputError(f'"{text}" is not a duration: write it like 90s, 1h30m or 7d')
    seconds = sum(float(number) * _SECONDS[unit] for number, unit in _PART.findall(text))
    if seconds > _LONGEST.total_seconds():
        raise InputError(f'the duration "{text}" is longer than 100 years')
    return timedelta(seconds=seconds)


def format_duration(span: timedelta) -> str:
    """Rounded down to one unit, as in kubectl's AGE column."""
    seconds = max(0, int(span.total_seconds()))
    for unit in ("d", "h", "m"):
        if seconds >= 2 * _SECONDS[unit]:
            return f"{int(seconds // _SECONDS[unit])}{unit}"
    return f"{seconds}s"


def now() -> datetime:
    return datetime.now(UTC)


def format_time(instant: datetime) -> str:
    return instant.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def parse_time(text: object) -> datetime | None:
    """An RFC 3339 instant in UTC, or None for anything else: the text may come from a cluster."""
    try:
        instant = datetime.fromisoformat(text) if isinstance(text, str) else None
        return instant.astimezone(UTC) if instant and instant.tzinfo else None
    except (ValueError, OverflowError):
        return None
