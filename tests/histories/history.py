"""Plays one seeded history: events in the world, and between them undrift's heals and undos."""

import contextlib
from collections import Counter
from random import Random

import undrift
from tests.histories.plots import PLOTS
from tests.histories.stage import DENIABLE
from tests.histories.values import changes
from tests.histories.world import World
from undrift import ClusterOptions, Sources
from undrift.heal.brakes.tracker import BrakeTracker
from undrift.heal.plan import plan_automatic
from undrift.scan.request import Request
from undrift.scan.scanning import scanning

# How often each event happens, against the others.
_EVENTS = {
    World.hand_edit: 12,
    World.operator_write: 6,
    World.release: 5,
    World.sync: 4,
    World.hold: 4,
    World.hand_delete: 3,
    World.commit_value: 2,
    World.foreign_write: 2,
    World.protect: 2,
    World.start_pod: 2,
    World.hotfix: 2,
    World.freeze: 2,
    World.release_holds: 2,
    World.commit_new_object: 1,
    World.commit_drop: 1,
    World.commit_rename: 1,
    World.failed_sync: 1,
    World.running_sync: 1,
    World.skewed_sync: 1,
    World.add_secret_key: 1,
}
# These may also come between a plan and its writes.
_RACES = (World.hold, World.hand_edit, World.running_sync, World.start_pod, World.release)
# Each has random events and then a plot. The seeds take the plots in turn.
ROUNDS = 3


class Violation(AssertionError):
    """undrift did harm, or left undone what it should have done. The message has the history."""


class History:
    """`tally` counts the writes by action, and the refusals by rule."""

    def __init__(self, stage, seed):
        self._seed, self._random = seed, Random(seed)
        self._place = stage.new_namespace()
        self._world = World(self._place, self._random)
        self._oracle = self._world.oracle
        self._sources = Sources(apps=(self._place.name,), argocd_namespace=self._place.name)
        self._kubeconfig = str(stage.plane.admin)
        self._log, self.tally = [], Counter()
        # The last heal's id, and the objects before and after it.
        self._last = None, None

    def play(self, plots=None):
        """Raises Violation at the first. With `plots`, it plays those and nothing random."""
        try:
            if plots:
                for name in plots:
                    PLOTS[name](self._world, self)
                return
            for number in range(self._seed * ROUNDS, (self._seed + 1) * ROUNDS):
                self._random_round()
                self._plot_round(list(PLOTS)[number % len(PLOTS)])
        finally:
            self._place.clear()

    def _random_round(self):
        random = self._random
        self._happen(random.randint(2, 5))
        automatic = random.random() < 0.4
        self.heal(
            automatic=automatic,
            prune=random.random() < 0.7,
            denied=random.choice(DENIABLE) if random.random() < 0.2 else None,
            only=("deployment", "configmap") if not automatic and random.random() < 0.2 else (),
            race=random.choice(_RACES) if random.random() < 0.15 else None,
        )
        if random.random() < 0.4:
            self.undo(*random.choices(list(_EVENTS), k=random.choice([0, 0, 2])))

    def _plot_round(self, name):
        self._calm()
        self._log.append(f"PLOT {name}")
        PLOTS[name](self._world, self)
        if self._oracle.frozen or self._oracle.opted_out or self._world.deployer.syncing:
            self._calm()

    def _happen(self, count):
        for event in self._random.choices(list(_EVENTS), list(_EVENTS.values()), k=count):
            self._log.append(event(self._world))

    def _calm(self):
        """Ends what stops all writes, or most of a history would test that one rule."""
        world = self._world
        if self._oracle.frozen or self._oracle.opted_out:
            self._log.append(world.freeze_by(None))
        self._log.append(world.skewed_sync() if world.deployer.skew else world.sync())

    def heal(self, *, automatic=False, prune=True, denied=None, only=(), race=None):
        """`race` is an event that comes between the plan and its writes."""
        user = denied and f"without-{denied.lower()}"
        options = ClusterOptions(kubeconfig=self._kubeconfig, as_user=user)
        self._log.append(f"HEAL {automatic=} {prune=} {only=} {user=}")
        planning = (
            self._plan_automatic(options)
            if automatic
            else undrift.plan(self._sources, cluster=options, prune=prune, only=only)
        )
        with planning as plan:
            if race:
                self._log.append(f"after its plan, {race(self._world)}")
            before = self._place.objects()
            result = undrift.heal(plan)
        after = self._note(result)
        harm = self._oracle.harm_of_heal(
            before, after, automatic=automatic, prune=prune or automatic
        )
        self._require_none(harm)
        if not (denied or only or race):
            self._require_none(self._oracle.left_by_heal(after, automatic=automatic))
        self._world.deployer.refresh()
        self._last = result.id, (before, after)

    @contextlib.contextmanager
    def _plan_automatic(self, options):
        """Plans as a daemon that has just become the leader would, with all findings due."""
        with scanning(Request(sources=self._sources, cluster=options)) as scan:
            due = {r.ref: {drift.finding.id for drift in r.drifts} for r in scan.checked}
            brakes = BrakeTracker(scan.checker.policy, scan.checker.clock)
            yield plan_automatic(scan.checked, scan.checker, due=due, brakes=brakes)

    def undo(self, *events):
        """Takes back the last heal, if it wrote anything, once these events have happened."""
        heal_id, healed = self._last
        if heal_id is None:
            return
        self._log += [event(self._world) for event in events]
        self._log.append("UNDO")
        before = self._place.objects()
        result = undrift.undo(heal_id, cluster=ClusterOptions(kubeconfig=self._kubeconfig))
        after = self._note(result, "undo ")
        self._require_none(self._oracle.harm_of_undo(before, after, healed))
        if not events:
            self._require_none(self._oracle.left_by_undo(after, healed))
        for name in before.keys() | after.keys():
            written = changes(before.get(name, {}), after.get(name, {}))
            self._oracle.undone |= {(name, path, new) for path, (_, new) in written.items()}
        self._world.deployer.refresh()

    def _note(self, result, prefix=""):
        """Logs and counts the outcomes, and returns the objects as they are now."""
        for outcome in result.outcomes:
            paths = [finding.path for finding in outcome.resource.findings]
            words = (outcome.state, outcome.action, outcome.resource.ref, paths, outcome.reason)
            self._log.append("  " + " ".join(str(word) for word in words if word))
            if outcome.state == "done":
                self.tally[f"{prefix}{outcome.action}"] += 1
            elif outcome.rule:
                self.tally[f"rule {outcome.rule}"] += 1
        self._log += [f"  error: {error.message}" for error in result.errors]
        return self._place.objects()

    def _require_none(self, problems):
        if found := list(problems):
            story = "\n".join(filter(None, self._log))
            raise Violation(f"seed {self._seed}: {'; '.join(found)}\n\n{story}")


def seeds_in(text):
    """Reads a count of seeds, or a range like `40-50` that leaves out its end."""
    return range(*map(int, text.split("-")))
