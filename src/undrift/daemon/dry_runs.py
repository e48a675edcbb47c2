"""Step 5 for the daemon: one dry run for each state of an object, however often it is checked."""

import queue
from collections.abc import Callable, Sequence
from typing import Any, cast

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from undrift.cluster.api import ApiCluster
from undrift.cluster.base import Cluster
from undrift.cluster.resources import Resource
from undrift.daemon.board import Key
from undrift.daemon.crew import Crew
from undrift.daemon.mirror import Seen
from undrift.model.objects import Notice, Object, identical
from undrift.scan.autoscalers import Autoscalers
from undrift.scan.checker import Checked, Checker
from undrift.scan.expected import Expected

_WORKERS = 4


class _Answer(Struct, frozen=True):
    desired: Object
    digest: bytes
    # JSON, which takes far less memory. `null` if the server would not say.
    replaced: bytes


class _Question(Struct, frozen=True):
    expected: Expected
    seen: Seen
    manifest: Object
    answered: Callable[[], None]


class _Replay:
    """A cluster whose dry run sends nothing: it gives a known answer, and notes what was asked."""

    def __init__(self, cluster: Cluster, answer: _Answer | None) -> None:
        self._cluster, self._answer = cluster, answer
        self.unanswered: Object | None = None

    def __getattr__(self, name: str) -> Any:
        return getattr(self._cluster, name)

    def dry_run_replace(self, resource: Resource, manifest: Object) -> Object | None:
        if self._answer is None:
            self.unanswered = manifest
            return None
        return cast(Object | None, msgspec.json.decode(self._answer.replaced))


class DryRuns:
    """The requests run on threads of their own, so a slow webhook delays no other verdict."""

    def __init__(self, cluster: ApiCluster, crew: Crew) -> None:
        self._cluster = cluster
        self._answers: dict[Key, _Answer] = {}
        self._asked: set[Key] = set()
        self._questions: queue.SimpleQueue[_Question | None] = queue.SimpleQueue()
        for _ in range(_WORKERS):
            crew.spawn("dry-run", self._work)

    @property
    def pending(self) -> bool:
        return bool(self._asked)

    def stop(self) -> None:
        for _ in range(_WORKERS):
            self._questions.put(None)

    def check(
        self,
        checker: Checker,
        expected: Expected,
        seen: Seen | None,
        autoscalers: Autoscalers,
        notices: Sequence[Notice],
        answered: Callable[[], None],
    ) -> Checked | None:
        """None if a dry run is needed first. Then `answered` is called when it is worth asking."""
        key = Key.of(expected.target, expected.ref)
        answer = self._answers.get(key)
        fits = answer and seen and answer.digest == seen.digest
        if answer and not (fits and identical(answer.desired, expected.source.manifest)):
            answer = None
            self.forget(key)
        replay = _Replay(self._cluster, answer)
        staged = replace(expected, target=replace(expected.target, cluster=cast(Cluster, replay)))
        checked = checker.check(staged, seen.live if seen else None, autoscalers, notices)
        if replay.unanswered is None or seen is None:
            return replace(checked, target=expected.target, expected=expected)
        if key not in self._asked:
            self._asked.add(key)
            self._questions.put(_Question(expected, seen, replay.unanswered, answered))
        return None

    def forget(self, key: Key) -> None:
        self._answers.pop(key, None)

    def forget_refusals(self) -> None:
        """After an outage, which may have been their cause."""
        for key, answer in list(self._answers.items()):
            if answer.replaced == b"null":
                self.forget(key)

    def _work(self) -> None:
        while question := self._questions.get():
            expected = question.expected
            assert expected.resource
            key = Key.of(expected.target, expected.ref)
            replaced = self._cluster.dry_run_replace(expected.resource, question.manifest)
            encoded = msgspec.json.encode(replaced)
            self._answers[key] = _Answer(expected.source.manifest, question.seen.digest, encoded)
            self._asked.discard(key)
            question.answered()
