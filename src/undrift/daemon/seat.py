"""A daemon's place among others: the job that it shares with replicas, and what is its own."""

import fcntl
import hashlib
import itertools
import os
import socket
from pathlib import Path

import msgspec
from msgspec.structs import replace

from undrift.cluster.api import ApiCluster
from undrift.model.errors import InputError
from undrift.model.folders import make_private, state_dir
from undrift.scan.run import Request


def job_of(request: Request, home: ApiCluster) -> str:
    """The same for replicas, and different for daemons with other sources or another shard."""
    given = request.sources
    sources = replace(
        given,
        files=tuple(str(Path(name).absolute()) for name in given.files),
        kustomize=tuple(str(Path(name).absolute()) for name in given.kustomize),
    )
    # Only what was set counts, so that a release with a new flag still finds the same job.
    chosen = {
        name: sorted(value) if isinstance(value, tuple) and name != "shard" else value
        for struct in (sources, request.selection)
        for name, value in msgspec.structs.asdict(struct).items()
        if value
    }
    if given.files or given.kustomize or given.names_releases:
        chosen["namespace"] = home.namespace
    shard = "-{}-of-{}".format(*given.shard) if given.shard else ""
    return _digest(msgspec.json.encode(chosen, order="sorted")) + shard


class Seat:
    """Held by a file lock. Whoever gets the lock knows that the last holder is dead, so it takes
    over that daemon's history and, with no wait, its Lease."""

    def __init__(self, job: str, cluster: str) -> None:
        folder = state_dir() / "watch"
        try:
            make_private(folder)
            for number in itertools.count():
                stem = folder / f"{job}-{_digest(cluster.encode())}-{number}"
                self._lock = os.open(f"{stem}.lock", os.O_RDWR | os.O_CREAT, 0o600)
                try:
                    fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    break
                except BlockingIOError:
                    os.close(self._lock)
            self.identity = f"{socket.gethostname()}_{self._token()}"
        except OSError as error:
            way_out = "set UNDRIFT_STATE_DIR to a folder that can be written"
            raise InputError(
                f"cannot keep state in {folder}: {error.strerror}: {way_out}"
            ) from None
        self.history = Path(f"{stem}.sqlite")

    def close(self) -> None:
        os.close(self._lock)

    def _token(self) -> str:
        if not (token := os.read(self._lock, 8)):
            os.write(self._lock, token := os.urandom(8))
        return token.hex()


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:10]
