"""Reading an audit log against `jq` selecting the same lines, as whole processes.

Usage: python -m benchmarks.audit [MEGABYTES]
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.support.samples import config_map
from tests.who.logs import at, event

_JQ = (
    'select(.objectRef.resource == "configmaps" and .objectRef.namespace == "shop"'
    ' and .objectRef.name == "flags" and (.verb | IN("create", "update", "patch", "delete")))'
)
_FLAGS = {"resource": "configmaps", "namespace": "shop", "name": "flags", "apiVersion": "v1"}


def _noise():
    """A thousand lines at the Metadata level, of which a third are writes to other objects."""
    for number in range(1000):
        record = event(
            number / 100,
            f"system:serviceaccount:team-{number % 50}:operator",
            "manager",
            ("get", "list", "update")[number % 3],
            level="Metadata",
            auditID=f"{number:08x}-1b18-4db7-9ded-8f51e3a145d8",
            sourceIPs=["10.0.0.7"],
            annotations={
                "authorization.k8s.io/decision": "allow",
                "authorization.k8s.io/reason": 'RBAC: allowed by ClusterRoleBinding "operator"',
            },
        )
        record["user"]["groups"] = ["system:serviceaccounts", "system:authenticated"]
        record["objectRef"]["name"] = f"app-{number}"
        yield _line(record)


def _line(record):
    return json.dumps(record, separators=(",", ":")).encode() + b"\n"


def _write(folder, megabytes):
    """A ConfigMap with one added label, whose write is the last line of the log."""
    desired = config_map("flags")
    entry = {"manager": "kubectl-label", "operation": "Update", "apiVersion": "v1", "time": at(20)}
    entry["fieldsV1"] = {"f:metadata": {"f:labels": {"f:x": {}}}}
    metadata = {"name": "flags", "namespace": "shop", "labels": {"x": "y"}}
    live = {**desired, "metadata": {**metadata, "managedFields": [entry]}}
    (folder / "git.json").write_text(json.dumps(desired))
    (folder / "live.json").write_text(json.dumps(live))
    noise = b"".join(_noise())
    with (folder / "audit.log").open("wb") as log:
        while log.tell() < megabytes * 10**6:
            log.write(noise)
        log.write(_line(event(20, "alice", objectRef=_FLAGS)))


def _run(name, command, folder):
    """Returns the seconds that passed and the seconds on the processor."""
    began = time.monotonic()
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE) as process:
        output = process.stdout.read()
        usage = os.wait4(process.pid, 0)[2]
    seconds, busy = time.monotonic() - began, usage.ru_utime + usage.ru_stime
    assert output.count(b'"alice"') == 1, output
    print(f"{name:8} {seconds:7.1f} s {busy:7.1f} s of processor {usage.ru_maxrss / 1024:5.0f} MB")
    return seconds, busy


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("megabytes", nargs="?", type=int, default=1000)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        _write(folder, parser.parse_args().megabytes)
        diff = "diff -f git.json -n shop --live live.json --audit-log audit.log -o json"
        ours = _run("undrift", [sys.executable, "-m", "undrift", *diff.split()], folder)
        theirs = _run("jq", ["jq", "-c", _JQ, "audit.log"], folder)
    print(f"{theirs[0] / ours[0]:.1f}x as fast, and {theirs[1] / ours[1]:.1f}x by processor time")


if __name__ == "__main__":
    main()
