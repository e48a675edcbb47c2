"""No review waits for jq to start."""

import subprocess

from tests.guard.helpers import denied, guarding, passes
from tests.support.plane import eventually
from tests.support.samples import config_map


def test_jq_runs_before_the_first_review_that_needs_it(space):
    space.deploy(config_map())
    rule = "{kind: ConfigMap, jqPathExpressions: ['.metadata.labels.free']}"
    space.write(".undrift.yaml", f"ignoreDifferences: [{rule}]")
    with guarding(space, "deny") as daemon:
        eventually(lambda: "jq_worker" in children_of(daemon.process.pid))
        assert not passes(space, "alice", "label", "cm/flags", "free=1")
        denied(space, "alice", "label", "cm/flags", "other=1")


def children_of(pid):
    rows = subprocess.check_output(["ps", "-A", "-ww", "-o", "ppid=,args="], text=True).splitlines()
    return " ".join(row for row in rows if row.split()[0] == str(pid))
