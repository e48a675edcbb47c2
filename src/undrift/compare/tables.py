"""Loads the YAML tables that ship in the package."""

from pathlib import Path
from typing import TypeVar

import msgspec

from undrift.model.yaml.reader import read_one

T = TypeVar("T")


def load_table(file: str | Path, type_: type[T]) -> T:
    """A bare name is of a file in this package's `data` folder."""
    path = Path(__file__).parent / "data" / file
    return msgspec.convert(read_one(path.read_bytes(), path.name), type_)
