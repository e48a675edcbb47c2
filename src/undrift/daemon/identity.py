"""Names a daemon's job, which its replicas share, and its own identity and history file."""

import fcntl
import hashlib
import itertools
import os
import socket
from pathlib import Path

import msgspec
from msgspec.structs import replace

from undrift.model.errors import InputError
from undrift.model.folders import make_private, state_dir
from undrift.scan.request import Request
from undrift.sources import registry

_TOKEN_BYTES = 8


def job_of(request: Request, namespace: str) -> str:
    """A digest of the sources, the selection and the shard, which replicas therefore share.

    It names the Lease and the history's file, so it must never change for the same flags.
    """
    given = request.sources
    named = registry.named(given)
    paths = [flag.field for source in named for flag in source.flags if flag.names and flag.is_path]
    absolute = {
        name: tuple(str(Path(p).absolute()) for p in getattr(given, name)) for name in paths
    }
    sources = replace(given, **absolute)
    # Only what was set counts, so that a release with a new flag still finds the same job.
    chosen = {
        name: sorted(value) if isinstance(value, tuple) and name != "shard" else value
        for struct in (sources, replace(request.selection, app_namespace=None))
        for name, value in msgspec.structs.asdict(struct).items()
        if value
    }
    if not all(source.names_own_cluster for source in named):
        chosen["namespace"] = namespace
    shard = "-{}-of-{}".format(*given.shard) if given.shard else ""
    return _digest(msgspec.json.encode(chosen, order="sorted")) + shard


def state_folder() -> Path:
    return state_dir() / "watch"


def history_files(job: str = "*", cluster: str | None = None) -> list[Path]:
    """The history files of one job and cluster, or all of them. Each replica has its own."""
    where = "*" if cluster is None else _digest(cluster.encode())
    return sorted(state_folder().glob(f"{job}-{where}-*.sqlite"))


class Instance:
    """This process's identity in elections and its history file, both held by a file lock.

    Whoever gets the lock knows that its last holder is dead. So it takes over that daemon's
    history and, with no wait, its Lease. Daemons whose apps `-n` narrows to different namespaces
    share a job, so each takes over only the files of its own `scope`.
    """

    def __init__(self, job: str, cluster: str, scope: str | None = None) -> None:
        folder = state_folder()
        try:
            make_private(folder)
            for number in itertools.count():
                stem = folder / f"{job}-{_digest(cluster.encode())}-{number}"
                self._lock = os.open(f"{stem}.lock", os.O_RDWR | os.O_CREAT, 0o600)
                if token := self._take_over(scope):
                    break
                os.close(self._lock)
            self.identity = f"{socket.gethostname()}_{token}"
        except OSError as error:
            way_out = "set UNDRIFT_STATE_DIR to a folder that can be written"
            raise InputError(
                f"cannot keep state in {folder}: {error.strerror}: {way_out}"
            ) from None
        self.history = Path(f"{stem}.sqlite")

    def close(self) -> None:
        os.close(self._lock)

    def _take_over(self, scope: str | None) -> str | None:
        """Returns the random part of the identity, or None if the lock file is another daemon's.

        The file keeps that part over a restart, and then the scope. An older release wrote no
        scope, and its files go to the first daemon that asks.
        """
        try:
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return None
        mark = f"v1 scope={scope or ''}\n".encode()
        token = os.read(self._lock, _TOKEN_BYTES) or os.urandom(_TOKEN_BYTES)
        if stored := os.read(self._lock, len(mark)):
            return token.hex() if stored == mark else None
        os.pwrite(self._lock, token + mark, 0)
        return token.hex()


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:10]
