"""Loads the YAML tables that ship in the package."""

from pathlib import Path
from typing import TypeVar

import msgspec

from undrift.model.yaml import native

T = TypeVar("T")


def load_table(file: str | Path, type_: type[T]) -> T:
    """Reads a table. A bare name is of a file in this package's `data` folder.

    It skips the checks for users' YAML, which cost a small run a tenth of its time. A test shows
    that each table reads the same either way.
    """
    path = Path(__file__).parent / "data" / file
    return msgspec.convert(native.loads(path.read_text("utf-8")), type_)
