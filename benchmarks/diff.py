"""`undrift diff` against `kubectl diff --server-side --concurrency 8`, as whole processes.

Usage: python -m benchmarks.diff [OBJECTS]
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import time

from tests.support.plane import control_plane
from tests.support.proxy import FaultyProxy, forward
from tests.support.repos import as_bytes
from tests.support.samples import config_map, deployment, service
from tests.support.tools import put_tools_on_path

_APPS_A_TEAM = 10
_LATENCY = 0.05
_SERVER_SIDE = ["--server-side", "--force-conflicts", "--field-manager=argocd-controller"]


def _app(name):
    workload = deployment(name)
    probe = {"httpGet": {"path": "/healthz", "port": 80}, "initialDelaySeconds": 5}
    workload["spec"]["template"]["spec"]["containers"][0] |= {
        "ports": [{"containerPort": 80}],
        "readinessProbe": probe,
        "livenessProbe": {**probe, "httpGet": {"path": "/livez", "port": 80}},
        "resources": {"requests": {"cpu": "100m", "memory": "64Mi"}, "limits": {"memory": "1Gi"}},
        "securityContext": {"runAsNonRoot": True, "capabilities": {"drop": ["ALL"]}},
    }
    return [workload, service(name), config_map(name)]


def _write(folder, count):
    """A file and a namespace for each team."""
    folder.mkdir()
    team = [obj for number in range(_APPS_A_TEAM) for obj in _app(f"app-{number}")]
    for obj in team:
        obj["metadata"]["namespace"] = "TEAM"
    whole = as_bytes(team)
    for start in range(0, count, len(team)):
        namespace = f"team-{start // len(team)}"
        text = whole if count - start >= len(team) else as_bytes(team[: count - start])
        (folder / f"{namespace}.yaml").write_bytes(text.replace(b"TEAM", namespace.encode()))


class _Bench:
    def __init__(self, plane):
        self._plane, self._output = plane, plane.folder / "output"
        self._env = {"PATH": os.environ["PATH"], "HOME": str(plane.folder)}

    def manifests(self, count):
        folder = self._plane.folder / f"git-{count}"
        if not folder.exists():
            _write(folder, count)
        return folder

    def row(self, title, count, *, drifted=0, kubeconfig=None, snapshot=None):
        """Prints one line of the table, and stops if undrift's verdict is wrong."""
        flags = ["-f", self.manifests(count), "--kubeconfig", kubeconfig or self._plane.admin]
        live = ["--live", snapshot] if snapshot else []
        ours = [sys.executable, "-m", "undrift", "diff", "-o", "json", *flags, *live]
        shutil.rmtree(self._plane.folder / ".cache/undrift/memos", ignore_errors=True)
        first = self._run(ours)[0]
        seconds, mib = map(
            statistics.median, zip(*(self._run(ours) for _ in range(3)), strict=True)
        )
        with self._output.open() as lines:
            found = [line.split('"')[3] for line in lines if line.startswith('      "status"')]
        if (len(found), found.count("Synced")) != (count, count - drifted):
            sys.exit(f"{title}: {found.count('Synced')} of {len(found)} objects are Synced")
        versus = "- | - | -"
        if not snapshot:
            theirs = ["kubectl", "diff", *_SERVER_SIDE, "--concurrency=8", *flags]
            peer = statistics.median(self._run(theirs)[0] for _ in range(5 if count < 100 else 1))
            versus = f"{peer:.2f} s | {peer / first:.1f}x | {peer / seconds:.1f}x"
        print(
            f"| {title} | {first:.2f} s | {seconds:.2f} s | {mib:.0f} MiB | {versus} |", flush=True
        )

    def _run(self, command):
        with self._output.open("w") as output:
            start = time.perf_counter()
            process = subprocess.Popen(list(map(str, command)), env=self._env, stdout=output)
            _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode not in (0, 1):
            sys.exit(f"{command[:4]} exited {process.returncode}")
        return time.perf_counter() - start, usage.ru_maxrss / 1024

    def snapshot(self, count):
        """The first team's real objects, repeated under the other teams' namespaces."""
        first = self.manifests(count) / "team-0.yaml"
        saved = self._plane.kubectl("get", "-f", first, "-o", "json", "--show-managed-fields")
        items = json.dumps(json.loads(saved)["items"])[1:-1]
        teams = (file.stem for file in self.manifests(count).iterdir())
        path = self._plane.folder / "snapshot.json"
        with path.open("w") as out:
            out.write('{"apiVersion": "v1", "kind": "List", "items": [')
            for number, team in enumerate(teams):
                out.write("," * bool(number) + items.replace("team-0", team))
            out.write("]}")
        return path


def _late(exchange):
    time.sleep(_LATENCY)
    forward(exchange)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("objects", nargs="?", type=int, default=10_000)
    count = parser.parse_args().objects
    put_tools_on_path()
    with control_plane(controllers=False) as plane:
        bench, tenth = _Bench(plane), count // 10
        namespaces = [
            {"metadata": {"name": file.stem}} for file in bench.manifests(count).iterdir()
        ]
        head = {"apiVersion": "v1", "kind": "Namespace"}
        plane.kubectl("create", "-f", "-", stdin=[head | namespace for namespace in namespaces])
        create = ["create", "--save-config", "--validate=false", _SERVER_SIDE[-1]]
        plane.kubectl(*create, "-f", bench.manifests(count))

        heads = ["Objects", "First run", "Later runs", "Peak memory", "kubectl diff"]
        heads += ["Ratio, first", "Ratio, later"]
        print(f"| {' | '.join(heads)} |\n{'|---' * len(heads)}|")
        bench.row(f"10 in a cluster of {count:,}", 10)
        bench.row(f"{tenth:,} in a cluster of {count:,}", tenth)
        bench.row(f"{count:,}", count)
        with FaultyProxy(plane) as proxy:
            proxy.fail(_late, times=None)
            bench.row(f"{tenth:,}, with 50 ms of latency", tenth, kubeconfig=proxy.kubeconfig)
        for size in (count, count * 10):
            bench.row(f"{size:,} from a snapshot", size, snapshot=bench.snapshot(size))
        plane.kubectl("label", "-f", bench.manifests(count), "probe=1")
        bench.row(f"{count:,}, every one drifted", count, drifted=count)


if __name__ == "__main__":
    main()
