"""A source's command-line flags, as data. `cli.options` makes the real options from them."""

from typing import Literal

from msgspec import Struct

_PATH_METAVARS = ("PATH", "DIR", "FILE")


class Flag(Struct, frozen=True):
    """One flag. Its default is that of its `field` in `Sources`, and a tuple makes it repeat."""

    # `name` takes an app's name, `choose` picks apps in another way, and `setting` says how to
    # read whichever are picked. A command that is offered for one app repeats only the settings.
    role: Literal["name", "choose", "setting"]
    # Its spellings and then its argument, as in `-f/--filename PATH`. A switch has no argument.
    syntax: str
    field: str
    help: str
    # The type of the apps that it picks, if its source has several.
    app_type: str | None = None

    @property
    def spellings(self) -> tuple[str, ...]:
        return tuple(self.syntax.partition(" ")[0].split("/"))

    @property
    def metavar(self) -> str | None:
        return self.syntax.partition(" ")[2] or None

    @property
    def is_path(self) -> bool:
        return self.metavar in _PATH_METAVARS

    @property
    def names(self) -> bool:
        return self.role == "name"

    @property
    def usage(self) -> str:
        return " ".join(filter(None, [self.spellings[0], self.metavar]))
