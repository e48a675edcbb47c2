"""The files that adopt may change: read once, edited in memory, and replaced atomically."""

import codecs
import os
import stat
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from msgspec import Struct

from undrift.adopt.refusal import Refusal
from undrift.model.errors import InputError
from undrift.model.reading import read_file
from undrift.model.yaml.reader import decode_text

# The new text of each changed file, by its real path.
Draft = Mapping[Path, str]

_MARKS = (
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
    (b"", "utf-8"),
)


class File(Struct, frozen=True):
    """A file as it was read. `path` is real, and lies within `root`."""

    root: Path
    path: Path
    data: bytes
    text: str
    # It does not exist yet, and so is empty.
    is_new: bool = False

    @property
    def name(self) -> str:
        return self.path.relative_to(self.root).as_posix()

    def encoded(self, text: str) -> bytes:
        mark, encoding = next(pair for pair in _MARKS if self.data.startswith(pair[0]))
        return mark + text.encode(encoding)


class Edit(Struct, frozen=True):
    """One file's new text. It may hold passwords: show it through `patches` alone."""

    file: File
    text: str


class Files:
    """The files that one run has read, as they were then."""

    def __init__(self) -> None:
        self._read: dict[Path, File] = {}

    def open(self, path: Path, root: Path) -> File:
        """Reads a file once.

        Raises Refusal unless it is a regular file inside the checkout `root`.
        """
        real = Path(os.path.realpath(path))
        if real not in self._read:
            if not real.is_file():
                raise Refusal(f"{path} is not a file that can be edited")
            _require_inside(path, real, root)
            data = read_file(str(real))
            self._read[real] = File(root, real, data, decode_text(data, str(path)))
        return self._read[real]

    def new(self, path: Path, root: Path) -> File:
        """Notes a file that is to be created. Raises Refusal unless it is inside `root`."""
        real = Path(os.path.realpath(path))
        _require_inside(path, real, root)
        return self._read.setdefault(real, File(root, real, b"", "", is_new=True))

    def data(self, path: Path) -> bytes:
        return self._read[path].data

    def edits(self, draft: Draft) -> tuple[Edit, ...]:
        edits = (Edit(self._read[path], text) for path, text in sorted(draft.items()))
        return tuple(edit for edit in edits if edit.text != edit.file.text)


def _require_inside(path: Path, real: Path, root: Path) -> None:
    if not real.is_relative_to(root) or ".git" in real.relative_to(root).parts:
        raise Refusal(f"{path} leads outside the checkout {root}")


def text_of(file: File, draft: Draft) -> str:
    return draft.get(file.path, file.text)


def checkout_of(path: Path) -> Path:
    """The folder that no edit of `path` may leave.

    That is its Git repository, or else the current folder if that holds it, or else its own folder.
    """
    named = Path(os.path.abspath(path))  # noqa: PTH100 (resolving would follow a link out)
    folder = named if named.is_dir() else named.parent
    here = Path.cwd()
    for candidate in (folder, *folder.parents):
        if (candidate / ".git").exists():
            return candidate.resolve()
    return here if folder.is_relative_to(here) else folder.resolve()


def write(edits: Sequence[Edit]) -> None:
    """Replaces the files, each atomically.

    Raises InputError, with nothing replaced, if a file has changed or cannot be written.
    """
    staged: dict[Path, Path] = {}
    try:
        for edit in edits:
            _stage(edit, staged)
        for file in (edit.file for edit in edits):
            if file.path.resolve() != file.path or _has_changed(file):
                raise InputError(f"{file.name} has changed since it was read: run adopt again")
        for path, temporary in staged.items():
            temporary.replace(path)
    finally:
        for temporary in staged.values():
            temporary.unlink(missing_ok=True)


def _has_changed(file: File) -> bool:
    return file.path.exists() if file.is_new else read_file(str(file.path)) != file.data


def _stage(edit: Edit, staged: dict[Path, Path]) -> None:
    path = edit.file.path
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        handle, name = tempfile.mkstemp(prefix=".undrift-", dir=path.parent)
        staged[path] = Path(name)
        with os.fdopen(handle, "wb") as stream:
            stream.write(edit.file.encoded(edit.text))
            stream.flush()
            os.fsync(handle)
        # A new file takes after its folder, less the right to run it.
        status = (path.parent if edit.file.is_new else path).stat()
        if os.geteuid() == 0:
            os.chown(name, status.st_uid, status.st_gid)
        staged[path].chmod(stat.S_IMODE(status.st_mode) & (0o664 if edit.file.is_new else 0o7777))
    except OSError as error:
        raise InputError(f"cannot write {edit.file.name}: {error.strerror}") from None
