"""Text for a terminal: colour, and the escaping that keeps a cluster's text from driving it."""

from collections.abc import Sequence
from datetime import datetime

from msgspec import Struct

from undrift.model.regex import regex
from undrift.model.times import format_duration, parse_time

# Controls, line separators, invisible and reordering marks, and lone surrogates.
_UNSAFE = regex(
    r"[\x00-\x1f\x7f-\x9f\u061c\u200b-\u200f\u2028-\u202e\u2060-\u2069\ufeff\ud800-\udfff]"
)
_CODES = {"bold": "1", "dim": "2", "red": "31", "green": "32", "yellow": "33", "cyan": "36"}


def printable(text: str) -> str:
    """One line, with each character that a terminal would act on spelt as an escape."""
    return _UNSAFE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


class Paint(Struct, frozen=True):
    """Escapes and colours text. All text for a terminal passes through it."""

    colour: bool = False

    def __call__(self, text: str, *styles: str) -> str:
        text = printable(text)
        if not (self.colour and styles and text):
            return text
        return f"\x1b[{';'.join(_CODES[style] for style in styles)}m{text}\x1b[0m"


def table(rows: Sequence[Sequence[str]], paint: Paint, styles: Sequence[str] = ()) -> list[str]:
    """Aligned columns under the heading `rows[0]`. `styles` has one for each later row, or ""."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]
    looks = ["bold", *(styles or [""] * (len(rows) - 1))]
    return [paint(line, *filter(None, [look])) for line, look in zip(lines, looks, strict=True)]


def error_line(text: str, paint: Paint) -> str:
    return f"{paint('error:', 'red', 'bold')} {paint(text)}"


def note_line(text: str, paint: Paint) -> str:
    return paint(f"note: {text}", "dim")


def verdict_line(text: str, exit_code: int, paint: Paint) -> str:
    return paint(text, "bold", ("green", "yellow", "red")[exit_code])


def age(time: str | None, now: datetime) -> str | None:
    instant = parse_time(time)
    return f"{format_duration(now - instant)} ago" if instant else None


def who(manager: str | None, user: str | None, impersonated: str | None = None) -> str | None:
    """Such as `alice as admin (kubectl-edit)`, with as much of it as is known."""
    if user is None:
        return manager
    name = f"{user} as {impersonated}" if impersonated else user
    return f"{name} ({manager})" if manager else name


def when(changed_at: str | None, latest: str | None, now: datetime | None = None) -> str | None:
    """The time of a change if it is known, or else its upper bound. With `now`, as an age."""
    time = changed_at or latest
    shown = age(time, now) if now else time
    return shown if changed_at or shown is None else f"at or before {shown}"


def count(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"
