"""Watches `-f` and `-k`. Files are read again once they have changed and stopped changing."""

import threading
import time
from pathlib import Path

from msgspec.structs import replace

from undrift.model.errors import UndriftError
from undrift.model.manifest_files import EXTENSIONS
from undrift.model.report import Failure
from undrift.model.stamps import stamp_of
from undrift.sources.files.loading import load_files
from undrift.sources.plain import FILES
from undrift.sources.session import Session
from undrift.sources.target import Loaded, Target
from undrift.sources.watching import WatchContext

_POLL_SECONDS = 1
# Polling a large tree takes no more than this share of a core.
_POLL_SHARE = 0.005


class FilesWatcher:
    """Implements `SourceWatcher` by polling.

    A kustomization may use files outside its folder, so it is also rebuilt at each interval.
    """

    has_synced = True

    def __init__(self, session: Session, context: WatchContext) -> None:
        self._session, self._context, self._sink = session, context, context.sink
        pipes = tuple(name for name in session.sources.files if _is_pipe(name))
        self._files = tuple(name for name in session.sources.files if name not in pipes)
        self._folders = session.sources.kustomize
        if "pipes" not in context.memory:
            context.memory["pipes"] = load_files(session, pipes)
        self._lock, self._stopped = threading.Lock(), threading.Event()
        self._read_at = context.clock.monotonic()
        self._read = self._seen = self._stamp()
        self._sink.update({FILES.name: self._load()})

    def run(self) -> None:
        pause: float = _POLL_SECONDS
        while not self._stopped.wait(pause if self._seen == self._read else _POLL_SECONDS):
            began, before, self._seen = time.thread_time(), self._seen, self._stamp()
            pause = max(_POLL_SECONDS, (time.thread_time() - began) / _POLL_SHARE)
            latest = self._sink.latest(FILES.name)
            repeats = self._folders or (latest and latest.errors)
            age = self._context.clock.monotonic() - self._read_at
            due = repeats and age > self._context.interval
            if self._seen == before and (self._seen != self._read or due):
                self._reload(self._seen)

    def stop(self) -> None:
        self._stopped.set()

    def reload(self, target: Target) -> str | None:
        return None if self._reload(self._read) else "its files are being changed"

    def is_changing(self, target: Target) -> bool:
        return self._seen != self._read

    def _reload(self, stamp: int) -> bool:
        """Reads the files. Returns False, and keeps nothing, if they are not as `stamp` says."""
        with self._lock:
            if self._stamp() != stamp:
                return False
            try:
                loaded = self._load()
            except (UndriftError, OSError) as error:
                loaded = Loaded(errors=(Failure(message=str(error)),))
            if self._stamp() != stamp or self._stopped.is_set():
                return False
            self._read, self._read_at = stamp, self._context.clock.monotonic()
            self._sink.update({FILES.name: loaded})
            return True

    def _load(self) -> Loaded:
        read = load_files(self._session, self._files, self._folders)
        piped, target = self._context.memory["pipes"], read.targets[0]
        objects = (*piped.targets[0].objects, *target.objects)
        return Loaded(targets=(replace(target, objects=objects),), notes=piped.notes + read.notes)

    def _stamp(self) -> int:
        return hash((stamp_of(self._folders, ("",)), stamp_of(self._files, EXTENSIONS)))


def _is_pipe(name: str) -> bool:
    path = Path(name)
    return name == "-" or path.is_fifo() or path.is_char_device() or path.is_socket()
