"""Reads a file or a pipe, within the size limit."""

import os
from typing import BinaryIO

from undrift.model.errors import InputError
from undrift.model.limits import MAX_FILE_BYTES, format_size

_BLOCK = 1 << 20


def read_file(path: str) -> bytes:
    """Reads a whole file. Raises InputError with the path and the cause."""
    try:
        with open(path, "rb") as file:  # noqa: PTH123 (pathlib takes "" for the current folder)
            check_size(os.fstat(file.fileno()).st_size, path)
            return read_stream(file, path)
    except OSError as error:
        raise unreadable(path, error) from None


def read_stream(stream: BinaryIO, name: str) -> bytes:
    blocks, size = [], 0
    try:
        while block := stream.read(_BLOCK):
            blocks.append(block)
            check_size(size := size + len(block), name)
        return b"".join(blocks)
    except OSError as error:
        raise unreadable(name, error) from None
    except MemoryError:
        blocks.clear()
        raise InputError(f"cannot read {name}: it does not fit in memory") from None


def check_size(size: int, name: str) -> None:
    if size > MAX_FILE_BYTES:
        limit = format_size(MAX_FILE_BYTES)
        raise InputError(f"{name}: larger than {limit}, which is the limit: split it")


def unreadable(name: str, error: OSError) -> InputError:
    cause = (error.strerror or "input/output error").lower()
    return InputError(f"cannot read {name or 'a file with an empty name'}: {cause}")
