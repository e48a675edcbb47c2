"""Asks before a write. Questions go to standard error, so that `-o json` stays whole.

With no terminal, each question raises an InputError that points to `--yes`.
"""

import contextlib
import sys
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Literal, TextIO

import click

from undrift.model.errors import InputError
from undrift.report.terminal import printable


def confirm(verb: str, question: str) -> bool:
    """Asks a yes-or-no question. An empty answer is a no."""
    return _ask(verb, f"{question} [y/N]", ("yes", "no")) == "yes"


def confirm_or_pick(verb: str, question: str) -> Literal["yes", "no", "pick"]:
    answer = _ask(verb, f"{question} [y]es, [N]o, [p]ick one by one:", ("yes", "no", "pick"))
    return "yes" if answer == "yes" else "pick" if answer == "pick" else "no"


def is_conversation() -> bool:
    """Whether a person both sees the output and can answer."""
    return bool(sys.stdin) and sys.stdin.isatty() and sys.stdout.isatty()


def choose(verb: str, keys: Mapping[str, str]) -> str:
    """Asks until one of the words, or its key, is typed. There is no default."""
    question = ", ".join(word.replace(key, f"[{key}]", 1) for word, key in keys.items())
    while True:
        typed = text(verb, f"{question}:").lower()
        if answer := next((word for word, key in keys.items() if typed in (word, key)), None):
            return answer


def text(verb: str, question: str) -> str:
    """Asks for one line of text. The end of input raises Abort."""
    with _keyboard(verb) as keyboard:
        click.echo(f"{printable(question)} ", err=True, nl=False)
        if not (line := keyboard.readline()):
            raise click.Abort
        return line.strip()


class Picker:
    """Asks about one thing after another, until the user answers for all the rest."""

    def __init__(self, verb: str) -> None:
        self._verb = verb
        self._rest: bool | None = None

    def wants(self, lines: Iterable[str]) -> bool:
        """Shows `lines`, which are ready for a terminal, and asks. Quitting raises Abort."""
        if self._rest is not None:
            return self._rest
        click.echo("\n".join(["", *lines]), err=True)
        question = f"{self._verb.capitalize()} this? [y]es, [N]o, [a]ll the rest, [d]one, [q]uit:"
        answer = _ask(self._verb, question, ("yes", "no", "all", "done", "quit"))
        if answer == "quit":
            raise click.Abort
        self._rest = {"all": True, "done": False}.get(answer)
        return answer in ("yes", "all")


def _ask(verb: str, question: str, answers: tuple[str, ...]) -> str:
    while True:
        typed = text(verb, question).lower() or "no"
        if answer := next((a for a in answers if typed in (a, a[0])), None):
            return answer


@contextlib.contextmanager
def _keyboard(verb: str) -> Iterator[TextIO]:
    """Standard input or, if that was a pipe as for `-f -`, the terminal that shows the output."""
    if sys.stdin and sys.stdin.isatty():
        yield sys.stdin
        return
    with contextlib.ExitStack() as stack:
        terminal = None
        with contextlib.suppress(OSError):
            if sys.stderr.isatty():
                terminal = stack.enter_context(Path("/dev/tty").open(errors="replace"))
        if terminal is None:
            raise InputError(f"there is no terminal to ask on: pass --yes to {verb} without asking")
        yield terminal
