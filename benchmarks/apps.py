"""A fleet with a warm cache, against rendering each app and piping it to `kubectl diff`.

Usage: python -m benchmarks.apps [APPS]
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.support.plane import control_plane
from tests.support.repos import application, as_bytes, below, serving
from tests.support.samples import config_map, crd, deployment, service
from tests.support.tools import put_tools_on_path

REQUIRED = 5
_NAMESPACES = 10
_SERVER_SIDE = ["--server-side", "--force-conflicts", "--field-manager=argocd-controller"]


def _objects(name):
    return [deployment(name), service(name), config_map(name)]


def _app(number, repo):
    """An app's files, its source, and the command that renders it by hand."""
    name = f"app-{number}"
    if number % 3 == 0:
        files = below(name, {"all.yaml": _objects(name)})
        return files, repo.source(name), ["cat", f"{name}/all.yaml"]
    if number % 3 == 1:
        template = as_bytes(_objects("NAME")).replace(b"NAME", b"{{ .Values.name }}")
        head = {"apiVersion": "v2", "name": "web", "version": "1.0.0"}
        files = below("chart", {"Chart.yaml": head, "templates/all.yaml": template})
        files[f"values/{name}.yaml"] = {"name": name}
        source = repo.source("chart", helm={"valueFiles": [f"../values/{name}.yaml"]})
        return files, source, ["helm", "template", name, "chart", "-f", f"values/{name}.yaml"]
    files = below(
        "base", {"kustomization.yaml": "resources: [all.yaml]", "all.yaml": _objects("web")}
    )
    files[f"{name}/kustomization.yaml"] = {"resources": ["../base"], "namePrefix": f"{name}-"}
    return files, repo.source(name), ["kustomize", "build", name]


def _deploy(plane, repo, count):
    """Returns each app's namespace and render command."""
    apps = [_app(number, repo) for number in range(count)]
    commit = repo.commit({name: content for files, *_ in apps for name, content in files.items()})
    status = {"sync": {"status": "Synced", "revision": commit}}
    jobs, applications = [], []
    for number, (_, source, command) in enumerate(apps):
        jobs.append((f"team-{number % _NAMESPACES}", command))
        destination = {"name": "in-cluster", "namespace": jobs[-1][0]}
        applications.append(
            application(f"app-{number}", "argocd", source, status=status, destination=destination)
        )
    plane.install_crds([crd("argoproj.io", "Application", "v1alpha1")])
    plane.kubectl("create", "namespace", "argocd")
    plane.kubectl("create", "-f", "-", stdin=applications)
    for namespace in sorted({namespace for namespace, _ in jobs}):
        plane.kubectl("create", "namespace", namespace)
        rendered = (run(command, cwd=repo.folder) for own, command in jobs if own == namespace)
        plane.kubectl(
            "apply", *_SERVER_SIDE, "-n", namespace, "-f", "-", stdin="\n---\n".join(rendered)
        )
    return jobs


def run(command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    if done.returncode:
        sys.exit(f"{command} exited {done.returncode}: {done.stderr}{done.stdout[:2000]}")
    return done.stdout


def _undrift(count, env):
    start = time.perf_counter()
    output = run([sys.executable, "-m", "undrift", "diff", "--all-apps", "-o", "json"], env=env)
    seconds = time.perf_counter() - start
    statuses = [resource["status"] for resource in json.loads(output)["resources"]]
    if statuses != ["Synced"] * (count * len(_objects("any"))):
        sys.exit("undrift did not report every object as Synced")
    return seconds


def _kubectl(jobs, folder, env):
    """From a clone that is already there, one app after another."""
    start = time.perf_counter()
    for namespace, command in jobs:
        diff = ["kubectl", "diff", *_SERVER_SIDE, "-n", namespace, "-f", "-"]
        with subprocess.Popen(command, cwd=folder, env=env, stdout=subprocess.PIPE) as render:
            run(diff, stdin=render.stdout, env=env)
    return time.perf_counter() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("apps", nargs="?", type=int, default=300)
    count = parser.parse_args().apps
    put_tools_on_path()
    with (
        tempfile.TemporaryDirectory() as home,
        control_plane(controllers=False) as plane,
        serving(Path(home, "served")) as server,
    ):
        repo = server.repository()
        jobs = _deploy(plane, repo, count)
        env = {"PATH": os.environ["PATH"], "HOME": home, "KUBECONFIG": str(plane.admin)}
        cold = _undrift(count, env)
        warm = statistics.median(_undrift(count, env) for _ in range(3))
        _kubectl(jobs[:1], repo.folder, env)  # Fills kubectl's own cache.
        peer = _kubectl(jobs, repo.folder, env)
    print(f"{count} apps, a third each of directories, Helm and Kustomize")
    print(f"render | kubectl diff --server-side  {peer:7.2f} s")
    print(f"undrift, cold cache                  {cold:7.2f} s  {peer / cold:5.1f}x")
    print(f"undrift, warm cache (median of 3)    {warm:7.2f} s  {peer / warm:5.1f}x")
    print(f"required with a warm cache: {REQUIRED}x")
    return int(peer / warm < REQUIRED)


if __name__ == "__main__":
    sys.exit(main())
