"""Where undrift keeps files between runs. Only their owner may read them."""

import contextlib
import os
from pathlib import Path


def cache_dir() -> Path:
    """For what can be rebuilt. The folder may not exist, and may not be writable."""
    return _folder("UNDRIFT_CACHE_DIR", "XDG_CACHE_HOME", ".cache")


def state_dir() -> Path:
    """For what cannot be rebuilt. The folder may not exist, and may not be writable."""
    return _folder("UNDRIFT_STATE_DIR", "XDG_STATE_HOME", ".local/state")


def _folder(own_variable: str, xdg_variable: str, below_home: str) -> Path:
    if own := os.environ.get(own_variable):
        return Path(own).absolute()
    # The XDG specification says to ignore a relative path.
    if (xdg := Path(os.environ.get(xdg_variable, ""))).is_absolute():
        return xdg / "undrift"
    try:
        home = Path.home()
    except RuntimeError:  # A container's user may have no passwd entry.
        home = Path("/")
    return home / below_home / "undrift"


def make_private(folder: Path) -> None:
    """Like `mkdir -p`, with mode 0700 for each folder that it creates. Raises OSError."""
    try:
        folder.mkdir(mode=0o700, exist_ok=True)
    except FileNotFoundError:
        if folder.parent == folder:
            raise
        make_private(folder.parent)
        folder.mkdir(mode=0o700, exist_ok=True)


def write_private(path: Path, data: bytes, *, durable: bool = True) -> None:
    """Replaces the file in one step, so a reader never sees half of it. Raises OSError.

    Unless it is `durable`, it does not wait for the disk, and a power cut may damage the file.
    """
    make_private(path.parent)
    draft = path.with_name(f".{os.urandom(8).hex()}.tmp")
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(data)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        draft.replace(path)
    except BaseException:
        with contextlib.suppress(OSError):
            draft.unlink()
        raise
