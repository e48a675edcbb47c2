"""Follows `-f` and `-k`: a file is read again once it has changed and come to rest."""

import os
import threading
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

from msgspec.structs import replace

from undrift.cluster.connect import Clusters
from undrift.daemon.desired.roster import Roster
from undrift.model.errors import UndriftError
from undrift.model.manifest_files import read_files
from undrift.model.policy import Policy
from undrift.model.report import Failure
from undrift.sources.load import load
from undrift.sources.options import Sources
from undrift.sources.target import Loaded, Target

_LOOK_SECONDS = 1
# Of a large tree, looking takes no more than this share of a core.
_LOOK_SHARE = 0.005
_MANIFESTS = (".yaml", ".yml", ".json")


class Pipes:
    """The `-f` arguments that can be read only once, and what they held."""

    def __init__(self, files: Iterable[str]) -> None:
        self.names = [name for name in files if _is_pipe(name)]
        self.objects, self.notes = read_files(self.names) if self.names else ([], [])


class Files:
    """A `Follower`. A kustomization may use files elsewhere, so it is built each `interval`."""

    settled = True

    def __init__(
        self, sources: Sources, pipes: Pipes, clusters: Clusters, roster: Roster, interval: float
    ) -> None:
        files = tuple(name for name in sources.files if name not in pipes.names)
        self._sources = Sources(files=files, kustomize=sources.kustomize)
        self._pipes, self._clusters, self._roster = pipes, clusters, roster
        self._interval = interval
        self._lock, self._stopped = threading.Lock(), threading.Event()
        self._read_at = time.monotonic()
        self._read = self._seen = self._stamp()
        roster.update("files", {None: self._load()})

    def run(self) -> None:
        pause: float = _LOOK_SECONDS
        while not self._stopped.wait(pause if self._seen == self._read else _LOOK_SECONDS):
            began, before, self._seen = time.thread_time(), self._seen, self._stamp()
            pause = max(_LOOK_SECONDS, (time.thread_time() - began) / _LOOK_SHARE)
            latest = self._roster.latest(("files", None))
            repeats = self._sources.kustomize or (latest and latest.errors)
            due = repeats and time.monotonic() - self._read_at > self._interval
            if self._seen == before and (self._seen != self._read or due):
                self._reload(self._seen)

    def stop(self) -> None:
        self._stopped.set()

    def reload(self, target: Target) -> str | None:
        return None if self._reload(self._read) else "its files are being changed"

    def is_deploying(self, target: Target) -> bool:
        return self._seen != self._read

    def _reload(self, stamp: int) -> bool:
        """False, and nothing is taken, unless the files are as `stamp` says before and after."""
        with self._lock:
            if self._stamp() != stamp:
                return False
            try:
                loaded = self._load()
            except (UndriftError, OSError) as error:
                loaded = Loaded(errors=(Failure(message=str(error)),))
            if self._stamp() != stamp or self._stopped.is_set():
                return False
            self._read, self._read_at = stamp, time.monotonic()
            self._roster.update("files", {None: loaded})
            return True

    def _load(self) -> Loaded:
        cluster, loaded = self._clusters.current(), Loaded()
        if self._sources.files or self._sources.kustomize:
            loaded = load(self._sources, self._clusters, Policy())
        objects = (*self._pipes.objects, *(o for part in loaded.targets for o in part.objects))
        target = Target(cluster=cluster, namespace=cluster.namespace, objects=objects)
        return replace(loaded, targets=(target,), notes=(*self._pipes.notes, *loaded.notes))

    def _stamp(self) -> int:
        seen: set[tuple[int, int]] = set()
        built = [mark for root in self._sources.kustomize for mark in _marks(root, ("",), seen)]
        read = [mark for root in self._sources.files for mark in _marks(root, _MANIFESTS, seen)]
        return hash(frozenset((*built, *read)))


def stamp_of(paths: Iterable[Path]) -> frozenset[object]:
    """Changes when one of the files does."""
    return frozenset(mark for path in paths for mark in _marks(str(path), (), set()))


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


def _is_pipe(name: str) -> bool:
    path = Path(name)
    return name == "-" or path.is_fifo() or path.is_char_device() or path.is_socket()
