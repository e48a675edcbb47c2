"""The record on disk from which a heal can be undone, whenever and however it ended.

Each heal is one file of JSON lines, only ever appended to: a header, then for each write an intent,
on disk before the request is sent, and what became of it. Later releases must read these files, so
fields and record types may be added, but none may change.
"""

import contextlib
import fcntl
import os
import re
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path
from typing import Literal, Self

import msgspec
from msgspec import Struct

from undrift.heal.outcome import Action
from undrift.model.errors import InputError, UndriftError
from undrift.model.folders import make_private, state_dir
from undrift.model.objects import Object, Ref, group_of
from undrift.model.times import format_time, now

FORMAT = 1

_MOST_HEALS, _MOST_BYTES = 1000, 100 * 2**20
_ID = re.compile(r"[0-9]{8}-[0-9]{6}-[0-9a-f]{5}")


class JournalError(UndriftError):
    """The journal cannot be written or read."""


class Address(Struct, frozen=True, rename="camel", omit_defaults=True):
    """How to find a cluster again, and know it. It holds no credential."""

    name: str
    server: str
    identity: str
    # The cluster in which the app's deployer runs, if that is another, and its namespace there.
    home: "Address | None" = None
    argocd_namespace: str = ""


class _Record(Struct, frozen=True, rename="camel", kw_only=True, omit_defaults=True):
    pass


class Header(_Record, frozen=True, kw_only=True, tag="heal"):
    format: int
    time: str
    automatic: bool = False
    kubeconfig: str | None = None


class Intent(_Record, frozen=True, kw_only=True, tag="intent"):
    """A write that is about to be sent. `after` is what it should leave."""

    time: str
    cluster: Address
    app: str | None = None
    # Heals of the first release do not have it.
    app_type: str | None = None
    # Whether the deployer itself reverts edits.
    self_heal: bool = False
    # The user whom the write impersonated, as the deployer does.
    acts_as: str | None = None
    action: Action
    api_version: str
    kind: str
    namespace: str
    name: str
    paths: tuple[str, ...] = ()
    # The patch only revealed these paths, so `before` and `after` just name the object.
    reveals: bool = False
    # The paths whose values are secret, though the object is no Secret.
    hidden: tuple[str, ...] = ()
    before: Object | None = None
    after: Object | None = None

    @property
    def ref(self) -> Ref:
        return Ref(group_of(self.api_version), self.kind, self.namespace, self.name)


class Sequel(_Record, frozen=True, kw_only=True, tag="sequel"):
    """What became of the intent with this number, counted from 0."""

    number: int
    state: Literal["done", "rejected", "undone", "partly-undone"]
    # The server's reply, if it arrived.
    after: Object | None = None
    # The paths that an undo has put back.
    paths: tuple[str, ...] = ()


class Write(Struct, frozen=True):
    """An intent and its sequels. One that is still `sent` may or may not have been applied."""

    number: int
    intent: Intent
    state: Literal["sent", "done", "rejected", "undone", "partly-undone"] = "sent"
    reply: Object | None = None
    undone_paths: tuple[str, ...] = ()


class Heal(Struct, frozen=True):
    """One heal on record. `before`, `after` and `reply` hold Secret values: never show them."""

    id: str
    header: Header
    # Rejected ones are left out.
    writes: tuple[Write, ...]


class Log:
    """One heal's file, locked against other runs until it is closed."""

    def __init__(self, path: Path, flags: int) -> None:
        self.id, self._path, self._intents = path.stem, path, 0
        self._file = os.open(path, os.O_WRONLY | os.O_APPEND | flags, 0o600)
        try:
            fcntl.flock(self._file, fcntl.LOCK_EX | (0 if flags else fcntl.LOCK_NB))
        except OSError:
            os.close(self._file)
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        os.close(self._file)

    def discard(self) -> None:
        with contextlib.suppress(OSError):
            self._path.unlink()

    def intend(self, intent: Intent) -> int:
        """Writes an intent to disk, and gives its number. Raises JournalError."""
        self.append(intent)
        self._intents += 1
        return self._intents - 1

    def note(self, sequel: Sequel) -> None:
        """Writes a sequel if it can. It never raises, since undo can work from the intent alone."""
        with contextlib.suppress(JournalError):
            self.append(sequel)

    def append(self, record: _Record) -> None:
        # The leading newline ends any line that a crash has left unfinished.
        data = memoryview(b"\n" + msgspec.json.encode(record))
        try:
            while data:
                data = data[os.write(self._file, data) :]
            os.fsync(self._file)
        except OSError as error:
            raise _unwritable(self._path.parent, error) from None


