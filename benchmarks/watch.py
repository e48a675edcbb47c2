"""The daemon's latency against a bare watch client, its cost when idle, and its memory.

Usage: python -m benchmarks.watch [OBJECTS] [EDITS]. It reads /proc, so it needs Linux.
"""

import argparse
import contextlib
import json
import os
import re
import statistics
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from pathlib import Path

import urllib3

from tests.support.api import prefix
from tests.support.daemon import watching
from tests.support.plane import control_plane, eventually
from tests.support.repos import as_bytes
from tests.support.samples import config_map, deployment
from tests.support.space import Space
from tests.support.tools import put_tools_on_path

MOST_TIMES_SLOWER, ALWAYS_FAST_ENOUGH = 10, 0.250
MOST_IDLE_CPU, MOST_MIB, MOST_GROWTH = 0.02, 400, 0.05
_NAMESPACES, _PER_FILE, _ROUND, _EDITS_A_SECOND = 10, 100, 100, 100
# The server itself lists a few other kinds now and then.
_WATCHED = "configmaps|deployments|horizontalpodautoscalers|customresourcedefinitions|apiservices"


class Server:
    def __init__(self, plane):
        self._headers = {"Authorization": f"Bearer {plane.tokens['admin']}"}
        self._pool = urllib3.HTTPSConnectionPool(
            "127.0.0.1", plane.port, ca_certs=str(plane.ca), maxsize=8, retries=False
        )

    def get(self, path, **options):
        return self._pool.request("GET", path, headers=self._headers, **options)

    def patch(self, obj, body, media, manager):
        metadata = obj["metadata"]
        place = f"namespaces/{metadata['namespace']}/{obj['kind'].lower()}s/{metadata['name']}"
        reply = self._pool.request(
            "PATCH",
            f"{prefix(obj['apiVersion'])}/{place}?fieldManager={manager}",
            body=json.dumps(body),
            headers={**self._headers, "Content-Type": f"application/{media}"},
        )
        assert reply.status < 300, reply.data

    def lists(self):
        samples = re.findall(
            r"(?m)^apiserver_request_total{(.*)} (\S+)", self.get("/metrics").data.decode()
        )
        return sum(
            int(float(count))
            for labels, count in samples
            if 'verb="LIST"' in labels and re.search(f'resource="({_WATCHED})"', labels)
        )


def deploy(space, server, count):
    objects = [(deployment if n % 2 else config_map)(f"object-{n}") for n in range(count)]
    for number, obj in enumerate(objects):
        obj["metadata"]["namespace"] = f"team-{number // 2 % _NAMESPACES}"
    for number in range(_NAMESPACES):
        space.plane.kubectl("create", "namespace", f"team-{number}")
    for start in range(0, count, _PER_FILE):
        space.write(f"git/{start}.yaml", as_bytes(objects[start : start + _PER_FILE]).decode())
    with ThreadPoolExecutor(4) as pool:
        list(
            pool.map(lambda o: server.patch(o, o, "apply-patch+yaml", "argocd-controller"), objects)
        )
    return objects


def _watch_bare(server, path, seen):
    """Notes when each edit's label first arrives."""
    version = server.get(f"{path}?limit=1").json()["metadata"]["resourceVersion"]
    stream = server.get(f"{path}?watch=true&resourceVersion={version}", preload_content=False)

    def read():
        pending = b""
        with contextlib.suppress(urllib3.exceptions.HTTPError):
            for chunk in stream.read_chunked():
                *lines, pending = (pending + chunk).split(b"\n")
                for line in lines:
                    for label in json.loads(line)["object"]["metadata"].get("labels", {}):
                        seen.setdefault(label, time.time())

    threading.Thread(target=read, daemon=True).start()


def _edit(server, objects, count, after_round):
    """In rounds: labels some objects, then takes the labels off. Returns when each was put on."""
    sent, size = {}, min(_ROUND, len(objects), count // 2)
    for first in range(0, count // 2, size):
        numbers = range(first, min(first + size, count // 2))
        for value in ("1", None):
            for number in numbers:
                began, label = time.time(), f"edit-{number}"
                sent.setdefault(label, began)
                change = {"metadata": {"labels": {label: value}}}
                server.patch(
                    objects[number % len(objects)], change, "merge-patch+json", "kubectl-label"
                )
                time.sleep(max(0, began + 1 / _EDITS_A_SECOND - time.time()))
        after_round()
    return sent


def _cpu_seconds(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")


def _mib(pid, field):
    return int(re.search(rf"{field}:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024


def _p95(sent, seen):
    return statistics.quantiles([seen[label] - at for label, at in sent.items()], n=20)[-1]


def _measure(space, options):
    """Each figure's name, value, bound and unit."""
    server, bare, sizes = Server(space.plane), {}, []
    objects = deploy(space, server, options.objects)
    began = time.monotonic()
    with watching(space, "-f", "git") as daemon:
        print(f"ready after {time.monotonic() - began:.1f} s")
        pid = daemon.process.pid
        assert daemon.metric("undrift_resources", status="Synced") == len(objects)
        for path in ("/api/v1/configmaps", "/apis/apps/v1/deployments"):
            _watch_bare(server, path, bare)
        sent = _edit(server, objects, options.edits, lambda: sizes.append(_mib(pid, "VmRSS")))
        eventually(lambda: len(daemon.records("finding ended")) == len(sent))
        found = {
            record["path"].rpartition(".")[2]: datetime.fromisoformat(record["time"]).timestamp()
            for record in daemon.records("finding")
        }
        lists, cpu = server.lists(), _cpu_seconds(pid)
        time.sleep(options.idle)
        idle, lists = (_cpu_seconds(pid) - cpu) / options.idle, server.lists() - lists
        peak = _mib(pid, "VmHWM")
    # The daemon keeps the last minute's writes, so its size can level off only after that.
    peer, warm = _p95(sent, bare), sizes[len(sizes) // 2]
    print(f"a bare watch client's p95: {1000 * peer:.1f} ms")
    print(f"resident after half of the edits, and after all: {warm:.0f}, {sizes[-1]:.0f} MiB")
    allowed = max(MOST_TIMES_SLOWER * peer, ALWAYS_FAST_ENOUGH)
    return [
        ("p95 from edit to finding", 1000 * _p95(sent, found), 1000 * allowed, "ms"),
        ("idle CPU", 100 * idle, 100 * MOST_IDLE_CPU, "% of a core"),
        ("idle LISTs", lists, 0, "requests"),
        ("peak memory", peak, MOST_MIB, "MiB"),
        ("growth over the edits", 100 * (sizes[-1] / warm - 1), 100 * MOST_GROWTH, "%"),
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("objects", type=int, nargs="?", default=10_000)
    parser.add_argument("edits", type=int, nargs="?", default=16_000)
    parser.add_argument("--idle", type=float, default=70, help="seconds")
    options = parser.parse_args()
    put_tools_on_path()
    with tempfile.TemporaryDirectory() as folder, control_plane(controllers=False) as plane:
        os.environ.update(UNDRIFT_STATE_DIR=f"{folder}/state", UNDRIFT_CACHE_DIR=f"{folder}/cache")
        print(f"{options.objects} objects, {options.edits} edits, {os.cpu_count()} cores")
        figures = _measure(Space(plane, "default", Path(folder)), options)
    for name, value, bound, unit in figures:
        verdict = "ok" if value <= bound else "FAILED"
        print(f"{name}: {value:.1f} {unit} (at most {bound:.0f}): {verdict}")
    return int(any(value > bound for _, value, bound, _ in figures))


if __name__ == "__main__":
    sys.exit(main())
