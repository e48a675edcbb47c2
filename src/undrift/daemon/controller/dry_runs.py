"""Caches the dry runs that confirm a comparison: one for each state of an object."""

from collections.abc import Callable

import msgspec
from msgspec import Struct

from undrift.cluster.informer import NotSynced
from undrift.daemon.results import Key
from undrift.daemon.workqueue import WorkQueue
from undrift.model.clock import Clock
from undrift.model.objects import Object, Ref, identical
from undrift.model.threads import Spawner
from undrift.scan.checker import Unconfirmed

_WORKERS = 4
_REFUSED = msgspec.json.encode(None)
_decode = msgspec.json.Decoder(Object | None).decode


class _Answer(Struct, frozen=True):
    desired: Object
    live_digest: bytes
    # JSON, which takes far less memory.
    replaced: bytes


class DryRuns:
    """Thread-safe. Requests run on their own workers, so a slow webhook delays no other check."""

    def __init__(self, requeue: Callable[[Ref], None], clock: Clock) -> None:
        self._requeue = requeue
        self._queue = WorkQueue[Key](clock)
        self._requests: dict[Key, tuple[Unconfirmed, bytes]] = {}
        self._answers: dict[Key, _Answer] = {}

    def start(self, threads: Spawner) -> None:
        for _ in range(_WORKERS):
            threads.spawn("dry-run", self._work)

    def stop(self) -> None:
        self._queue.shut_down()

    def get(
        self, key: Key, found: Unconfirmed, live_digest: bytes, *, request: bool
    ) -> Object | None:
        """What the server would store, or None if it will not say.

        Raises NotSynced if that is not cached. With `request`, the dry run is then sent, and the
        object is requeued when it ends.
        """
        if answer := self._cached(key, found, live_digest):
            replaced: Object | None = _decode(answer.replaced)
            return replaced
        if request:
            self._requests[key] = found, live_digest
            self._queue.add(key)
        raise NotSynced

    def forget(self, key: Key) -> None:
        self._answers.pop(key, None)

    def forget_refusals(self) -> None:
        """Drops the answers that said nothing, because an outage may have been their cause."""
        for key, answer in list(self._answers.items()):
            if answer.replaced == _REFUSED:
                self.forget(key)

    def _cached(self, key: Key, found: Unconfirmed, live_digest: bytes) -> _Answer | None:
        answer = self._answers.get(key)
        if answer is None or answer.live_digest != live_digest:
            return None
        return answer if identical(answer.desired, found.resolved.source.manifest) else None

    def _work(self) -> None:
        for key in self._queue:
            if request := self._requests.pop(key, None):
                self._answer(key, *request)
                self._requeue(key.ref)

    def _answer(self, key: Key, found: Unconfirmed, live_digest: bytes) -> None:
        if not self._cached(key, found, live_digest):
            replaced = msgspec.json.encode(found.dry_run())
            self._answers[key] = _Answer(found.resolved.source.manifest, live_digest, replaced)