class Journal:
    """The folder of heals, which parallel runs may share.

    `kubeconfig` is recorded with each heal, so that an undo needs no flag.
    """

    def __init__(self, folder: Path | str | None = None, *, kubeconfig: str | None = None) -> None:
        self.folder = state_dir() / "journal" if folder is None else Path(folder)
        self._kubeconfig = kubeconfig and str(Path(kubeconfig).absolute())

    def begin(self, *, automatic: bool) -> Log:
        """Starts a heal, and forgets the oldest beyond the bounds. Raises JournalError."""
        header = Header(
            format=FORMAT, time=format_time(now()), automatic=automatic, kubeconfig=self._kubeconfig
        )
        with contextlib.ExitStack() as on_failure:
            try:
                make_private(self.folder)
                self._trim()
                log = on_failure.enter_context(self._create())
                log.append(header)
                _sync_folder(self.folder)
            except OSError as error:
                raise _unwritable(self.folder, error) from None
            on_failure.pop_all()
        return log

    def reopen(self, heal_id: str) -> Log:
        try:
            return Log(self._path(heal_id), 0)
        except BlockingIOError:
            raise JournalError(f"heal {heal_id} is in use by another run: wait for it") from None
        except OSError as error:
            raise _unwritable(self.folder, error) from None

    def heals(self) -> Iterator[Heal]:
        """Gives the heals that may have changed something, the newest first."""
        for path in reversed(self._files()):
            if (heal := _read(path)) and heal.writes:
                yield heal

    def find(self, heal_id: str | None = None) -> Heal:
        """Finds a heal, by default the last. Raises InputError if there is none."""
        if heal_id is None:
            if heal := next(self.heals(), None):
                return heal
            raise InputError(f"there is no heal to undo in {self.folder}")
        if heal := _ID.fullmatch(heal_id) and _read(self._path(heal_id)):
            return heal
        raise InputError(f'there is no heal "{heal_id}" in {self.folder}: see undrift undo --list')

    def _path(self, heal_id: str) -> Path:
        return self.folder / f"{heal_id}.jsonl"

    def _files(self) -> list[Path]:
        try:
            found = [path for path in self.folder.iterdir() if path.suffix == ".jsonl"]
        except (FileNotFoundError, NotADirectoryError):
            return []
        except OSError as error:
            raise JournalError(f"cannot read the journal {self.folder}: {error.strerror}") from None
        return sorted(path for path in found if _ID.fullmatch(path.stem))

    def _create(self) -> Log:
        """Creates the file of a new heal. Its id sorts last, even if the clock was set back."""
        moment = now()
        for last in self._files()[-1:]:
            with contextlib.suppress(ValueError, OverflowError):
                second = datetime.strptime(f"{last.stem[:15]}Z", "%Y%m%d-%H%M%S%z")
                moment = max(moment, second + timedelta(microseconds=int(last.stem[16:], 16) + 1))
        while True:
            with contextlib.suppress(FileExistsError):
                name = f"{moment:%Y%m%d-%H%M%S}-{moment.microsecond:05x}"
                return Log(self._path(name), os.O_CREAT | os.O_EXCL)
            moment += timedelta(microseconds=1)

    def _trim(self) -> None:
        """Deletes the oldest heals beyond the bounds, but never the last or one that is open."""
        size = 0
        for age, path in enumerate(reversed(self._files())):
            with contextlib.suppress(OSError):
                size += path.stat().st_size
                if age and (age + 1 >= _MOST_HEALS or size > _MOST_BYTES):
                    with Log(path, 0) as log:
                        log.discard()


def _sync_folder(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _unwritable(folder: Path, error: OSError) -> JournalError:
    return JournalError(
        f"cannot write the journal in {folder}: {error.strerror}; nothing is sent without it, "
        "so make room or set UNDRIFT_STATE_DIR to a writable folder"
    )


class _Versioned(Struct):
    format: int


def _read(path: Path) -> Heal | None:
    try:
        first, *lines = path.read_bytes().strip().split(b"\n")
        version = msgspec.json.decode(first, type=_Versioned).format
        if version > FORMAT:
            raise JournalError(f"heal {path.stem} has journal format {version}: upgrade undrift")
        header = msgspec.json.decode(first, type=Header)
    except (FileNotFoundError, msgspec.DecodeError):
        return None
    except OSError as error:
        raise JournalError(f"cannot read {path}: {error.strerror}") from None
    decode = msgspec.json.Decoder(Intent | Sequel).decode
    writes: list[Write] = []
    for line in lines:
        try:
            record = decode(line)
        except msgspec.DecodeError:
            continue  # Cut short by a crash, so its request was never sent.
        if isinstance(record, Intent):
            writes.append(Write(len(writes), record))
        elif 0 <= record.number < len(writes):
            old = writes[record.number]
            paths = (*old.undone_paths, *record.paths)
            reply = record.after or old.reply
            writes[old.number] = Write(old.number, old.intent, record.state, reply, paths)
    return Heal(path.stem, header, tuple(write for write in writes if write.state != "rejected"))
