"""Runs `undrift watch` for a Space, and reads it as a user would."""

import contextlib
import itertools
import json
import os
import subprocess
import sys

import urllib3

from tests.support.plane import eventually

_numbers = itertools.count()


class Daemon:
    """One process. `url` is set, and it is ready, once `wait` has returned."""

    def __init__(self, space, args, env):
        self.url, self.log_file = None, space.folder / f".watch-{next(_numbers)}.log"
        self._token = env.get("UNDRIFT_TOKEN")
        self._http = urllib3.PoolManager(retries=False, timeout=30)
        flags = ["--listen", "127.0.0.1:0", "-n", space.namespace, *map(str, args)]
        with self.log_file.open("w") as log:
            self.process = subprocess.Popen(
                [sys.executable, "-m", "undrift", "watch", *flags],
                cwd=space.folder,
                env={**os.environ, "KUBECONFIG": str(space.plane.admin), **env},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )

    def wait(self):
        self.url = self.logged("listening", seconds=90)["url"]
        self.logged("ready", seconds=90)
        assert self.get("/readyz").status == 200

    def stop(self):
        """By SIGTERM. Returns the exit code."""
        self._http.clear()
        self.process.terminate()
        try:
            return self.process.wait(30)
        finally:
            self.kill()

    def kill(self):
        self.process.kill()
        self.process.wait()

    def get(self, path):
        headers = {"Authorization": f"Bearer {self._token}"} if self._token else {}
        return self._http.request("GET", self.url + path, headers=headers)

    def report(self):
        return self.get("/api/v1/report").json()

    def resource(self, name):
        """The report's entry for `Kind/name`, or {}."""
        found = (r for r in self.report()["resources"] if f"{r['kind']}/{r['name']}" == name)
        return next(found, {})

    def becomes(self, name, status, seconds=30):
        """Waits until `Kind/name` has that status, and returns its entry. None is no entry."""
        seen = {}

        def probe():
            seen["entry"] = self.resource(name)
            return seen["entry"].get("status") == status

        try:
            eventually(probe, seconds)
        except AssertionError:
            raise AssertionError(f"{name} is not {status}: {seen}\n{self.log()}") from None
        return seen["entry"]

    def metric(self, name, **labels):
        """The sum of the samples that have these labels."""
        lines = self.get("/metrics").data.decode().splitlines()
        samples = [
            line.rpartition(" ") for line in lines if line.startswith((f"{name}{{", f"{name} "))
        ]
        wanted = [f'{key}="{value}"' for key, value in labels.items()]
        return sum(float(value) for head, _, value in samples if all(w in head for w in wanted))

    def log(self):
        return self.log_file.read_text()

    def records(self, message, **fields):
        """The log's records with this message and these fields."""
        lines = (line for line in self.log().splitlines(True) if line.endswith("}\n"))
        wanted = {"message": message, **fields}.items()
        return [record for record in map(json.loads, lines) if wanted <= record.items()]

    def logged(self, message, seconds=30, **fields):
        """Waits for such a record, and returns the last."""

        def probe():
            return self.records(message, **fields) or self.process.poll() is not None

        with contextlib.suppress(AssertionError):
            eventually(probe, seconds)
        found = self.records(message, **fields)
        assert found, f"no {message!r} {fields} in:\n{self.log()}"
        return found[-1]


@contextlib.contextmanager
def watching(space, *args, **env):
    """A ready daemon in the space's folder and namespace, by default of git.yaml."""
    daemon = Daemon(space, args or ("-f", "git.yaml"), env)
    try:
        daemon.wait()
        yield daemon
    finally:
        daemon.stop()
    assert "Traceback" not in daemon.log(), daemon.log()
    assert "please report this" not in daemon.log(), daemon.log()
