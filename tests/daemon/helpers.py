"""What the daemon's tests share."""

import contextlib
import json
import sqlite3
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.plane import eventually
from tests.support.repos import application
from undrift.model.folders import state_dir

AUTOMATED = {"automated": {"selfHeal": True, "prune": True}}


def quick_policy(space, **sections):
    """Writes a policy with short waits."""
    usual = {"selfHeal": {"grace": "200ms"}, "notifications": {"delay": "0", "batch": "200ms"}}
    merged = {**sections, **{k: {**v, **sections.get(k, {})} for k, v in usual.items()}}
    space.write(".undrift.yaml", json.dumps(merged))


def set_key(space, name, key, value, manager="kubectl-edit"):
    space.patch(f"configmap/{name}", {"data": {key: value}}, manager)


def data_of(space, name="flags"):
    return (space.get(f"configmap/{name}") or {}).get("data")


def events(space, reason, kind=None):
    found = json.loads(space.kubectl("get", "events", "-o", "json"))["items"]
    ours = [e for e in found if e["reason"] == reason and e["source"]["component"] == "undrift"]
    return [event for event in ours if kind in (None, event["involvedObject"]["kind"])]


def episodes():
    """Name, path, manager and ending of each episode that the test's daemon has stored."""
    (file,) = (state_dir() / "watch").glob("*.sqlite")
    with contextlib.closing(sqlite3.connect(file)) as db:
        return db.execute("SELECT name, path, manager, ending FROM episodes").fetchall()


def agrees_with_diff(daemon, space, *args):
    """Waits until the daemon's report says what `diff` says, and returns the statuses."""

    def verdicts(report):
        keyed = {(r["app"], r["kind"], r["name"]): r for r in report["resources"]}
        for finding in (f for r in keyed.values() for f in r["findings"]):
            # Only the daemon saw the write, and so knows its time and the manager of a removal.
            finding |= {"changedAt": None, "manager": finding["managers"][:1]}
        return keyed, report["errors"], report["apps"]

    expected = verdicts(space.report(*args))
    with contextlib.suppress(AssertionError):
        eventually(lambda: verdicts(daemon.report()) == expected, 15)
    assert verdicts(daemon.report()) == expected
    return {f"{kind}/{name}": r["status"] for (_, kind, name), r in expected[0].items()}


class Argo:
    """Plays Argo CD's part in a space: it commits, syncs, and keeps the Applications' status."""

    def __init__(self, space, repo):
        self.space, self.repo = space, repo
        self.flags = ("--all-apps", "--argocd-namespace", space.namespace)
        anywhere = [{"server": "*", "name": "*", "namespace": "*"}]
        project = {
            "apiVersion": "argoproj.io/v1alpha1",
            "kind": "AppProject",
            "metadata": {"name": "default"},
            "spec": {"sourceRepos": ["*"], "destinations": anywhere},
        }
        space.kubectl("create", "-f", "-", stdin=project)

    def name(self, app):
        """Tracking marks are seen in the whole cluster, so they must be this test's own."""
        return f"{self.space.namespace}-{app}"

    def deploy(self, app, *objects):
        namespace, marked = self.space.namespace, []
        for obj in objects:
            group, name = obj["apiVersion"].rpartition("/")[0], obj["metadata"]["name"]
            mark = f"{self.name(app)}:{group}/{obj['kind']}:{namespace}/{name}"
            annotations = {"argocd.argoproj.io/tracking-id": mark}
            marked.append({**obj, "metadata": {**obj["metadata"], "annotations": annotations}})
        self.space.deploy(*marked)

    def sync(self, app, *objects, **spec):
        revision = self.repo.commit({f"{app}/all.yaml": list(objects)})
        self.deploy(app, *objects)
        status = {"sync": {"status": "Synced", "revision": revision}}
        made = application(
            self.name(app), self.space.namespace, self.repo.source(app), status=status, **spec
        )
        self.space.kubectl("apply", "--server-side", "--force-conflicts", "-f", "-", stdin=made)

    def patch(self, app, change):
        self.space.patch(f"application/{self.name(app)}", change)


@contextlib.contextmanager
def chat(refusals=0):
    """A webhook on loopback: gives its URL and the texts that it has accepted."""
    texts, left = [], [refusals]

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            text = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["text"]
            left[0] -= 1
            texts.extend([text] if left[0] < 0 else [])
            self.send_response(200 if left[0] < 0 else 500)
            self.end_headers()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/hooks/T0KEN", texts
        finally:
            server.shutdown()
