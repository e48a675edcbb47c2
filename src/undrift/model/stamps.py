"""Tells cheaply whether files have changed, without reading them."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path


def stamp_of(paths: Iterable[str | Path], endings: tuple[str, ...] = ()) -> frozenset[object]:
    """A value that changes when one of the files does. In a folder, only `endings` count."""
    seen: set[tuple[int, int]] = set()
    return frozenset(mark for path in paths for mark in _marks(str(path), endings, seen))


def _marks(path: str, endings: tuple[str, ...], seen: set[tuple[int, int]]) -> Iterator[object]:
    """Links are followed: git-sync and mounted ConfigMaps change by swapping one."""
    try:
        status = os.stat(path)  # noqa: PTH116 (several times faster, over thousands of files)
        with os.scandir(path) as entries:
            inside = [
                entry.path
                for entry in entries
                if (
                    entry.name[0] != "." if entry.is_dir() else entry.name.lower().endswith(endings)
                )
            ]
    except NotADirectoryError:
        yield path, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
    except OSError as error:
        yield path, error.errno
    else:
        if (status.st_dev, status.st_ino) not in seen:
            seen.add((status.st_dev, status.st_ino))
            for name in sorted(inside):
                yield from _marks(name, endings, seen)
