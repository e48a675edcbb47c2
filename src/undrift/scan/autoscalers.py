"""The replica counts that a workload's autoscaler may give it."""

from undrift.compare.handovers import ReplicaRange, handovers_for
from undrift.model.objects import Ref
from undrift.scan.handovers import find_holders
from undrift.scan.lister import Lister


def range_for(lister: Lister, workload: Ref) -> ReplicaRange | None:
    """The range of an autoscaler that targets the workload, whoever made that autoscaler."""
    for row in handovers_for(workload.group, workload.kind):
        if row.counts and row.by:
            for holder in find_holders(lister, row, workload).found:
                return row.counts.of(holder.body)
    return None
