"""`undrift unmanaged` on snapshots of two sizes, as whole processes, to show that it is linear.

Usage: python -m benchmarks.unmanaged [OBJECTS]
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.support.repos import application
from tests.support.samples import config_map

# Of each hundred objects so many are one Application's, one is hand-made, and the rest are owned.
_IN_APP = 50
_MOST_GROWTH = 1.5


def _object(namespace, name, manager, **metadata):
    entry = {"manager": manager, "operation": "Update", "fieldsV1": {"f:data": {"f:size": {}}}}
    obj = config_map(name)
    obj["metadata"] |= {"namespace": namespace, "managedFields": [entry], **metadata}
    return obj


def _hundred(namespace):
    names = [f"deployed-{n}" for n in range(_IN_APP - 1)]
    listed = [{"kind": "ConfigMap", "namespace": namespace, "name": name} for name in names]
    yield application(namespace, "argocd", {"repoURL": "r"}, status={"resources": listed})
    for name in names:
        mark = {"argocd.argoproj.io/tracking-id": f"{namespace}:/ConfigMap:{namespace}/{name}"}
        yield _object(namespace, name, "argocd-controller", annotations=mark)
    owners = [{"apiVersion": "v1", "kind": "ConfigMap", "name": names[0], "uid": "1"}]
    for n in range(99 - _IN_APP):
        yield _object(namespace, f"owned-{n}", "sizer", ownerReferences=owners)
    yield _object(namespace, "by-hand", "kubectl-create")


def _write_snapshot(path, count):
    """Writes it in pieces, since a child's peak memory starts at that of this process."""
    with path.open("w") as out:
        out.write('{"apiVersion": "v1", "kind": "List", "items": [')
        for team in range(count // 100):
            out.write("," * bool(team) + json.dumps(list(_hundred(f"team-{team}")))[1:-1])
        out.write("]}")


def _measure(folder, count):
    """Prints a row, and returns the processor time and the memory for one object."""
    snapshot, output = folder / "live.json", folder / "report.json"
    _write_snapshot(snapshot, count)
    flags = ["-A", "--live", snapshot, "--exclude", "Application", "-o", "json"]
    with output.open("w") as out:
        process = subprocess.Popen(
            [sys.executable, "-m", "undrift", "unmanaged", *flags], stdout=out
        )
        usage = os.wait4(process.pid, 0)[2]
    found = [resource["name"] for resource in json.loads(output.read_text())["resources"]]
    if found != ["by-hand"] * (count // 100):
        sys.exit(f"it listed {len(found)} objects, and not the {count // 100} hand-made ones")
    seconds, mib = usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024
    print(f"| {count:,} | {count // 100:,} | {seconds:.1f} s | {mib:.0f} MiB |")
    return seconds / count, mib / count


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("objects", nargs="?", type=int, default=100_000)
    count = parser.parse_args().objects
    print("| Objects | Applications | Processor time | Peak memory |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        small, large = (_measure(Path(folder), size) for size in (count // 10, count))
    for what, before, after in zip(("time", "memory"), small, large, strict=True):
        if after > _MOST_GROWTH * before:
            sys.exit(f"the {what} for one object has grown with their number")


if __name__ == "__main__":
    main()
