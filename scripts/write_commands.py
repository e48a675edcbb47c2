"""Writes `docs/commands.md` from the commands' help. Run `python -m scripts.write_commands`."""

import inspect
import re
import textwrap
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import click

from undrift.cli.main import undrift

PAGE = Path(__file__).resolve().parents[1] / "docs" / "commands.md"
# A flag that this many commands have is described once, at the end.
_SHARED_BY = 5
_INTRODUCTION = """\
# Commands and flags

This page has what `undrift COMMAND --help` prints. `python -m scripts.write_commands` writes it
from the code. `undrift --version` prints the version."""

# A flag's spellings with its argument, and its help.
Flag = tuple[str, str]


def commands() -> dict[str, click.Command]:
    context = click.Context(undrift)
    found = {name: undrift.get_command(context, name) for name in undrift.list_commands(context)}
    return {name: command for name, command in found.items() if command}


def page() -> str:
    every = commands()
    uses = Counter(flag for command in every.values() for flag in _flags(command))
    shared = [flag for flag, count in uses.items() if count >= _SHARED_BY]
    index = (
        (f"[`{name}`](#undrift-{name})", _markdown(command.get_short_help_str(200)))
        for name, command in every.items()
    )
    parts = [_INTRODUCTION, _table(("Command", "What it does"), index)]
    for name, command in every.items():
        parts += _section(name, command, shared)
    return "\n\n".join([*parts, "## Shared flags", _flag_table(shared)]) + "\n"


def _section(name: str, command: click.Command, shared: list[Flag]) -> Iterable[str]:
    yield f"## undrift {name}"
    yield f"`{' '.join(['undrift', name, *command.collect_usage_pieces(click.Context(command))])}`"
    for paragraph in inspect.cleandoc(command.help or "").split("\n\n"):
        if paragraph.startswith("\b"):
            lines = re.sub(r"^\x08\n(Examples?:\n)?", "", paragraph)
            yield f"```sh\n{textwrap.dedent(lines)}\n```"
        else:
            yield _markdown(paragraph)
    flags = _flags(command)
    if own := [flag for flag in flags if flag not in shared]:
        yield _flag_table(own)
    if names := [re.findall(r"--[\w-]+", flag[0])[0] for flag in flags if flag in shared]:
        listed = ", ".join(f"`{name}`" for name in names)
        sentence = f"It takes these [shared flags](#shared-flags): {listed}."
        yield textwrap.fill(sentence, 100, break_on_hyphens=False)


def _flags(command: click.Command) -> list[Flag]:
    records = (parameter.get_help_record(click.Context(command)) for parameter in command.params)
    return [record for record in records if record]


def _flag_table(flags: Iterable[Flag]) -> str:
    return _table(("Flag", "Meaning"), ((f"`{usage}`", _markdown(text)) for usage, text in flags))


def _table(header: tuple[str, str], rows: Iterable[tuple[str, str]]) -> str:
    cells = ([cell.replace("|", r"\|") for cell in row] for row in [header, *rows])
    first, *rest = (f"| {' | '.join(row)} |" for row in cells)
    return "\n".join([first, "|---|---|", *rest])


def _markdown(text: str) -> str:
    """Marks flags and wildcards as code, unless they are already."""
    return re.sub(r"`[^`]*`|(?<![\w-])(--?[A-Za-z][\w-]*|\*)", _as_code, text)


def _as_code(match: re.Match[str]) -> str:
    return f"`{match[1]}`" if match[1] else match[0]


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
