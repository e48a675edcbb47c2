"""The practice cluster: a real API server, to which three apps are deployed from `deploy/`."""

import contextlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.manual.argocd import NAMESPACE, standing_in
from tests.support.plane import control_plane
from tests.support.repos import application, git, serving
from tests.support.samples import crd

# The first is the reader.
USERS = ("alice@example.com", "bob@example.com", "carol@example.com")
_PATHS = {"billing": "billing/prod", "search": "search", "shop": "shop"}
_AUDIT_POLICY = """
apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules:
  - level: Request
    verbs: [create, update, patch, delete]
    namespaces: [billing, search, shop]
"""


class Fleet:
    """`folder` is the reader's home, `clone` is their clone in it, and `exports` sets them up."""

    def __init__(self, folder):
        self.folder, self.clone = folder, folder / "deploy"
        self.exports = {
            "KUBECONFIG": str(folder / "kubeconfig"),
            "KUBECACHEDIR": str(folder / "kubectl-cache"),
            "UNDRIFT_CACHE_DIR": str(folder / "cache"),
            "UNDRIFT_STATE_DIR": str(folder / "state"),
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        }

    @property
    def env(self):
        return {**os.environ, **self.exports, "HOME": str(self.folder)}

    def run(self, script):
        """Runs shell commands in the clone, and returns their output."""
        command = ["bash", "-e", "-c", script]
        done = subprocess.run(command, cwd=self.clone, env=self.env, capture_output=True, text=True)
        assert not done.returncode, (script, done.stdout, done.stderr)
        return done.stdout


@contextlib.contextmanager
def practice_cluster(argo_cd=standing_in):
    """A Fleet that is in sync. `argo_cd(plane, repository)` runs what deploys it."""
    with (
        tempfile.TemporaryDirectory(prefix="undrift-practice-") as name,
        control_plane("prod", controllers=False, admins=USERS, audit_policy=_AUDIT_POLICY) as plane,
        serving(Path(name) / ".server") as server,
    ):
        fleet = Fleet(Path(name).resolve())
        _write_kubeconfig(fleet, plane)
        (fleet.folder / "audit.log").symlink_to(plane.audit_log)
        repository = _publish(server, fleet.clone)
        kinds = ("Application", "AppProject")
        plane.install_crds([crd("argoproj.io", kind, "v1alpha1") for kind in kinds])
        with argo_cd(plane, repository):
            create = ("create", "--field-manager=argocd-server", "-f", "-")
            plane.kubectl(*create, stdin=list(_setup(repository)))
            synced = "--for=jsonpath={.status.sync.status}=Synced"
            plane.kubectl("wait", "-n", NAMESPACE, "application", "--all", synced, "--timeout=2m")
            yield fleet


def _write_kubeconfig(fleet, plane):
    reader = plane.kubeconfig(USERS[0], {})
    config = json.loads(reader.read_text())
    config["users"] = [{"name": user, "user": {"token": plane.tokens[user]}} for user in USERS]
    path = Path(fleet.exports["KUBECONFIG"])
    path.touch(mode=0o600)
    path.write_text(json.dumps(config))


def _publish(server, clone):
    """The repository, and a clone that can push to it."""
    repository = server.repository("deploy")
    shutil.copytree(Path(__file__).with_name("deploy"), repository.folder, dirs_exist_ok=True)
    repository.commit({})
    git(repository.folder, "config", "receive.denyCurrentBranch", "updateInstead")
    repository.clone(clone)
    git(clone, "remote", "set-url", "--push", "origin", str(repository.folder))
    git(clone, "config", "user.name", "Alice")
    git(clone, "config", "user.email", USERS[0])
    return repository


def _setup(repository):
    """What Argo CD needs to deploy the apps. Only `search` has its self-heal on."""
    yield from ({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": n}} for n in _PATHS)
    # undrift takes Argo CD's version from this image.
    labels = {"app.kubernetes.io/name": "argocd-application-controller"}
    container = {"name": "argocd-application-controller", "image": "argoproj/argocd:v3.5.1"}
    yield {
        "apiVersion": "apps/v1",
        "kind": "StatefulSet",
        "metadata": {"name": "argocd-application-controller", "namespace": NAMESPACE},
        "spec": {
            "selector": {"matchLabels": labels},
            "template": {"metadata": {"labels": labels}, "spec": {"containers": [container]}},
        },
    }
    for name, path in _PATHS.items():
        policy = {"automated": {"selfHeal": name == "search"}}
        app = application(name, name, repository.source(path), syncPolicy=policy)
        app["metadata"]["namespace"] = NAMESPACE
        yield app
