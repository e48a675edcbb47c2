"""Restarts a few workloads at a time, so that a bad heal takes down only those few."""

import time
from collections.abc import Sequence
from datetime import timedelta

from msgspec import Struct

from undrift.heal.retry import writable
from undrift.heal.steps import Step
from undrift.heal.write.readiness import NotReady, readiness
from undrift.model.errors import ClusterError
from undrift.model.report import Failure
from undrift.model.times import format_duration
from undrift.scan.progress import Progress, quiet
from undrift.scan.results import Compared

# The `rule` of a step that was not made, because an earlier workload did not become ready.
NOT_READY = "not-ready"

_POLL_SECONDS = 1


class Pace(Struct, frozen=True):
    """How a heal waits for the workloads that it restarts."""

    # How many restart at once. With None, all do.
    batch: int | None = None
    # For each batch.
    timeout: timedelta = timedelta(minutes=5)
    progress: Progress = quiet

    def batches(self, steps: Sequence[Step]) -> list[list[Step]]:
        """Cuts the steps, in their order, wherever to wait. Nothing is pruned before a wait."""
        batches, restarts = [list[Step]()], 0
        for step in steps:
            if restarts and (restarts == self.batch or step.action == "delete"):
                batches.append([])
                restarts = 0
            batches[-1].append(step)
            restarts += step.outcome.restarts_pods
        return batches

    def wait(self, restarted: Sequence[Compared]) -> Failure | None:
        """Waits until all are ready, and gives the failure of the first that does not get so."""
        deadline = time.monotonic() + self.timeout.total_seconds()
        for result in restarted:
            self.progress(f"waiting for {result.ref}")
            while problem := _problem(result):
                if problem.final or time.monotonic() >= deadline:
                    return self._failure(result, problem)
                time.sleep(_POLL_SECONDS)
        return None

    def _failure(self, result: Compared, problem: NotReady) -> Failure:
        within = "" if problem.final else f" within {format_duration(self.timeout)}"
        message = (
            f"{result.ref} in {result.ref.namespace} did not become ready{within}: "
            f"{problem.reason}; look at its pods, or take the heal back with undrift undo"
        )
        return Failure(message=message, app=result.report.app, cluster=result.report.cluster)


def _problem(result: Compared) -> NotReady | None:
    cluster, ref = writable(result.target.cluster), result.ref
    try:
        live = cluster.get(result.resource, ref.namespace, ref.name)
    except ClusterError as error:
        return NotReady(str(error))
    return readiness(live.whole()) if live else NotReady("it was deleted", final=True)
