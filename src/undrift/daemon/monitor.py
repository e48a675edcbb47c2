"""Keeps the verdicts on one cluster current: it watches each kind once, and judges what changed."""

import math
import threading
import time
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime

from undrift.cluster.api import ApiCluster
from undrift.cluster.base import Name
from undrift.cluster.reflector import is_refusal
from undrift.cluster.resources import Resource
from undrift.daemon.board import Board, Key
from undrift.daemon.crew import Crew
from undrift.daemon.judge import Judge
from undrift.daemon.layout import KIND_MAKERS, Layout, Slot
from undrift.daemon.logs import log
from undrift.daemon.mirror import Mirror, Write
from undrift.daemon.pulse import Pulse
from undrift.daemon.remarks import Remarks, remarks_on
from undrift.model.errors import ClusterError
from undrift.model.report import Failure
from undrift.model.times import now
from undrift.scan.checker import Checked, Checker, unknown
from undrift.sources.target import Target

# Discovery and the published schema lag behind a CRD, so they are read twice after it changes.
_DISCOVER_AFTER = (0.5, 4)
_DISCOVER_RETRY, _DISCOVER_BLIND = 2, 60
_TICK_SECONDS = 1


class Monitor:
    """Public methods are thread-safe. One thread of its own gives all the verdicts."""

    def __init__(self, cluster: ApiCluster, checker: Checker, board: Board, crew: Crew) -> None:
        self.cluster, self._checker, self._board, self._crew = cluster, checker, board, crew
        self.remarks = Remarks()
        self.last_good: datetime | None = None
        self._mirrors: dict[Resource, Mirror] = {}
        self._judge = Judge(cluster, checker, board, self._mirrors, crew, self._mark)
        self._layout: Layout | None = None
        self._targets: Sequence[Target] = ()
        self._discovery_failure: str | None = None
        self._pulse_trouble: str | None = None
        self._blanked = False
        self._stopped, self._busy, self._next_tick = False, True, 0.0
        # The inbox, which other threads fill under this condition.
        self._inbox = threading.Condition()
        self._orders: tuple[Sequence[Target], Mapping[str | None, str]] | None = None
        self._dirty: dict[Slot, Write | None] = {}
        self._shaken: set[Resource | None] = set()
        self._discover_at: list[float] = []
        self._redefined: set[str] = set()
        self._pulse = Pulse(cluster, crew, lambda: self.shaken(None))
        crew.spawn("monitor", self._run)

    def follow(self, targets: Sequence[Target], doubts: Mapping[str | None, str]) -> None:
        """The objects of an app that is in `doubts` are Unknown, for the reason given there."""
        with self._inbox:
            self._orders = (targets, doubts)
            self._inbox.notify()

    def stop(self) -> None:
        """Its rows leave the board."""
        with self._inbox:
            self._stopped = True
            self._inbox.notify()

    @property
    def settled(self) -> bool:
        """Whether all that has been heard of is judged, and no list or dry run is awaited."""
        awaits = self._judge.dry_runs.pending or any(m.pending for m in [*self._mirrors.values()])
        with self._inbox:
            queued = self._busy or self._orders or self._dirty or self._shaken
            return not queued and (not awaits or self._judge.outage is not None)

    def explain(self, key: Key) -> Checked | None:
        layout = self._layout
        expected = layout.expected.get(key) if layout else None
        return self._judge.explain(layout, expected) if layout and expected else None

    def blank_if_stuck(self) -> None:
        """A silent server can hold the monitor's own thread, which then cannot say so itself."""
        trouble, layout = self._pulse.trouble, self._layout
        if trouble and layout and self._busy and not (self._judge.outage or self._blanked):
            for expected in layout.expected.values():
                self._board.put(unknown(expected, trouble))
            self._blanked = True

    def touched(self, resource: Resource, name: Name, write: Write | None) -> None:
        self._mark((resource, name), write)

    def stirred(self, resource: Resource, name: Name | None) -> None:
        if (resource.group, resource.kind) in KIND_MAKERS:
            with self._inbox:
                self._redefined.update(name[1:] if name else ())
                self._discover_soon()

    def shaken(self, resource: Resource | None) -> None:
        with self._inbox:
            self._shaken.add(resource)
            self._inbox.notify()

    def _mark(self, slot: Slot, write: Write | None) -> None:
        with self._inbox:
            # Two writes that are judged together cannot be told apart.
            self._dirty[slot] = None if slot in self._dirty else write
            self._inbox.notify()

    def _discover_soon(self) -> None:
        first, last = (time.monotonic() + delay for delay in _DISCOVER_AFTER)
        self._discover_at = [min([first, *self._discover_at]), last]
        self._inbox.notify()

    def _run(self) -> None:
        while True:
            with self._inbox:
                self._busy = self._busy and not self._targets
                if not (self._orders or self._dirty or self._shaken or self._stopped):
                    self._inbox.wait(min([self._next_tick, *self._discover_at]) - time.monotonic())
                if self._stopped:
                    break
                self._busy = True
                orders, dirty, shaken = self._orders, self._dirty, self._shaken
                self._orders, self._dirty, self._shaken = None, {}, set()
            self._work(orders, dirty, shaken)
        self._wind_up()

    def _work(
        self,
        orders: tuple[Sequence[Target], Mapping[str | None, str]] | None,
        dirty: dict[Slot, Write | None],
        shaken: set[Resource | None],
    ) -> None:
        ticks = time.monotonic() >= self._next_tick
        slots = self._take(*orders) if orders else []
        slots += self._lay_out_if_due(retargeted=orders is not None)
        slots += self._feel_pulse()
        if layout := self._layout:
            slots += self._follow_scalers(layout, dirty)
            slots += [slot for kind in shaken if kind for slot in self._in_doubt(layout, kind)]
            if ticks:
                alarms = list(self._judge.alarms.items())
                slots += [slot for slot, due in alarms if due <= time.monotonic()]
            for slot, write in {**dict.fromkeys(slots), **dirty}.items():
                self._judge.judge(layout, slot, write)
        if ticks or shaken or orders:
            self._next_tick = time.monotonic() + _TICK_SECONDS
            self._review()

    def _take(self, targets: Sequence[Target], doubts: Mapping[str | None, str]) -> list[Slot]:
        old, self._judge.doubts, self._targets = self._judge.doubts, doubts, targets
        apps = {app for app in (*old, *doubts) if old.get(app) != doubts.get(app)}
        if not apps or self._layout is None:
            return []
        doubted = (e for key, e in self._layout.expected.items() if key.app in apps)
        return [*((e.resource, e.name) for e in doubted), *self._judge.orphans]

    def _lay_out_if_due(self, *, retargeted: bool) -> list[Slot]:
        with self._inbox:
            due = bool(self._discover_at) and self._discover_at[0] <= time.monotonic()
            self._discover_at = self._discover_at[due:]
            redefined = set(self._redefined) if due else set()
            if not self._discover_at:
                self._redefined.clear()
        if not (due or retargeted):
            return []
        try:
            discovery = self.cluster.discovery(refresh=due)
            self._discovery_failure = None
        except ClusterError as error:
            self._discovery_failure = str(error)
            self._discover_in(_DISCOVER_RETRY)
            return []
        old = self._layout
        new = self._layout = Layout(self._targets, discovery, self._checker.selection, old)
        self._mirror(new)
        for key in old.expected.keys() - new.expected.keys() if old else ():
            self._board.drop(key, self.cluster)
            self._judge.dry_runs.forget(key)
        slots = [
            s
            for ref in self._judge.autoscalers.follow(new, self._mirrors)
            for s in new.slots_of(ref)
        ]
        for key, item in new.expected.items():
            kind = item.resource
            if kind and f"{kind.plural}.{kind.group}" in redefined:
                self._judge.dry_runs.forget(key)
            elif old and old.expected.get(key) is item:
                continue
            slots.append((kind, item.name))
        self._board.bump()
        return [*slots, *self._others(new.searched)]

    def _discover_in(self, seconds: float) -> None:
        with self._inbox:
            if min(self._discover_at, default=math.inf) > time.monotonic() + seconds:
                self._discover_at = [time.monotonic() + seconds]

    def _mirror(self, layout: Layout) -> None:
        for resource in self._mirrors.keys() - layout.interests.keys():
            self._mirrors.pop(resource).streams.stop()
        for resource, interest in layout.interests.items():
            old = self._mirrors.get(resource)
            if old is None or not old.adapt(interest):
                if old:
                    old.streams.stop()
                new = Mirror(self.cluster, resource, interest, self, self._crew)
                self._mirrors[resource] = new
                new.streams.start()

    def _others(self, resources: Iterable[Resource]) -> list[Slot]:
        """The orphans, and the objects of these kinds that may have become one."""
        held = [(r, name) for r in resources for name in self._mirrors[r].others()]
        return [*self._judge.orphans, *held]

    def _feel_pulse(self) -> list[Slot]:
        trouble, before = self._pulse.trouble, self._pulse_trouble
        self._pulse_trouble = trouble
        if blanked := self._blanked:
            self._blanked = False
        if (before or blanked) and not trouble:
            for mirror in self._mirrors.values():
                mirror.streams.relist()
        # With an old layout, the verdicts would be on desired state that has been replaced.
        outdated = self._layout is None or self._layout.targets is not self._targets
        outage = trouble or (self._discovery_failure if outdated else None)
        if outage == self._judge.outage and not blanked:
            return []
        self._judge.outage = outage
        self._judge.dry_runs.forget_refusals()
        return [*self._layout.slots, *self._judge.orphans] if self._layout else []

    def _follow_scalers(self, layout: Layout, dirty: Iterable[Slot]) -> list[Slot]:
        return [
            slot
            for resource, name in dirty
            if resource and resource in layout.scalers
            for ref in self._judge.autoscalers.update(resource, self._mirrors[resource], name)
            for slot in layout.slots_of(ref)
        ]

    def _in_doubt(self, layout: Layout, resource: Resource) -> list[Slot]:
        """All whose verdict depends on whether this kind is in reach."""
        if (mirror := self._mirrors.get(resource)) is None:
            return []
        if mirror.interest.names and mirror.streams.errors:
            self._judge.dry_runs.forget_refusals()
        if any(is_refusal(error, 404) for error in mirror.streams.errors):
            with self._inbox:
                self._discover_soon()
        slots: list[Slot] = [(resource, name) for name in mirror.interest.names]
        if resource in layout.scalers:
            slots += [
                s for ref in list(self._judge.autoscalers.asked) for s in layout.slots_of(ref)
            ]
        return [*slots, *self._others({resource} & layout.searched)]

    def _review(self) -> None:
        old, outage, name = self.remarks, self._judge.outage, self.cluster.name
        if self._layout:
            new = remarks_on(name, self._layout, self._mirrors, outage)
        else:
            apps = [target.report.name if target.report else None for target in self._targets]
            errors = (Failure(message=outage, app=a, cluster=name) for a in apps if outage)
            new = Remarks(errors=tuple(errors), trouble=outage)
        if new.blind_to_kinds:
            self._discover_in(_DISCOVER_BLIND)
        if self._layout and not new.trouble and not any(m.pending for m in self._mirrors.values()):
            self.last_good = now()
        if new != old:
            self.remarks = new
            self._board.bump()
        if new.trouble and not old.trouble:
            log("error", "out of reach", cluster=name, reason=new.trouble)
        elif old.trouble and not new.trouble:
            log("info", "in reach again", cluster=name)

    def _wind_up(self) -> None:
        self._pulse.stop()
        self._judge.dry_runs.stop()
        for mirror in self._mirrors.values():
            mirror.streams.stop()
        for key in (
            *(self._layout.expected if self._layout else ()),
            *self._judge.orphans.values(),
        ):
            self._board.drop(key, self.cluster)
