"""Real Argo CD on a disposable control plane, in a network that has only loopback.

The `argocd` program holds every server, and takes its part from the name that it is called by.
That name is its field manager too, so each server is started through a link.
"""

import base64
import contextlib
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import urllib3

from tests.support.plane import eventually, free_port
from tests.support.samples import crd
from tests.support.tools import put_tools_on_path

NAMESPACE = "argocd"
_PROGRAMS = ("argocd", "git-verify-wrapper.sh", "redis-server", "unshare", "ip")
_ISOLATED = "UNDRIFT_TEST_PRIVATE_NETWORK"
_CONFIG_MAPS = ("cm", "rbac-cm", "tls-certs-cm", "ssh-known-hosts-cm", "gpg-keys-cm")


def enter_private_network():
    """Starts this program again with loopback as its only network, unless it is there already.

    Argo CD's controller serves its metrics on every address, and has no flag to change that.
    """
    if _ISOLATED in os.environ:
        return
    if missing := [name for name in _PROGRAMS if not shutil.which(name)]:
        sys.exit(f"not on PATH: {', '.join(missing)}. docs/contributing.md says where to get them.")
    put_tools_on_path()
    unshare = ["unshare", "--net", *(["--map-root-user"] if os.geteuid() else [])]
    shell = ["sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
    command = [*unshare, *shell, sys.executable, *sys.orig_argv[1:]]
    os.execvpe("unshare", command, {**os.environ, _ISOLATED: "1"})


class ArgoCD:
    """A running Argo CD. Calling it runs its command, logged in as the administrator."""

    def __init__(self, address, token, home):
        self.url, self.token = f"http://{address}", token
        login = {"ARGOCD_SERVER": address, "ARGOCD_AUTH_TOKEN": token, "ARGOCD_OPTS": "--plaintext"}
        self._env = {"PATH": os.environ["PATH"], "HOME": str(home), **login}

    def __call__(self, *args, check=True):
        command = ["argocd", *map(str, args)]
        done = subprocess.run(command, env=self._env, capture_output=True, text=True)
        assert not (check and done.returncode), f"{command}: {done.stderr}"
        return done.stdout

    def get(self, path, token=None):
        headers = {"Authorization": f"Bearer {token or self.token}"}
        return urllib3.request("GET", f"{self.url}{path}", headers=headers, timeout=120)

    @property
    def version(self):
        return self.get("/api/version").json()["Version"].partition("+")[0]


@contextlib.contextmanager
def running(plane):
    """Installs Argo CD in `NAMESPACE`, and starts its servers."""
    assert _ISOLATED in os.environ, "Argo CD runs only in a private network: use `make test-argocd`"
    _install(plane)
    folder = plane.folder / "argocd"
    (folder / "tmp").mkdir(parents=True)
    config = json.loads(plane.admin.read_text())
    config["contexts"][0]["context"]["namespace"] = NAMESPACE
    (folder / "kubeconfig").write_text(json.dumps(config))
    env = {
        "PATH": os.environ["PATH"],
        "HOME": str(folder),
        "TMPDIR": str(folder / "tmp"),
        "KUBECONFIG": str(folder / "kubeconfig"),
        "ARGOCD_FAKE_IN_CLUSTER": "true",
        "ARGOCD_GPG_ENABLED": "false",
        "ARGOCD_ASK_PASS_SOCK": str(folder / "askpass.sock"),
        "ARGOCD_PLUGINSOCKFILEPATH": str(folder / "tmp"),
    }
    with contextlib.ExitStack() as stack:

        def start(program, *flags):
            log = stack.enter_context((folder / f"{Path(program).name}.log").open("w"))
            process = subprocess.Popen(
                [program, *flags], cwd=folder, env=env, stdout=log, stderr=log
            )
            stack.callback(process.wait)
            stack.callback(process.kill)

        def serve(name, *flags):
            (folder / name).symlink_to(shutil.which("argocd"))
            start(folder / name, *flags)

        redis, repos, api = free_port(), free_port(), free_port()
        cache = f"--redis=127.0.0.1:{redis}"
        client = (cache, f"--repo-server=127.0.0.1:{repos}", "--repo-server-plaintext")
        start("redis-server", "--bind", "127.0.0.1", "--port", str(redis), "--save", "")
        serve("argocd-repo-server", cache, *_listening(repos), *_without_tls())
        serve("argocd-server", *client, *_listening(api), "--insecure", "--enable-proxy-extension")
        # The server generates the keys that the controller needs.
        token = eventually(lambda: _log_in(plane, api), seconds=120)
        serve("argocd-application-controller", *client, f"--metrics-port={free_port()}")
        yield ArgoCD(f"127.0.0.1:{api}", token, folder)


def _listening(port):
    metrics = ("--metrics-address=127.0.0.1", f"--metrics-port={free_port()}")
    return "--address=127.0.0.1", f"--port={port}", *metrics


def _without_tls():
    """Newer repo servers expect a client authority, unless they are told that there is none."""
    env = {"PATH": os.environ["PATH"], "ARGOCD_BINARY_NAME": "argocd-repo-server"}
    usage = subprocess.run(["argocd", "--help"], env=env, capture_output=True, text=True).stdout
    return ["--disable-tls", *(["--client-ca-path="] if "--client-ca-path" in usage else [])]


def _install(plane):
    """The plane serves Application and AppProject already."""
    plane.install_crds([crd("argoproj.io", "ApplicationSet", "v1alpha1")])
    plane.kubectl("create", "namespace", NAMESPACE)
    names = [("Secret", "secret"), *(("ConfigMap", name) for name in _CONFIG_MAPS)]
    labels = {"app.kubernetes.io/part-of": "argocd"}
    settings = [
        {"apiVersion": "v1", "kind": kind, "metadata": {"name": f"argocd-{name}", "labels": labels}}
        for kind, name in names
    ]
    plane.kubectl("create", "-n", NAMESPACE, "-f", "-", stdin=settings)


def _log_in(plane, port):
    secret = ("secret/argocd-initial-admin-secret", "-o", "jsonpath={.data.password}")
    password = base64.b64decode(plane.kubectl("get", "-n", NAMESPACE, *secret, check=False))
    login = {"username": "admin", "password": password.decode()}
    with contextlib.suppress(urllib3.exceptions.HTTPError):
        url = f"http://127.0.0.1:{port}/api/v1/session"
        return password and urllib3.request("POST", url, json=login, timeout=30).json().get("token")
    return None
