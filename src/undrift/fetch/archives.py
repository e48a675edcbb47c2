"""Reads tar archives that are not trusted.

It allows only files and links, and bounds their size.
"""

import gzip
import io
import posixpath
import tarfile
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path

from undrift.model.errors import RenderError

MOST_UNPACKED_BYTES = 200 << 20
_MOST_MEMBERS = 50_000


def gunzip(data: bytes, what: str) -> bytes:
    """Decompresses `data`, within bounds. Data that is not compressed is returned as it is."""
    if not data.startswith(b"\x1f\x8b"):
        return data
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(data)) as file:
            plain = file.read(MOST_UNPACKED_BYTES + 1)
    except (OSError, EOFError, zlib.error):
        raise RenderError(f"{what} is damaged: it cannot be decompressed") from None
    if len(plain) > MOST_UNPACKED_BYTES:
        raise RenderError(f"{what} unpacks to more than {MOST_UNPACKED_BYTES >> 20} MiB")
    return plain


def members(archive: bytes, what: str) -> Iterator[tuple[str, bytes]]:
    """Yields each file's relative path and content. As in helm, a chart may hold no link."""
    for name, content in _entries(archive, what):
        if isinstance(content, str):
            raise RenderError(f'{what} holds "{name}", which is not a regular file')
        yield name, content


def check(archive: bytes, what: str) -> None:
    """Raises RenderError unless `archive` is a tar archive."""
    next(_entries(archive, what), None)


def _entries(archive: bytes, what: str) -> Iterator[tuple[str, bytes | str]]:
    """Yields each relative path, with a file's content as bytes or a symlink's target as text."""
    try:
        with tarfile.open(fileobj=io.BytesIO(gunzip(archive, what)), mode="r:") as tar:
            for count, member in enumerate(tar):
                if count >= _MOST_MEMBERS:
                    raise RenderError(f"{what} holds more than {_MOST_MEMBERS} files")
                name = posixpath.normpath(member.name)
                if name.startswith("/") or name.split("/")[0] == "..":
                    raise RenderError(f'{what} holds "{member.name}", which is outside it')
                if member.isdir():
                    continue
                if member.issym():
                    yield name, member.linkname
                    continue
                file = tar.extractfile(member) if member.isreg() and not member.issparse() else None
                if file is None:
                    raise RenderError(f'{what} holds "{name}", which is not a regular file')
                yield name, file.read()
    except (tarfile.TarError, ValueError):
        raise RenderError(f"{what} is not a tar archive") from None


def pack(files: Iterable[tuple[str, bytes]]) -> bytes:
    """Makes a .tgz. Equal files give equal bytes."""
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as tar:
        for name, content in files:
            member = tarfile.TarInfo(name)
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))
    return gzip.compress(packed.getvalue(), compresslevel=1, mtime=0)


def unpack(archive: bytes, what: str, into: Path, *, is_chart: bool) -> None:
    """Writes an archive's files into an empty folder, without the one top folder of a chart.

    Links are made last, and none below another, so that nothing is written through a link.
    """
    links: dict[Path, str] = {}
    for name, content in (members if is_chart else _entries)(archive, what):
        if inner := name.partition("/")[2] if is_chart else name:
            (into / inner).parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, str):
                links[into / inner] = content
            else:
                (into / inner).write_bytes(content)
    for link, target in links.items():
        if link.exists():
            raise RenderError(f'{what} holds "{link.relative_to(into)}" as a link and as no link')
        link.symlink_to(target)
