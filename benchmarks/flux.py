"""Kustomizations from one repository, against a loop of `kustomize build` and `kubectl diff`.

Usage: python -m benchmarks.flux [KUSTOMIZATIONS]
"""

import argparse
import hashlib
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import yaml

from benchmarks.apps import run
from tests.flux.driver import flux_object
from tests.flux.servers import crds
from tests.support.plane import control_plane
from tests.support.repos import below, serving
from tests.support.samples import config_map, deployment, service
from tests.support.tools import put_tools_on_path

REQUIRED = 10
_NAMESPACES = 10
_OBJECTS = [deployment(), service(), config_map()]
_SERVER_SIDE = ["--server-side", "--force-conflicts", "--field-manager=kustomize-controller"]
_GROUP = "kustomize.toolkit.fluxcd.io"


def _overlay(name, number):
    """It sets Flux's labels itself, so that kubectl sees no difference either."""
    labels = {f"{_GROUP}/name": name, f"{_GROUP}/namespace": "default"}
    return {
        "resources": ["../base"],
        "namePrefix": f"{name}-",
        "namespace": f"team-{number % _NAMESPACES}",
        "labels": [{"pairs": labels}],
    }


def _kustomization(name, revision, output):
    """With the status that Flux leaves once it has applied `output`."""
    heads = ((o["metadata"], o["apiVersion"], o["kind"]) for o in yaml.safe_load_all(output))
    entries = [
        {"id": f"{own['namespace']}_{own['name']}_{api.rpartition('/')[0]}_{kind}", "v": "v1"}
        for own, api, kind in heads
    ]
    reconcile = {
        "digest": f"sha256:{hashlib.sha256(output.encode()).hexdigest()}",
        "lastReconciledStatus": "ReconciliationSucceeded",
        "metadata": {"revision": revision},
    }
    source = {"kind": "GitRepository", "name": "fleet"}
    return flux_object("Kustomization", name, path=name, prune=True, sourceRef=source) | {
        "status": {
            "observedGeneration": 1,
            "lastAppliedRevision": revision,
            "lastAttemptedRevision": revision,
            "history": [reconcile],
            "inventory": {"entries": entries},
        }
    }


def _deploy(plane, repo, names):
    files = below("base", {"kustomization.yaml": "resources: [all.yaml]", "all.yaml": _OBJECTS})
    files |= {f"{name}/kustomization.yaml": _overlay(name, n) for n, name in enumerate(names)}
    revision = f"main@sha1:{repo.commit(files)}"
    outputs = [run(["kustomize", "build", "--reorder=none", n], cwd=repo.folder) for n in names]
    source = flux_object("GitRepository", "fleet", url=repo.url)
    objects = [source | {"status": {"artifact": {"revision": revision}}}]
    objects += [_kustomization(n, revision, out) for n, out in zip(names, outputs, strict=True)]
    plane.install_crds(crds())
    plane.kubectl("create", "-f", "-", stdin=objects)
    plane.kubectl("replace", "--subresource=status", "-f", "-", stdin=objects)
    for number in range(_NAMESPACES):
        plane.kubectl("create", "namespace", f"team-{number}")
    plane.kubectl("apply", *_SERVER_SIDE, "-f", "-", stdin="---\n".join(outputs))


def _counting_kustomize(folder):
    """Puts a kustomize in `folder` that logs each run, and returns the log."""
    folder.mkdir()
    log, program = folder / "runs", folder / "kustomize"
    program.write_text(f'#!/bin/sh\necho >> "{log}"\nexec "{shutil.which("kustomize")}" "$@"\n')
    program.chmod(0o700)
    return log


def _undrift(count, env, server, log):
    """Returns the seconds, the number of fetches, and the number of renders."""
    server.requests.clear()
    log.write_text("")
    start = time.perf_counter()
    output = run([sys.executable, "-m", "undrift", "diff", "--all-flux", "-o", "json"], env=env)
    seconds, report = time.perf_counter() - start, json.loads(output)
    statuses = [resource["status"] for resource in report["resources"]]
    if report["notes"] or statuses != ["Synced"] * (count * len(_OBJECTS)):
        sys.exit(f"undrift did not prove every build and call it Synced: {report['notes'][:3]}")
    fetches = sum(path.endswith("/info/refs") for _, path, _ in server.requests)
    return seconds, fetches, len(log.read_text())


def _kubectl(names, folder, env):
    """From a clone that is already there, one Kustomization after another."""
    start = time.perf_counter()
    for name in names:
        command = ["kustomize", "build", name]
        with subprocess.Popen(command, cwd=folder, env=env, stdout=subprocess.PIPE) as build:
            run(["kubectl", "diff", *_SERVER_SIDE, "-f", "-"], stdin=build.stdout, env=env)
    return time.perf_counter() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("kustomizations", nargs="?", type=int, default=100)
    count = parser.parse_args().kustomizations
    names = [f"app-{number}" for number in range(count)]
    put_tools_on_path()
    with (
        tempfile.TemporaryDirectory() as home,
        control_plane(controllers=False) as plane,
        serving(Path(home, "served")) as server,
    ):
        repo, log = server.repository(), _counting_kustomize(Path(home, "bin"))
        _deploy(plane, repo, names)
        env = {"PATH": os.environ["PATH"], "HOME": home, "KUBECONFIG": str(plane.admin)}
        counted = env | {"PATH": f"{log.parent}{os.pathsep}{env['PATH']}"}
        cold, fetches, renders = _undrift(count, counted, server, log)
        runs = [_undrift(count, counted, server, log) for _ in range(3)]
        _kubectl(names[:1], repo.folder, env)  # Fills kubectl's own cache.
        peer = _kubectl(names, repo.folder, env)
    warm = statistics.median(seconds for seconds, *_ in runs)
    refetches, rerenders = (sum(each[column] for each in runs) for column in (1, 2))
    print(f"{count} Kustomizations from one repository")
    print(f"kustomize build | kubectl diff --server-side  {peer:7.2f} s")
    for label, seconds, work in (
        ("cold cache", cold, f"{fetches} fetches, {renders} renders"),
        ("warm cache (median of 3)", warm, f"{refetches} fetches, {rerenders} renders"),
    ):
        print(f"undrift, {label:36} {seconds:7.2f} s  {peer / seconds:5.1f}x  {work}")
    print(f"required: one fetch, and with a warm cache no render and {REQUIRED}x")
    return int(fetches != 1 or refetches + rerenders > 0 or peer / warm < REQUIRED)


if __name__ == "__main__":
    sys.exit(main())
