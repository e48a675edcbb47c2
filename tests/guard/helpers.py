"""Runs a daemon with the guard, and writes to the cluster as named users."""

import base64
import contextlib
import http.client
import json
import ssl
import subprocess
from urllib.parse import urlsplit

from tests.support.daemon import watching
from tests.support.plane import eventually, free_port

DRY_RUN = "--dry-run=server"


def by(space, user, *args, groups=()):
    """Runs kubectl as a user who may do anything, and returns the finished process."""
    who = ["--as", user, *(f"--as-group={group}" for group in ("system:masters", *groups))]
    own = ["--kubeconfig", space.plane.admin, "--cache-dir", space.plane.folder / "kubectl-cache"]
    command = ["kubectl", *own, "-n", space.namespace, *who, *args]
    return subprocess.run(command, capture_output=True, text=True, cwd=space.folder)


def passes(space, user, *args, **options):
    """Asserts that the write is allowed, and returns its warnings."""
    done = by(space, user, *args, **options)
    assert not done.returncode, done.stderr
    return [line for line in done.stderr.splitlines() if line.startswith("Warning: undrift")]


def denied(space, user, *args):
    done = by(space, user, *args)
    assert "guard.undrift" in done.stderr, (done.stdout, done.stderr)
    assert done.returncode
    return done.stderr


def configurations(space):
    listed = space.kubectl("get", "validatingwebhookconfigurations", "-o", "json")
    return json.loads(listed)["items"]


def flags(mode, port):
    where = f"127.0.0.1:{port}"
    return "--guard", mode, "--guard-listen", where, "--guard-url", f"https://{where}"


def wait_until_called(space, daemon):
    def is_called():
        space.kubectl("create", "configmap", "probe", DRY_RUN)
        return daemon.metric("undrift_guard_reviews_total")

    daemon.registration = daemon.logged("the guard is registered")["name"]
    eventually(is_called)


@contextlib.contextmanager
def guarding(space, mode, *sources, port=None):
    """A daemon that the API server is known to call. The sources must declare a ConfigMap."""
    given = sources or ("-f", "git.yaml")
    with watching(space, *given, *flags(mode, port or free_port())) as daemon:
        wait_until_called(space, daemon)
        yield daemon


def users(daemon, name):
    """The user of each finding, by path."""
    return {f["path"]: f["user"] for f in daemon.resource(name).get("findings", ())}


def names(daemon, name, expected):
    """Waits until the object's findings have these users."""
    with contextlib.suppress(AssertionError):
        eventually(lambda: users(daemon, name) == expected, 15)
    assert users(daemon, name) == expected


class Client:
    """Talks to the test's own guard, with the address and certificate that it registered."""

    def __init__(self, space, daemon):
        found = space.get(f"validatingwebhookconfiguration/{daemon.registration}")
        config = found["webhooks"][0]["clientConfig"]
        self.url = urlsplit(config["url"])
        self.tls = ssl.create_default_context(cadata=base64.b64decode(config["caBundle"]).decode())

    def post(self, body, path=None, headers=()):
        """Returns the status and the body of the reply."""
        host, port = self.url.hostname, self.url.port
        connection = http.client.HTTPSConnection(host, port, context=self.tls, timeout=30)
        with contextlib.closing(connection):
            data = json.dumps(body).encode() if isinstance(body, dict) else body
            connection.request("POST", path or self.url.path, data, dict(headers))
            reply = connection.getresponse()
            return reply.status, reply.read()


def review(user, old, new, **fields):
    """An AdmissionReview of a write to a ConfigMap. Either object may be None."""
    metadata = (old or new)["metadata"]
    request = {
        "uid": "1",
        "operation": "DELETE" if new is None else "CREATE" if old is None else "UPDATE",
        "kind": {"group": "", "version": "v1", "kind": "ConfigMap"},
        "resource": {"group": "", "version": "v1", "resource": "configmaps"},
        "name": metadata["name"],
        "namespace": metadata.get("namespace", ""),
        "userInfo": {"username": user},
        "object": new,
        "oldObject": old,
        **fields,
    }
    return {"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": request}
