"""A source's command-line flags, as data. `cli.options` makes the real options from them."""

from typing import Literal

from msgspec import Struct


class Flag(Struct, frozen=True, kw_only=True):
    """One flag. Its default is that of its `field` in `Sources`, and a tuple makes it repeat."""

    spellings: tuple[str, ...]
    field: str
    help: str
    # None for a switch.
    metavar: str | None = None
    is_path: bool = False
    # `name` takes an app's name, `choose` picks apps in another way, and `setting` says how to
    # read whichever are picked. A command that is offered for one app repeats only the settings.
    role: Literal["name", "choose", "setting"]
    # The type of the apps that it picks, if its source has several.
    app_type: str | None = None

    @property
    def names(self) -> bool:
        return self.role == "name"

    @property
    def usage(self) -> str:
        return " ".join(filter(None, [self.spellings[0], self.metavar]))
