"""Probes a chart, within a budget of renders, for the values that give an object its goal."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain

from undrift.adopt.editor import Task
from undrift.adopt.helm.chart import Chart
from undrift.adopt.helm.keys import beside_own, in_schemas
from undrift.adopt.helm.moves import Move, moves
from undrift.adopt.helm.ranking import Ranking
from undrift.adopt.helm.regions import regions
from undrift.adopt.helm.usage import Usage
from undrift.adopt.operations import Operation, operations
from undrift.adopt.proof import Outcome
from undrift.model.errors import UndriftError
from undrift.model.objects import Desired, Object, Ref, identical
from undrift.model.paths import Path, format_path, is_within, key_text, value_at, with_value

_MOST_RENDERS = 70
_AT_ONCE = min(4, os.cpu_count() or 1)
# The likeliest moves are tried singly, and the next ones in groups.
_SINGLY, _IN_GROUPS, _GROUP = 8, 160, 16


class Search:
    """Takes any move that brings the object closer and has no side effect, and backtracks.

    A move that only takes back what an earlier one brought along is never made. It would pin a
    version label to the old version, or switch off the leader election that replicas need.
    """

    def __init__(
        self,
        task: Task,
        chart: Chart,
        values: Object,
        own: Object,
        render: Callable[[Object], Sequence[Desired]],
    ) -> None:
        """`values` are all that the chart gets, and `own` those of them that the app sets."""
        self._task, self._start, self._render = task, values, render
        self._usage = Usage(chart, chart.template(task.source.origin.file))
        fields = {region.trail[-1] for region in regions(task.source.manifest, task.goal)}
        self._unset = beside_own(own, fields).union(in_schemas(chart, values))
        self._ref = Ref.of(task.source.manifest)
        self._outcomes: dict[str, Outcome | None] = {}
        self._second_best: Object | None = None
        # Why the closest miss is one, if there was any.
        self.miss = ""

    def run(self) -> Object | None:
        """All the values, with the fewest changes found that pass."""
        [start] = self._weigh([self._start])
        if start is None:
            return None
        found = (
            self._climb(self._start, start, wide=False)
            or self._second_best
            or self._climb(self._start, start, wide=True)
            or self._second_best
        )
        return found and self._tidied(found)

    def _climb(self, values: Object, here: Outcome, *, wide: bool) -> Object | None:
        manifest = here.objects[self._ref].source.manifest
        ranking = Ranking(values, self._unset, self._usage, manifest)
        ranked = moves(ranking, manifest, self._task.goal)
        rest = ranked[_SINGLY:_IN_GROUPS] if wide else []
        for trial, outcome in chain(
            self._singly(values, ranked[:_SINGLY]), self._in_groups(values, here, rest)
        ):
            if not _places(here) <= _places(outcome):
                continue
            if outcome.passes and not outcome.compromises:
                return trial
            if outcome.passes:
                self._second_best = self._second_best or trial
            elif _is_closer(outcome, here):
                if found := self._climb(trial, outcome, wide=wide):
                    return found
            elif not outcome.distance:
                self._note_miss(trial, outcome)
        return None

    def _singly(self, values: Object, ranked: list[Move]) -> Iterator[tuple[Object, Outcome]]:
        for at in range(0, len(ranked), _AT_ONCE):
            trials = [move.applied(values) for move in ranked[at : at + _AT_ONCE]]
            yield from ((t, o) for t, o in zip(trials, self._weigh(trials), strict=True) if o)

    def _in_groups(
        self, values: Object, here: Outcome, ranked: list[Move]
    ) -> Iterator[tuple[Object, Outcome]]:
        """A group that leaves the findings as they are is dropped. Any other is cut in half."""
        waiting = _groups(ranked)
        while waiting and len(self._outcomes) < _MOST_RENDERS:
            groups, waiting = waiting[:_AT_ONCE], waiting[_AT_ONCE:]
            trials = [
                Move(0, tuple(c for move in group for c in move.changes)).applied(values)
                for group in groups
            ]
            halves: list[list[Move]] = []
            for group, trial, outcome in zip(groups, trials, self._weigh(trials), strict=True):
                if len(group) == 1 and outcome:
                    yield trial, outcome
                elif len(group) > 1 and (outcome is None or outcome.distance != here.distance):
                    halves += [group[: len(group) // 2], group[len(group) // 2 :]]
            waiting = halves + waiting

    def _weigh(self, trials: list[Object], spare: int = 0) -> list[Outcome | None]:
        """None for values that the chart or its schema rejects, and once the budget is spent."""
        texts = [key_text(trial) for trial in trials]
        new = {
            text: trial
            for text, trial in zip(texts, trials, strict=True)
            if text not in self._outcomes
        }
        if new and len(self._outcomes) < _MOST_RENDERS + spare:
            with ThreadPoolExecutor(_AT_ONCE) as pool:
                renders = list(pool.map(self._try, new.values()))
            for text, objects in zip(new, renders, strict=True):
                outcome = None if objects is None else self._task.weigh(objects)
                self._outcomes[text] = outcome if outcome and self._ref in outcome.objects else None
        return [self._outcomes.get(text) for text in texts]

    def _try(self, values: Object) -> Sequence[Desired] | None:
        try:
            return self._render(values)
        except UndriftError:
            return None

    def _note_miss(self, trial: Object, outcome: Outcome) -> None:
        if not self.miss:
            keys = ", ".join(dict.fromkeys(format_path(step.place) for step in self._steps(trial)))
            self.miss = f"setting {keys} would also {', '.join(outcome.side_effects[:3])}"

    def _steps(self, values: Object) -> list[Operation]:
        return list(operations(self._start, values))

    def _tidied(self, values: Object) -> Object:
        """Without any change that a later one has made needless."""
        places = dict.fromkeys(step.place for step in self._steps(values))
        keys = [place for place in places if all(isinstance(step, str) for step in place)]
        for key in keys if len(places) > 1 else ():
            trial = with_value(values, key, value_at(self._start, key))
            if not identical(trial, self._start):
                old, new = self._weigh([values, trial], spare=len(keys))
                if old and new and new.passes and set(new.compromises) <= set(old.compromises):
                    values = trial
        return values


def _places(outcome: Outcome) -> set[tuple[Ref, Path]]:
    """Where computed values have followed."""
    return {(ref, change.path) for ref, change in outcome.followers}


def _is_closer(new: Outcome, old: Outcome) -> bool:
    return new.distance < old.distance and not new.side_effects


def _groups(ranked: list[Move]) -> list[list[Move]]:
    """No two moves of a group touch the same key."""
    groups: list[list[Move]] = []
    for move in ranked:
        home = next(
            (g for g in groups if len(g) < _GROUP and not any(_clash(move, m) for m in g)), None
        )
        if home is None:
            groups.append([move])
        else:
            home.append(move)
    return groups


def _clash(one: Move, other: Move) -> bool:
    return any(is_within(a, b) or is_within(b, a) for a, _ in one.changes for b, _ in other.changes)
