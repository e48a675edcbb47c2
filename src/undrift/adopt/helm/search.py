"""Renders a chart with one change after another, to find the values that give an object's goal."""

import contextlib
from collections.abc import Callable, Sequence

from undrift.adopt.editor import Task
from undrift.adopt.helm.chart import Chart
from undrift.adopt.helm.keys import beside_own, in_schemas
from undrift.adopt.helm.layers import changes
from undrift.adopt.helm.moves import moves
from undrift.adopt.helm.ranking import Ranking
from undrift.adopt.helm.regions import regions
from undrift.adopt.helm.usage import Usage
from undrift.adopt.proof import Outcome
from undrift.model.errors import UndriftError
from undrift.model.objects import Desired, Object, Ref
from undrift.model.paths import Path, format_path, key_text, value_at, with_value

# A render of a large chart takes about 0.15 s, so a search that fails ends within ten seconds.
_MOST_RENDERS = 60
# A move that falls short, or needs a warning, is made only after this many have been compared.
_COMPARED = 8


class Search:
    """Makes one move after another, each of which brings the object closer to its goal.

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
        # The side effects of the first values that gave the live value, for the refusal.
        self.miss = ""

    def run(self) -> Object | None:
        """All the values, with the changes that were found. None if none pass."""
        values, outcome = self._start, self._weigh(self._start)
        while outcome and not outcome.passes:
            values, outcome = self._step(values, outcome) or (values, None)
        return self._without_needless(values) if outcome else None

    def _step(self, values: Object, here: Outcome) -> tuple[Object, Outcome] | None:
        """Makes the likeliest move that passes, or else the likeliest that comes closer."""
        manifest = here.objects[self._ref].source.manifest
        ranking = Ranking(values, self._unset, self._usage, manifest)
        closer: list[tuple[Object, Outcome]] = []
        enough = len(self._outcomes) + _COMPARED
        for trial in moves(values, ranking, manifest, self._task.goal):
            if len(self._outcomes) >= (enough if closer else _MOST_RENDERS):
                break
            outcome = self._weigh(trial)
            if outcome is None or not _followed(here) <= _followed(outcome):
                continue
            if outcome.passes and not outcome.compromises:
                return trial, outcome
            if outcome.distance < here.distance and not outcome.side_effects:
                closer.append((trial, outcome))
            elif not outcome.distance and not self.miss:
                keys = ", ".join(format_path(key) for key, _ in changes(self._start, trial))
                self.miss = f"setting {keys} would also {', '.join(outcome.side_effects[:3])}"
        return min(closer, key=lambda pair: not pair[1].passes, default=None)

    def _weigh(self, values: Object) -> Outcome | None:
        """None for values that the chart or its schema rejects, or that remove the object."""
        text = key_text(values)
        if text not in self._outcomes:
            self._outcomes[text] = None
            with contextlib.suppress(UndriftError):
                outcome = self._task.weigh(self._render(values))
                self._outcomes[text] = outcome if self._ref in outcome.objects else None
        return self._outcomes[text]

    def _without_needless(self, values: Object) -> Object:
        """Takes back each change that a later one has made needless."""
        for key, _ in list(changes(self._start, values)):
            trial = with_value(values, key, value_at(self._start, key))
            old, new = self._weigh(values), self._weigh(trial)
            if old and new and new.passes and set(new.compromises) <= set(old.compromises):
                values = trial
        return values


def _followed(outcome: Outcome) -> set[tuple[Ref, Path]]:
    """The places where a computed value has followed."""
    return {(ref, change.path) for ref, change in outcome.followers}
