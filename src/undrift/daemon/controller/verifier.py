"""Renders an app again without the cache when a verdict casts doubt on its render."""

from undrift.daemon.controller.targets import TargetStore
from undrift.daemon.results import Change
from undrift.daemon.workqueue import WorkQueue
from undrift.model.clock import Clock
from undrift.scan.record import doubts_render, rendered_afresh
from undrift.sources.app import AppRef
from undrift.sources.target import Target


class RenderVerifier:
    """Renders each target at most once, and on a thread of its own, since a render is slow."""

    def __init__(self, targets: TargetStore, clock: Clock) -> None:
        self._targets = targets
        self._queue = WorkQueue[AppRef](clock)
        self._doubted: dict[AppRef, Target] = {}

    @property
    def idle(self) -> bool:
        return self._queue.idle

    def observe(self, change: Change) -> None:
        if change.result and doubts_render(change.result):
            target = change.result.target
            self._doubted[target.app.ref] = target
            self._queue.add(target.app.ref)

    def run(self) -> None:
        for app in self._queue:
            target = self._doubted.pop(app, None)
            if target and self._targets.current(target) and not self._targets.is_verified(target):
                self._targets.set_verified(target, rendered_afresh(target))

    def stop(self) -> None:
        self._queue.shut_down()
